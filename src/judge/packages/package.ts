// A problem's files while they are being read, with what has been skipped so far.

import { isUtf8 } from "node:buffer";
import { Fields } from "../../fields.ts";
import { type Shared, type SharedFile, share } from "../../sandbox/staging.ts";
import { ProblemError } from "../problem.ts";
import { filesIn, type Tree } from "./tree.ts";

export function refuse(message: string): never {
  throw new ProblemError(message);
}

export interface Case {
  /** Its path without an extension. */
  readonly path: string;
  readonly input: Shared;
  readonly answer: Shared;
}

export class Package {
  readonly files: Tree["files"];
  readonly notes: string[] = [];
  /** Kiln's own settings, from kiln.yaml. */
  readonly settings: Fields;
  readonly #isVerbatim: boolean;

  constructor({ files }: Tree) {
    this.files = files;
    this.settings = this.yaml(files.has("kiln.yml") ? "kiln.yml" : "kiln.yaml");
    this.#isVerbatim = this.settings.flag("verbatim") ?? false;
  }

  /** A file that is missing has no keys. */
  yaml(path: string): Fields {
    return Fields.parse(path, this.files.get(path)?.read() ?? Buffer.alloc(0), refuse);
  }

  text(path: string): string | undefined {
    const bytes = this.files.get(path)?.read();
    return bytes && new TextDecoder().decode(bytes).replaceAll("\r\n", "\n").trim();
  }

  filesIn(folder: string): SharedFile[] {
    return filesIn(this.files, folder);
  }

  /** Each file or folder in `folder` is one program. */
  programsIn(folder: string): Map<string, SharedFile[]> {
    const programs = new Map<string, SharedFile[]>();
    for (const { name, content } of this.filesIn(folder)) {
      const [top = "", ...rest] = name.split("/");
      programs.set(top, [...(programs.get(top) ?? []), { name: rest.join("/") || top, content }]);
    }
    return programs;
  }

  noteUnknownKeys(...sections: readonly Fields[]): void {
    for (const key of sections.flatMap((fields) => fields.unasked()))
      this.notes.push(`skipped the unknown key ${key}`);
  }

  /** Pairs each `NAME.in` whose path `isWanted` with `NAME.ans` or `NAME.out`. */
  cases(isWanted: (path: string) => boolean, needsAnswers: boolean): Case[] {
    const found = new Map<string, Record<string, string>>();
    for (const path of this.files.keys()) {
      const [, stem, kind] = /^(.*)\.(in|ans|out)$/i.exec(path) ?? [];
      if (!stem || !kind || !isWanted(path) || /\.files\//.test(path)) continue;
      // On the systems where people mix letter cases, they name the same file.
      const key = this.files.has(`${stem}.in`) ? stem : stem.toLowerCase();
      found.set(key, { ...found.get(key), [kind.toLowerCase()]: path });
    }
    for (const [key, paths] of found) {
      const twin = paths.in
        ? undefined
        : [...found].find(([other, { in: input }]) => input && other.toLowerCase() === key)?.[1];
      if (twin && found.delete(key)) Object.assign(twin, { ...paths, ...twin });
    }
    return [...found.values()].flatMap(({ in: input, ans, out: answer = ans }) => {
      if (!input) this.notes.push(`skipped ${ans ?? answer}, which has no .in file`);
      if (!input) return [];
      if (!answer && needsAnswers) refuse(`${input} has no answer; add ${input.slice(0, -3)}.ans`);
      const expected = ans ?? answer;
      return {
        path: input.slice(0, -3),
        input: this.#testData(input),
        answer: expected ? this.#testData(expected) : share(Buffer.alloc(0), ""),
      };
    });
  }

  /** Text is given to programs as Linux has it, however it was saved. */
  #testData(path: string): Shared {
    const raw = this.files.get(path) as Shared;
    if (this.#isVerbatim) return raw;
    const read = (): Buffer => {
      const bytes = raw.read();
      const start = bytes.toString("hex", 0, 4);
      if (/^(fffe..00|feff00)/.test(start))
        refuse(
          `${path} is saved as UTF-16; save it as UTF-8, or set \`verbatim: true\` in kiln.yaml`,
        );
      const hasMark = start.startsWith("efbbbf");
      if ((!hasMark && !bytes.includes("\r\n")) || bytes.includes(0) || !isUtf8(bytes))
        return bytes;
      return Buffer.from(
        bytes.toString("latin1", hasMark ? 3 : 0).replaceAll("\r\n", "\n"),
        "latin1",
      );
    };
    return { key: `text ${raw.key}`, size: raw.size, read };
  }
}

/** Sorts paths into the folders that they are directly in, and lists each folder's subfolders. */
export function outline<T extends { readonly path: string }>(
  items: readonly T[],
  folder: string,
): Map<string, T | T[]> {
  const entries = new Map<string, T | T[]>();
  for (const item of items) {
    const [name = "", ...rest] = item.path.slice(folder ? folder.length + 1 : 0).split("/");
    const known = entries.get(`${name}/`) as T[] | undefined;
    if (rest.length === 0) entries.set(name, item);
    else if (known) known.push(item);
    else entries.set(`${name}/`, [item]);
  }
  return entries;
}
