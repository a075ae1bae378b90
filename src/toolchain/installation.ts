// Where Kiln's own files are. "#root" is mapped in package.json, so this holds in src/ and in dist/.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const root = dirname(createRequire(import.meta.url).resolve("#root"));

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
