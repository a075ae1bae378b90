// What the API and the workers agree on.
//
// A *job* is one request, with its own id and owner. A *build* is the BullMQ job that does the work;
// equal requests in flight share one.

import { readFileSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { type BuildOptions, type BuildRequest, resolveRequest } from "../build/request.ts";
import type { StepRecord } from "../build/steps.ts";
import type { DataFolder } from "../store/data-folder.ts";
import { writeAtomically } from "../store/files.ts";
import { PREFIX } from "./redis.ts";

export interface BuildData {
  readonly options: BuildOptions;
  readonly files: readonly { readonly name: string; readonly size: number }[];
  /** The files' bytes end to end, in base64. If absent, they are in the spool under the build's id. */
  readonly content?: string;
}

export interface BuildOutcome extends StepRecord {
  readonly cached: boolean;
}

/** Says that a job was cancelled, and names its build if nobody else waits for that. */
export interface Cancellation {
  readonly job: string;
  readonly abandoned?: string;
}

export const CANCELLATIONS = `${PREFIX}:cancellations`;

/** Beyond this, a trip through the disk is cheaper than Redis's memory. */
const INLINE_BYTES = 16 * 1024;

export function queueName(fingerprint: string): string {
  return `build-${fingerprint}`;
}

/** Carries requests from the API to a worker. */
export class Parcels {
  readonly #spool: string;

  constructor(data: DataFolder) {
    this.#spool = data.spool;
  }

  pack(build: string, request: BuildRequest, options: BuildOptions): BuildData {
    const all = [...request.sources, ...request.headers];
    const files = all.map(({ name, content }) => ({ name, size: content.length }));
    const bytes = Buffer.concat(all.map(({ content }) => content));
    if (bytes.length <= INLINE_BYTES) return { options, files, content: bytes.toString("base64") };
    writeAtomically(this.#path(build), bytes);
    return { options, files };
  }

  /** Names, flags and sizes are checked again, since anything that can reach Redis can add a job. */
  unpack(build: string, { options, files, content }: BuildData): BuildRequest {
    const bytes =
      content === undefined ? readFileSync(this.#path(build)) : Buffer.from(content, "base64");
    let end = 0;
    const inputs = files.map(({ name, size }) => {
      end += size;
      return { name, content: bytes.subarray(end - size, end) };
    });
    return resolveRequest(inputs, options);
  }

  async discard(build: string): Promise<void> {
    await rm(this.#path(build), { force: true });
  }

  /** Clears up after processes that were killed between packing and discarding. */
  async discardOlderThan(seconds: number): Promise<void> {
    for (const name of await readdir(this.#spool).catch(() => [])) {
      const stats = await stat(join(this.#spool, name)).catch(() => undefined);
      if (stats && Date.now() - stats.mtimeMs > seconds * 1000) await this.discard(name);
    }
  }

  #path(build: string): string {
    return join(this.#spool, encodeURIComponent(build));
  }
}
