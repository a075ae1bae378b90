// How a request becomes a job, and waits for it.

import type { FastifyReply, FastifyRequest } from "fastify";
import { type BuildOptions, resolveRequest } from "../build/request.ts";
import type { BuildOutcome, Outcome } from "../jobs/contract.ts";
import type { Status } from "../jobs/job-queue.ts";
import type { Needs } from "../jobs/roster.ts";
import type { Task } from "../jobs/tasks.ts";
import type { Answer, AskedTask, Queued, Ticket } from "../jobs/tickets.ts";
import type { InputFile } from "../sandbox/staging.ts";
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
  { isConnected, languages, service: { roster } }: Dependencies,
  [id]: Needs,
): void {
  if (!isConnected()) throw unavailable("the queue is unreachable");
  const language = id === undefined ? undefined : languages.get(id);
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

/** Queues a task. Its id is the request's, unless one request makes several. */
export async function enqueue(
  dependencies: Dependencies,
  request: FastifyRequest,
  task: Task,
  needs: Needs,
  id = request.id,
): Promise<AskedTask & Queued> {
  checkServed(dependencies, needs);
  return dependencies.service.submitTask(id, request.owner, task);
}

/** Waits for the JSON of a task's result. */
export async function resultOf(
  dependencies: Dependencies,
  ticket: AskedTask & Queued,
  reply: FastifyReply,
): Promise<Buffer> {
  return taskResult(dependencies.service, ticket, await outcomeOf(dependencies, ticket, reply));
}

/** Waits for an artifact, from the cache or from a worker. */
export async function build(
  dependencies: Dependencies,
  reply: FastifyReply,
  files: readonly InputFile[],
  options: BuildOptions,
  id = reply.request.id,
): Promise<Answer> {
  const { service, languages } = dependencies;
  const submission = {
    id,
    owner: reply.request.owner,
    request: resolveRequest(files, options, languages),
    options,
  };
  const hit = await service.fromCache(submission);
  if (hit) return hit;
  checkServed(dependencies, [submission.request.language.id]);
  const ticket = await service.submit(submission);
  const outcome = (await outcomeOf(dependencies, ticket, reply)) as BuildOutcome;
  return { ticket: { ...ticket, outcome }, content: await service.collect(ticket, outcome) };
}

/** Answers 202, or with what `present` makes of the result's JSON. */
export async function perform(
  dependencies: Dependencies,
  reply: FastifyReply,
  task: Task,
  needs: Needs,
  present: (json: Buffer) => Buffer | string = (json) => json,
): Promise<unknown> {
  const ticket = await enqueue(dependencies, reply.request, task, needs);
  if (prefersAsync(reply.request)) return accepted(reply, ticket);
  const json = await resultOf(dependencies, ticket, reply);
  reply.type("application/json; charset=utf-8");
  return present(json);
}
