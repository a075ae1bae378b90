// How a request becomes a job, and waits for it.

import type { FastifyReply, FastifyRequest } from "fastify";
import type { Outcome } from "../jobs/contract.ts";
import type { Status } from "../jobs/job-queue.ts";
import type { Task } from "../jobs/tasks.ts";
import type { Ticket } from "../jobs/tickets.ts";
import type { Language } from "../toolchain/languages.ts";
import type { Dependencies } from "./dependencies.ts";
import { jobUrl, taskResult } from "./present.ts";
import { HttpError, unavailable } from "./problems.ts";
import { type Interruption, whileWaiting } from "./waiting.ts";

export function prefersAsync({ headers: { prefer } }: FastifyRequest): boolean {
  return prefer !== undefined && /(^|,)\s*respond-async\s*([,;]|$)/i.test(String(prefer));
}

export function accepted(reply: FastifyReply, { id }: Pick<Ticket, "id">): { id: string } {
  reply.code(202).headers({ location: jobUrl(id), "preference-applied": "respond-async" });
  return { id };
}

/** Refuses at once what could only wait in vain. */
export function checkServed(
  { isConnected, service: { roster } }: Dependencies,
  language?: Language,
): void {
  if (!isConnected()) throw unavailable("the queue is unreachable");
  if (language?.find && roster.workers.length > 0 && roster.versionOf(language.id) === undefined) {
    throw new HttpError(
      400,
      `${language.title} is not installed on this server; see /v1/languages`,
    );
  }
}

export async function outcomeOf(
  { service, stopping, waitSeconds }: Dependencies,
  ticket: Ticket,
  reply: FastifyReply,
): Promise<Outcome> {
  const signal = whileWaiting(reply, stopping, waitSeconds);
  const status = await service.queue
    .follow(ticket, signal)
    .catch((error: unknown): Promise<Status> => {
      if (!signal.aborted) throw error;
      const reason = signal.reason as Interruption;
      if (reason === "left") return service.queue.cancel(ticket);
      const detail =
        reason === "late" ? `the job did not finish in ${waitSeconds} s` : "Kiln is stopping";
      throw unavailable(`${detail}; the job is kept at ${jobUrl(ticket.id)}`, {
        location: jobUrl(ticket.id),
      });
    });
  if (status.state === "cancelled") throw new HttpError(409, "the job was cancelled");
  if (status.state !== "done") throw new Error(`the job ended as ${status.state}`);
  return status.outcome;
}

/** Answers 202, or with what `present` makes of the result's JSON. */
export async function perform(
  dependencies: Dependencies,
  reply: FastifyReply,
  task: Task,
  present: (json: Buffer) => Buffer | string = (json) => json,
): Promise<unknown> {
  const { service } = dependencies;
  const { request } = reply;
  const ticket = await service.submitTask(request.id, request.owner, task);
  if (prefersAsync(request)) return accepted(reply, ticket);
  const json = taskResult(service, ticket, await outcomeOf(dependencies, ticket, reply));
  reply.type("application/json; charset=utf-8");
  return present(json);
}
