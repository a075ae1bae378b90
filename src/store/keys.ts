// API keys. Each is one object, named by the hash of its secret, so a change holds in every process
// and needs no lock. A secret that Kiln makes is 256 random bits, so a fast hash is enough.

import { randomBytes, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "./hash.ts";
import { KEPT, namesIn, type ObjectStore } from "./objects.ts";
import type { Role } from "./roles.ts";

/** For how long a server trusts what it has read. A change is reported only once that has passed. */
const FRESH_MS = { local: 20, remote: 500 };
const FOLDER = `${KEPT}/keys`;
/** A bucket has no empty folders. */
const MARKER = `${FOLDER}/required`;

export interface KeyLimits {
  /** Submissions in a minute. */
  readonly rate?: number | undefined;
  /** Jobs that are queued or running. */
  readonly jobs?: number | undefined;
}

export interface Key extends KeyLimits {
  /** Owns jobs and artifacts. A new key of the same name has another. */
  readonly id: string;
  readonly name: string;
  readonly role: Role;
  readonly createdAt: string;
}

export function newSecret(): string {
  return `kiln_${randomBytes(32).toString("base64url")}`;
}

export class KeyStore {
  readonly #store: ObjectStore;
  readonly #freshMs: number;
  /** What was read in the last moment, as a busy server asks thousands of times a second. */
  readonly #justRead = new Map<string | undefined, Promise<unknown>>();
  #readSince = 0;

  constructor(store: ObjectStore) {
    this.#store = store;
    this.#freshMs = store.isRemote ? FRESH_MS.remote : FRESH_MS.local;
  }

  /** True from the first key on: revoking the last key must not open the server to everyone. */
  areRequired(): Promise<boolean> {
    return this.#fresh(undefined, () => this.#store.hasFolder(FOLDER));
  }

  find(secret: string): Promise<Key | undefined> {
    return this.#fresh(secret, () => this.#read(placeOf(secret)));
  }

  /** The secret is not stored, and cannot be had again. */
  async add(secret: string, facts: Omit<Key, "id" | "createdAt">): Promise<void> {
    const key: Key = { id: randomUUID().slice(-12), ...facts, createdAt: new Date().toISOString() };
    await this.#change(() => this.#store.put(placeOf(secret), JSON.stringify(key)));
  }

  async list(): Promise<Key[]> {
    const keys = [...(await this.#all()).values()];
    return keys.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  async revoke(id: string): Promise<void> {
    for (const [place, key] of await this.#all()) {
      if (key.id === id) await this.#change(() => this.#store.remove(place));
    }
  }

  async #change(work: () => Promise<void>): Promise<void> {
    await this.#store.put(MARKER, "\n");
    await work();
    await sleep(this.#freshMs + 1);
  }

  #fresh<T>(name: string | undefined, look: () => Promise<T>): Promise<T> {
    const now = performance.now();
    if (now - this.#readSince > this.#freshMs) {
      this.#justRead.clear();
      this.#readSince = now;
    }
    const read = (this.#justRead.get(name) as Promise<T> | undefined) ?? look();
    this.#justRead.set(name, read);
    return read;
  }

  async #all(): Promise<Map<string, Key>> {
    const all = new Map<string, Key>();
    for (const name of await namesIn(this.#store, FOLDER)) {
      const place = `${FOLDER}/${name}`;
      const key = name.endsWith(".json") && (await this.#read(place));
      if (key) all.set(place, key);
    }
    return all;
  }

  /** A damaged key lets nobody in, and must not keep the others from being listed or revoked. */
  async #read(place: string): Promise<Key | undefined> {
    const content = await this.#store.get(place);
    try {
      return content && (JSON.parse(content.toString()) as Key);
    } catch {
      process.emitWarning(`the key in ${place} is damaged, and is ignored`);
      return undefined;
    }
  }
}

function placeOf(secret: string): string {
  return `${FOLDER}/${sha256(secret)}.json`;
}
