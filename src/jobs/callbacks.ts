// The one queue of messages that tell a client's server of a job's end, for every protocol.
//
// A delivery is a delayed BullMQ job. The process that accepted it brings it forward when its job
// ends. If that process is gone, the delay runs out and another looks.

import { createHmac } from "node:crypto";
import { setMaxListeners } from "node:events";
import { DelayedError, type Job, type Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { isPending, type JobQueue } from "./job-queue.ts";
import { ForbiddenTarget, type Outbound } from "./outbound.ts";
import { openQueue } from "./queues.ts";
import { isOutage, PREFIX, STALLS } from "./redis.ts";
import type { ServerSecret } from "./server-secret.ts";
import type { Ticket, Tickets } from "./tickets.ts";

export interface Callback {
  /** Names the message, and is what its composer gets. */
  readonly id: string;
  /** Chooses the composer. */
  readonly kind: string;
  readonly url: string;
}

export interface Message {
  readonly method: "POST" | "PUT";
  readonly json: string;
}

/** Gives undefined if there is no longer anything to tell. */
export type Composer = (id: string, ticket: Ticket) => Promise<Message | undefined>;

interface Attempt {
  readonly at: string;
  readonly status?: number;
  readonly error?: string;
}

export interface History {
  readonly state: "pending" | "delivered" | "abandoned";
  readonly attempts: readonly Attempt[];
}

interface Delivery extends Callback {
  readonly job: string;
}

export interface Parts {
  readonly redis: Redis;
  readonly queue: JobQueue;
  readonly tickets: Tickets;
  readonly secret: ServerSecret;
  readonly outbound: Outbound;
  readonly log: Logger;
}

const QUEUE = "callbacks";
/** One owner's silent receivers must leave room for the others. */
const AT_ONCE = { all: 256, ofOwner: 16 };
/** The pauses grow from 2 seconds to under 4 hours. */
export const BACK_OFF = { attempts: 10, firstMs: 2000, factor: 3 };
const LOOK_MS = { first: 5000, longest: 60_000 };
/** For faults of Kiln's own, such as a store that is away. They are no attempts at delivery. */
const RETRIES = { attempts: 1000, backoff: { type: "fixed", delay: 5000 } };
const GONE = 410;
const UNTRIED: History = { state: "pending", attempts: [] };

const noteOf = (id: string): string => `callback ${id}`;

export class Callbacks {
  readonly #parts: Parts;
  readonly #composers = new Map<string, Composer>();
  readonly #opened = new Map<string, Queue<Delivery, void>>();
  readonly #closing = new AbortController();
  readonly #underWay = new Map<string, number>();
  #worker: Worker<Delivery, void> | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    setMaxListeners(0, this.#closing.signal);
  }

  compose(kind: string, composer: Composer): void {
    this.#composers.set(kind, composer);
  }

  /** Call it once every composer is known. */
  start(patient: Redis): void {
    const options = { connection: patient, prefix: PREFIX, concurrency: AT_ONCE.all, ...STALLS };
    const report = (err: Error): void => this.#parts.log.warn({ err }, "callback fault");
    this.#worker = new Worker<Delivery, void>(
      QUEUE,
      (job, token) => this.#process(job, token),
      options,
    )
      .on("failed", (_job, error) => report(error))
      .on("error", (error) => isOutage(error) || report(error));
  }

  /** Throws a RequestError for a URL that Kiln would not call. */
  check(url: string): Promise<void> {
    return this.#parts.outbound.check(url);
  }

  /** The message is sent once the job has ended. Adding it again changes nothing. */
  async add(ticket: Ticket, callback: Callback): Promise<void> {
    const { redis, queue, tickets } = this.#parts;
    const history = await this.historyOf(ticket, callback.id);
    if (history && history.state !== "pending") return;
    if (!history) await tickets.putNote(ticket.id, noteOf(callback.id), UNTRIED);
    const delivery = await openQueue(this.#opened, QUEUE, redis).add(
      callback.kind,
      { ...callback, job: ticket.id },
      {
        jobId: `to-${callback.id}`,
        delay: LOOK_MS.first,
        ...RETRIES,
        removeOnComplete: true,
        removeOnFail: true,
      },
    );
    if (history) return;
    void queue
      .follow(ticket, this.#closing.signal, { pollMs: LOOK_MS.longest })
      .then(() => delivery.promote())
      // It is on its way already, or its delay will run out.
      .catch(() => {});
  }

  historyOf(ticket: Ticket, id = ticket.id): Promise<History | undefined> {
    return this.#parts.tickets.note(ticket.id, noteOf(id));
  }

  /** As Standard Webhooks libraries take it. */
  secretOf(owner: string): string {
    return `whsec_${this.#parts.secret.derive("webhooks", owner).toString("base64")}`;
  }

  /** A message that is cut off is sent again after the next start. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#worker?.close(true), this.#opened.get(QUEUE)?.close()]);
  }

  async #process(job: Job<Delivery, void>, token: string | undefined): Promise<void> {
    const pauseMs = await this.#advance(job);
    if (pauseMs === undefined) return;
    await job.moveToDelayed(Date.now() + pauseMs, token);
    throw new DelayedError();
  }

  /** Gives the time until the next step, if there is to be one. */
  async #advance({ data, timestamp }: Job<Delivery, void>): Promise<number | undefined> {
    const { queue, tickets } = this.#parts;
    const ticket = await tickets.find(data.job);
    if (!ticket) return undefined;
    const { state, attempts } = (await this.historyOf(ticket, data.id)) ?? UNTRIED;
    if (state !== "pending") return undefined;
    const status = await queue.status(ticket);
    if (status.state === "expired") return undefined;
    const { owner } = ticket;
    const underWay = this.#underWay.get(owner) ?? 0;
    if (isPending(status.state) || underWay >= AT_ONCE.ofOwner)
      return Math.min((Date.now() - timestamp) / 2, LOOK_MS.longest);

    this.#underWay.set(owner, underWay + 1);
    const tried = await this.#attempt(data, ticket).finally(() => {
      const left = (this.#underWay.get(owner) ?? 1) - 1;
      if (left > 0) this.#underWay.set(owner, left);
      else this.#underWay.delete(owner);
    });
    const isLast = !tried || tried.isFinal || attempts.length + 1 >= BACK_OFF.attempts;
    const history: History = {
      state: tried && !tried.attempt.error ? "delivered" : isLast ? "abandoned" : "pending",
      attempts: tried ? [...attempts, tried.attempt] : attempts,
    };
    await tickets.putNote(ticket.id, noteOf(data.id), history);
    return history.state === "pending"
      ? BACK_OFF.firstMs * BACK_OFF.factor ** attempts.length
      : undefined;
  }

  /** Gives nothing if there is no longer anything to tell. */
  async #attempt(
    { id, kind, url }: Delivery,
    ticket: Ticket,
  ): Promise<{ attempt: Attempt; isFinal: boolean } | undefined> {
    const { secret, outbound } = this.#parts;
    const message = await (this.#composers.get(kind) as Composer)(id, ticket);
    if (!message) return undefined;
    const { method, json: body } = message;
    const now = new Date();
    const [at, seconds] = [now.toISOString(), Math.floor(now.getTime() / 1000)];
    const hmac = createHmac("sha256", secret.derive("webhooks", ticket.owner));
    const headers = {
      "content-type": "application/json",
      "user-agent": "Kiln",
      "webhook-id": id,
      "webhook-timestamp": String(seconds),
      "webhook-signature": `v1,${hmac.update(`${id}.${seconds}.`).update(body).digest("base64")}`,
    };
    try {
      const status = await outbound.send(url, { method, headers, body });
      const isTaken = status >= 200 && status < 300;
      const error =
        status >= 300 && status < 400 ? "a redirect is not followed" : `it answered ${status}`;
      return { attempt: { at, status, ...(!isTaken && { error }) }, isFinal: status === GONE };
    } catch (thrown) {
      const { name, code, message } = thrown as NodeJS.ErrnoException;
      const error = name === "AbortError" ? "it did not answer in time" : (code ?? message);
      return { attempt: { at, error }, isFinal: thrown instanceof ForbiddenTarget };
    }
  }
}
