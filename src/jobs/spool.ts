// What is too large for Redis, on its way between the API and the workers: sources, results and
// artifacts. Nothing here is evicted before its job has expired.

import { randomUUID } from "node:crypto";
import { deserialize, serialize } from "node:v8";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { type BuildOptions, type BuildRequest, resolveRequest } from "../build/request.ts";
import type { StepRecord } from "../build/steps.ts";
import { sha256 } from "../store/hash.ts";
import { type ObjectStore, removeOlderThan } from "../store/objects.ts";
import type { Languages } from "../toolchain/languages.ts";
import type { BuildData, BuildOutcome, Parcel, TaskOutcome } from "./contract.ts";
import { PREFIX } from "./redis.ts";
import type { Task } from "./tasks.ts";

const FOLDER = "spool";
/** Beyond this, a trip through the store is cheaper than Redis's memory. */
const INLINE_BYTES = 16 * 1024;
/** What stays for as long as its job gets less room. Redis holds each result twice. */
export const LASTING_BYTES = 2048;
/**
 * The jobs of one hour share a copy of an artifact, so everything stays this much longer. With one
 * name for all time, a sweep could remove a copy that had just been renewed.
 */
const SHARED_SECONDS = 3600;

/** Holds the name of an artifact's latest copy. */
const artifactKey = (hash: string): string => `${PREFIX}:spooled:${hash}`;

export class Spool {
  readonly #store: ObjectStore;
  readonly #redis: Redis;
  readonly #lifeSeconds: number;
  readonly #knownArtifacts = new LRUCache<string, true>({ max: 10_000, ttl: 600_000 });

  constructor(store: ObjectStore, redis: Redis, keepSeconds: number) {
    this.#store = store;
    this.#redis = redis;
    this.#lifeSeconds = keepSeconds + SHARED_SECONDS;
  }

  async packBuild(build: string, request: BuildRequest, options: BuildOptions): Promise<BuildData> {
    const all = [...request.sources, ...request.headers];
    const files = all.map(({ name, content }) => ({ name, size: content.length }));
    const bytes = Buffer.concat(all.map(({ content }) => content));
    return { options, files, ...(await this.#send(build, bytes)) };
  }

  /** Names, options and sizes are checked again, since anything that can reach Redis can add a job. */
  async unpackBuild(build: string, data: BuildData, languages: Languages): Promise<BuildRequest> {
    const { options, files } = data;
    const bytes = await this.#receive(build, data);
    let end = 0;
    const inputs = files.map(({ name, size }) => {
      end += size;
      return { name, content: bytes.subarray(end - size, end) };
    });
    return resolveRequest(inputs, options, languages);
  }

  packTask(build: string, task: Task): Promise<Parcel> {
    return this.#send(build, serialize(task));
  }

  async unpackTask(build: string, parcel: Parcel): Promise<Task> {
    return deserialize(await this.#receive(build, parcel)) as Task;
  }

  /** A buffer is JSON already. */
  async packResult(build: string, result: object): Promise<TaskOutcome> {
    const json = Buffer.isBuffer(result) ? result : JSON.stringify(result);
    if (json.length <= LASTING_BYTES) return { json: json.toString() };
    // A worker that has lost its lock must not replace the result of the one that took over.
    const spooled = `${build}.${randomUUID().slice(0, 8)}.result`;
    await this.put(spooled, json);
    return { spooled };
  }

  /** The JSON, unless it has expired. */
  async unpackResult(
    build: string,
    { json, spooled = `${build}.result` }: TaskOutcome,
  ): Promise<Buffer | undefined> {
    return json === undefined ? this.get(spooled) : Buffer.from(json);
  }

  async packDiagnostics(outcome: BuildOutcome): Promise<BuildOutcome> {
    const json = JSON.stringify(outcome.diagnostics);
    if (json.length <= LASTING_BYTES) return outcome;
    const diagnosticsIn = sha256(json);
    await this.keepArtifact(diagnosticsIn, Buffer.from(json));
    return { ...outcome, diagnostics: [], diagnosticsIn };
  }

  /** Gives nothing if they have expired. */
  async unpackDiagnostics(outcome: BuildOutcome): Promise<BuildOutcome | undefined> {
    const { diagnosticsIn, ...rest } = outcome;
    if (diagnosticsIn === undefined) return outcome;
    const json = await this.artifact(diagnosticsIn);
    return (
      json && { ...rest, diagnostics: JSON.parse(json.toString()) as StepRecord["diagnostics"] }
    );
  }

  async keepArtifact(hash: string, content: Buffer): Promise<void> {
    const name = `${hash}.${Math.floor(Date.now() / 1000 / SHARED_SECONDS)}`;
    if (this.#knownArtifacts.has(name)) return;
    await this.put(name, content);
    await this.#redis.set(artifactKey(hash), name, "EX", this.#lifeSeconds);
    this.#knownArtifacts.set(name, true);
  }

  async artifact(hash: string): Promise<Buffer | undefined> {
    const name = await this.#redis.get(artifactKey(hash));
    const content = name ? await this.get(name) : undefined;
    if (!name || !content || sha256(content) !== hash) return undefined;
    this.#knownArtifacts.set(name, true);
    return content;
  }

  get(name: string): Promise<Buffer | undefined> {
    return this.#store.get(placeOf(name));
  }

  put(name: string, content: Uint8Array | string): Promise<void> {
    return this.#store.put(placeOf(name), content);
  }

  discard(name: string): Promise<void> {
    return this.#store.remove(placeOf(name));
  }

  /** Also removes what processes left that were killed between packing and discarding. */
  discardExpired(): Promise<void> {
    return removeOlderThan(this.#store, FOLDER, this.#lifeSeconds);
  }

  async #send(build: string, bytes: Buffer): Promise<Parcel> {
    if (bytes.length <= INLINE_BYTES) return { content: bytes.toString("base64") };
    await this.put(build, bytes);
    return {};
  }

  async #receive(build: string, { content }: Parcel): Promise<Buffer> {
    const bytes = content === undefined ? await this.get(build) : Buffer.from(content, "base64");
    if (!bytes) throw new Error("the job's sources are not in the store");
    return bytes;
  }
}

function placeOf(name: string): string {
  return `${FOLDER}/${encodeURIComponent(name)}`;
}
