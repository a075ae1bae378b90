// Uploaded problems. A name points to a revision, which never changes and is never evicted.
//
// A revision is one file: eight hexadecimal digits that give the length of an index, the index as
// JSON, and then the files' bytes. Its name is the hash of the index.

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { mkdir, open, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { DataFolder } from "./data-folder.ts";
import { isPresent, readIfPresent, writeAtomically } from "./files.ts";
import { sha256 } from "./hash.ts";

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

export class ProblemStore<Entry extends Published> {
  readonly #names: string;
  readonly #revisions: string;

  constructor(data: DataFolder) {
    this.#names = join(data.kept, "problems");
    this.#revisions = join(data.kept, "revisions");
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
    const temporary = `${this.#pathOf(revision)}.${randomUUID()}.tmp`;
    await mkdir(this.#revisions, { recursive: true, mode: 0o700 });
    try {
      const length = json.length.toString(16).padStart(LENGTH_DIGITS, "0");
      await writeFile(temporary, [length, json, ...contents], { mode: 0o600 });
      const handle = await open(temporary);
      await handle.sync().finally(() => handle.close());
      await rename(temporary, this.#pathOf(revision));
    } finally {
      await rm(temporary, { force: true });
    }
    return revision;
  }

  /** Every read is checked, so that damage can never become a verdict. */
  filesOf(revision: string): Map<string, StoredFile> {
    const path = this.#pathOf(revision);
    const checked = (offset: number, size: number, hash: string): Buffer => {
      const bytes = readPart(path, offset, size);
      if (sha256(bytes) !== hash) throw new Error(`${path} is damaged; upload the problem again`);
      return bytes;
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

  find(name: string): Entry | undefined {
    const content = PROBLEM_NAME.test(name) ? readIfPresent(this.#recordOf(name)) : undefined;
    return content && (JSON.parse(content.toString()) as Entry);
  }

  list(): Entry[] {
    const names = isPresent(this.#names) ? fs.readdirSync(this.#names).sort() : [];
    return names.flatMap((file) => (file.endsWith(".json") && this.find(file.slice(0, -5))) || []);
  }

  publish(record: Entry): void {
    this.#retire(record.name);
    writeAtomically(this.#recordOf(record.name), JSON.stringify(record), true);
  }

  remove(name: string): void {
    this.#retire(name);
    fs.rmSync(this.#recordOf(name), { force: true });
  }

  /** A revision that has lost its name stays for as long as a job may still need it. */
  discardRetired(olderThanSeconds: number): void {
    const named = new Set(this.list().map(({ revision }) => revision));
    for (const file of isPresent(this.#revisions) ? fs.readdirSync(this.#revisions) : []) {
      const path = join(this.#revisions, file);
      const age = Date.now() - (fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
      if (!named.has(file) && age > 1000 * olderThanSeconds) fs.rmSync(path, { force: true });
    }
  }

  #retire(name: string): void {
    const revision = this.find(name)?.revision;
    if (revision && isPresent(this.#pathOf(revision)))
      fs.utimesSync(this.#pathOf(revision), new Date(), new Date());
  }

  #recordOf(name: string): string {
    if (!PROBLEM_NAME.test(name)) throw new Error("that is no name for a problem");
    return join(this.#names, `${name}.json`);
  }

  #pathOf(revision: string): string {
    if (!/^[0-9a-f]{64}$/.test(revision)) throw new Error("a revision must be a SHA-256 hash");
    return join(this.#revisions, revision);
  }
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
