// What a worker does with one job.

import type { Job } from "bullmq";
import type { Logger } from "pino";
import type { BuildData, BuildOutcome, JobData, Outcome, Parcels } from "../src/jobs/contract.ts";
import type { Problems } from "../src/jobs/tasks.ts";
import type { Judge } from "../src/judge/judge.ts";
import { TaskRunner } from "./task-runner.ts";

export type Handler = (job: Job<JobData>, token?: string, signal?: AbortSignal) => Promise<Outcome>;

export function jobHandler(
  judge: Judge,
  parcels: Parcels,
  problems: Problems,
  log: Logger,
): Handler {
  const tasks = new TaskRunner(judge, problems);

  async function compile(
    id: string,
    data: BuildData,
    signal: AbortSignal | undefined,
  ): Promise<[BuildOutcome, object]> {
    const request = parcels.unpack(id, data, judge.languages);
    const { value, ...outcome } = await judge.builder.build(request, signal);
    return [outcome, { emit: request.emit, built: value !== undefined, cached: outcome.cached }];
  }

  async function perform(
    id: string,
    data: JobData,
    signal: AbortSignal | undefined,
  ): Promise<[Outcome, object]> {
    const task = parcels.unpackTask(id, data);
    const result = await tasks.perform(task, signal);
    return [
      parcels.packResult(id, result),
      { task: task.kind, verdict: (result as { verdict?: string }).verdict },
    ];
  }

  // BullMQ passes a signal only to a function that has three parameters.
  return async ({ id = "", name, data }, _token, signal) => {
    const started = performance.now();
    try {
      const [outcome, facts] = await (name === "compile"
        ? compile(id, data as BuildData, signal)
        : perform(id, data, signal));
      log.info({ reqId: id, ...facts, ms: Math.round(performance.now() - started) }, "job");
      return outcome;
    } catch (error) {
      if (signal?.aborted) log.info({ reqId: id }, "job cancelled");
      throw error;
    }
  };
}
