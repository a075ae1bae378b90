// One test of one submission: the run, the check, and what the reader is told of them.
//
// Invariant: unless `reveals` is set, the result of a hidden test holds no text or number that the
// submission, the test or the checker chose, other than its measurements and the checker's advice.

import type { Program } from "../build/program.ts";
import { type SharedFile, share } from "../sandbox/staging.ts";
import { compare } from "./compare.ts";
import type { Executed, Executor, Invocation } from "./executor.ts";
import type { Limits } from "./limits.ts";
import type { Problem, Test } from "./problem.ts";
import { type Checker, invocationOf, type Judgement, judgementOf } from "./protocols.ts";
import { fullMessageOf, type TestResult } from "./results.ts";
import { sanitizerSummary } from "./sanitizer-report.ts";

export interface Checkers {
  readonly checker: Checker | undefined;
  readonly interactor: Checker | undefined;
}

export interface Sitting extends Checkers {
  readonly executor: Executor;
  readonly problem: Problem;
  readonly program: Program;
  readonly limits: Limits;
  /** The reader keeps the problem, and may see all of it. */
  readonly reveals: boolean;
  readonly onRun: (run: Executed) => void;
}

/** There is no judgement if the run itself failed. */
interface Pass {
  readonly run: Executed;
  readonly judgement?: Judgement;
}

const SHOWN_BYTES = { stdin: 2048, stdout: 2048, stderr: 8192 };

export async function tryTest(
  sitting: Sitting,
  test: Test,
  signal: AbortSignal,
): Promise<Omit<TestResult, "group">> {
  const runs: Executed[] = [];
  let pass = await tryPass(sitting, test, [], signal);
  for (runs.push(pass.run); pass.judgement?.next; runs.push(pass.run)) {
    if (runs.length >= (sitting.problem.passes ?? 1)) {
      pass = {
        run: pass.run,
        judgement: { verdict: "judge_error", staffMessage: "it asked for too many passes" },
      };
      break;
    }
    const { input, feedback } = pass.judgement.next;
    pass = await tryPass(sitting, { ...test, input }, feedback, signal);
  }
  const { run, judgement } = pass;
  sitting.onRun(run);
  const verdict = judgement?.verdict ?? run.verdict;
  const score =
    judgement?.score ?? (verdict === "accepted" ? test.points : (test.pointsIfFailed ?? 0));
  const most = (field: "cpuMs" | "wallMs" | "memoryKiB"): number =>
    Math.max(...runs.map((each) => each[field]));
  return {
    name: test.name,
    verdict,
    score,
    maxScore: Math.max(test.points, score),
    cpuMs: most("cpuMs"),
    wallMs: most("wallMs"),
    memoryKiB: most("memoryKiB"),
    hidden: test.isHidden,
    ...(verdict === "accepted"
      ? { message: judgement?.advice || undefined }
      : explain(sitting, test, pass)),
  };
}

async function tryPass(
  sitting: Sitting,
  test: Test,
  feedback: readonly SharedFile[],
  signal: AbortSignal,
): Promise<Pass> {
  const { executor, problem, program, limits, checker, interactor } = sitting;
  const submission: Invocation = {
    program,
    limits,
    args: test.args,
    workFiles: test.files,
    forbidsFiles: problem.forbidsFiles,
  };
  const check = async (by: Checker, output: Uint8Array): Promise<Judgement> =>
    judgementOf(
      by,
      test,
      await executor.execute(invocationOf(by, test, share(output), feedback), signal),
    );

  if (!interactor) {
    const run = await executor.execute({ ...submission, stdin: test.input }, signal);
    if (run.verdict !== "accepted") return { run };
    if (checker) return { run, judgement: await check(checker, run.stdout) };
    const message = compare(run.stdout, test.answer.read(), test.comparison);
    return { run, judgement: { verdict: message ? "wrong_answer" : "accepted", message } };
  }

  const rejects = (ended: Executed): boolean => {
    const { verdict, score } = judgementOf(interactor, test, ended);
    return verdict !== "accepted" && !score;
  };
  const run = await executor.converse(
    submission,
    invocationOf(interactor, test, undefined, feedback),
    rejects,
    signal,
  );
  if (run.interactor.verdict === "memory_limit" && run.verdict === "memory_limit") return { run };
  const judgement = judgementOf(interactor, test, run.interactor);
  const isSettled =
    judgement.verdict === "judge_error" || (run.didInteractorEndFirst && rejects(run.interactor));
  if (!isSettled && run.verdict !== "accepted") return { run };
  const isChecked = checker && judgement.verdict === "accepted";
  return {
    run,
    judgement: isChecked ? await check(checker, judgement.log ?? Buffer.alloc(0)) : judgement,
  };
}

function explain(
  { reveals, program, interactor }: Sitting,
  test: Test,
  { run, judgement }: Pass,
): Partial<TestResult> {
  const isShown = reveals || !test.isHidden;
  const { stdout, stderr, exitCode, signal } = run;
  const finding =
    !judgement && program.isSanitized ? sanitizerSummary(stderr, program.sourceLines) : undefined;
  const ending = isShown ? fullMessageOf(run) : run.message;
  const lines = [
    judgement ? undefined : (finding ?? ending),
    judgement?.verdict === "judge_error" && "the problem's checker failed",
    isShown && judgement?.message,
    reveals && judgement?.staffMessage,
    judgement?.advice,
    test.hint && `hint: ${test.hint}`,
  ];
  const message = lines.filter(Boolean).join("\n") || undefined;
  if (!isShown) return { message };
  const start = (bytes: Buffer, size: number): string =>
    bytes.toString("utf8", 0, size) + (bytes.length > size ? "\n..." : "");
  return {
    message,
    // An interactive test's input is what the interactor keeps from the program.
    ...(!interactor && { stdin: start(test.input.read(), SHOWN_BYTES.stdin) }),
    stdout: start(stdout, SHOWN_BYTES.stdout),
    stderr: start(stderr, SHOWN_BYTES.stderr),
    exitCode,
    signal,
  };
}
