// Runs a step of a build, unless its result is cached or the same step is already running.
//
// Invariant: equal keys mean equal output. A key holds the toolchain's fingerprint, which covers
// Kiln's own build, and every input of the step. A step that throws leaves nothing in the cache.

import type { Diagnostic, Result } from "../compiler/source/diagnostic.ts";
import type { BlobRef, Cache } from "../store/cache.ts";
import { keyOf } from "../store/hash.ts";

/** What is kept of a step, and what a worker tells the API. There is no blob if it failed. */
export interface StepRecord {
  readonly blob?: BlobRef;
  readonly diagnostics: readonly Diagnostic[];
}

export interface StepResult extends StepRecord, Result<Buffer> {
  readonly cached: boolean;
}

export function requestKey(fingerprint: string, digest: string): string {
  return keyOf(fingerprint, "request", digest);
}

/** A record whose blob is evicted or damaged is a miss. */
export function lookUp(cache: Cache, key: string): StepResult | undefined {
  const record = cache.record(key) as StepRecord | undefined;
  if (!record?.blob) return record && { ...record, cached: true };
  const value = cache.blob(record.blob.sha256);
  return value && { ...record, value, cached: true };
}

export class Steps {
  readonly #cache: Cache;
  readonly #running = new Map<
    string,
    { result: Promise<StepResult>; signal?: AbortSignal | undefined }
  >();

  constructor(cache: Cache) {
    this.#cache = cache;
  }

  /** Whether the key has now come up that many times, in any process. */
  hasComeUp(key: string, times: number): boolean {
    const count = 1 + Number(this.#cache.record(key) ?? 0);
    if (count < times) this.#cache.putRecord(key, count);
    return count >= times;
  }

  /** `work` may give the `blob` of a value that another step has stored. */
  async run(
    key: string,
    signal: AbortSignal | undefined,
    work: () => Promise<StepRecord & Result<Buffer>>,
  ): Promise<StepResult> {
    const other = this.#running.get(key);
    if (other) {
      return other.result.catch((error: unknown) => {
        // The build that started the step was cancelled, which must not cancel this one.
        if (other.signal?.aborted && !signal?.aborted) return this.run(key, signal, work);
        throw error;
      });
    }
    const cached = lookUp(this.#cache, key);
    if (cached) return cached;
    const result = work()
      .then(({ value, diagnostics, blob = value && this.#cache.putBlob(value) }): StepResult => {
        const record = { ...(blob && { blob }), diagnostics };
        this.#cache.putRecord(key, record);
        return { ...record, ...(value && { value }), cached: false };
      })
      .finally(() => this.#running.delete(key));
    this.#running.set(key, { result, signal });
    return result;
  }
}
