// How a problem's own checkers and interactors are called, and what their answers mean.

import type { Program } from "../build/program.ts";
import { type Shared, type SharedFile, share } from "../sandbox/staging.ts";
import { attachmentPath, type Executed, type Invocation } from "./executor.ts";
import type { Limits } from "./limits.ts";
import type { CheckerSource, Test } from "./problem.ts";

export interface Checker {
  readonly protocol: CheckerSource["protocol"];
  readonly program: Program;
  readonly limits: Limits;
}

export interface Judgement {
  readonly verdict: "accepted" | "wrong_answer" | "judge_error";
  /** If absent, the verdict decides. */
  readonly score?: number;
  /** It may quote the test. */
  readonly message?: string | undefined;
  /** It may quote the checker too. */
  readonly staffMessage?: string | undefined;
  /** The checker wrote it for the submitter, whether or not the test is hidden. */
  readonly advice?: string | undefined;
  /** The input of another pass, with the files that the checker wants back. */
  readonly next?: { readonly input: Shared; readonly feedback: readonly SharedFile[] };
  /** What an interactor left for the checker. */
  readonly log?: Uint8Array | undefined;
}

const FEEDBACK = "feedback";
const MAX_MESSAGE = 4096;
const KATTIS = { accepted: 42, wrongAnswer: 43 };
const TESTLIB = { accepted: 0, wrongAnswer: [1, 2, 4, 8], points: 7 };

/** Without an `output`, it is called as an interactor. */
export function invocationOf(
  { protocol, program, limits }: Checker,
  { input, answer, checkerArgs = [] }: Test,
  output: Shared | undefined,
  feedback: readonly SharedFile[] = [],
): Invocation {
  const attachments = [
    { name: "input", content: input },
    { name: "answer", content: answer },
  ];
  const [inputPath, answerPath] = [attachmentPath("input"), attachmentPath("answer")];
  const common = { program, limits, attachments };
  if (protocol === "kattis") {
    const args = [inputPath, answerPath, `/tmp/${FEEDBACK}/`, ...checkerArgs];
    return { ...common, args, stdin: output, keep: FEEDBACK, workFiles: feedback };
  }
  if (!output)
    return { ...common, args: [inputPath, `${FEEDBACK}/log`, answerPath], keep: FEEDBACK };
  const args = [inputPath, attachmentPath("output"), answerPath];
  return { ...common, args, attachments: [...attachments, { name: "output", content: output }] };
}

export function judgementOf({ protocol }: Checker, test: Test, ended: Executed): Judgement {
  if (ended.exitCode === null || !["accepted", "runtime_error"].includes(ended.verdict))
    return failure(ended.message ?? "", ended);
  const judgement = protocol === "kattis" ? fromKattis(test, ended) : fromTestlib(test, ended);
  const { score = 0 } = judgement;
  const isInRange =
    Number.isFinite(score) && (test.isUnbounded || (score >= 0 && score <= test.points + 1e-9));
  return isInRange
    ? judgement
    : failure(`it gave ${score} points, for a test that is worth ${test.points}`, ended);
}

function failure(reason: string, { stderr }: Executed): Judgement {
  return {
    verdict: "judge_error",
    staffMessage: [reason, textOf(stderr)].filter(Boolean).join("\n"),
  };
}

function textOf(bytes: Uint8Array | undefined): string | undefined {
  return bytes && new TextDecoder().decode(bytes.subarray(0, MAX_MESSAGE)).trim();
}

function fromKattis({ points, isUnbounded }: Test, ended: Executed): Judgement {
  const file = (name: string): Uint8Array | undefined =>
    ended.kept.find((each) => each.name === name)?.content;
  const { exitCode } = ended;
  if (exitCode !== KATTIS.accepted && exitCode !== KATTIS.wrongAnswer) {
    const said = textOf(file("judgeerror.txt") ?? file("judgemessage.txt"));
    return failure(
      `it exited with ${exitCode}, and not with 42 or 43${said ? `\n${said}` : ""}`,
      ended,
    );
  }
  const messages = {
    staffMessage: textOf(file("judgemessage.txt")),
    advice: textOf(file("teammessage.txt")),
  };
  const [score, multiplier] = ["score.txt", "score_multiplier.txt"].map((name) =>
    textOf(file(name)),
  );
  const next = file("nextpass.in");
  if (exitCode === KATTIS.wrongAnswer) {
    // Many validators write a score of 0 before they reject, which contradicts nothing.
    const contradicts = next || Number(score ?? multiplier ?? 0) !== 0;
    return contradicts
      ? failure("it rejected the output, yet left a score or another pass", ended)
      : { verdict: "wrong_answer", ...messages };
  }
  if (next) {
    const feedback = ended.kept
      .filter(({ name }) => name !== "nextpass.in")
      .map(({ name, content }) => ({ name: `${FEEDBACK}/${name}`, content: share(content) }));
    return { verdict: "accepted", ...messages, next: { input: share(next), feedback } };
  }
  if (score !== undefined && multiplier !== undefined)
    return failure("it wrote both kinds of score file", ended);
  if (multiplier !== undefined && isUnbounded)
    return failure("it wrote a multiplier for a test that has no maximum", ended);
  const number = (text: string): number => (text === "" ? Number.NaN : Number(text));
  const given = multiplier === undefined ? score : `${number(multiplier) * points}`;
  return { verdict: "accepted", ...messages, ...(given !== undefined && { score: number(given) }) };
}

function fromTestlib({ points }: Test, ended: Executed): Judgement {
  const { exitCode, stderr, kept } = ended;
  const message = textOf(
    stderr.subarray(Math.max(0, stderr.toString("latin1").search(TESTLIB_OUTCOME))),
  );
  const common = { message, log: kept.find(({ name }) => name === "log")?.content };
  // `_pc(n)` exits with n, which may be any of the other codes.
  const percent = /^partially correct \((\d+)\)/.exec(message ?? "")?.[1];
  if (percent !== undefined || exitCode === TESTLIB.points) {
    const score =
      percent === undefined
        ? Number(/^points (\S+)/.exec(message ?? "")?.[1])
        : (points * Number(percent)) / 100;
    return { ...common, verdict: score >= points ? "accepted" : "wrong_answer", score };
  }
  if (exitCode === TESTLIB.accepted) return { ...common, verdict: "accepted" };
  // A checker in Python that crashes also exits with 1.
  const isRejection =
    TESTLIB.wrongAnswer.includes(exitCode ?? 0) &&
    !/^Traceback \(most recent/m.test(stderr.toString("latin1"));
  return isRejection
    ? { ...common, verdict: "wrong_answer" }
    : failure(`it exited with ${exitCode}`, ended);
}

/** A checker may print other things first. The submitter's text comes only after this. */
const TESTLIB_OUTCOME =
  /^(ok|wrong answer|wrong output format|FAIL|points|unexpected eof|partially correct)\b/m;
