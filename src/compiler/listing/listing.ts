// Output for reading: its lines, each with the place in the source that it came from.

import type { Printed } from "../codegen/doc.ts";
import type { SourceFile } from "../source/source-file.ts";

/** Counted from 1; a column counts code points. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column?: number;
}

/** For each line of a text, where it came from. */
export type Places = readonly (Place | undefined)[];

export interface LabelUse {
  readonly label: string;
  /** In UTF-16 units from 1, and just past its end. */
  readonly column: number;
  readonly endColumn: number;
}

export interface Line {
  readonly text: string;
  readonly source?: Place | undefined;
  /** The label of assembly that the line defines, and those of the listing that it names. */
  readonly defines?: string | undefined;
  readonly uses?: readonly LabelUse[] | undefined;
  /** Of an instruction in an object: its offset in its section, and its encoding in hexadecimal. */
  readonly address?: number;
  readonly bytes?: string;
}

/** The options of a listing, with their defaults. */
export const LISTING_DEFAULTS = {
  directives: false,
  unusedLabels: false,
  comments: false,
  libraryCode: false,
  attributes: false,
  metadata: false,
  demangle: true,
  intel: false,
  compact: false,
};

export type ListingOptions = Readonly<typeof LISTING_DEFAULTS> & {
  /** Asks for Compiler Explorer's form in place of Kiln's, and names the request's main file. */
  readonly explorerMain?: string;
};

/** What the readers of assembly and of IR go by. */
export interface Reading {
  readonly options: ListingOptions;
  /** Undefined for a file that is not the request's. A line of 0 gives a place with no line. */
  placeOf(path: string, line: number, column: number): Place | undefined;
  readonly demangled: ReadonlyMap<string, string>;
  /** Library functions that have no debug information to tell so. */
  readonly builtIns: ReadonlySet<string>;
}

export function placesOf({ origins }: Printed, source: SourceFile): Places {
  return Array.from(origins, (span) => {
    if (!span || span.end === 0) return undefined;
    const { line, column } = source.position(span.start);
    return { file: source.name, line, column };
  });
}

export function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

/** Generated source is shown as it is. */
export function listGenerated(text: string, places: Places): Line[] {
  return linesOf(text).map((line, index) => ({
    text: line,
    source: line ? places[index] : undefined,
  }));
}

/** Debug information gives a file as a folder and a name. */
export function pathOf(folder: string | undefined, name: string): string {
  return folder && !name.startsWith("/") ? `${folder}/${name}` : name;
}

/** Just past the string that opens at `start`. */
function endOfString(text: string, start: number): number {
  let at = start + 1;
  for (; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
  return at + 1;
}

/** The line without its comment, which `marker` starts anywhere but in a string. */
export function withoutComment(text: string, marker: string): string {
  const first = text.indexOf(marker);
  if (first < 0) return text;
  if (text.lastIndexOf('"', first) < 0) return text.slice(0, first).trimEnd();
  for (let at = 0; at < text.length; at = text[at] === '"' ? endOfString(text, at) : at + 1) {
    if (text.startsWith(marker, at)) return text.slice(0, at).trimEnd();
  }
  return text;
}

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** Undoes the escapes of a quoted name, in which the first group of `escaped` is a byte in `radix`. */
export function unescaped(text: string, escaped: RegExp, radix: number): string {
  if (!text.includes("\\")) return text;
  const bytes = text
    .split(escaped)
    .flatMap((part, index) =>
      index % 2 === 1
        ? [Number.parseInt(part, radix)]
        : [...encoder.encode(part.replace(/\\(.)/g, "$1"))],
    );
  return decoder.decode(Uint8Array.from(bytes));
}
