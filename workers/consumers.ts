// Takes jobs from this toolchain's queue, and from any queue that has jobs but no worker. So jobs
// that were accepted before an upgrade, or before any worker had joined, still get done; their
// results are cached under the fingerprint of the toolchain that really built them.

import { Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { type JobData, type Outcome, type Parcels, queueName } from "../src/jobs/contract.ts";
import { PREFIX } from "../src/jobs/redis.ts";
import { liveWorkers, QUEUES } from "../src/jobs/roster.ts";
import type { Handler } from "./handler.ts";

/** A killed worker's job runs again once its lock has run out and a check has noticed. */
const STALLS = { lockDuration: 10_000, stalledInterval: 2000, maxStalledCount: 3 };

export interface ConsumerOptions {
  readonly redis: Redis;
  readonly fingerprint: string;
  readonly slots: number;
  readonly handler: Handler;
  readonly parcels: Parcels;
  readonly log: Logger;
}

export class Consumers {
  readonly #options: ConsumerOptions;
  readonly #workers = new Map<string, Worker<JobData, Outcome>>();

  constructor(options: ConsumerOptions) {
    this.#options = options;
  }

  async start(): Promise<void> {
    await this.#consume(this.#options.fingerprint).waitUntilReady();
  }

  async adoptOrphans(): Promise<void> {
    const { redis, fingerprint: own } = this.#options;
    const served = new Set((await liveWorkers(redis)).map(({ fingerprint }) => fingerprint));
    for (const fingerprint of new Set([
      ...(await redis.smembers(QUEUES)),
      ...this.#workers.keys(),
    ])) {
      if (fingerprint === own) continue;
      const isWanted = !served.has(fingerprint) && (await this.#keepIfBusy(fingerprint));
      const worker = this.#workers.get(fingerprint);
      if (isWanted && !worker) this.#consume(fingerprint);
      if (!isWanted && worker) void worker.close().finally(() => this.#workers.delete(fingerprint));
    }
  }

  cancel(build: string): void {
    for (const worker of this.#workers.values()) worker.cancelJob(build);
  }

  /** Running jobs finish; waiting ones stay in Redis. */
  async drain(): Promise<void> {
    await Promise.all([...this.#workers.values()].map((worker) => worker.close()));
  }

  /** Takes an empty queue off the list. The API lists a queue after each job that it adds. */
  async #keepIfBusy(fingerprint: string): Promise<boolean> {
    const { redis } = this.#options;
    const queue = new Queue(queueName(fingerprint), { connection: redis, prefix: PREFIX });
    const isBusy = async (): Promise<boolean> =>
      (await queue.getJobCountByTypes("waiting", "active", "prioritized")) > 0;
    try {
      if (await isBusy()) return true;
      await redis.srem(QUEUES, fingerprint);
      if (!(await isBusy())) return false;
      await redis.sadd(QUEUES, fingerprint);
      return true;
    } finally {
      await queue.close();
    }
  }

  #consume(fingerprint: string): Worker<JobData, Outcome> {
    const { redis, slots, handler, parcels, log } = this.#options;
    const options = { connection: redis, prefix: PREFIX, concurrency: slots, ...STALLS };
    const worker = new Worker(queueName(fingerprint), handler, options);
    const report = (error: Error): void => log.warn({ err: error }, "queue fault");
    // Not before this: a job whose worker is killed needs its sources again.
    const tidy = (job: { id?: string | undefined; data: JobData } | undefined): void => {
      if (job?.id && job.data.content === undefined) parcels.discard(job.id).catch(report);
    };
    worker.on(
      "failed",
      (job, err) => err.name !== "AbortError" && log.error({ reqId: job?.id, err }, "job failed"),
    );
    worker.on("completed", tidy).on("failed", tidy).on("error", report);
    this.#workers.set(fingerprint, worker);
    return worker;
  }
}
