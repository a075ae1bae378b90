// What running and grading give, in the shape that every interface shows.

import type { Diagnostic } from "../compiler/source/diagnostic.ts";

export const VERDICTS = [
  "accepted",
  "wrong_answer",
  "compile_error",
  "runtime_error",
  "time_limit",
  "memory_limit",
  "output_limit",
  "skipped",
  "judge_error",
] as const;

export type Verdict = (typeof VERDICTS)[number];

export interface Measured {
  readonly cpuMs: number;
  readonly wallMs: number;
  readonly memoryKiB: number;
}

export const UNMEASURED: Measured = { cpuMs: 0, wallMs: 0, memoryKiB: 0 };

export interface Execution extends Measured {
  readonly verdict: Verdict;
  /** Kiln's own words, which hold nothing that the program chose. */
  readonly message?: string | undefined;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  readonly exitCode: number | null;
  readonly signal: string | null;
}

export interface RunOutcome extends Execution {
  readonly diagnostics: readonly Diagnostic[];
}

export interface Scored {
  readonly verdict: Verdict;
  readonly score: number;
  readonly maxScore: number;
}

export interface TestResult extends Scored, Measured {
  readonly name: string;
  /** Empty for a test in no group. */
  readonly group: string;
  readonly hidden: boolean;
  readonly message?: string | undefined;
  /** These five are given for a failed test that the reader may see. */
  readonly stdin?: string;
  readonly stdout?: string;
  readonly stderr?: string;
  readonly exitCode?: number | null;
  readonly signal?: string | null;
}

export interface GroupResult extends Scored {
  readonly name: string;
}

export interface Grade extends Scored {
  /** Why nothing could be judged. */
  readonly message?: string | undefined;
  readonly diagnostics: readonly Diagnostic[];
  readonly tests: readonly TestResult[];
  readonly groups: readonly GroupResult[];
}

export function notRun(verdict: Verdict, message?: string): Execution {
  const nothing = Buffer.alloc(0);
  return {
    verdict,
    message,
    stdout: nothing,
    stderr: nothing,
    exitCode: null,
    signal: null,
    ...UNMEASURED,
  };
}

/** The message, with the exit code for a reader who may know it. */
export function fullMessageOf({ verdict, exitCode, message }: Execution): string | undefined {
  return verdict === "runtime_error" && exitCode
    ? `it exited with the status ${exitCode}`
    : message;
}
