// Runs, grades and publishes. Each task is checked again, since anything that reaches Redis can add one.

import { LRUCache } from "lru-cache";
import { resolveProgram } from "../src/build/request.ts";
import {
  describeProblem,
  type GradeTask,
  type Problems,
  type PublishTask,
  type Refusal,
  type RunTask,
  type Task,
} from "../src/jobs/tasks.ts";
import { runBatch } from "../src/judge/batch.ts";
import { runCodec } from "../src/judge/codec.ts";
import { inlineProblem } from "../src/judge/inline-problem.ts";
import type { GradeOptions, Judge } from "../src/judge/judge.ts";
import { checkArguments, resolveLimits } from "../src/judge/limits.ts";
import { readProblem } from "../src/judge/packages/read-problem.ts";
import { type Problem, ProblemError } from "../src/judge/problem.ts";
import { settle, settled } from "../src/judge/references.ts";
import { asRunResult } from "../src/judge/run-result.ts";
import { summaryOf } from "../src/judge/summary.ts";

export class TaskRunner {
  readonly #judge: Judge;
  readonly #problems: Problems;
  /** By revision. Their tests stay on the disk. */
  readonly #read = new LRUCache<string, Problem>({ max: 32 });

  constructor(judge: Judge, problems: Problems) {
    this.#judge = judge;
    this.#problems = problems;
  }

  perform(
    task: Task,
    signal: AbortSignal | undefined,
    onTest?: GradeOptions["onTest"],
  ): Promise<object> {
    if (task.kind === "codec") return runCodec(this.#judge, task, signal);
    if (task.kind === "batch") return runBatch(this.#judge, task, signal);
    if (task.kind === "run") return this.#run(task, signal);
    return task.kind === "grade"
      ? this.#grade(task, { signal, onTest })
      : this.#publish(task, signal);
  }

  async #run(
    { files, options, stdin, args, limits, encoding }: RunTask,
    signal: AbortSignal | undefined,
  ): Promise<object> {
    const request = resolveProgram(files, options, this.#judge.languages);
    const run = { stdin, args: checkArguments(args), limits: resolveLimits(limits) };
    return asRunResult(await this.#judge.run(request, run, signal), encoding);
  }

  async #grade(
    { submission, problem, reveals, stopsOnFailure }: GradeTask,
    following: Pick<GradeOptions, "signal" | "onTest">,
  ): Promise<object> {
    const ready =
      "tests" in problem
        ? inlineProblem(problem)
        : settled(await this.#stored(problem.revision), problem.settlement);
    return this.#judge.grade(ready, submission, { reveals, stopsOnFailure, ...following });
  }

  async #publish(
    { name, revision, needs }: PublishTask,
    signal: AbortSignal | undefined,
  ): Promise<object> {
    try {
      const unsettled = await this.#stored(revision);
      const settlement = await settle(this.#judge, unsettled, signal);
      const problem = settled(unsettled, settlement);
      const uploadedAt = new Date().toISOString();
      const record = {
        name,
        revision,
        uploadedAt,
        needs,
        settlement,
        summary: summaryOf(problem),
        notes: problem.notes,
      };
      signal?.throwIfAborted();
      await this.#problems.publish(record);
      return describeProblem(record, true);
    } catch (error) {
      if (error instanceof ProblemError) return { refusal: error.message } satisfies Refusal;
      throw error;
    }
  }

  async #stored(revision: string): Promise<Problem> {
    await this.#problems.fetch(revision);
    const problem =
      this.#read.get(revision) ??
      readProblem({ files: await this.#problems.filesOf(revision), strayLinks: [] });
    this.#read.set(revision, problem);
    return problem;
  }
}
