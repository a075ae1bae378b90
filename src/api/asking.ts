// The terms on which a request asks for a job: its id, whether it may come again, and whom to tell.

import { createHash } from "node:crypto";
import type { FastifyRequest } from "fastify";
import type { Asker, Service } from "../jobs/service.ts";
import type { Ticket } from "../jobs/tickets.ts";
import { keyOf } from "../store/hash.ts";
import { HttpError } from "./errors.ts";

export const OWN_CALLBACKS = "job";
const MAX_KEY_LENGTH = 255;

export function plainAsker(
  { id: requestId, owner, caller }: FastifyRequest,
  id = requestId,
): Asker {
  return { id, owner, requestId, room: caller.jobs };
}

/** Kiln's own routes also take an `Idempotency-Key` and a `callbackUrl`. */
export function askerOf(request: FastifyRequest): Asker {
  const { headers, body, query, owner } = request;
  const key = headers["idempotency-key"]?.toString();
  const callbackUrl = callbackIn(body) ?? callbackIn(query);
  const isPlain =
    (key === undefined && callbackUrl === undefined) ||
    request.routeOptions.config.door?.name !== "v1";
  if (isPlain) return plainAsker(request);
  if (key === undefined) return { ...plainAsker(request), callbackUrl };
  if (key.length === 0 || key.length > MAX_KEY_LENGTH)
    throw new HttpError(400, `an Idempotency-Key has 1 to ${MAX_KEY_LENGTH} characters`);
  return {
    ...plainAsker(request, keyOf(owner, key).slice(0, 32)),
    sent: digestOf(request),
    callbackUrl,
  };
}

function callbackIn(fields: unknown): string | undefined {
  return (fields as { callbackUrl?: unknown } | undefined)?.callbackUrl?.toString();
}

function digestOf({ method, url, body, otherBytes = [] }: FastifyRequest): string {
  const hash = createHash("sha256").update(`${method} ${url}\n`);
  for (const part of [Buffer.isBuffer(body) ? body : JSON.stringify(body ?? null), ...otherBytes])
    hash.update(`${part.length}\n`).update(part);
  return hash.digest("hex");
}

/** Gives the job that `submit` makes, or the one that an earlier try of this request made. */
export async function once<Made extends Ticket>(
  service: Service,
  asker: Asker,
  submit: () => Promise<Ticket>,
): Promise<Made> {
  const { id, sent, callbackUrl: url } = asker;
  if (url !== undefined) await service.callbacks.check(url);
  const ticket = await (sent ? service.findOrSubmit(id, sent, submit) : submit());
  if (!ticket || ticket.sent !== sent)
    throw new HttpError(422, "this Idempotency-Key was used for another request");
  if (url !== undefined) await service.callbacks.add(ticket, { id, kind: OWN_CALLBACKS, url });
  // An equal request makes the same kind of job.
  return ticket as Made;
}
