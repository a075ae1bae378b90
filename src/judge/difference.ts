// Says where an output first differs from the answer, with nothing left invisible.

import { isUtf8 } from "node:buffer";

export interface Mark {
  readonly bytes: Buffer;
  readonly start: number;
  readonly end: number;
}

const CONTEXT = 32;
const NEWLINE = 0x0a;
const ESCAPES: Readonly<Record<string, string>> = {
  "\t": "\\t",
  "\n": "\\n",
  "\r": "\\r",
  '"': '\\"',
  "\\": "\\\\",
};

export function describeDifference(found: Mark, expected: Mark): string {
  let shared = 0;
  const byteOf = ({ bytes, start, end }: Mark): number | undefined =>
    start + shared < end ? bytes[start + shared] : undefined;
  while (byteOf(found) !== undefined && byteOf(found) === byteOf(expected)) shared++;
  const shown = (mark: Mark): string => {
    if (mark.start === mark.bytes.length) return "the end of the output";
    return mark.start === mark.end ? "no space" : excerpt(mark, mark.start + shared);
  };
  // An output that ends too soon is best placed by the answer's line.
  const placed =
    found.start === found.bytes.length && expected.start < expected.bytes.length ? expected : found;
  const heading = `line ${lineNumberAt(placed)}: expected ${shown(expected)}, found ${shown(found)}`;
  const isAll = (mark: Mark): boolean =>
    lineOf(mark).end - lineOf(mark).start <= mark.end - mark.start;
  if (isAll(found) && isAll(expected)) return heading;
  const context = (mark: Mark): string => excerpt(lineOf(mark), mark.start + shared);
  return `${heading}\n  expected: ${context(expected)}\n  found:    ${context(found)}`;
}

function lineNumberAt({ bytes, start }: Mark): number {
  let line = 1;
  for (let at = 0; at < start; at++) if (bytes[at] === NEWLINE) line++;
  return line;
}

function lineOf({ bytes, start }: Mark): Mark {
  const end = bytes.indexOf(NEWLINE, start);
  return {
    bytes,
    start: bytes.subarray(0, start).lastIndexOf(NEWLINE) + 1,
    end: end < 0 ? bytes.length : end,
  };
}

function excerpt({ bytes, start, end }: Mark, focus: number): string {
  const boundary = (at: number): number => {
    for (let back = 0; back < 4; back++)
      if (((bytes[at - back] ?? 0) & 0xc0) !== 0x80) return at - back;
    return at;
  };
  const from = Math.max(start, boundary(Math.min(focus, end) - CONTEXT));
  const to = Math.min(end, boundary(focus + CONTEXT));
  return `${from > start ? "..." : ""}"${visible(bytes.subarray(from, to))}"${to < end ? "..." : ""}`;
}

function visible(bytes: Buffer): string {
  let text = "";
  for (let at = 0; at < bytes.length; ) {
    const size = [1, 2, 3, 4].find((each) => isUtf8(bytes.subarray(at, at + each)));
    text += size
      ? spelled(bytes.toString("utf8", at, at + size))
      : `\\x${bytes.toString("hex", at, at + 1)}`;
    at += size ?? 1;
  }
  return text;
}

function spelled(character: string): string {
  const isInvisible =
    character !== " " && /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/u.test(character);
  return (
    ESCAPES[character] ??
    (isInvisible ? `\\u{${character.codePointAt(0)?.toString(16)}}` : character)
  );
}
