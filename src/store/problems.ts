// Uploaded problems. A name points to a revision, which never changes and is never evicted.
//
// A revision is one file: eight hexadecimal digits that give the length of an index, the index as
// JSON, and then the files' bytes. Its name is the hash of the index.

import * as fs from "node:fs";
import pLimit from "p-limit";
import { sha256 } from "./hash.ts";
import { KEPT, namesIn, type ObjectStore, removeOlderThan } from "./objects.ts";

export const PROBLEM_NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;

export interface StoredFile {
  /** The hash of its bytes. */
  readonly key: string;
  readonly size: number;
  readonly read: () => Buffer;
}

export interface Published {
  readonly name: string;
  readonly revision: string;
}

type Index = [name: string, sha256: string, offset: number, size: number][];

const LENGTH_DIGITS = 8;
const READS_AT_ONCE = 16;
const NAMES = `${KEPT}/problems`;
const REVISIONS = `${KEPT}/revisions`;
/** An object here says by its age when a revision lost its name. */
const RETIRED = `${KEPT}/retired`;

export class ProblemStore<Entry extends Published> {
  readonly #store: ObjectStore;

  constructor(store: ObjectStore) {
    this.#store = store;
  }

  async addRevision(files: ReadonlyMap<string, StoredFile>): Promise<string> {
    const offsets = new Map<string, number>();
    const contents: Buffer[] = [];
    let end = 0;
    const sorted = [...files].sort(([a], [b]) => (a < b ? -1 : 1));
    const index: Index = sorted.map(([name, { key, size, read }]) => {
      if (!offsets.has(key)) {
        offsets.set(key, end);
        contents.push(read());
        end += size;
      }
      return [name, key, offsets.get(key) ?? 0, size];
    });
    const json = Buffer.from(JSON.stringify(index));
    const revision = sha256(json);
    const length = Buffer.from(json.length.toString(16).padStart(LENGTH_DIGITS, "0"));
    await this.#store.put(placeOfRevision(revision), Buffer.concat([length, json, ...contents]));
    return revision;
  }

  /** Brings a revision to this machine, and keeps it there for a job. */
  fetch(revision: string): Promise<string> {
    return this.#store.localFile(placeOfRevision(revision));
  }

  /** Every read is checked, so that damage can never become a verdict. */
  async filesOf(revision: string): Promise<Map<string, StoredFile>> {
    const path = await this.fetch(revision);
    const checked = (offset: number, size: number, hash: string): Buffer => {
      const bytes = readPart(path, offset, size);
      if (sha256(bytes) === hash) return bytes;
      // It is only a copy, and the job's next attempt fetches it again.
      if (this.#store.isRemote) fs.rmSync(path, { force: true });
      throw new Error(`${path} is damaged; upload the problem again`);
    };
    const length = Number.parseInt(readPart(path, 0, LENGTH_DIGITS).toString(), 16) || 0;
    const index = JSON.parse(checked(LENGTH_DIGITS, length, revision).toString()) as Index;
    const start = LENGTH_DIGITS + length;
    return new Map(
      index.map(([name, key, offset, size]) => [
        name,
        { key, size, read: () => checked(start + offset, size, key) },
      ]),
    );
  }

  async find(name: string): Promise<Entry | undefined> {
    const content = PROBLEM_NAME.test(name) ? await this.#store.get(placeOfName(name)) : undefined;
    return content && (JSON.parse(content.toString()) as Entry);
  }

  async list(): Promise<Entry[]> {
    const files = (await namesIn(this.#store, NAMES)).filter((file) => file.endsWith(".json"));
    const entries = await pLimit(READS_AT_ONCE).map(files, (file) => this.find(file.slice(0, -5)));
    return entries.filter((entry) => entry !== undefined);
  }

  async publish(record: Entry): Promise<void> {
    await this.#retire(record.name);
    await this.#store.put(placeOfName(record.name), JSON.stringify(record));
  }

  async remove(name: string): Promise<void> {
    await this.#retire(name);
    await this.#store.remove(placeOfName(name));
  }

  /** A revision that has lost its name stays for as long as a job may still need it. */
  async discardRetired(olderThanSeconds: number): Promise<void> {
    const oldest = Date.now() - 1000 * olderThanSeconds;
    await removeOlderThan(this.#store, RETIRED, olderThanSeconds);
    // In this order, a revision that loses its name meanwhile is in one of the two lists.
    const named = (await this.list()).map(({ revision }) => revision);
    const needed = new Set([...named, ...(await namesIn(this.#store, RETIRED))]);
    for await (const { name, modifiedAt } of this.#store.list(REVISIONS)) {
      if (!needed.has(name) && modifiedAt < oldest)
        await this.#store.remove(`${REVISIONS}/${name}`);
    }
  }

  async #retire(name: string): Promise<void> {
    const revision = (await this.find(name))?.revision;
    if (revision) await this.#store.put(`${RETIRED}/${revision}`, "\n");
  }
}

function placeOfName(name: string): string {
  if (!PROBLEM_NAME.test(name)) throw new Error("that is no name for a problem");
  return `${NAMES}/${name}.json`;
}

function placeOfRevision(revision: string): string {
  if (!/^[0-9a-f]{64}$/.test(revision)) throw new Error("a revision must be a SHA-256 hash");
  return `${REVISIONS}/${revision}`;
}

function readPart(path: string, offset: number, size: number): Buffer {
  const fd = fs.openSync(path, "r");
  try {
    const bytes = Buffer.allocUnsafe(Math.min(size, fs.fstatSync(fd).size));
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, offset));
  } finally {
    fs.closeSync(fd);
  }
}
