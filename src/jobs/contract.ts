// What the API and the workers agree on.
//
// A *job* is one request, with its own id and owner. A *build* is the BullMQ job that does the work;
// equal requests to compile share one while it is in flight.

import type { BuildOptions } from "../build/request.ts";
import type { StepRecord } from "../build/steps.ts";
import { PREFIX } from "./redis.ts";

/** The ids of the languages that a job runs, with the submitter's first. */
export type Needs = readonly string[];

export interface Parcel {
  /** The bytes, in base64. If absent, they are in the spool under the build's id. */
  readonly content?: string;
}

export interface JobData extends Parcel {
  /** For the log, if it is not the build's own id. */
  readonly requestId?: string | undefined;
  readonly needs?: Needs;
  /** Someone may follow it test by test. */
  readonly isWatched?: boolean | undefined;
  /** How often it has begun with a worker to itself, and not ended. */
  readonly lonelyStarts?: number;
}

/** Its bytes are those of the files, end to end. */
export interface BuildData extends JobData {
  readonly options: BuildOptions;
  readonly files: readonly { readonly name: string; readonly size: number }[];
}

export interface BuildOutcome extends StepRecord {
  readonly cached: boolean;
  /** Long diagnostics wait in the spool, as an artifact of this hash. */
  readonly diagnosticsIn?: string;
}

export interface TaskOutcome {
  /** If absent, it is in the spool. */
  readonly json?: string;
  /** Its name there, which is BUILD.result if absent. */
  readonly spooled?: string;
}

export type Outcome = BuildOutcome | TaskOutcome;

/** Why a build went back into the queue, to be tried again. */
export interface Obstacle {
  readonly reason: string;
  readonly isDiskFull?: boolean;
}

/** What a worker says of a build that has not ended. The tests that have are in the build's log. */
export type Progress = { readonly tests: number } | Obstacle;

/** Says that a job was cancelled, and names its build if nobody else waits for that. */
export interface Cancellation {
  readonly job: string;
  readonly abandoned?: string;
}

export const CANCELLATIONS = `${PREFIX}:cancellations`;
/** A message here names the list to which each worker is to add its metrics. */
export const SCRAPES = `${PREFIX}:scrapes`;

export function queueName(fingerprint: string): string {
  return `build-${fingerprint}`;
}

/** Where machines that share no cache find the outcome of a request that one of them has built. */
export function builtKey(requestKey: string): string {
  return `${PREFIX}:built:${requestKey}`;
}
