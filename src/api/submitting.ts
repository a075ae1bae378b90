// How a request becomes a job, and waits for it.

import type { FastifyReply, FastifyRequest } from "fastify";
import { type BuildOptions, resolveRequest } from "../build/request.ts";
import type { BuildOutcome, Needs, Obstacle, Outcome } from "../jobs/contract.ts";
import type { Status } from "../jobs/job-queue.ts";
import { type Asker, outlivesRequest } from "../jobs/service.ts";
import type { Task } from "../jobs/tasks.ts";
import type { Answer, AskedBuild, AskedTask, Queued, Receipt, Ticket } from "../jobs/tickets.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { askerOf, once, plainAsker } from "./asking.ts";
import type { Dependencies } from "./dependencies.ts";
import { HttpError } from "./errors.ts";
import { artifactGone, jobUrl, taskResult } from "./present.ts";
import { type Interruption, whileWaiting } from "./waiting.ts";

type TaskTicket = AskedTask & Queued;

export interface StartedBuild {
  readonly ticket: Receipt | (AskedBuild & Queued);
  readonly hit: Answer | undefined;
}

export function prefersAsync({ headers: { prefer } }: FastifyRequest): boolean {
  return prefer !== undefined && /(^|,)\s*respond-async\s*([,;]|$)/i.test(String(prefer));
}

export function accepted(reply: FastifyReply, { id }: Pick<Ticket, "id">): { id: string } {
  reply.code(202).headers({ location: jobUrl(id), "preference-applied": "respond-async" });
  return { id };
}

/** A job whose client has left is cancelled, unless it `isWantedLater`. */
async function outcomeOf(
  { service, stopping, settings: { waitSeconds } }: Dependencies,
  ticket: Ticket,
  reply: FastifyReply,
  isWantedLater = false,
): Promise<Outcome> {
  const waiting = whileWaiting(reply, stopping, waitSeconds);
  const { signal } = waiting;
  const onProgress = (progress: object): void => {
    if ("reason" in progress) waiting.abort(progress);
  };
  const status = await service.queue
    .follow(ticket, signal, { onProgress })
    .catch((error: unknown): Promise<Status> => {
      if (!signal.aborted) throw error;
      const cause = signal.reason as Interruption | Obstacle;
      if (cause === "left" && !isWantedLater) return service.queue.cancel(ticket);
      const interruptions = {
        left: "the client has left",
        late: `the job did not finish in ${waitSeconds} s`,
        stopping: "Kiln is stopping",
      };
      const { reason, isDiskFull }: Obstacle =
        typeof cause === "string" ? { reason: interruptions[cause] } : cause;
      const location = jobUrl(ticket.id);
      throw new HttpError(isDiskFull ? 507 : 503, `${reason}; the job is kept at ${location}`, {
        "retry-after": "2",
        location,
      });
    });
  if (status.state === "cancelled") throw new HttpError(409, "the job was cancelled");
  if (status.state !== "done") throw new Error(`the job ${ticket.id} ended as ${status.state}`);
  return status.outcome;
}

/** Queues a task. Its id is the request's, unless one request makes several. */
export function enqueue(
  { service }: Dependencies,
  request: FastifyRequest,
  task: Task,
  needs: Needs,
  id?: string,
): Promise<TaskTicket> {
  return service.submitTask(plainAsker(request, id), task, needs) as Promise<TaskTicket>;
}

/** Waits for the JSON of a task's result. */
export async function resultOf(
  dependencies: Dependencies,
  ticket: TaskTicket,
  reply: FastifyReply,
  isWantedLater?: boolean,
): Promise<Buffer> {
  return taskResult(
    dependencies.service,
    ticket,
    await outcomeOf(dependencies, ticket, reply, isWantedLater),
  );
}

/** Answers 202, or with what `present` makes of the result's JSON. */
export async function perform(
  dependencies: Dependencies,
  reply: FastifyReply,
  task: Task,
  needs: Needs,
  present: (json: Buffer) => Buffer | string = (json) => json,
): Promise<unknown> {
  const { service } = dependencies;
  const [asker, isAsync] = [askerOf(reply.request), prefersAsync(reply.request)];
  const isWatched = isAsync && task.kind === "grade";
  const ticket = await once<TaskTicket>(service, asker, () =>
    service.submitTask(asker, task, needs, isWatched),
  );
  if (isAsync) return accepted(reply, ticket);
  const json = await resultOf(dependencies, ticket, reply, outlivesRequest(asker));
  reply.type("application/json; charset=utf-8");
  return present(json);
}

export async function startBuild(
  { service, languages }: Dependencies,
  asker: Asker,
  files: readonly InputFile[],
  options: BuildOptions,
): Promise<StartedBuild> {
  const request = resolveRequest(files, options, languages);
  let hit: Answer | undefined;
  const ticket = await once<StartedBuild["ticket"]>(service, asker, async () => {
    hit = await service.fromCache(asker, request);
    return hit?.ticket ?? service.submit(asker, request, options);
  });
  return { ticket, hit };
}

export async function finishBuild(
  dependencies: Dependencies,
  asker: Asker,
  ticket: StartedBuild["ticket"],
  reply: FastifyReply,
): Promise<Answer> {
  const outcome = (await outcomeOf(
    dependencies,
    ticket,
    reply,
    outlivesRequest(asker),
  )) as BuildOutcome;
  const answer = await dependencies.service.collect(ticket, outcome);
  if (!answer) throw artifactGone();
  return answer;
}

/** Waits for an artifact, from the cache or from a worker. */
export async function build(
  dependencies: Dependencies,
  reply: FastifyReply,
  files: readonly InputFile[],
  options: BuildOptions,
  id?: string,
): Promise<Answer> {
  const asker = plainAsker(reply.request, id);
  const { ticket, hit } = await startBuild(dependencies, asker, files, options);
  return hit ?? finishBuild(dependencies, asker, ticket, reply);
}
