// Options and arguments that come as one string. They are split as a shell would, and no shell sees them.

import { split } from "shlex";
import type { BuildOptions } from "../../build/request.ts";
import { HttpError } from "../problems.ts";

export function wordsOf(text: string): string[] {
  try {
    return split(text);
  } catch {
    throw new HttpError(400, "a quotation mark is not closed, or a backslash ends the text");
  }
}

const LEVELS: Readonly<Record<string, number>> = {
  "": 1,
  0: 0,
  1: 1,
  2: 2,
  3: 3,
  g: 1,
  s: 2,
  z: 2,
  fast: 3,
};

/** What a level means beyond its number. */
const FLAGS_OF_LEVEL: Readonly<Record<string, string>> = {
  s: "-Os",
  z: "-Oz",
  fast: "-ffast-math",
};

/** Options whose value may be the next word, and how each starts as one word. */
const JOINED = new Map([
  ["-D", "-D"],
  ["-U", "-U"],
  ["-I", "-I"],
  ["-C", "-C"],
  ["-target", "--target="],
  ["--target", "--target="],
  ["--emit", "--emit="],
]);

/** The second form is rustc's. */
const LEVEL = /^(?:-O|-Copt-level=)([0-3gsz]?|fast)$/;

/** The flags are checked later, against the allow-list, with the rest of the request. */
export function compilerOptionsOf(
  words: readonly string[],
): Pick<BuildOptions, "optimize" | "flags"> {
  const flags: string[] = [];
  let level: string | undefined;
  for (let at = 0; at < words.length; at++) {
    const start = JOINED.get(words[at] as string);
    const word = start && at + 1 < words.length ? start + words[++at] : (words[at] as string);
    const named = LEVEL.exec(word)?.[1];
    if (named === undefined) flags.push(word);
    else level = named;
  }
  if (level === undefined) return { optimize: undefined, flags };
  const more = FLAGS_OF_LEVEL[level];
  return { optimize: LEVELS[level], flags: more ? [more, ...flags] : flags };
}
