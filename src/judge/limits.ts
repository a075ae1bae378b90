// The limits of a run, with their defaults, floors and ceilings.

import { RequestError } from "../build/refusal.ts";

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
  for (const name of LIMIT_NAMES) {
    const { least, most } = RANGES[name];
    if (Number.isInteger(limits[name]) && limits[name] >= least && limits[name] <= most) continue;
    throw new RequestError(
      `the limit ${name} must be a whole number from ${least} to ${most}, not ${limits[name]}`,
    );
  }
  return limits;
}

export function checkArguments(args: readonly string[]): readonly string[] {
  const isSound = (word: string): boolean =>
    word.length <= ARGUMENTS.length && !word.includes("\0");
  if (args.length <= ARGUMENTS.count && args.every(isSound)) return args;
  throw new RequestError(
    `a program takes up to ${ARGUMENTS.count} arguments of ${ARGUMENTS.length} characters, without NUL`,
  );
}
