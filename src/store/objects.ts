// What the API and the workers share besides Redis: a folder on one machine, or an S3 bucket.
// Both hold the same names, so copying the one into the other moves a server.

import { mkdir, opendir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isPresent, readIfPresent, temporaryFor, writeAtomically } from "./files.ts";

/** It may work another time. */
export class StoreError extends Error {}

/** It is not the one that the rest of the server uses. */
export class WrongStoreError extends Error {}

export interface Listed {
  readonly name: string;
  readonly modifiedAt: number;
}

export interface ObjectStore {
  /** Whether other machines may use it too. */
  readonly isRemote: boolean;
  get(key: string): Promise<Buffer | undefined>;
  /** Readers see all of the content or none of it. */
  put(key: string, content: Uint8Array | string): Promise<void>;
  remove(key: string): Promise<void>;
  hasFolder(folder: string): Promise<boolean>;
  list(folder: string): AsyncIterable<Listed>;
  /** The path of an object that never changes, for reading it in parts. */
  localFile(key: string): Promise<string>;
}

/** Never expires by itself, and outlasts a power cut. */
export const KEPT = "kept";

export async function namesIn(store: ObjectStore, folder: string): Promise<string[]> {
  const names: string[] = [];
  for await (const { name } of store.list(folder)) names.push(name);
  return names.sort();
}

export async function removeOlderThan(
  store: ObjectStore,
  folder: string,
  seconds: number,
): Promise<void> {
  const oldest = Date.now() - 1000 * seconds;
  for await (const { name, modifiedAt } of store.list(folder)) {
    if (modifiedAt < oldest) await store.remove(`${folder}/${name}`);
  }
}

/** Writing more than this in place would hold up other requests. */
const SMALL_BYTES = 2 ** 20;

export class FolderStore implements ObjectStore {
  readonly isRemote = false;
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  async get(key: string): Promise<Buffer | undefined> {
    return readIfPresent(this.#pathOf(key));
  }

  async put(key: string, content: Uint8Array | string): Promise<void> {
    const [path, flush] = [this.#pathOf(key), key.startsWith(`${KEPT}/`)];
    if (content.length <= SMALL_BYTES) return writeAtomically(path, content, flush);
    const temporary = temporaryFor(path);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    try {
      await writeFile(temporary, content, { mode: 0o600, flush });
      await rename(temporary, path);
    } finally {
      await rm(temporary, { force: true });
    }
  }

  remove(key: string): Promise<void> {
    return rm(this.#pathOf(key), { force: true });
  }

  async hasFolder(folder: string): Promise<boolean> {
    return isPresent(this.#pathOf(folder));
  }

  async *list(folder: string): AsyncIterable<Listed> {
    const path = this.#pathOf(folder);
    if (!isPresent(path)) return;
    for await (const { name } of await opendir(path)) {
      // Another process may have removed it since.
      const stats = await stat(join(path, name)).catch(() => undefined);
      if (stats) yield { name, modifiedAt: stats.mtimeMs };
    }
  }

  async localFile(key: string): Promise<string> {
    return this.#pathOf(key);
  }

  #pathOf(key: string): string {
    return `${this.#root}/${key}`;
  }
}
