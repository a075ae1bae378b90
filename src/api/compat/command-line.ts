// Options and arguments that come as one string. They are split as a shell would, and no shell sees them.

import { split } from "shlex";
import type { BuildOptions } from "../../build/request.ts";
import { HttpError } from "../errors.ts";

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
  ["--std", "-std="],
  ["--edition", "--edition="],
]);

/** What standards were called before they were out. */
const DRAFTS: Readonly<Record<string, string>> = {
  "++0x": "++11",
  "++1y": "++14",
  "++1z": "++17",
};

/** Common on command lines, and either always so or without effect on the program. */
const IDLE = new RegExp(
  `^-(${[
    "s|pipe|lstdc\\+\\+|lrt|ldl|static-lib(gcc|stdc\\+\\+)|-edition=2021",
    "f(no-)?(color-diagnostics|diagnostics-color(=\\w+)?)|f(max-errors|error-limit)=\\d+",
    "fno-sanitize-recover(=all)?",
  ].join("|")})$`,
);

/** A compiler takes several spellings of a flag, and the allow-list has one. */
function respelled(word: string): string[] {
  if (IDLE.test(word)) return [];
  // Each file gets the one that is for its language.
  if (word === "-ansi") return ["-std=c90", "-std=c++98"];
  const flag = word.replace(/^-(?=-(std=|static$|pedantic))/, "");
  return [flag.replace(/(?<=^-std=(?:c|gnu))\+\+\w+$/, (name) => DRAFTS[name] ?? name)];
}

/** Clang 16 and GCC 14 made errors of these. The compilers that clients ask for by version only warn. */
export const OLDER_C = [
  "implicit-function-declaration",
  "implicit-int",
  "int-conversion",
  "incompatible-pointer-types",
].map((warning) => `-Wno-error=${warning}`);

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
    if (named === undefined) flags.push(...respelled(word));
    else level = named;
  }
  if (level === undefined) return { optimize: undefined, flags };
  const more = FLAGS_OF_LEVEL[level];
  return { optimize: LEVELS[level], flags: more ? [more, ...flags] : flags };
}
