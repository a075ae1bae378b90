// Where Kiln's own files are.

import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Both this file and the bundles in dist/ lie two folders deep. */
const root = join(import.meta.dirname, "../..");

export function installedFile(path: string): string {
  return join(root, path);
}

export interface BuildInfo {
  readonly version: string;
  /** A hash of the sources that dist/ was built from. */
  readonly hash: string;
}

export function buildInfo(): BuildInfo {
  return JSON.parse(readFileSync(installedFile("dist/build.json"), "utf8")) as BuildInfo;
}
