// Jobs and results, as the API shows them.

import { isTextual } from "../build/request.ts";
import type { CompileService } from "../jobs/compile-service.ts";
import type { BuildOutcome } from "../jobs/contract.ts";
import type { Status } from "../jobs/job-queue.ts";
import type { Receipt, Ticket } from "../jobs/tickets.ts";
import { HttpError } from "./problems.ts";
import type { CompileResult, Job } from "./schemas.ts";

/** Beyond this, the answer would be too long a string for many clients. */
const MAX_INLINE_BYTES = 256 * 2 ** 20;

export function jobUrl(id: string): string {
  return `/v1/jobs/${id}`;
}

export function noSuchJob(): HttpError {
  return new HttpError(404, "there is no such job, or it has expired");
}

function presentResult(
  { id, emit, artifactName }: Ticket,
  { cached, diagnostics, blob }: BuildOutcome,
  content: Buffer | undefined,
): CompileResult {
  const result: CompileResult = { id, cached, diagnostics: [...diagnostics] };
  if (!blob) return result;
  const { size, sha256 } = blob;
  result.artifact = { name: artifactName, size, sha256, url: `/v1/artifacts/${sha256}` };
  if (content && isTextual(emit) && size <= MAX_INLINE_BYTES)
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

export async function presentJob(
  service: CompileService,
  ticket: Ticket,
  status: Status,
): Promise<Job> {
  const { id } = ticket;
  if (status.state === "expired") throw noSuchJob();
  if (status.state !== "done") return { id, state: status.state };
  const content = await service.collect(ticket, status.outcome);
  if (status.outcome.blob && !content) {
    throw new HttpError(410, "this job's artifact has left the cache; send the request again");
  }
  return { id, state: "done", result: presentResult(ticket, status.outcome, content) };
}
