// Names folders after the process that made them, so that another can clear up if it is killed.

import * as fs from "node:fs";
import { join } from "node:path";

/** Process ids only mean something within one namespace. */
function prefixOf(kind: string): string {
  return `${kind}-${fs.statSync("/proc/self/ns/pid").ino}-`;
}

export function ownName(kind: string): string {
  return `${prefixOf(kind)}${process.pid}-`;
}

export function abandonedIn(parent: string, kind: string): string[] {
  const prefix = prefixOf(kind);
  return fs
    .readdirSync(parent)
    .filter((name) => name.startsWith(prefix))
    .filter((name) => !fs.existsSync(`/proc/${Number.parseInt(name.slice(prefix.length), 10)}`))
    .map((name) => join(parent, name))
    .filter((path) => fs.lstatSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.());
}
