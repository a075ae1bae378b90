// A run's outcome as JSON.

import { isUtf8 } from "node:buffer";
import type { RunOutcome } from "./results.ts";

export type RunResult = Omit<RunOutcome, "stdout" | "stderr"> & {
  readonly stdout: string;
  readonly stderr: string;
  readonly stdoutBase64?: string | undefined;
  readonly stderrBase64?: string | undefined;
};

/** Output that is not UTF-8 also comes as base64, so that no byte is lost by default. */
export function asRunResult(
  { verdict, stdout, stderr, ...rest }: RunOutcome,
  encoding: "utf8" | "base64",
): RunResult {
  const exact = (bytes: Buffer): string | undefined =>
    encoding === "base64" || isUtf8(bytes) ? undefined : bytes.toString("base64");
  return {
    verdict,
    stdout: stdout.toString(encoding),
    stderr: stderr.toString(encoding),
    stdoutBase64: exact(stdout),
    stderrBase64: exact(stderr),
    ...rest,
  };
}
