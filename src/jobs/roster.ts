// Which workers are alive, and with which toolchain. Each toolchain has a queue of its own, and the
// API builds cache keys from the fingerprints that it finds here, so it needs no tools itself.

import type { Redis } from "ioredis";
import type { Accounting } from "../sandbox/runner.ts";
import { PREFIX } from "./redis.ts";

export interface WorkerCard {
  readonly id: string;
  readonly fingerprint: string;
  readonly accounting: Accounting;
  /** The version of each language's tool, by its id, for those that it has. */
  readonly versions: Readonly<Record<string, string>>;
}

/** The ids of the languages that a job runs, with the submitter's first. */
export type Needs = readonly string[];

export const HEARTBEAT_MS = 1000;
const SILENT_MS = 8000;
/** Cards, scored by the time of their latest heartbeat on Redis's own clock. */
const WORKERS = `${PREFIX}:workers`;
/** The fingerprints whose queues may hold jobs. */
export const QUEUES = `${PREFIX}:queues`;

async function now(redis: Redis): Promise<number> {
  const [seconds] = await redis.time();
  return Number(seconds) * 1000;
}

export async function announce(redis: Redis, card: WorkerCard): Promise<void> {
  const time = await now(redis);
  await redis
    .multi()
    .zadd(WORKERS, time, JSON.stringify(card))
    .zremrangebyscore(WORKERS, 0, time - SILENT_MS)
    .exec();
}

export async function withdraw(redis: Redis, card: WorkerCard): Promise<void> {
  await redis.zrem(WORKERS, JSON.stringify(card));
}

export async function liveWorkers(redis: Redis): Promise<WorkerCard[]> {
  const cards = await redis.zrangebyscore(WORKERS, (await now(redis)) - SILENT_MS, "+inf");
  // A worker of another release may have left a card of another shape.
  const parsed = cards
    .map((card) => JSON.parse(card) as WorkerCard)
    .filter(({ versions }) => versions);
  return parsed.sort((a, b) => a.fingerprint.localeCompare(b.fingerprint));
}

/** The API's view of the roster, kept fresh so that a request need not ask Redis. */
export class Roster {
  workers: readonly WorkerCard[] = [];
  /** Stands for a toolchain until a worker joins, which then adopts that queue. */
  #lastSeen = "unassigned";
  readonly #redis: Redis;
  readonly #timer: NodeJS.Timeout;

  constructor(redis: Redis) {
    this.#redis = redis;
    // While Redis is away the last view stands, and /readyz reports the fault.
    this.#timer = setInterval(() => void this.refresh().catch(() => {}), HEARTBEAT_MS);
  }

  async refresh(): Promise<readonly WorkerCard[]> {
    this.workers = await liveWorkers(this.#redis);
    this.#lastSeen = this.workers[0]?.fingerprint ?? this.#lastSeen;
    return this.workers;
  }

  versionOf(language: string): string | undefined {
    return this.workers.find(({ versions }) => versions[language] !== undefined)?.versions[
      language
    ];
  }

  /** Equal requests go to the same toolchain, and each gets a share that fits its workers. */
  fingerprintFor(digest: string): string {
    const index = Number.parseInt(digest.slice(0, 8), 16) % this.workers.length;
    return this.workers[index]?.fingerprint ?? this.#lastSeen;
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
