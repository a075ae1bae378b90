// The API's connections to the BullMQ queues, one for each fingerprint, and the news from them.

import { EventEmitter } from "node:events";
import { Queue, QueueEvents } from "bullmq";
import type { Redis } from "ioredis";
import {
  CANCELLATIONS,
  type Cancellation,
  type JobData,
  type Outcome,
  type Progress,
  queueName,
} from "./contract.ts";
import { PREFIX, RedisError } from "./redis.ts";

export type Status =
  | { readonly state: "queued" | "running" | "failed" | "cancelled" | "expired" }
  | { readonly state: "done"; readonly outcome: Outcome };

export function isPending(state: Status["state"]): state is "queued" | "running" {
  return state === "queued" || state === "running";
}

export interface Connections {
  readonly commands: Redis;
  /** Subscribes, and is the model for BullMQ's blocking connections. */
  readonly listener: Redis;
}

type BuildQueue = Queue<JobData, Outcome>;

export class Queues {
  /** Emits a Status or a Progress under "build ID" and "job ID". */
  readonly news = new EventEmitter().setMaxListeners(0);
  readonly #redis: Connections;
  readonly #queues = new Map<string, BuildQueue>();
  readonly #events = new Map<string, QueueEvents<Outcome>>();

  constructor(redis: Connections) {
    this.#redis = redis;
  }

  async start(): Promise<void> {
    this.#redis.listener.on("message", (_channel, message) => {
      this.news.emit(`job ${(JSON.parse(message) as Cancellation).job}`, { state: "cancelled" });
    });
    await this.#redis.listener.subscribe(CANCELLATIONS);
  }

  get(fingerprint: string): BuildQueue {
    return openQueue(this.#queues, queueName(fingerprint), this.#redis.commands);
  }

  /** From now on `news` has that queue's. */
  listen(fingerprint: string, lastEventId = "0-0"): QueueEvents<Outcome> {
    const known = this.#events.get(fingerprint);
    if (known) return known;
    // From "now" it would miss a job that ends while it connects.
    const options = { connection: this.#redis.listener, prefix: PREFIX, lastEventId };
    const events = new QueueEvents<Outcome>(queueName(fingerprint), options);
    const tell = (build: string, news: Status | Progress): void =>
      void this.news.emit(`build ${build}`, news);
    events.on("active", ({ jobId }) => tell(jobId, { state: "running" }));
    events.on("progress", ({ jobId, data }) => tell(jobId, data as Progress));
    events.on("failed", ({ jobId }) => tell(jobId, { state: "failed" }));
    events.on("completed", ({ jobId, returnvalue }) =>
      tell(jobId, { state: "done", outcome: returnvalue }),
    );
    events.on("error", () => {});
    this.#events.set(fingerprint, events);
    return events;
  }

  /** Connects ahead of the first job, which would else wait while thousands of old events are read. */
  async prepare(fingerprint: string): Promise<void> {
    const queue = this.get(fingerprint);
    const [last] = await this.#redis.commands.xrevrange(
      queue.toKey("events"),
      "+",
      "-",
      "COUNT",
      1,
    );
    await Promise.all([
      queue.waitUntilReady(),
      this.listen(fingerprint, last?.[0]).waitUntilReady(),
    ]);
  }

  async close(): Promise<void> {
    await Promise.all(
      [...this.#queues.values(), ...this.#events.values()].map((each) => each.close()),
    );
  }
}

/** A queue that meets an outage while it starts would wait through it or stay broken, so none is kept. */
export function openQueue<Data, Result>(
  opened: Map<string, Queue<Data, Result>>,
  name: string,
  redis: Redis,
): Queue<Data, Result> {
  const known = opened.get(name);
  if (known) return known;
  if (redis.status !== "ready") throw new RedisError("Redis is away");
  const queue = new Queue<Data, Result>(name, { connection: redis, prefix: PREFIX });
  // It repeats connection faults, which each command reports for itself.
  queue.on("error", () => {});
  queue.waitUntilReady().catch(() => opened.delete(name));
  opened.set(name, queue);
  return queue;
}
