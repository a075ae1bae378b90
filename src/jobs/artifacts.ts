// The results of builds as the API finds them: in this machine's cache, or else in the spool.

import type { Redis } from "ioredis";
import { lookUp, type StepResult } from "../build/steps.ts";
import type { Cache } from "../store/cache.ts";
import { isDiskFull } from "../store/files.ts";
import { type BuildOutcome, builtKey } from "./contract.ts";
import type { Spool } from "./spool.ts";

export class Artifacts {
  readonly #cache: Cache;
  readonly #spool: Spool;
  readonly #index: Redis | undefined;

  /** `index` is given if the workers have caches of their own. */
  constructor(cache: Cache, spool: Spool, index: Redis | undefined) {
    this.#cache = cache;
    this.#spool = spool;
    this.#index = index;
  }

  /** A hit is a job too, so its artifact is kept for as long as any other's. */
  async lookUp(requestKey: string): Promise<StepResult | undefined> {
    const found = lookUp(this.#cache, requestKey) ?? (await this.#builtElsewhere(requestKey));
    if (found?.blob && found.value) await this.#spool.keepArtifact(found.blob.sha256, found.value);
    return found;
  }

  async content(hash: string): Promise<Buffer | undefined> {
    const cached = this.#cache.blob(hash);
    if (cached) return cached;
    const content = await this.#spool.artifact(hash);
    if (content) ifThereIsRoom(() => this.#cache.putBlob(content));
    return content;
  }

  async #builtElsewhere(requestKey: string): Promise<StepResult | undefined> {
    const json = await this.#index?.get(builtKey(requestKey));
    if (!json) return undefined;
    const outcome = await this.#spool.unpackDiagnostics(JSON.parse(json) as BuildOutcome);
    if (!outcome) return undefined;
    const { cached: _, ...record } = outcome;
    const value = record.blob && (await this.content(record.blob.sha256));
    if (record.blob && !value) return undefined;
    ifThereIsRoom(() => this.#cache.putRecord(requestKey, record));
    return { ...record, ...(value && { value }), cached: true };
  }
}

function ifThereIsRoom(write: () => unknown): void {
  try {
    write();
  } catch (error) {
    if (!isDiskFull(error)) throw error;
  }
}
