// What a problem's own solutions are for: setting its time limit, and proving it sound.

import { setImmediate as endOfTurn } from "node:timers/promises";
import { usesSanitizers } from "../build/program.ts";
import { RequestError } from "../build/refusal.ts";
import { NotInstalledError } from "../toolchain/installed.ts";
import { timeMultiplierOf } from "./executor.ts";
import type { Judge } from "./judge.ts";
import { RANGES, resolveLimits } from "./limits.ts";
import { type Problem, ProblemError, plainGroup, type Reference, testsOf } from "./problem.ts";
import type { Grade } from "./results.ts";
import { namesOf, readAll, requestFor } from "./submission.ts";

/** What settling found, which is kept so that the limit does not move from one day to the next. */
export interface Settlement {
  readonly cpuMs: number;
  /** Stands for the maximum, where the checker's scores have none. */
  readonly bestScore?: number;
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

export function settled(problem: Problem, { cpuMs, bestScore, notes }: Settlement): Problem {
  const root = bestScore === undefined ? problem.root : { ...problem.root, maxScore: bestScore };
  return {
    ...problem,
    root,
    limits: { ...problem.limits, cpuMs },
    notes: [...problem.notes, ...notes],
  };
}

function withTimeLimit(problem: Problem, cpuMs: number): Problem {
  const limits = { ...problem.limits, cpuMs: Math.min(Math.ceil(cpuMs), RANGES.cpuMs.most) };
  return { ...problem, limits };
}

/** Gives the reason instead, if this machine cannot build it. */
async function gradeReference(
  judge: Judge,
  problem: Problem,
  reference: Reference,
  signal?: AbortSignal,
): Promise<Grade | string> {
  if (reference.obstacle) return reference.obstacle;
  try {
    return await judge.gradeOrThrow(
      problem,
      { files: readAll(reference.files) },
      { reveals: true, signal },
    );
  } catch (error) {
    if (error instanceof NotInstalledError) return error.message;
    if (error instanceof RequestError) return error.message.replace(/; name the language.*/, "");
    throw error;
  }
}

/** Gives notes on what it passes over. */
async function checkUsable(judge: Judge, problem: Problem): Promise<string[]> {
  await judge.checkersOf(problem);
  // Reading a file is what finds a wrong encoding.
  for (const { input, answer } of testsOf(problem.root)) {
    for (const file of [input, answer]) file.read();
    await endOfTurn();
  }
  const known = judge.languages.all.flatMap(namesOf);
  const { languages, harnesses = new Map<string, unknown>() } = problem;
  if (languages && !languages.some((name) => known.includes(name))) {
    throw new ProblemError(
      `the problem takes only ${languages.join(", ")}; Kiln knows ${judge.languages.ids.join(", ")}`,
    );
  }
  const named = [
    ...(languages ?? []),
    ...[...harnesses.keys()].filter((name) => name !== "default").map((name) => `include/${name}`),
  ];
  return named
    .filter((name) => !known.includes(name.replace("include/", "")))
    .map((name) => `skipped ${name}, which names no language here`);
}

/** Checks that the problem can be judged with, and finds what it leaves to its solutions. */
export async function settle(
  judge: Judge,
  problem: Problem,
  signal?: AbortSignal,
): Promise<Settlement> {
  const notes = await checkUsable(judge, problem);
  const { root, limits, references = [] } = problem;
  const { cpuMs: stated } = resolveLimits(limits);
  const timing = limits.cpuMs === undefined ? problem.timing : undefined;
  const isUnbounded = root.maxScore === undefined && testsOf(root).some((test) => test.isUnbounded);
  if (!timing && !isUnbounded) return { cpuMs: stated, notes };

  const passed: { cpuMs: number; score: number }[] = [];
  const patient = timing ? withTimeLimit(problem, RANGES.cpuMs.most / timing.multiplier) : problem;
  for (const reference of references.filter(({ setsTimeLimit }) => setsTimeLimit)) {
    const grade = await gradeReference(judge, patient, reference, signal);
    if (typeof grade === "string") notes.push(`skipped ${reference.name}: ${grade}`);
    else if (grade.verdict === "judge_error")
      throw new ProblemError(`on ${reference.name}, ${firstFailure(grade)}`);
    else if (breachOf(reference, grade))
      notes.push(`${reference.name} does not count: ${firstFailure(grade)}`);
    else {
      const request = requestFor(problem, { files: readAll(reference.files) }, judge.languages);
      const multiplier = timeMultiplierOf({
        language: request.language,
        isSanitized: usesSanitizers(request),
      });
      const finished = grade.tests.filter(({ verdict }) => verdict !== "time_limit");
      passed.push({
        cpuMs: Math.max(1, ...finished.map(({ cpuMs }) => cpuMs)) / multiplier,
        score: grade.score,
      });
    }
  }
  if (passed.length === 0) {
    const lacks = [
      timing && `the time limit is the default, ${stated} ms`,
      isUnbounded && "a score has no maximum but itself",
    ];
    return {
      cpuMs: stated,
      notes: [
        ...notes,
        `no accepted solution ran here, so ${lacks.filter(Boolean).join(", and ")}`,
      ],
    };
  }
  const most = (field: "cpuMs" | "score"): number => Math.max(...passed.map((each) => each[field]));
  const derived = timing
    ? Math.ceil((most("cpuMs") * timing.multiplier) / timing.stepMs) * timing.stepMs
    : stated;
  const cpuMs = Math.min(Math.max(Math.round(derived), RANGES.cpuMs.least), RANGES.cpuMs.most);
  return { cpuMs, ...(isUnbounded && { bestScore: most("score") }), isDerived: true, notes };
}

/** Does this solution get what its folder promises? The problem must be settled. */
export async function verify(
  judge: Judge,
  problem: Problem,
  reference: Reference,
  signal?: AbortSignal,
): Promise<Finding> {
  const { name, required } = reference;
  const grade = await gradeReference(
    judge,
    { ...problem, stopsOnFailure: false },
    reference,
    signal,
  );
  if (typeof grade === "string") return { name, status: "skipped", detail: grade };
  let detail = breachOf(reference, grade);
  const margin = problem.timing?.margin ?? 1;
  if (!detail && margin > 1 && required.join() === "time_limit") {
    const slow = new Set(
      grade.tests.filter(({ verdict }) => verdict === "time_limit").map((test) => test.name),
    );
    const root = plainGroup(
      "",
      testsOf(problem.root).filter((test) => slow.has(test.name)),
    );
    const generous = withTimeLimit(problem, resolveLimits(problem.limits).cpuMs * margin);
    const again = await gradeReference(
      judge,
      { ...generous, root, stopsOnFailure: true },
      reference,
      signal,
    );
    const isStillSlow =
      typeof again !== "string" &&
      again.tests.some(({ verdict }) => verdict === "time_limit" || verdict === "skipped");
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
