// How a worker attends to a job: whether it can do it now, and what becomes of it if that fails.

import { DelayedError, type Job, UnrecoverableError } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { RequestError } from "../src/build/refusal.ts";
import { Backlog } from "../src/jobs/backlog.ts";
import type { JobData, Obstacle, Outcome } from "../src/jobs/contract.ts";
import { isRedisFull } from "../src/jobs/redis.ts";
import { canDo, liveWorkers, MISSED_MS, type WorkerCard } from "../src/jobs/roster.ts";
import { isAbandoned } from "../src/jobs/tickets.ts";
import { isDiskFull } from "../src/store/files.ts";
import { StoreError } from "../src/store/objects.ts";
import { NotInstalledError } from "../src/toolchain/installed.ts";
import type { WorkerMetrics } from "./metrics.ts";
import { Solitude } from "./solitude.ts";
import { type Done, type Equipment, work } from "./work.ts";

export interface HandlerOptions {
  readonly equipment: Equipment;
  readonly card: WorkerCard;
  readonly redis: Redis;
  readonly metrics: WorkerMetrics;
  readonly log: Logger;
}

/** A job that two workers have died with runs alone, and fails if two more die with it. */
const DEATHS = { inCompany: 2, alone: 2 };
const POSTPONED_MS = 2000;

class LacksLanguage extends Error {}
class Abandoned extends Error {}

export class Handler {
  readonly #options: HandlerOptions;
  readonly #backlog: Backlog;
  readonly #solitude = new Solitude();

  constructor(options: HandlerOptions) {
    this.#options = options;
    this.#backlog = new Backlog(options.redis);
  }

  // BullMQ passes a signal only to a function that has three parameters.
  readonly handle = async (
    job: Job<JobData>,
    token?: string,
    signal?: AbortSignal,
  ): Promise<Outcome> => {
    const { metrics, log } = this.#options;
    const { id = "", name, data, timestamp, attemptsStarted } = job;
    const started = performance.now();
    if (attemptsStarted <= 1)
      metrics.waiting.labels(name).observe(Math.max(0, Date.now() - timestamp) / 1000);
    try {
      const { outcome, facts } = await this.#attempt(job, signal);
      const ms = performance.now() - started;
      log.info({ reqId: data.requestId ?? id, ...facts, ms: Math.round(ms) }, "job");
      metrics.working.labels(name).observe(ms / 1000);
      if (facts.verdict) metrics.verdicts.labels(facts.verdict).inc();
      this.#end(id, "done");
      return outcome;
    } catch (error) {
      throw await this.#errorFor(error as Error, job, token, signal);
    }
  };

  /** Drops what a job that has ended needs no more. Not before: one whose worker is killed starts again. */
  async tidyAfter(job: Job<JobData>): Promise<void> {
    const { id = "", data } = job;
    await Promise.all([
      data.content === undefined ? this.#options.equipment.spool.discard(id) : job.updateData({}),
      data.isWatched && job.clearLogs(),
    ]);
  }

  async #attempt(job: Job<JobData>, signal: AbortSignal | undefined): Promise<Done> {
    const { equipment, card, redis } = this.#options;
    const { needs = [], lonelyStarts = 0 } = job.data;
    // The news of a cancellation reaches only a worker that has the job at that moment.
    if (job.attemptsStarted > 1 && (await isAbandoned(redis, job.id ?? ""))) throw new Abandoned();
    // Only a job from a queue that has lost its own workers can need what this one lacks.
    if (!canDo(card, needs)) {
      const isInHope =
        Date.now() - job.timestamp < MISSED_MS ||
        (await liveWorkers(redis)).some((each) => canDo(each, needs));
      if (isInHope)
        throw new LacksLanguage(`it waits for a worker that has ${needs.join(" and ")}`);
    }
    if (job.stalledCounter < DEATHS.inCompany)
      return this.#solitude.inCompany(() => work(equipment, job, signal));
    if (lonelyStarts >= DEATHS.alone)
      throw new UnrecoverableError("every worker that began this job has died");
    return this.#solitude.alone(async () => {
      await job.updateData({ ...job.data, lonelyStarts: lonelyStarts + 1 });
      return work(equipment, job, signal).finally(() =>
        job.updateData({ ...job.data, lonelyStarts }),
      );
    });
  }

  /** Gives the error that tells BullMQ what to do with the job. */
  async #errorFor(
    error: Error,
    job: Job<JobData>,
    token: string | undefined,
    signal: AbortSignal | undefined,
  ): Promise<Error> {
    const { equipment, metrics, log } = this.#options;
    const { id = "", data, timestamp, attemptsMade, opts } = job;
    const reqId = data.requestId ?? id;
    if (signal?.aborted || error instanceof Abandoned) {
      log.info({ reqId }, "job cancelled");
      this.#end(id, "cancelled");
      return new UnrecoverableError("it was cancelled");
    }
    const obstacle = obstacleOf(error);
    if (obstacle && Date.now() - timestamp < 1000 * equipment.keepSeconds) {
      log.warn({ reqId, reason: obstacle.reason }, "job postponed");
      metrics.endings.labels("postponed").inc();
      if (!(error instanceof LacksLanguage)) await job.updateProgress(obstacle);
      await job.moveToDelayed(Date.now() + POSTPONED_MS, token);
      return new DelayedError();
    }
    log.error({ reqId, err: error }, "job failed");
    const isHopeless = [RequestError, NotInstalledError, UnrecoverableError].some(
      (kind) => error instanceof kind,
    );
    if (!isHopeless && attemptsMade + 1 < (opts.attempts ?? 0)) {
      metrics.endings.labels("retried").inc();
      return error;
    }
    this.#end(id, "failed");
    return new UnrecoverableError(error.message);
  }

  #end(build: string, ending: "done" | "cancelled" | "failed"): void {
    this.#options.metrics.endings.labels(ending).inc();
    // It reaches Redis ahead of the job's end, so an owner who hears of that has room again. The API mends a failure.
    this.#backlog.release(build, "served").catch(() => {});
  }
}

/** A fault that is not the job's, and that time or the operator will mend. */
function obstacleOf(error: Error): Obstacle | undefined {
  if (isDiskFull(error) || isRedisFull(error))
    return { reason: "a worker has no room to store the result", isDiskFull: true };
  return error instanceof StoreError || error instanceof LacksLanguage
    ? { reason: error.message }
    : undefined;
}
