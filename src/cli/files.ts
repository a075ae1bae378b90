// The files that a command reads and writes.

import * as fs from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { unnamedSource } from "../build/request.ts";
import { type Diagnostic, renderDiagnostics } from "../compiler/source/diagnostic.ts";
import type { InputFile } from "../sandbox/staging.ts";
import type { Languages } from "../toolchain/languages.ts";
import { usageError } from "./failure.ts";

export function readUserFile(path: string): Buffer {
  try {
    return fs.readFileSync(path);
  } catch (error) {
    throw usageError(`cannot read ${path}: ${reasonOf(error)}`);
  }
}

/** Names are relative to the working folder, or else to the deepest folder that holds every file. */
export function baseOf(paths: readonly string[]): string {
  const named = paths.filter((path) => path !== "-").map((path) => resolve(path));
  const holdsAll = (folder: string): boolean =>
    named.every((path) => !/^\.\.(\/|$)/.test(relative(folder, path)));
  let base = holdsAll(".") ? "." : dirname(named[0] ?? "");
  while (!holdsAll(base)) base = dirname(base);
  return base;
}

/** A folder given with -I is named from the base, as the files are. */
export function rebased(flags: readonly string[] | undefined, base: string): string[] | undefined {
  return flags?.map((flag) =>
    flag.replace(/(?<=^-I).+/, (folder) => relative(base, folder) || "."),
  );
}

export async function readInputs(
  paths: readonly string[],
  base: string,
  language: string | undefined,
  languages: Languages,
): Promise<InputFile[]> {
  return Promise.all(
    paths.map(async (path) =>
      path === "-"
        ? unnamedSource(await buffer(process.stdin), language, languages)
        : { name: relative(base, path), content: readUserFile(path) },
    ),
  );
}

export function refuseOverwriting(output: string, inputs: readonly string[]): void {
  const identity = (path: string): string | undefined => {
    const stats = fs.existsSync(path) ? fs.statSync(path) : undefined;
    return stats?.isFile() ? `${stats.dev} ${stats.ino}` : undefined;
  };
  const target = identity(output);
  if (target && inputs.some((input) => identity(input) === target)) {
    throw usageError(`the output would overwrite the source ${output}`);
  }
}

export function checkWritable(path: string): void {
  try {
    if (fs.statSync(path, { throwIfNoEntry: false })?.isDirectory())
      throw new Error("it is a folder");
    fs.accessSync(fs.existsSync(path) ? path : dirname(path), fs.constants.W_OK);
  } catch (error) {
    throw usageError(`cannot write ${path}: ${reasonOf(error)}`);
  }
}

/** Writes to stderr, which may have lost its reader. Merely opening it takes a millisecond. */
export function tell(message: string | Uint8Array): void {
  if (message.length === 0) return;
  if (process.stderr.listenerCount("error") === 0) process.stderr.on("error", () => {});
  process.stderr.write(message);
}

export function writeDiagnostics(diagnostics: readonly Diagnostic[]): void {
  tell(renderDiagnostics(diagnostics));
}

export function hasColor(): boolean {
  return process.stdout.isTTY && process.stdout.hasColors();
}

export function writeOutput(
  path: string | undefined,
  content: Uint8Array,
  isExecutable: boolean,
): void {
  if (path === undefined || path === "-") {
    process.stdout.write(content);
    return;
  }
  try {
    fs.writeFileSync(path, content);
    const stats = fs.statSync(path);
    // Whoever may read it may run it.
    if (isExecutable && stats.isFile())
      fs.chmodSync(path, stats.mode | ((stats.mode & 0o444) >> 2));
  } catch (error) {
    throw usageError(`cannot write ${path}: ${reasonOf(error)}`);
  }
}

export function reasonOf(error: unknown): string {
  const { message } = error as Error;
  return /^E[A-Z]+: ([^,]+)/.exec(message)?.[1] ?? message;
}
