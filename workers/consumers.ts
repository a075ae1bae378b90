// Takes jobs from this worker's queue, and from any queue that has jobs but no worker. So jobs
// that were accepted before an upgrade, or before any worker had joined, still get done; their
// results are cached under the fingerprint of the toolchain that really built them.

import { type Job, type Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { type JobData, type Outcome, queueName } from "../src/jobs/contract.ts";
import { openQueue } from "../src/jobs/queues.ts";
import { PREFIX, STALLS } from "../src/jobs/redis.ts";
import { liveWorkers, QUEUES, type WorkerCard } from "../src/jobs/roster.ts";
import type { Handler } from "./handler.ts";

export interface ConsumerOptions {
  readonly redis: Redis;
  readonly card: WorkerCard;
  readonly handler: Handler;
  readonly log: Logger;
}

const PENDING = ["waiting", "active", "prioritized", "delayed"] as const;
const CLEANED_AT_ONCE = 1000;

export class Consumers {
  readonly #options: ConsumerOptions;
  readonly #workers = new Map<string, Worker<JobData, Outcome>>();
  readonly #queues = new Map<string, Queue<JobData, Outcome>>();

  constructor(options: ConsumerOptions) {
    this.#options = options;
  }

  async start(): Promise<void> {
    await this.#consume(this.#options.card.fingerprint).waitUntilReady();
  }

  async adoptOrphans(): Promise<void> {
    const { redis, card } = this.#options;
    const served = new Set((await liveWorkers(redis)).map(({ fingerprint }) => fingerprint));
    for (const fingerprint of new Set([
      ...(await redis.smembers(QUEUES)),
      ...this.#workers.keys(),
    ])) {
      if (fingerprint === card.fingerprint) continue;
      const isWanted =
        !served.has(fingerprint) &&
        (await this.#queue(fingerprint).getJobCountByTypes(...PENDING)) > 0;
      const worker = this.#workers.get(fingerprint);
      if (isWanted && !worker) this.#consume(fingerprint);
      if (!isWanted && worker) void worker.close().finally(() => this.#workers.delete(fingerprint));
    }
  }

  /** BullMQ removes old builds only as new ones end, and so never those of a queue that has fallen silent. */
  async removeExpired(keepSeconds: number): Promise<void> {
    const { redis } = this.#options;
    for (const fingerprint of await redis.smembers(QUEUES)) {
      const queue = this.#queue(fingerprint);
      for (const state of ["completed", "failed"] as const) {
        while (
          (await queue.clean(1000 * keepSeconds, CLEANED_AT_ONCE, state)).length === CLEANED_AT_ONCE
        );
      }
      const isEmpty = async (): Promise<boolean> =>
        (await queue.getJobCountByTypes(...PENDING, "completed", "failed")) === 0;
      if (!(await isEmpty())) continue;
      // The API lists a queue after each job that it adds.
      await redis
        .multi()
        .srem(QUEUES, fingerprint)
        .xtrim(queue.toKey("events"), "MAXLEN", 100)
        .exec();
      if (!(await isEmpty())) await redis.sadd(QUEUES, fingerprint);
    }
  }

  cancel(build: string): void {
    for (const worker of this.#workers.values()) worker.cancelJob(build);
  }

  /** Running jobs finish; waiting ones stay in Redis. */
  async drain(): Promise<void> {
    await Promise.all([...this.#workers.values()].map((worker) => worker.close()));
  }

  #queue(fingerprint: string): Queue<JobData, Outcome> {
    return openQueue(this.#queues, queueName(fingerprint), this.#options.redis);
  }

  #consume(fingerprint: string): Worker<JobData, Outcome> {
    const { redis, card, handler, log } = this.#options;
    const options = { connection: redis, prefix: PREFIX, concurrency: card.slots, ...STALLS };
    const worker = new Worker(queueName(fingerprint), handler.handle, options);
    const report = (error: Error): void => log.warn({ err: error }, "queue fault");
    const tidy = (job: Job<JobData> | undefined): void => {
      if (job?.finishedOn) handler.tidyAfter(job).catch(report);
    };
    worker.on("completed", tidy).on("failed", tidy).on("error", report);
    this.#workers.set(fingerprint, worker);
    return worker;
  }
}
