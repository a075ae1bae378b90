// The host folders that sandboxes see, read-only, as /src. No sandbox can write to one, so
// nothing in them is ever a link.

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { UNPRIVILEGED_ID } from "./policy.ts";

export interface InputFile {
  readonly name: string;
  readonly content: Uint8Array;
}

export function sizeOf(files: readonly InputFile[]): number {
  return files.reduce((sum, { content }) => sum + content.length, 0);
}

const PREFIX = "kiln-sandboxes-";
let root: string | undefined;

export function createStagingFolder(): string {
  // A cleaner of old temporary files may have removed it.
  if (!root || !fs.existsSync(root)) root = createRoot();
  const folder = join(root, randomUUID());
  createFolder(folder);
  return folder;
}

export function stage(folder: string, files: readonly InputFile[]): void {
  for (const { name, content } of files) {
    const path = join(folder, name);
    if (!path.startsWith(`${folder}/`)) throw new Error("a file name leaves the staging folder");
    createFolder(dirname(path));
    fs.writeFileSync(path, content);
    fs.chmodSync(path, 0o644);
  }
}

/** The modes are set outright, as a strict umask would shut the sandbox's user out. */
function createFolder(path: string): void {
  if (fs.existsSync(path)) return;
  createFolder(dirname(path));
  fs.mkdirSync(path);
  fs.chmodSync(path, 0o755);
}

export function removeFolder(path: string): void {
  fs.rmSync(path, { recursive: true, force: true });
}

function createRoot(): string {
  // Root's own TMPDIR may be closed to the sandbox's user.
  const parent = UNPRIVILEGED_ID === undefined ? tmpdir() : "/tmp";
  // Process ids only mean something within one namespace.
  const prefix = `${PREFIX}${fs.statSync("/proc/self/ns/pid").ino}-`;
  removeAbandoned(parent, prefix);
  const path = fs.mkdtempSync(join(parent, `${prefix}${process.pid}-`));
  if (UNPRIVILEGED_ID !== undefined) {
    fs.chownSync(path, 0, UNPRIVILEGED_ID);
    fs.chmodSync(path, 0o710);
  }
  process.once("exit", () => removeFolder(path));
  return path;
}

/** Clears up after processes that were killed. */
function removeAbandoned(parent: string, prefix: string): void {
  for (const name of fs.readdirSync(parent).filter((each) => each.startsWith(prefix))) {
    const path = join(parent, name);
    const isOurs = fs.lstatSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.();
    const owner = Number.parseInt(name.slice(prefix.length), 10);
    if (isOurs && !fs.existsSync(`/proc/${owner}`)) removeFolder(path);
  }
}
