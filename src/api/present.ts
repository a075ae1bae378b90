// Jobs and results, as the API shows them.

import { isTextual } from "../build/request.ts";
import type { History } from "../jobs/callbacks.ts";
import type { BuildOutcome, Outcome } from "../jobs/contract.ts";
import type { Status } from "../jobs/job-queue.ts";
import type { Service } from "../jobs/service.ts";
import type { AskedBuild, AskedTask, Queued, Receipt, Ticket } from "../jobs/tickets.ts";
import { HttpError } from "./errors.ts";
import type { CompileResult } from "./schemas.ts";

/** Beyond this, the answer would be too long a string for many clients. */
const MAX_INLINE_BYTES = 256 * 2 ** 20;

export function jobUrl(id: string): string {
  return `/v1/jobs/${id}`;
}

export function noSuchJob(): HttpError {
  return new HttpError(404, "there is no such job, or it has expired");
}

export function artifactGone(): HttpError {
  return new HttpError(
    410,
    "this job's artifact is no longer in the store; send the request again",
  );
}

function presentResult(
  { id, emit, artifactName }: AskedBuild,
  { cached, diagnostics, blob }: BuildOutcome,
  content: Buffer | undefined,
): CompileResult {
  const result: CompileResult = { id, cached, diagnostics: [...diagnostics] };
  if (!blob) return result;
  const { size, sha256 } = blob;
  result.artifact = { name: artifactName, size, sha256, url: `/v1/artifacts/${sha256}` };
  if (content && isTextual(emit, artifactName) && size <= MAX_INLINE_BYTES)
    result.artifact.text = content.toString();
  return result;
}

/** Repeats of a cache hit share their outcome, and with it all of their JSON but the id. */
const afterId = new WeakMap<BuildOutcome, Buffer>();

export function resultAsJson(ticket: Receipt, content: Buffer | undefined): Buffer {
  const { outcome } = ticket;
  const head = `{"id":"${ticket.id}"`;
  const tail = afterId.get(outcome);
  if (tail) return Buffer.concat([Buffer.from(head), tail]);
  const json = Buffer.from(JSON.stringify(presentResult(ticket, outcome, content)));
  afterId.set(outcome, json.subarray(head.length));
  return json;
}

/** The JSON of a finished run, grade or upload, with the job's id. */
export async function taskResult(
  service: Service,
  ticket: AskedTask & Queued,
  outcome: Outcome,
): Promise<Buffer> {
  const json = await service.resultOf(ticket, outcome);
  if (!json) throw noSuchJob();
  return Buffer.concat([Buffer.from(`{"id":"${ticket.id}",`), json.subarray(1)]);
}

export async function jobAsJson(
  service: Service,
  ticket: Ticket,
  status: Status,
  callback?: History,
): Promise<string> {
  const { state } = status;
  if (state === "expired") throw noSuchJob();
  const head = `{"id":"${ticket.id}","state":"${state}"${callback ? `,"callback":${JSON.stringify(callback)}` : ""}`;
  if (state !== "done") return `${head}}`;
  if ("task" in ticket)
    return `${head},"result":${(await taskResult(service, ticket, status.outcome)).toString()}}`;
  const answer = await service.collect(ticket, status.outcome as BuildOutcome);
  if (!answer) throw artifactGone();
  return `${head},"result":${JSON.stringify(presentResult(ticket, answer.ticket.outcome, answer.content))}}`;
}
