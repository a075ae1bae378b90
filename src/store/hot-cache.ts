// Memory in front of the cache, for the process that answers the same requests again and again.

import { LRUCache } from "lru-cache";
import type { CacheReader } from "./cache.ts";

const MIB = 2 ** 20;
/** Entries are read from the disk again now and then, which marks them as in use there. */
const REREAD_MS = 5000;

export class HotCache implements CacheReader {
  readonly #disk: CacheReader;
  readonly #blobs = new LRUCache<string, Buffer>({
    maxSize: 32 * MIB,
    maxEntrySize: 4 * MIB,
    sizeCalculation: (blob) => blob.length + 256,
    ttl: REREAD_MS,
  });
  readonly #records = new LRUCache<string, object>({ max: 1000, ttl: REREAD_MS });

  constructor(disk: CacheReader) {
    this.#disk = disk;
  }

  blob(hash: string): Buffer | undefined {
    return through(this.#blobs, hash, () => this.#disk.blob(hash));
  }

  record(key: string): unknown {
    return through(this.#records, key, () => this.#disk.record(key) as object | undefined);
  }
}

function through<T extends object>(
  memory: LRUCache<string, T>,
  key: string,
  read: () => T | undefined,
): T | undefined {
  const remembered = memory.get(key);
  if (remembered) return remembered;
  const value = read();
  if (value) memory.set(key, value);
  return value;
}
