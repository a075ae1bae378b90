// The API's side of the queue: submitting, following and cancelling jobs.

import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { Queue, QueueEvents } from "bullmq";
import type { Redis } from "ioredis";
import type { BuildOptions, BuildRequest } from "../build/request.ts";
import {
  CANCELLATIONS,
  type Cancellation,
  type JobData,
  type Outcome,
  type Parcels,
  queueName,
  type TaskOutcome,
} from "./contract.ts";
import { isOutage, PREFIX } from "./redis.ts";
import { QUEUES } from "./roster.ts";
import type { Task } from "./tasks.ts";
import type { AskedBuild, AskedTask, Queued, Ticket, Tickets } from "./tickets.ts";

export type Status =
  | { readonly state: "queued" | "running" | "failed" | "cancelled" | "expired" }
  | { readonly state: "done"; readonly outcome: Outcome };

export function isPending(state: Status["state"]): state is "queued" | "running" {
  return state === "queued" || state === "running";
}

export interface Submission {
  readonly id: string;
  readonly owner: string;
  readonly request: BuildRequest;
  readonly options: BuildOptions;
}

interface Connections {
  readonly commands: Redis;
  /** Subscribes, and is the model for BullMQ's blocking connections. */
  readonly listener: Redis;
}

interface Lane {
  readonly queue: Queue<JobData, Outcome>;
  readonly events: QueueEvents<Outcome>;
}

/** Events may be lost while Redis is away, so whoever waits also asks now and then. */
const POLL_MS = 2000;
const MAX_KEPT_BUILDS = 100_000;

export class JobQueue {
  readonly #redis: Connections;
  readonly #tickets: Tickets;
  readonly #parcels: Parcels;
  readonly #keep: { age: number; count: number };
  readonly #lanes = new Map<string, Lane>();
  /** Emits a Status under "build ID" and "job ID". */
  readonly #news = new EventEmitter().setMaxListeners(0);

  constructor(redis: Connections, tickets: Tickets, parcels: Parcels, keepSeconds: number) {
    this.#redis = redis;
    this.#tickets = tickets;
    this.#parcels = parcels;
    this.#keep = { age: keepSeconds, count: MAX_KEPT_BUILDS };
  }

  async start(): Promise<void> {
    this.#redis.listener.on("message", (_channel, message) => {
      this.#news.emit(`job ${(JSON.parse(message) as Cancellation).job}`, { state: "cancelled" });
    });
    await this.#redis.listener.subscribe(CANCELLATIONS);
  }

  submitBuild(
    { id, owner, request, options }: Submission,
    fingerprint: string,
  ): Promise<AskedBuild & Queued> {
    const { emit, artifactName, digest } = request;
    const pack = (build: string): JobData => this.#parcels.pack(build, request, options);
    return this.#submit({ id, owner, emit, artifactName }, fingerprint, pack, digest);
  }

  submitTask(
    id: string,
    owner: string,
    task: Task,
    fingerprint: string,
  ): Promise<AskedTask & Queued> {
    return this.#submit({ id, owner, task: task.kind }, fingerprint, (build) =>
      this.#parcels.packTask(build, task),
    );
  }

  async resultOf({ build }: Queued, outcome: Outcome): Promise<Buffer | undefined> {
    return this.#parcels.unpackResult(build, outcome as TaskOutcome);
  }

  /** Jobs with equal digests share one build. */
  async #submit<Asked extends AskedBuild | AskedTask>(
    asked: Asked,
    fingerprint: string,
    pack: (build: string) => JobData,
    digest?: string,
  ): Promise<Asked & Queued> {
    const { queue } = this.#lane(fingerprint);
    for (let jobId = asked.id; ; jobId = randomUUID()) {
      const data = pack(jobId);
      const settings = {
        jobId,
        ...(digest && { deduplication: { id: digest } }),
        removeOnComplete: this.#keep,
        removeOnFail: this.#keep,
      };
      const [added] = await Promise.all([
        queue.add("task" in asked ? asked.task : "compile", data, settings),
        this.#redis.commands.sadd(QUEUES, fingerprint),
      ]);
      const build = added.id as string;
      if (build !== jobId && data.content === undefined) await this.#parcels.discard(jobId);
      const ticket = { ...asked, fingerprint, build };
      if (await this.#tickets.join(ticket)) return ticket;
      // Everyone who waited for that build has cancelled, and it is being stopped.
      if (digest) await queue.removeDeduplicationKey(digest);
    }
  }

  async status(ticket: Ticket): Promise<Status> {
    if ("outcome" in ticket) return { state: "done", outcome: ticket.outcome };
    const { queue } = this.#lane(ticket.fingerprint);
    // In this order, a build that is gone because of a cancellation is never taken for expired.
    const state = await queue.getJobState(ticket.build);
    if (await this.#tickets.isCancelled(ticket.id)) return { state: "cancelled" };
    if (state === "active") return { state: "running" };
    if (state === "failed") return { state: "failed" };
    if (state !== "completed" && state !== "unknown") return { state: "queued" };
    const outcome = (await queue.getJob(ticket.build))?.returnvalue;
    return outcome ? asSeenBy(ticket, { state: "done", outcome }) : { state: "expired" };
  }

  /** Reports each change, and resolves with the last. */
  follow(
    ticket: Ticket,
    signal: AbortSignal,
    onChange?: (status: Status) => void,
  ): Promise<Status> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const topics = "build" in ticket ? [`build ${ticket.build}`, `job ${ticket.id}`] : [];
      let state: Status["state"] | "stopped" | undefined;
      const stop = (): void => {
        state = "stopped";
        clearInterval(timer);
        signal.removeEventListener("abort", abort);
        for (const topic of topics) this.#news.off(topic, report);
      };
      const fail = (error: Error): void => {
        stop();
        reject(error);
      };
      const abort = (): void => fail(signal.reason as Error);
      const report = (news: Status): void => {
        // The answer to a poll may be older than the latest event.
        if (state === "stopped" || state === news.state || (state && news.state === "queued"))
          return;
        const status = asSeenBy(ticket, news);
        state = status.state;
        onChange?.(status);
        if (isPending(state)) return;
        stop();
        resolve(status);
      };
      const poll = (): void =>
        void this.status(ticket).then(report, (error: Error) => isOutage(error) || fail(error));
      const timer = setInterval(poll, POLL_MS);
      signal.addEventListener("abort", abort);
      for (const topic of topics) this.#news.on(topic, report);
      poll();
    });
  }

  /** A job that has ended stays as it is. Its build is stopped only if no other job waits for it. */
  async cancel(ticket: Ticket): Promise<Status> {
    const status = await this.status(ticket);
    if ("outcome" in ticket || !isPending(status.state)) return status;
    const isAbandoned = await this.#tickets.leave(ticket);
    // BullMQ removes only a build that is not running; the message stops one that is.
    const isRemoved =
      isAbandoned && (await this.#lane(ticket.fingerprint).queue.remove(ticket.build)) === 1;
    if (isRemoved) await this.#parcels.discard(ticket.build);
    const message: Cancellation = {
      job: ticket.id,
      ...(isAbandoned && { abandoned: ticket.build }),
    };
    await this.#redis.commands.publish(CANCELLATIONS, JSON.stringify(message));
    return { state: "cancelled" };
  }

  /** Connects ahead of the first job. */
  async prepare(fingerprint: string): Promise<void> {
    const { queue, events } = this.#lane(fingerprint);
    await Promise.all([queue.waitUntilReady(), events.waitUntilReady()]);
  }

  async close(): Promise<void> {
    await Promise.all(
      [...this.#lanes.values()].flatMap(({ queue, events }) => [queue.close(), events.close()]),
    );
  }

  #lane(fingerprint: string): Lane {
    const known = this.#lanes.get(fingerprint);
    if (known) return known;
    const name = queueName(fingerprint);
    const lane: Lane = {
      queue: new Queue(name, { connection: this.#redis.commands, prefix: PREFIX }),
      // From "now" it would miss a job that ends while it connects.
      events: new QueueEvents(name, {
        connection: this.#redis.listener,
        prefix: PREFIX,
        lastEventId: "0-0",
      }),
    };
    const tell = (build: string, status: Status): void =>
      void this.#news.emit(`build ${build}`, status);
    lane.events.on("active", ({ jobId }) => tell(jobId, { state: "running" }));
    lane.events.on("failed", ({ jobId }) => tell(jobId, { state: "failed" }));
    lane.events.on("completed", ({ jobId, returnvalue }) =>
      tell(jobId, { state: "done", outcome: returnvalue }),
    );
    // These repeat connection faults, which each request reports for itself.
    lane.events.on("error", () => {});
    lane.queue.on("error", () => {});
    this.#lanes.set(fingerprint, lane);
    return lane;
  }
}

/** To a job that joined another's build, the result is as good as cached. */
function asSeenBy(ticket: Ticket, status: Status): Status {
  const hasJoined = "build" in ticket && ticket.build !== ticket.id;
  return status.state === "done" && hasJoined
    ? { ...status, outcome: { ...status.outcome, cached: true } }
    : status;
}
