// Kiln's verdicts as Judge0's statuses.

import { constants } from "node:os";
import type { BatchRunResult } from "../../../judge/batch.ts";
import { errorStatus, pastTime } from "../endings.ts";

export const STATUSES = [
  "In Queue",
  "Processing",
  "Accepted",
  "Wrong Answer",
  "Time Limit Exceeded",
  "Compilation Error",
  "Runtime Error (SIGSEGV)",
  "Runtime Error (SIGXFSZ)",
  "Runtime Error (SIGFPE)",
  "Runtime Error (SIGABRT)",
  "Runtime Error (NZEC)",
  "Runtime Error (Other)",
  "Internal Error",
  "Exec Format Error",
] as const;

export type Description = (typeof STATUSES)[number];

export function statusCalled(description: Description): { id: number; description: Description } {
  return { id: STATUSES.indexOf(description) + 1, description };
}

export interface Ending {
  readonly status: Description;
  readonly message?: string;
  readonly exitCode?: number;
  readonly exitSignal?: number;
}

/** What a shell gives for a child that was killed. Judge0 has no status for memory, and sites go by this. */
const OUT_OF_MEMORY = 128 + constants.signals.SIGKILL;
const CANNOT_EXECUTE = 126;

export function endingOf({
  verdict,
  exitCode,
  signal,
  isPastWallTime,
  stdout,
  stderr,
}: BatchRunResult): Ending {
  switch (verdict) {
    case "accepted":
      return { status: "Accepted", exitCode: 0 };
    case "wrong_answer":
      return { status: "Wrong Answer", exitCode: 0 };
    case "compile_error":
      return { status: "Compilation Error" };
    case "time_limit":
      return { status: "Time Limit Exceeded", message: pastTime(isPastWallTime), exitCode: 0 };
    case "memory_limit":
      return exitedWith(OUT_OF_MEMORY);
    case "output_limit":
      return killedBy("SIGXFSZ");
    case "runtime_error": {
      if (exitCode === null) return killedBy(signal ?? "");
      const isMisshapen =
        exitCode === CANNOT_EXECUTE &&
        Buffer.from(stderr || stdout, "base64").includes("Exec format error");
      return { ...exitedWith(exitCode), ...(isMisshapen && { status: "Exec Format Error" }) };
    }
    default:
      return { status: "Internal Error" };
  }
}

function exitedWith(exitCode: number): Ending {
  return {
    status: "Runtime Error (NZEC)",
    message: errorStatus(exitCode),
    exitCode,
  };
}

function killedBy(signal: string): Ending {
  // A signal without a name comes as SIG and its number.
  const exitSignal = constants.signals[signal as NodeJS.Signals] ?? Number(signal.slice(3));
  const status =
    STATUSES.find((each) => each === `Runtime Error (${signal})`) ?? "Runtime Error (Other)";
  return { status, message: `Caught fatal signal ${exitSignal}`, exitCode: 0, exitSignal };
}
