// Finds the files that .bgn files import.

import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { LIMITS } from "../build/refusal.ts";
import { importsOf } from "../compiler/bgn/check.ts";
import { readUserFile } from "./files.ts";

/** The paths, and then those of what they import. The compiler reports an import that is missing. */
export function withImports(paths: readonly string[]): string[] {
  const all = new Map(paths.map((path) => [resolve(path), path]));
  for (const [name, path] of all) {
    if (path === "-" || all.size > LIMITS.files) continue;
    for (const found of importsOf({ name, text: readUserFile(path).toString() })) {
      if (!all.has(found) && existsSync(found)) all.set(found, relative(".", found));
    }
  }
  return [...all.values()];
}
