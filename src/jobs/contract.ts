// What the API and the workers agree on.
//
// A *job* is one request, with its own id and owner. A *build* is the BullMQ job that does the work;
// equal requests to compile share one while it is in flight.

import { readFileSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { type BuildOptions, type BuildRequest, resolveRequest } from "../build/request.ts";
import type { StepRecord } from "../build/steps.ts";
import type { DataFolder } from "../store/data-folder.ts";
import { readIfPresent, writeAtomically } from "../store/files.ts";
import type { Languages } from "../toolchain/languages.ts";
import { PREFIX } from "./redis.ts";
import type { Task } from "./tasks.ts";

export interface JobData {
  /** The job's bytes, in base64. If absent, they are in the spool under the build's id. */
  readonly content?: string;
}

/** Its bytes are those of the files, end to end. */
export interface BuildData extends JobData {
  readonly options: BuildOptions;
  readonly files: readonly { readonly name: string; readonly size: number }[];
}

export interface BuildOutcome extends StepRecord {
  readonly cached: boolean;
}

export interface TaskOutcome {
  /** If absent, it is in the spool. */
  readonly json?: string;
}

export type Outcome = BuildOutcome | TaskOutcome;

/** Says that a job was cancelled, and names its build if nobody else waits for that. */
export interface Cancellation {
  readonly job: string;
  readonly abandoned?: string;
}

export const CANCELLATIONS = `${PREFIX}:cancellations`;

/** Beyond this, a trip through the disk is cheaper than Redis's memory. */
const INLINE_BYTES = 16 * 1024;
/** Results stay much longer, and Redis holds each twice. */
const INLINE_RESULT_LENGTH = 2048;

export function queueName(fingerprint: string): string {
  return `build-${fingerprint}`;
}

/** Carries requests from the API to a worker, and the results of tasks back. */
export class Parcels {
  readonly #spool: string;

  constructor(data: DataFolder) {
    this.#spool = data.spool;
  }

  pack(build: string, request: BuildRequest, options: BuildOptions): BuildData {
    const all = [...request.sources, ...request.headers];
    const files = all.map(({ name, content }) => ({ name, size: content.length }));
    return {
      options,
      files,
      ...this.#send(build, Buffer.concat(all.map(({ content }) => content))),
    };
  }

  /** Names, flags and sizes are checked again, since anything that can reach Redis can add a job. */
  unpack(build: string, data: BuildData, languages: Languages): BuildRequest {
    const { options, files } = data;
    const bytes = this.#receive(build, data);
    let end = 0;
    const inputs = files.map(({ name, size }) => {
      end += size;
      return { name, content: bytes.subarray(end - size, end) };
    });
    return resolveRequest(inputs, options, languages);
  }

  packTask(build: string, task: Task): JobData {
    return this.#send(build, serialize(task));
  }

  unpackTask(build: string, data: JobData): Task {
    return deserialize(this.#receive(build, data)) as Task;
  }

  packResult(build: string, result: object): TaskOutcome {
    const json = JSON.stringify(result);
    if (json.length <= INLINE_RESULT_LENGTH) return { json };
    writeAtomically(this.#path(`${build}.result`), json);
    return {};
  }

  /** The JSON, unless it has expired. */
  unpackResult(build: string, { json }: TaskOutcome): Buffer | undefined {
    return json === undefined ? readIfPresent(this.#path(`${build}.result`)) : Buffer.from(json);
  }

  async discard(build: string): Promise<void> {
    await rm(this.#path(build), { force: true });
  }

  /** Removes old results, and what processes left that were killed between packing and discarding. */
  async discardOlderThan(seconds: number): Promise<void> {
    for (const name of await readdir(this.#spool).catch(() => [])) {
      const stats = await stat(join(this.#spool, name)).catch(() => undefined);
      if (stats && Date.now() - stats.mtimeMs > seconds * 1000) await this.discard(name);
    }
  }

  #send(build: string, bytes: Buffer): JobData {
    if (bytes.length <= INLINE_BYTES) return { content: bytes.toString("base64") };
    writeAtomically(this.#path(build), bytes);
    return {};
  }

  #receive(build: string, { content }: JobData): Buffer {
    return content === undefined ? readFileSync(this.#path(build)) : Buffer.from(content, "base64");
  }

  #path(build: string): string {
    return join(this.#spool, encodeURIComponent(build));
  }
}
