// API keys. Each is one file, named by the hash of its secret, so a change takes effect at once in
// every process and needs no lock. A secret is 256 random bits, so a fast hash is enough.

import { randomBytes, randomUUID } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { DataFolder } from "./data-folder.ts";
import { isPresent, readIfPresent, writeAtomically } from "./files.ts";
import { sha256 } from "./hash.ts";

/** Less than `kiln keys` takes to exit, so a change holds by the time that it is reported. */
const FRESH_MS = 2;

export const ROLES = ["submitter", "admin"] as const;
export type Role = (typeof ROLES)[number];

export interface Key {
  /** Owns jobs and artifacts. A new key of the same name has another. */
  readonly id: string;
  readonly name: string;
  readonly role: Role;
  readonly createdAt: string;
}

export class KeyStore {
  readonly #folder: string;
  /** What was read in the last moment, as a busy server asks thousands of times a second. */
  readonly #justRead = new Map<string, unknown>();
  #readSince = 0;

  constructor(data: DataFolder) {
    this.#folder = join(data.kept, "keys");
  }

  /** True from the first key on: revoking the last key must not open the server to everyone. */
  get required(): boolean {
    return this.#fresh(this.#folder, isPresent);
  }

  /** Gives the secret, which is not stored and cannot be had again. */
  add(name: string, role: Role): string {
    const secret = `kiln_${randomBytes(32).toString("base64url")}`;
    const key: Key = {
      id: randomUUID().slice(-12),
      name,
      role,
      createdAt: new Date().toISOString(),
    };
    writeAtomically(this.#pathOf(secret), JSON.stringify(key), true);
    return secret;
  }

  find(secret: string): Key | undefined {
    return this.#fresh(this.#pathOf(secret), read);
  }

  list(): Key[] {
    const keys = this.#paths().flatMap((path) => read(path) ?? []);
    return keys.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  revoke(id: string): void {
    for (const path of this.#paths()) if (read(path)?.id === id) rmSync(path);
  }

  #fresh<T>(path: string, look: (path: string) => T): T {
    const now = performance.now();
    if (now - this.#readSince > FRESH_MS) {
      this.#justRead.clear();
      this.#readSince = now;
    }
    if (!this.#justRead.has(path)) this.#justRead.set(path, look(path));
    return this.#justRead.get(path) as T;
  }

  #paths(): string[] {
    const names = isPresent(this.#folder) ? readdirSync(this.#folder) : [];
    return names.filter((name) => name.endsWith(".json")).map((name) => join(this.#folder, name));
  }

  #pathOf(secret: string): string {
    return `${this.#folder}/${sha256(secret)}.json`;
  }
}

/** A damaged key lets nobody in, and must not keep the others from being listed or revoked. */
function read(path: string): Key | undefined {
  const content = readIfPresent(path);
  try {
    return content && (JSON.parse(content.toString()) as Key);
  } catch {
    process.emitWarning(`the key in ${path} is damaged, and is ignored`);
    return undefined;
  }
}
