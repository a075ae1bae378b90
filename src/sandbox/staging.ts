// The host folders that sandboxes see, read-only. No sandbox can write to one, so nothing in them
// is ever a symbolic link.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import { abandonedIn, ownName } from "./leftovers.ts";
import { UNPRIVILEGED_ID } from "./policy.ts";

export interface InputFile {
  readonly name: string;
  readonly content: Uint8Array;
}

/** Bytes that many sandboxes need, and that are read only if they must be. */
export interface Shared {
  /** Equal keys mean equal bytes. */
  readonly key: string;
  /** At most this many. */
  readonly size: number;
  read(): Buffer;
}

export interface SharedFile {
  readonly name: string;
  readonly content: Shared;
}

export type StagedFile = InputFile | SharedFile;

export function sizeOf(files: readonly InputFile[]): number {
  return files.reduce((sum, { content }) => sum + content.length, 0);
}

/** The same bytes, and not a copy. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function share(bytes: Uint8Array, key: string = randomUUID()): Shared {
  return { key, size: bytes.length, read: () => asBuffer(bytes) };
}

const KIND = "kiln-sandboxes";
/** Up to this size, writing a file again costs no more than linking to it. */
const SMALL_BYTES = 16 * 1024;
const SHELF_BYTES = 256 * 2 ** 20;
/** With these, one `mkfifo` serves a compiler, a linker and a run. */
const SPARE_PIPES = 4;

let root: string | undefined;
/** The files that sandboxes get hard links to. A link outlasts the eviction of its file. */
let shelf: LRUCache<string, string> | undefined;
let sparePipes: string[] = [];

function newPath(): string {
  // A cleaner of old temporary files may have removed it.
  if (!root || !fs.existsSync(root)) root = createRoot();
  return join(root, randomUUID());
}

export function createStagingFolder(): string {
  const folder = newPath();
  createFolder(folder);
  return folder;
}

/** Node can make a named pipe only by starting a program, which takes it milliseconds. */
export function createPipes(folder: string, names: readonly string[]): void {
  sparePipes = sparePipes.filter((path) => fs.existsSync(path));
  if (sparePipes.length < names.length) {
    const paths = Array.from({ length: names.length + SPARE_PIPES - sparePipes.length }, newPath);
    // Detached, as Ctrl-C is for Kiln.
    const options = { env: {}, stdio: "pipe", detached: true } as const;
    execFileSync("/usr/bin/mkfifo", ["-m", "666", "--", ...paths], options);
    sparePipes.push(...paths);
  }
  for (const name of names) fs.renameSync(sparePipes.pop() as string, join(folder, name));
}

export function stage(folder: string, files: readonly StagedFile[]): void {
  for (const { name, content } of files) {
    const path = join(folder, name);
    if (!path.startsWith(`${folder}/`)) throw new Error("a file name leaves the staging folder");
    createFolder(dirname(path));
    if (content instanceof Uint8Array) write(path, content);
    else if (content.size <= SMALL_BYTES) write(path, content.read());
    else fs.linkSync(shelved(content), path);
  }
}

function shelved(content: Shared): string {
  shelf ??= new LRUCache({ maxSize: SHELF_BYTES, dispose: removeFolder });
  const known = shelf.get(content.key);
  if (known && fs.existsSync(known)) return known;
  const path = newPath();
  write(path, content.read());
  shelf.set(content.key, path, { size: Math.min(content.size, SHELF_BYTES / 2) });
  return path;
}

// The modes are set outright, as a strict umask would shut the sandbox's user out.
function write(path: string, content: Uint8Array): void {
  fs.writeFileSync(path, content, { flag: "wx" });
  fs.chmodSync(path, 0o755);
}

export function createFolder(path: string): void {
  if (fs.existsSync(path)) return;
  createFolder(dirname(path));
  fs.mkdirSync(path);
  fs.chmodSync(path, 0o755);
}

/** `rmSync` takes several times as long, and a run would call it for each test. */
export function removeFile(path: string): void {
  if (fs.existsSync(path)) fs.unlinkSync(path);
}

export function removeFolder(path: string): void {
  fs.rmSync(path, { recursive: true, force: true });
}

/** Removing a folder frees its block, for which some disks make this process wait a millisecond. */
export function emptyFolder(path: string): void {
  for (const entry of fs.readdirSync(path, { withFileTypes: true })) {
    (entry.isDirectory() ? removeFolder : fs.unlinkSync)(`${path}/${entry.name}`);
  }
}

function createRoot(): string {
  // Root's own TMPDIR may be closed to the sandbox's user.
  const parent = UNPRIVILEGED_ID === undefined ? tmpdir() : "/tmp";
  for (const path of abandonedIn(parent, KIND)) removeFolder(path);
  const path = fs.mkdtempSync(join(parent, ownName(KIND)));
  if (UNPRIVILEGED_ID !== undefined) {
    fs.chownSync(path, 0, UNPRIVILEGED_ID);
    fs.chmodSync(path, 0o710);
  }
  process.once("exit", () => removeFolder(path));
  return path;
}
