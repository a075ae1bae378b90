// How a command ends.

import { KilnError } from "../client/failures.ts";
import type { Verdict } from "../judge/results.ts";

export const EXIT = { success: 0, programFailed: 1, usage: 2, kilnFailed: 3 } as const;

export function statusOf(verdict: Verdict): number {
  if (verdict === "accepted") return EXIT.success;
  return verdict === "judge_error" ? EXIT.kilnFailed : EXIT.programFailed;
}

export class CommandError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A server that is only busy has not been used wrongly. */
export function isUsageError(error: unknown): boolean {
  if (error instanceof CommandError) return error.status === EXIT.usage;
  const status = error instanceof KilnError ? error.status : undefined;
  return status !== undefined && status < 500 && status !== 429;
}

export function usageError(message: string): CommandError {
  return new CommandError(EXIT.usage, message);
}
