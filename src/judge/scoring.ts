// Runs a problem's tests side by side, and adds their results up as its groups say.
//
// Invariant: the result is what running them one by one, in order, would give. A test that comes
// after the failure that stops its group is `skipped`, even if it has finished already.

import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { type Group, isGroup, type Test } from "./problem.ts";
import { type Grade, type Scored, type TestResult, UNMEASURED, type Verdict } from "./results.ts";

export type Tally = Omit<Grade, "diagnostics">;

export interface Plan {
  readonly width: number;
  readonly stopsOnFailure: boolean;
  readonly signal: AbortSignal | undefined;
  readonly onTest?: ((result: TestResult) => void) | undefined;
  readonly tryTest: (test: Test, signal: AbortSignal) => Promise<Omit<TestResult, "group">>;
}

/** The worst comes first. */
const SEVERITY: readonly Verdict[] = [
  "judge_error",
  "runtime_error",
  "memory_limit",
  "time_limit",
  "output_limit",
  "wrong_answer",
  "skipped",
];

const SCORINGS: Readonly<Record<Group["scoring"], (scores: readonly number[]) => number>> = {
  sum: (scores) => scores.reduce((sum, score) => sum + score, 0),
  avg: (scores) => SCORINGS.sum(scores) / scores.length,
  min: (scores) => Math.min(...scores),
  max: (scores) => Math.max(...scores),
};

export function runTests(
  root: Group,
  { width, stopsOnFailure, signal, onTest, tryTest }: Plan,
): Promise<Tally> {
  // Each job waits for its turns with only a few tests at a time, so a large one holds up no other.
  const turn = pLimit(width);
  const started = new Map<string, Promise<Tally>>();

  const runTest = (test: Test, group: string, stop: AbortSignal): Promise<Tally> =>
    turn(async () => {
      stop.throwIfAborted();
      return ofTest(await tryTest(test, stop), group);
    });

  /** `isDue` resolves once nothing earlier can have the group skipped, and only then are its tests told. */
  async function runGroup(
    group: Group,
    outer: AbortSignal | undefined,
    isDue: Promise<unknown>,
  ): Promise<Tally> {
    for (const name of group.requires ?? []) {
      if ((await started.get(name))?.verdict !== "accepted") return skipped(group, "");
    }
    outer?.throwIfAborted();
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    setMaxListeners(0, stop.signal);
    outer?.addEventListener("abort", abort);
    const reach: (() => void)[] = [];
    const pending = group.members.map((member, index) => {
      if (!isGroup(member)) return runTest(member, group.name, stop.signal);
      const isReached = new Promise<void>((resolve) => (reach[index] = resolve));
      const tally = runGroup(member, stop.signal, Promise.all([isDue, isReached]));
      started.set(member.name, tally);
      return tally;
    });
    const settled = Promise.allSettled(pending);
    try {
      const tallies: Tally[] = [];
      for (const [index, member] of group.members.entries()) {
        if (!stop.signal.aborted) reach[index]?.();
        const tally = stop.signal.aborted
          ? skipped(member, group.name)
          : await (pending[index] as Promise<Tally>);
        if (onTest && !isGroup(member)) void isDue.then(() => tally.tests.forEach(onTest));
        const counts = !(isGroup(member) && member.isIgnored);
        const mayStop = group.stopsOnFailure || (stopsOnFailure && !group.acceptsIfAny);
        if (mayStop && counts && tally.verdict !== "accepted") abort();
        tallies.push(tally);
      }
      outer?.throwIfAborted();
      return ofGroup(group, tallies);
    } finally {
      outer?.removeEventListener("abort", abort);
      if (!stop.signal.aborted) abort();
      await settled;
    }
  }
  return runGroup(root, signal, Promise.resolve());
}

export function skipped(member: Test | Group, parent = ""): Tally {
  if (isGroup(member)) {
    const tallies = member.members.map((each) => skipped(each, member.name));
    return ofGroup(member, tallies);
  }
  const { name, points: maxScore, isHidden: hidden } = member;
  return ofTest({ name, verdict: "skipped", score: 0, maxScore, ...UNMEASURED, hidden }, parent);
}

function ofTest({ name, ...test }: Omit<TestResult, "group">, group: string): Tally {
  const { verdict, score, maxScore } = test;
  const shown = { name, group, ...test, score: rounded(score), maxScore: rounded(maxScore) };
  return { verdict, score, maxScore, tests: [shown], groups: [] };
}

function ofGroup(group: Group, tallies: readonly Tally[]): Tally {
  const counted = tallies.filter((_, index) => !(group.members[index] as Group).isIgnored);
  const combine = (scores: readonly number[]): number =>
    scores.length > 0 ? SCORINGS[group.scoring](scores) : 0;
  // What the problem's own rule skips is left out, as its format says. Any other skip scores 0.
  const judged = group.stopsOnFailure
    ? counted.filter(({ verdict }) => verdict !== "skipped")
    : counted;
  const score = combine(judged.map((each) => each.score));
  const maxScore = Math.max(score, group.maxScore ?? combine(counted.map((each) => each.maxScore)));
  const verdict = verdictOf(group, counted);
  const shown: Scored = { verdict, score: rounded(score), maxScore: rounded(maxScore) };
  return {
    ...(group.name ? { verdict, score, maxScore } : shown),
    tests: tallies.flatMap(({ tests }) => tests),
    groups: [
      ...(group.name ? [{ name: group.name, ...shown }] : []),
      ...tallies.flatMap(({ groups }) => groups),
    ],
  };
}

function verdictOf(group: Group, members: readonly Scored[]): Verdict {
  const verdicts = members.map(({ verdict }) => verdict);
  // No rule forgives a fault of the problem's own, or accepts what did not run.
  if (verdicts.includes("judge_error")) return "judge_error";
  if (verdicts.length > 0 && verdicts.every((verdict) => verdict === "skipped")) return "skipped";
  if (group.verdict === "always_accept" || (group.acceptsIfAny && verdicts.includes("accepted")))
    return "accepted";
  const first = verdicts.find((verdict) => verdict !== "accepted" && verdict !== "skipped");
  const worst = SEVERITY.find((verdict) => verdicts.includes(verdict));
  return (group.verdict === "first_error" ? first : undefined) ?? worst ?? "accepted";
}

/** Three thirds of 100 are to be 100. */
function rounded(score: number): number {
  return Math.round(score * 1e6) / 1e6;
}
