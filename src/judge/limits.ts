// The limits of a run, with their defaults, floors and ceilings.

import { RequestError } from "../build/refusal.ts";
import type { Streams } from "../sandbox/run.ts";

export const RANGES = {
  cpuMs: { least: 10, most: 60_000 },
  wallMs: { least: 10, most: 200_000 },
  memoryMiB: { least: 4, most: 4096 },
  outputKiB: { least: 1, most: 65_536 },
  processes: { least: 1, most: 256 },
} as const;

export type Limits = { readonly [Name in keyof typeof RANGES]: number };
export type GivenLimits = { readonly [Name in keyof Limits]?: number | undefined };
export const LIMIT_NAMES = Object.keys(RANGES) as (keyof Limits)[];

/** Finer terms than the limits give, for the runs of a batch. */
export interface Terms {
  /** If absent, the limit on output. */
  readonly fileKiB?: number | undefined;
  /** If absent, only the memory limits the stack. */
  readonly stackKiB?: number | undefined;
  /** How far past its CPU limit a run may go, so that its time is known. */
  readonly graceMs?: number | undefined;
  /** Stdout and stderr may each reach the limit on output. */
  readonly isOutputForEach?: boolean | undefined;
  readonly streams?: Streams | undefined;
}

export const MAX_TESTS = 5000;
export const ARGUMENTS = { count: 256, length: 4096 };

export function resolveLimits(given: GivenLimits = {}): Limits {
  const {
    cpuMs = 2000,
    wallMs = 3 * cpuMs + 1000,
    memoryMiB = 256,
    outputKiB = 8192,
    processes = 64,
  } = given;
  const limits = { cpuMs, wallMs, memoryMiB, outputKiB, processes };
  for (const name of LIMIT_NAMES) checkLimit(name, limits[name], RANGES[name]);
  return limits;
}

export function checkTerms(terms: Terms): Terms {
  const { fileKiB = 0, stackKiB = 0, graceMs = 0 } = terms;
  checkLimit("fileKiB", fileKiB, { least: 0, most: RANGES.outputKiB.most });
  checkLimit("stackKiB", stackKiB, { least: 0, most: 1024 * RANGES.memoryMiB.most });
  checkLimit("graceMs", graceMs, { least: 0, most: RANGES.cpuMs.most });
  return terms;
}

export function checkLimit(
  name: string,
  value: number,
  { least, most }: { least: number; most: number },
): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw new RequestError(
    `the limit ${name} must be a whole number from ${least} to ${most}, not ${value}`,
  );
}

/** The nearest value that the limit can have. */
export function nearestLimit(name: keyof Limits, value: number): number {
  const { least, most } = RANGES[name];
  return Math.min(most, Math.max(least, Math.round(value)));
}

export function checkArguments(args: readonly string[]): readonly string[] {
  const isSound = (word: string): boolean =>
    word.length <= ARGUMENTS.length && !word.includes("\0");
  if (args.length <= ARGUMENTS.count && args.every(isSound)) return args;
  throw new RequestError(
    `a program takes up to ${ARGUMENTS.count} arguments of ${ARGUMENTS.length} characters, without NUL`,
  );
}
