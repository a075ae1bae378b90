// The jobs that run programs. Unlike builds, they are never shared or cached.

import type { ProgramOptions } from "../build/request.ts";
import type { BatchRequest } from "../judge/batch.ts";
import type { CodecRequest } from "../judge/codec.ts";
import type { InlineProblem } from "../judge/inline-problem.ts";
import type { GivenLimits } from "../judge/limits.ts";
import type { Settlement } from "../judge/references.ts";
import type { Submission } from "../judge/submission.ts";
import type { Summary } from "../judge/summary.ts";
import type { InputFile } from "../sandbox/staging.ts";
import type { ProblemStore, Published } from "../store/problems.ts";
import type { Needs } from "./contract.ts";

export interface RunTask {
  readonly kind: "run";
  readonly files: readonly InputFile[];
  readonly options: ProgramOptions;
  readonly stdin: Uint8Array;
  readonly args: readonly string[];
  readonly limits: GivenLimits;
  readonly encoding: "utf8" | "base64";
}

export interface GradeTask {
  readonly kind: "grade";
  readonly submission: Submission;
  /** A stored problem is named by its revision, so the job keeps the one that it was submitted to. */
  readonly problem: InlineProblem | Pick<ProblemRecord, "revision" | "settlement">;
  readonly reveals: boolean;
  readonly stopsOnFailure: boolean | undefined;
}

/** Proves a stored revision, finds its time limit, and gives it its name. */
export interface PublishTask extends Published {
  readonly kind: "publish";
  readonly needs?: Needs | undefined;
}

export interface CodecTask extends CodecRequest {
  readonly kind: "codec";
}

export interface BatchTask extends BatchRequest {
  readonly kind: "batch";
}

export type Task = RunTask | BatchTask | CodecTask | GradeTask | PublishTask;

export interface ProblemRecord extends Published {
  readonly uploadedAt: string;
  /** The languages that grading may run besides the submitter's. */
  readonly needs?: Needs | undefined;
  readonly settlement: Settlement;
  readonly summary: Summary;
  readonly notes: readonly string[];
}

export type Problems = ProblemStore<ProblemRecord>;

/** What a publishing gives instead of the problem's description. */
export interface Refusal {
  readonly refusal: string;
}

/** The notes name solutions and checkers, so they are only for whoever keeps the problem. */
export function describeProblem(
  { name, revision, uploadedAt, summary, notes }: ProblemRecord,
  withNotes: boolean,
): object {
  return { name, revision, uploadedAt, ...summary, ...(withNotes && { notes }) };
}
