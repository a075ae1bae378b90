// A problem, whichever format it came in: a tree of tests, and the rules for judging them.

import type { Shared, SharedFile } from "../sandbox/staging.ts";
import type { Comparison } from "./compare.ts";
import type { GivenLimits } from "./limits.ts";
import type { Verdict } from "./results.ts";

/** The problem is at fault, and not the submission. */
export class ProblemError extends Error {}

export interface Test {
  readonly name: string;
  readonly input: Shared;
  readonly answer: Shared;
  readonly isHidden: boolean;
  readonly points: number;
  readonly pointsIfFailed?: number;
  /** A checker may give it more than `points`. */
  readonly isUnbounded?: boolean;
  readonly comparison: Comparison;
  readonly checkerArgs?: readonly string[];
  readonly args?: readonly string[];
  /** Copied to the working folder. */
  readonly files?: readonly SharedFile[];
  readonly hint?: string | undefined;
}

export interface Group {
  /** Empty for the root. */
  readonly name: string;
  readonly members: readonly (Test | Group)[];
  readonly scoring: "sum" | "avg" | "min" | "max";
  readonly verdict: "first_error" | "worst_error" | "always_accept";
  readonly acceptsIfAny?: boolean;
  readonly stopsOnFailure?: boolean;
  /** It is run and shown, but counts neither for the verdict nor for the score. */
  readonly isIgnored?: boolean;
  /** Earlier groups, without which it is skipped. */
  readonly requires?: readonly string[];
  readonly maxScore?: number | undefined;
}

export const PROTOCOLS = ["kattis", "testlib"] as const;

export interface CheckerSource {
  readonly protocol: (typeof PROTOCOLS)[number];
  readonly files: readonly SharedFile[];
}

/** A solution that comes with the problem, and what must become of it. */
export interface Reference {
  readonly name: string;
  readonly files: readonly SharedFile[];
  readonly permitted: readonly Verdict[];
  /** At least one test must get one of these. */
  readonly required: readonly Verdict[];
  readonly score?: readonly [least: number, most: number] | "partial" | undefined;
  /** Its overall verdict decides, as groups may forgive a failed test. */
  readonly isJudgedAsWhole?: boolean;
  readonly setsTimeLimit: boolean;
  /** Why it cannot be run here. */
  readonly obstacle?: string | undefined;
}

export interface Timing {
  /** The time limit is the slowest reference run times this, rounded up to `stepMs`. */
  readonly multiplier: number;
  readonly stepMs: number;
  /** A solution that is meant to be too slow must pass the limit by this factor. */
  readonly margin: number;
}

export interface Problem {
  readonly title?: string | undefined;
  readonly format: "plain" | "legacy" | "2025-09";
  readonly root: Group;
  readonly limits: GivenLimits;
  /** Without it, a missing time limit is the default one. */
  readonly timing?: Timing;
  readonly optimize?: number | undefined;
  readonly flags?: readonly string[] | undefined;
  /** The ids or aliases of the languages that it takes, if not all. */
  readonly languages?: readonly string[] | undefined;
  readonly maxCodeKiB?: number | undefined;
  readonly forbidsFiles?: boolean;
  readonly stopsOnFailure?: boolean | undefined;
  /** By a language's id or alias, or `default`. */
  readonly harnesses?: ReadonlyMap<string, readonly SharedFile[]>;
  readonly checker?: CheckerSource | undefined;
  readonly interactor?: CheckerSource | undefined;
  readonly checkerLimits?: GivenLimits;
  /** How often a checker may have the submission run for one test. */
  readonly passes?: number;
  readonly references?: readonly Reference[];
  /** What was skipped, for whoever keeps the problem. */
  readonly notes: readonly string[];
}

export function isGroup(member: Test | Group): member is Group {
  return "members" in member;
}

export function testsOf(member: Test | Group): Test[] {
  return isGroup(member) ? member.members.flatMap(testsOf) : [member];
}

export function plainGroup(name: string, members: Group["members"]): Group {
  return { name, members, scoring: "sum", verdict: "first_error" };
}
