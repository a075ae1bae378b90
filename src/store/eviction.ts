// Keeps the cache under its cap by deleting the entries that were used longest ago.

import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";

const BLOCK = 4096;
/** A sweep leaves this share of the cap in use, and half of the rest is written before the next. */
const LOW_WATER = 0.8;
/** An artifact lasts until the client that waits for it has fetched it, whatever the cap. */
const GRACE_MS = 10_000;

interface Entry {
  readonly path: string;
  readonly bytes: number;
  readonly usedAt: number;
}

export class Eviction {
  readonly #folder: string;
  readonly #maxBytes: number;
  readonly #interval: number;
  #untilSweep: number;
  #isSweeping = false;
  #retry: NodeJS.Timeout | undefined;

  constructor(folder: string, maxBytes: number) {
    this.#folder = folder;
    this.#maxBytes = maxBytes;
    this.#interval = (maxBytes * (1 - LOW_WATER)) / 2;
    // A random start makes short-lived processes, together, sweep as often as one long-lived one.
    this.#untilSweep = Math.random() * this.#interval;
  }

  noteWritten(bytes: number): void {
    this.#untilSweep -= Math.ceil(bytes / BLOCK) * BLOCK;
    if (this.#untilSweep > 0 || this.#isSweeping) return;
    this.#untilSweep = this.#interval;
    this.#isSweeping = true;
    void this.#sweep().then((isDone) => {
      this.#isSweeping = false;
      clearTimeout(this.#retry);
      if (!isDone)
        this.#retry = setTimeout(() => this.noteWritten(this.#interval), GRACE_MS).unref();
      this.noteWritten(0);
    });
  }

  // Others sweep and write at the same time, so any file may be gone by the time it is reached.
  // False if what is left over the cap was too fresh to delete.
  async #sweep(): Promise<boolean> {
    const entries: Entry[] = [];
    for (const shard of await list(this.#folder)) {
      entries.push(...(await Promise.all((await list(shard)).map(describe))).flat());
    }
    let excess = entries.reduce((sum, { bytes }) => sum + bytes, 0) - this.#maxBytes * LOW_WATER;
    const newest = Date.now() - GRACE_MS;
    for (const { path, bytes, usedAt } of entries.sort((a, b) => a.usedAt - b.usedAt)) {
      if (excess <= 0 || usedAt > newest) break;
      await rm(path).catch(() => {});
      excess -= bytes;
    }
    return excess <= 0;
  }
}

async function list(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.map((name) => join(folder, name));
}

async function describe(path: string): Promise<Entry[]> {
  const stats = await lstat(path).catch(() => undefined);
  return stats ? [{ path, bytes: stats.blocks * 512, usedAt: stats.mtimeMs }] : [];
}
