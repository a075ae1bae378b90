// The work of one job: from its parcel to its outcome.

import type { Job } from "bullmq";
import type { Redis } from "ioredis";
import { requestKey } from "../src/build/steps.ts";
import { type BuildData, builtKey, type JobData, type Outcome } from "../src/jobs/contract.ts";
import type { Spool } from "../src/jobs/spool.ts";
import type { Judge } from "../src/judge/judge.ts";
import type { Cache } from "../src/store/cache.ts";
import type { TaskRunner } from "./task-runner.ts";
import { TestFeed } from "./test-feed.ts";

export interface Done {
  readonly outcome: Outcome;
  /** For the log. */
  readonly facts: Readonly<Record<string, unknown>> & { readonly verdict?: string | undefined };
}

export interface Equipment {
  readonly judge: Judge;
  readonly cache: Cache;
  readonly tasks: TaskRunner;
  readonly spool: Spool;
  /** Given if the API cannot see this worker's cache. */
  readonly index: Redis | undefined;
  readonly keepSeconds: number;
}

export function work(
  equipment: Equipment,
  job: Job<JobData>,
  signal: AbortSignal | undefined,
): Promise<Done> {
  return (job.name === "compile" ? compile : perform)(equipment, job, signal);
}

async function compile(
  { judge, cache, spool, index, keepSeconds }: Equipment,
  { id = "", data }: Job<JobData>,
  signal: AbortSignal | undefined,
): Promise<Done> {
  const request = await spool.unpackBuild(id, data as BuildData, judge.languages);
  const { value, ...built } = await judge.builder.build(request, signal);
  const outcome = await spool.packDiagnostics(built);
  if (value && outcome.blob) await spool.keepArtifact(outcome.blob.sha256, value);
  // Under the toolchain that really built it, and only what the builder saw fit to cache.
  const key = requestKey(judge.builder.tools.toolchain.fingerprint, request.digest);
  if (index && cache.record(key))
    await index.set(builtKey(key), JSON.stringify(outcome), "EX", keepSeconds);
  return {
    outcome,
    facts: { emit: request.emit, built: value !== undefined, cached: outcome.cached },
  };
}

async function perform(
  { tasks, spool }: Equipment,
  job: Job<JobData>,
  signal: AbortSignal | undefined,
): Promise<Done> {
  const { id = "", data } = job;
  const task = await spool.unpackTask(id, data);
  const feed = data.isWatched ? new TestFeed(job) : undefined;
  const result = await tasks.perform(task, signal, feed?.add).finally(() => feed?.close());
  const { verdict } = result as { verdict?: string };
  return { outcome: await spool.packResult(id, result), facts: { task: task.kind, verdict } };
}
