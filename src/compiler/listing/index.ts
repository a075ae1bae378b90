// Turns what a compiler wrote, with its debug information, into a listing.

import { RUNTIME_NAMES } from "../backends/llvm/runtime.ts";
import { countBelow } from "../source/source-file.ts";
import { listAssembly } from "./assembly.ts";
import { listDisassembly, listGo } from "./disassembly.ts";
import type { Line, ListingOptions, Place, Places, Reading } from "./listing.ts";
import { listIr } from "./llvm-ir.ts";

export interface ListedFile {
  readonly name: string;
  /** Given where the compiler counts columns in bytes. */
  readonly content?: Uint8Array | undefined;
  /** Given for generated source, whose lines stand for those of another file. */
  readonly places?: Places | undefined;
}

export interface ListingJob {
  readonly form: "ir" | "asm" | "object" | "go";
  readonly triple: string;
  readonly options: ListingOptions;
  readonly files: readonly ListedFile[];
  /** Where the compiler saw the files. */
  readonly folder: string;
  readonly hasBuiltIns: boolean;
  readonly demangled: ReadonlyMap<string, string>;
}

const BUILT_INS = new Set(RUNTIME_NAMES);

export function list(text: string, job: ListingJob): Line[] {
  const { form, triple, options, files, folder, hasBuiltIns, demangled } = job;
  const byName = new Map(files.map((file) => [file.name, placesIn(file)]));
  const byPath = new Map<string, PlaceAt | undefined>();
  const reading: Reading = {
    options,
    demangled,
    builtIns: hasBuiltIns ? BUILT_INS : new Set(),
    placeOf(path, line, column) {
      if (!byPath.has(path)) byPath.set(path, byName.get(relative(path, folder)));
      return byPath.get(path)?.(line, column);
    },
  };
  if (form === "ir") return listIr(text, reading);
  if (form === "go") return listGo(text, reading);
  return (form === "asm" ? listAssembly : listDisassembly)(text, commentMarker(triple), reading);
}

function commentMarker(triple: string): string {
  if (!triple.startsWith("aarch64")) return "#";
  return /apple|darwin|macos|ios/.test(triple) ? ";" : "//";
}

function relative(path: string, folder: string): string {
  const parts: string[] = [];
  for (const part of (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path).split(
    "/",
  )) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}

type PlaceAt = (line: number, column: number) => Place | undefined;

function placesIn({ name: file, content, places }: ListedFile): PlaceAt {
  if (places) return (line) => (line > 0 ? places[line - 1] : undefined);
  let inCodePoints: ((line: number, column: number) => number) | undefined;
  return (line, column) => {
    if (column === 0) return { file, line };
    inCodePoints ??= columnsOf(content ?? new Uint8Array());
    return { file, line, column: inCodePoints(line, column) };
  };
}

function columnsOf(content: Uint8Array): (line: number, column: number) => number {
  const [starts, continuations]: [number[], number[]] = [[0], []];
  content.forEach((byte, at) => {
    if (byte === 0x0a) starts.push(at + 1);
    else if ((byte & 0xc0) === 0x80) continuations.push(at);
  });
  return (line, column) => {
    const start = starts[line - 1] ?? content.length;
    return (
      column - countBelow(continuations, start + column - 1) + countBelow(continuations, start)
    );
  };
}
