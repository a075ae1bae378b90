// Files that come from the user's disk, or go to it.

import type { Session } from "./session.ts";

const MAX_SOURCE_BYTES = 2 * 2 ** 20;

export function sizeOf(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20
    ? `${Math.round(bytes / 1024)} KiB`
    : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export function requireAtMost(file: File, most: number): void {
  if (file.size > most)
    throw new Error(`${file.name} has ${sizeOf(file.size)}, and the most is ${sizeOf(most)}`);
}

export async function textOf(file: File): Promise<string> {
  requireAtMost(file, MAX_SOURCE_BYTES);
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    // UTF-16 without a mark is valid UTF-8, but full of zeros.
    if (!bytes.includes(0)) return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    // It is refused below.
  }
  throw new Error(`${file.name} is not text in UTF-8`);
}

/** The language stays as it is if it fits the file's name, or if none does. */
export async function programIn(
  file: File,
  { kiln, languages }: Session,
  current: string,
): Promise<{ source: string; language: string }> {
  const name = file.name.toLowerCase();
  const known = languages.length > 0 ? languages : await kiln.languages();
  const fitting = known.filter(({ extensions }) => extensions.some((end) => name.endsWith(end)));
  const language = fitting.find(({ id }) => id === current) ?? fitting[0];
  return { source: await textOf(file), language: language?.id ?? current };
}

/** Works off the main thread. */
export function base64Of(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([bytes]));
  });
}

export function saveAs(name: string, bytes: Uint8Array<ArrayBuffer>): void {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
