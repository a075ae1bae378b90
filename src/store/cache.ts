// Blobs by the hash of their content, and records by the hash of what made them. Any number of
// processes may share the folder.
//
// Invariant: what is read is what was written. Every read is checked, and damage counts as a miss.

import * as fs from "node:fs";
import { Eviction } from "./eviction.ts";
import { readIfPresent, writeAtomically } from "./files.ts";
import { sha256 } from "./hash.ts";

export interface BlobRef {
  readonly sha256: string;
  readonly size: number;
}

const HASH_LENGTH = 64;

export class Cache {
  readonly #folder: string;
  readonly #eviction: Eviction;

  constructor(folder: string, maxBytes: number) {
    this.#folder = folder;
    this.#eviction = new Eviction(folder, maxBytes);
  }

  blob(hash: string): Buffer | undefined {
    return this.#read(this.#path(hash, "blob"), (content) => sha256(content) === hash);
  }

  putBlob(content: Uint8Array): BlobRef {
    const hash = sha256(content);
    if (!this.blob(hash)) this.#write(this.#path(hash, "blob"), content);
    return { sha256: hash, size: content.length };
  }

  /** A record is a checksum, then JSON. The checksum covers the key, so a misplaced file is damage. */
  record(key: string): unknown {
    const json = (content: Buffer): string => content.toString("utf8", HASH_LENGTH);
    const isSound = (content: Buffer): boolean =>
      content.toString("latin1", 0, HASH_LENGTH) === sha256(key + json(content));
    const content = this.#read(this.#path(key, "record"), isSound);
    return content && JSON.parse(json(content));
  }

  putRecord(key: string, value: unknown): void {
    const json = JSON.stringify(value);
    this.#write(this.#path(key, "record"), Buffer.from(sha256(key + json) + json));
  }

  #path(hash: string, kind: "blob" | "record"): string {
    if (!/^[0-9a-f]{64}$/.test(hash)) throw new Error("a cache key must be a SHA-256 hash");
    return `${this.#folder}/${hash.slice(0, 2)}/${hash}.${kind}`;
  }

  #read(path: string, isSound: (content: Buffer) => boolean): Buffer | undefined {
    try {
      const content = readIfPresent(path);
      if (!content || !isSound(content)) return undefined;
      // Eviction goes by this time.
      const now = new Date();
      fs.utimesSync(path, now, now);
      return content;
    } catch {
      // Whatever stands there and cannot be read is damage too, and makes way for the rebuilt entry.
      fs.rmSync(path, { recursive: true, force: true });
      return undefined;
    }
  }

  #write(path: string, content: Uint8Array): void {
    writeAtomically(path, content);
    this.#eviction.noteWritten(content.length);
  }
}
