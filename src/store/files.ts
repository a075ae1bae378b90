// File operations that other processes may race with.
//
// These are synchronous: most entries are a few kilobytes, which take less time to write than to
// hand to the thread pool.

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname } from "node:path";

function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ENOENT";
}

/** Unlike `existsSync`, this throws for what it may not look at, rather than calling it absent. */
export function isPresent(path: string): boolean {
  return fs.statSync(path, { throwIfNoEntry: false }) !== undefined;
}

export function readIfPresent(path: string): Buffer | undefined {
  try {
    // Asking first is much cheaper than an exception.
    return isPresent(path) ? fs.readFileSync(path) : undefined;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function isDiskFull(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === "ENOSPC" || code === "EDQUOT";
}

export function temporaryFor(path: string): string {
  return `${path}.${randomUUID()}.tmp`;
}

/** Readers see all of the content or none of it. With `flush`, so do those after a power cut. */
export function writeAtomically(path: string, content: Uint8Array | string, flush = false): void {
  const temporary = temporaryFor(path);
  const folder = dirname(path);
  if (!fs.existsSync(folder)) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    fs.writeFileSync(temporary, content, { mode: 0o600, flush });
    fs.renameSync(temporary, path);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}
