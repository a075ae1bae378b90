// The API's side of the queue: submitting, following and cancelling jobs.

import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import type { Settings } from "../settings.ts";
import { Backlog } from "./backlog.ts";
import { CANCELLATIONS, type Cancellation, type JobData, type Progress } from "./contract.ts";
import { isPending, type Queues, type Status } from "./queues.ts";
import { isOutage } from "./redis.ts";
import { QUEUES } from "./roster.ts";
import type { Spool } from "./spool.ts";
import type { AskedBuild, AskedTask, Queued, Ticket, Tickets } from "./tickets.ts";

export { isPending, type Status };

export interface Work {
  readonly fingerprint: string;
  /** How many unfinished builds its owner may have. */
  readonly room: number | undefined;
  /** Jobs with equal digests share one build. */
  readonly digest?: string;
  readonly pack: (build: string) => Promise<JobData>;
}

export interface Follower {
  readonly onChange?: (status: Status) => void;
  readonly onProgress?: (progress: Progress) => void;
  readonly pollMs?: number;
}

export interface Load {
  readonly waiting: number;
  readonly running: number;
}

/** News may be lost while Redis is away, so whoever waits also asks now and then. */
const POLL_MS = 5000;
/** A fault of Kiln's may be that of one worker, or of one moment. */
const RETRIES = { attempts: 3, backoff: { type: "fixed", delay: 250 } };

export class JobQueue {
  readonly #redis: Redis;
  readonly #queues: Queues;
  readonly #tickets: Tickets;
  readonly #spool: Spool;
  readonly #backlog: Backlog;
  readonly #settings: Settings;

  constructor(redis: Redis, queues: Queues, tickets: Tickets, spool: Spool, settings: Settings) {
    this.#redis = redis;
    this.#queues = queues;
    this.#tickets = tickets;
    this.#spool = spool;
    this.#backlog = new Backlog(redis);
    this.#settings = settings;
  }

  /** Gives the ticket of an earlier job of the same id, if there is one. */
  async submit(asked: AskedBuild | AskedTask, work: Work): Promise<Ticket> {
    const { fingerprint, digest } = work;
    // Retries of one request get one build. A request that reuses an expired id gets another.
    const own = asked.sent ? `${asked.id}-${asked.sent.slice(0, 12)}` : asked.id;
    for (let wanted = own; ; wanted = `${asked.id}-${randomUUID().slice(-12)}`) {
      const build = await this.#add(asked, wanted, work);
      const ticket = await this.#tickets.join({ ...asked, fingerprint, build });
      if (ticket) return ticket;
      // Everyone who waited for that build has cancelled, and it is being stopped.
      if (digest) await this.#queues.get(fingerprint).removeDeduplicationKey(digest);
    }
  }

  /** Gives the build that will do the work, which is another if an equal one is in flight. */
  async #add(
    asked: AskedBuild | AskedTask,
    jobId: string,
    { fingerprint, room, digest, pack }: Work,
  ): Promise<string> {
    const { keepSeconds: age, keptJobs: count, queueJobs } = this.#settings;
    const queue = this.#queues.get(fingerprint);
    const entry = { build: jobId, owner: asked.owner, fingerprint };
    const priority = await this.#backlog.admit(entry, { owner: room, queue: queueJobs });
    const data = await pack(jobId).catch(async (error: unknown) => {
      await this.#backlog.release(jobId, "withdrawn");
      throw error;
    });
    const { id: build = jobId } = await queue.add("task" in asked ? asked.task : "compile", data, {
      jobId,
      priority,
      ...RETRIES,
      ...(digest && { deduplication: { id: digest } }),
      removeOnComplete: { age, count },
      removeOnFail: { age, count },
    });
    if (build === jobId) return build;
    // It may be at the end of another owner's long line.
    if (await this.#backlog.merge(jobId, build))
      await this.#bringForward({ fingerprint, build }, priority);
    if (data.content === undefined) await this.#spool.discard(jobId);
    return build;
  }

  async status(ticket: Ticket): Promise<Status> {
    if ("outcome" in ticket) return { state: "done", outcome: ticket.outcome };
    const queue = this.#queues.get(ticket.fingerprint);
    // In this order, a build that is gone because of a cancellation is never taken for expired.
    const state = await queue.getJobState(ticket.build);
    if (await this.#tickets.isCancelled(ticket.id)) return { state: "cancelled" };
    if (state === "active") return { state: "running" };
    if (state === "failed") return { state: "failed" };
    if (state !== "completed" && state !== "unknown") return { state: "queued" };
    const outcome = (await queue.getJob(ticket.build))?.returnvalue;
    return outcome ? asSeenBy(ticket, { state: "done", outcome }) : { state: "expired" };
  }

  /** The JSON of each test of a watched job that has ended so far, but for the first `skipped`. */
  async testsOf({ fingerprint, build }: Queued, skipped: number): Promise<string[]> {
    return (await this.#queues.get(fingerprint).getJobLogs(build, skipped)).logs;
  }

  /** Reports each change, and resolves with the last. */
  follow(
    ticket: Ticket,
    signal: AbortSignal,
    { onChange, onProgress, pollMs = POLL_MS }: Follower = {},
  ): Promise<Status> {
    const { news } = this.#queues;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if ("build" in ticket) this.#queues.listen(ticket.fingerprint);
      const topics = "build" in ticket ? [`build ${ticket.build}`, `job ${ticket.id}`] : [];
      let state: Status["state"] | "stopped" | undefined;
      const stop = (): void => {
        state = "stopped";
        clearInterval(timer);
        signal.removeEventListener("abort", abort);
        for (const topic of topics) news.off(topic, hear);
      };
      const fail = (error: Error): void => {
        stop();
        reject(error);
      };
      const abort = (): void => fail(signal.reason as Error);
      const hear = (heard: Status | Progress): void => {
        if (!("state" in heard)) return onProgress?.(heard);
        if (isPending(heard.state)) return report(heard);
        // The job may have been cancelled just before its build ended.
        this.#tickets
          .isCancelled(ticket.id)
          .then((is) => report(is ? { state: "cancelled" } : heard), unlessOutage);
      };
      const report = (heard: Status): void => {
        // The answer to a poll may be older than the latest event.
        if (state === "stopped" || state === heard.state || (state && heard.state === "queued"))
          return;
        const status = asSeenBy(ticket, heard);
        state = status.state;
        onChange?.(status);
        if (isPending(state)) return;
        stop();
        resolve(status);
      };
      const unlessOutage = (error: Error): void => (isOutage(error) ? undefined : fail(error));
      const poll = (): void => void this.status(ticket).then(report, unlessOutage);
      const timer = setInterval(poll, pollMs);
      signal.addEventListener("abort", abort);
      for (const topic of topics) news.on(topic, hear);
      poll();
    });
  }

  /** A job that has ended stays as it is. Its build is stopped only if no other job waits for it. */
  async cancel(ticket: Ticket): Promise<Status> {
    if ("outcome" in ticket) return this.status(ticket);
    const { id, build, fingerprint } = ticket;
    const queue = this.#queues.get(fingerprint);
    const others = await this.#tickets.leave(ticket, queue.toKey(build));
    if (others === undefined) return this.status(ticket);
    const isAbandoned = others === 0;
    // BullMQ removes only a build that is not running; the message stops one that is.
    const isRemoved = isAbandoned && (await queue.remove(build)) === 1;
    const message: Cancellation = { job: id, ...(isAbandoned && { abandoned: build }) };
    await this.#redis.publish(CANCELLATIONS, JSON.stringify(message));
    if (isAbandoned) await this.#backlog.release(build, "withdrawn");
    if (isRemoved) await this.#spool.discard(build);
    return { state: "cancelled" };
  }

  async load(): Promise<Load> {
    let [waiting, running] = [0, 0];
    for (const fingerprint of await this.#redis.smembers(QUEUES)) {
      const queue = this.#queues.get(fingerprint);
      waiting += await queue.getJobCountByTypes("waiting", "prioritized", "delayed");
      running += await queue.getActiveCount();
    }
    return { waiting, running };
  }

  mendBacklog(): Promise<void> {
    return this.#backlog.mend((entry) => this.#bringForward(entry, entry.turn));
  }

  /** False if the build has ended, or is gone. */
  async #bringForward({ fingerprint, build }: Queued, priority: number): Promise<boolean> {
    const job = await this.#queues.get(fingerprint).getJob(build);
    if (!job || job.finishedOn) return false;
    if (job.priority > priority) await job.changePriority({ priority });
    return true;
  }
}

/** To a job that joined another's build, the result is as good as cached. */
function asSeenBy(ticket: Ticket, status: Status): Status {
  const hasJoined = "build" in ticket && !ticket.build.startsWith(ticket.id);
  return status.state === "done" && hasJoined
    ? { ...status, outcome: { ...status.outcome, cached: true } }
    : status;
}
