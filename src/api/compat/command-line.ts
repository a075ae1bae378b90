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

/** The flags are checked later, against the allow-list, with the rest of the request. */
export function compilerOptionsOf(
  words: readonly string[],
): Pick<BuildOptions, "optimize" | "flags"> {
  const levelOf = (word: string): number | undefined =>
    LEVELS[/^-O(\d?|[gsz]|fast)$/.exec(word)?.[1] ?? "none"];
  return {
    optimize: words.map(levelOf).findLast((level) => level !== undefined),
    flags: words.filter((word) => levelOf(word) === undefined),
  };
}
