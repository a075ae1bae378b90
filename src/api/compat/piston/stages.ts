// A compilation and a run, as Piston's stages.

import type { BatchRunResult, Compilation } from "../../../judge/batch.ts";
import { errorStatus, pastTime } from "../endings.ts";
import { OUTPUT_KIB } from "./request.ts";

interface Ending {
  readonly code: number | null;
  readonly signal: string | null;
  readonly status: "RE" | "SG" | "TO" | "OL" | "EL" | null;
  readonly message: string | null;
}

export interface Stage extends Ending {
  readonly stdout: string;
  readonly stderr: string;
  readonly output: string;
  readonly cpu_time: number;
  readonly wall_time: number;
  readonly memory: number;
}

function exitedWith(code: number): Ending {
  return {
    code,
    signal: null,
    status: code ? "RE" : null,
    message: code ? errorStatus(code) : null,
  };
}

function killed(status: Ending["status"], message: string | undefined, signal = "SIGKILL"): Ending {
  return { code: null, signal, status, message: message ?? null };
}

/** A build may be cached or shared, so it has no CPU time or memory of its own. */
export function compileStage({ verdict, isPastTime, log, wallMs }: Compilation): Stage {
  const ending = isPastTime ? killed("TO", pastTime()) : exitedWith(verdict === "accepted" ? 0 : 1);
  return {
    stdout: "",
    stderr: log,
    output: log,
    ...ending,
    cpu_time: 0,
    wall_time: wallMs,
    memory: 0,
  };
}

export function runStage(run: BatchRunResult): Stage {
  const text = (base64 = ""): string => Buffer.from(base64, "base64").toString();
  return {
    stdout: text(run.stdout),
    stderr: text(run.stderr),
    output: text(run.interleaved),
    ...endingOf(run),
    cpu_time: run.cpuMs,
    wall_time: run.wallMs,
    memory: 1024 * run.memoryKiB,
  };
}

function endingOf(run: BatchRunResult): Ending {
  const { verdict, message, exitCode, signal, isPastWallTime, stdout, stderr } = run;
  const isFull = (base64: string): boolean =>
    Buffer.byteLength(base64, "base64") === 1024 * OUTPUT_KIB;
  if (verdict === "time_limit") return killed("TO", pastTime(isPastWallTime));
  if (verdict === "memory_limit") return killed("SG", message);
  if (verdict === "output_limit" && isFull(stdout)) return killed("OL", "stdout length exceeded");
  if (verdict === "output_limit" && isFull(stderr)) return killed("EL", "stderr length exceeded");
  return exitCode === null ? killed("SG", message, signal ?? undefined) : exitedWith(exitCode);
}
