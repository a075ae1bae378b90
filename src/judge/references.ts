// What a problem's own solutions are for: setting its time limit, and proving it sound.

import { setImmediate as endOfTurn } from "node:timers/promises";
import { usesSanitizers } from "../build/program.ts";
import { RequestError } from "../build/refusal.ts";
import { NotInstalledError } from "../toolchain/installed.ts";
import { timeMultiplierOf } from "./executor.ts";
import type { Judge } from "./judge.ts";
import { RANGES, resolveLimits } from "./limits.ts";
import { type Problem, ProblemError, type Reference, testsOf } from "./problem.ts";
import type { Grade } from "./results.ts";
import { readAll, requestFor } from "./submission.ts";

/** What settling found, which is kept so that the limit does not move from one day to the next. */
export interface Settlement {
  readonly cpuMs: number;
  /** From the solutions, rather than stated or the default. */
  readonly isDerived?: true;
  readonly notes: readonly string[];
}

export interface Finding {
  readonly name: string;
  readonly status: "ok" | "failed" | "skipped";
  readonly detail?: string | undefined;
  readonly grade?: Grade;
}

export function settled(problem: Problem, { cpuMs, notes }: Settlement): Problem {
  return { ...problem, limits: { ...problem.limits, cpuMs }, notes: [...problem.notes, ...notes] };
}

function withTimeLimit(problem: Problem, cpuMs: number): Problem {
  const limits = { ...problem.limits, cpuMs: Math.min(Math.ceil(cpuMs), RANGES.cpuMs.most) };
  return { ...problem, limits };
}

/** Gives the reason instead, if this machine cannot build it. */
async function gradeReference(
  judge: Judge,
  problem: Problem,
  { files }: Reference,
  signal?: AbortSignal,
): Promise<Grade | string> {
  try {
    return await judge.gradeOrThrow(
      problem,
      { files: readAll(files) },
      { reveals: true, stopsOnFailure: false, signal },
    );
  } catch (error) {
    if (error instanceof NotInstalledError) return error.message;
    if (error instanceof RequestError) return error.message.replace(/; name the language.*/, "");
    throw error;
  }
}

/** Checks that the problem can be judged with, and finds its time limit. */
export async function settle(
  judge: Judge,
  problem: Problem,
  signal?: AbortSignal,
): Promise<Settlement> {
  await judge.checkersOf(problem);
  // Reading a file is what finds a wrong encoding.
  for (const { input, answer } of testsOf(problem.root)) {
    for (const file of [input, answer]) file.read();
    await endOfTurn();
  }
  const { timing, limits, references = [] } = problem;
  const { cpuMs: stated } = resolveLimits(limits);
  if (!timing || limits.cpuMs !== undefined) return { cpuMs: stated, notes: [] };

  const notes: string[] = [];
  const times: number[] = [];
  const patient = withTimeLimit(problem, RANGES.cpuMs.most / timing.multiplier);
  for (const reference of references.filter(({ setsTimeLimit }) => setsTimeLimit)) {
    const grade = await gradeReference(judge, patient, reference, signal);
    if (typeof grade === "string") notes.push(`skipped ${reference.name}: ${grade}`);
    else if (grade.verdict === "judge_error")
      throw new ProblemError(`on ${reference.name}, ${firstFailure(grade)}`);
    else if (breachOf(reference, grade))
      notes.push(`${reference.name} does not count for the time limit: ${firstFailure(grade)}`);
    else {
      const request = requestFor(problem, { files: readAll(reference.files) }, judge.languages);
      const multiplier = timeMultiplierOf({
        language: request.language,
        isSanitized: usesSanitizers(request),
      });
      const finished = grade.tests.filter(({ verdict }) => verdict !== "time_limit");
      times.push(Math.max(1, ...finished.map(({ cpuMs }) => cpuMs)) / multiplier);
    }
  }
  if (times.length === 0) {
    return {
      cpuMs: stated,
      notes: [
        ...notes,
        `no accepted solution ran here, so the time limit is the default, ${stated} ms`,
      ],
    };
  }
  const cpuMs = Math.ceil((Math.max(...times) * timing.multiplier) / timing.stepMs) * timing.stepMs;
  return {
    cpuMs: Math.min(Math.max(Math.round(cpuMs), RANGES.cpuMs.least), RANGES.cpuMs.most),
    isDerived: true,
    notes,
  };
}

/** Does this solution get what its folder promises? The problem must be settled. */
export async function verify(
  judge: Judge,
  problem: Problem,
  reference: Reference,
  signal?: AbortSignal,
): Promise<Finding> {
  const { name, required } = reference;
  const grade = await gradeReference(judge, problem, reference, signal);
  if (typeof grade === "string") return { name, status: "skipped", detail: grade };
  let detail = breachOf(reference, grade);
  const margin = problem.timing?.margin ?? 1;
  if (!detail && margin > 1 && required.length === 1 && required[0] === "time_limit") {
    const generous = withTimeLimit(problem, resolveLimits(problem.limits).cpuMs * margin);
    const again = await gradeReference(judge, generous, reference, signal);
    const isStillSlow =
      typeof again !== "string" && again.tests.some(({ verdict }) => verdict === "time_limit");
    if (!isStillSlow) detail = `it is too slow, but not by the margin of ${margin} times the limit`;
  }
  return { name, status: detail ? "failed" : "ok", detail, grade };
}

function breachOf(
  { permitted, required, score, isJudgedAsWhole }: Reference,
  grade: Grade,
): string | undefined {
  const ran = grade.tests.filter(({ verdict }) => verdict !== "skipped");
  const judged =
    isJudgedAsWhole || ran.length === 0 ? [{ name: "the whole", verdict: grade.verdict }] : ran;
  const wrong = judged.find(({ verdict }) => !permitted.includes(verdict));
  if (wrong) return firstFailure(grade, wrong.name);
  if (!judged.some(({ verdict }) => required.includes(verdict)))
    return `no test gave ${required.join(" or ")}`;
  if (score === "partial")
    return grade.score < grade.maxScore ? undefined : "it has the full score";
  const isInRange = !score || (grade.score >= score[0] - 1e-6 && grade.score <= score[1] + 1e-6);
  return isInRange
    ? undefined
    : `it scored ${grade.score}, and not ${[...new Set(score)].join(" to ")}`;
}

function firstFailure({ tests, verdict, diagnostics }: Grade, name?: string): string {
  const test =
    tests.find((each) => each.name === name) ?? tests.find((each) => each.verdict === verdict);
  if (!test) return `${verdict}: ${diagnostics[0]?.rendered ?? ""}`;
  return `${test.name} gave ${test.verdict}${test.message ? `: ${test.message}` : ""}`;
}
