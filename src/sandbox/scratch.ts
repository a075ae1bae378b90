// The host's handle on a sandbox's scratch folder, which outlives the sandbox.
//
// Invariant: the command may have put anything there, so the host follows no link, never blocks on
// a pipe, and checks what it opened.

import * as fs from "node:fs";
import { join } from "node:path";
import { SCRATCH } from "./policy.ts";
import type { InputFile } from "./staging.ts";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, S_IRUSR, S_IXUSR } = fs.constants;
/** With the folders that it is later put in, a path must stay within the kernel's 4096. */
const MAX_PATH_BYTES = 2048;

export class Scratch {
  readonly #folder: number;

  /** The sandbox's root is read-only, so the folder itself cannot have been swapped. */
  constructor(pid: number) {
    this.#folder = fs.openSync(`/proc/${pid}/root${SCRATCH}`, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  }

  /** Gives nothing where the user has run out of inotify watches. */
  watch(name: string, onAppearing: () => void): fs.FSWatcher | undefined {
    try {
      return fs
        .watch(this.#path("."), (_, changed) => changed === name && onAppearing())
        .on("error", () => {});
    } catch {
      return undefined;
    }
  }

  /** Reads a regular file and removes it. Its size is bounded by the sandbox's file size limit. */
  take(name: string): Buffer | undefined {
    const fd = this.#open(name);
    if (fd === undefined) return undefined;
    try {
      fs.rmSync(this.#path(name), { force: true });
      return fs.readFileSync(fd);
    } finally {
      fs.closeSync(fd);
    }
  }

  /**
   * Gives nothing if the files are too much or lie too deep. Every process of the sandbox must have
   * ended, so that nothing can become a link meanwhile.
   */
  takeAll(folder: string, maxBytes: number): InputFile[] | undefined {
    const files: InputFile[] = [];
    let room = maxBytes;
    const fits = (path: string, name: string): boolean => {
      if (Buffer.byteLength(name) > MAX_PATH_BYTES) return false;
      const stats = fs.lstatSync(path, { throwIfNoEntry: false });
      // Sparse files and hard links can make this far more than the folder holds.
      room -= Math.max(stats?.size ?? 0, 4096);
      if (room < 0) return false;
      if (!stats?.isFile() && !stats?.isDirectory()) return true;
      const needed = stats.isFile() ? S_IRUSR : S_IRUSR | S_IXUSR;
      if ((stats.mode & needed) !== needed) fs.chmodSync(path, needed);
      if (stats.isFile()) files.push({ name, content: fs.readFileSync(path) });
      const entries = stats.isFile() ? [] : fs.readdirSync(path).sort();
      return entries.every((each) => fits(`${path}/${each}`, join(name, each)));
    };
    // Modes bind the host too, unless it is root.
    if (!(fs.fstatSync(this.#folder).mode & S_IXUSR)) fs.fchmodSync(this.#folder, S_IXUSR);
    return fits(this.#path(folder), "") ? files : undefined;
  }

  close(): void {
    fs.closeSync(this.#folder);
  }

  #path(name: string): string {
    if (name.includes("/")) throw new Error("only the scratch folder's own files can be opened");
    return `/proc/self/fd/${this.#folder}/${name}`;
  }

  #open(name: string): number | undefined {
    const path = this.#path(name);
    let fd: number;
    try {
      fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    } catch {
      return undefined;
    }
    if (fs.fstatSync(fd).isFile()) return fd;
    fs.closeSync(fd);
    return undefined;
  }
}
