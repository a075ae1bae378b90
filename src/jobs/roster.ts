// Which workers are alive, and with which tools. Equal workers share a queue, and the API builds
// cache keys from what it finds here, so it needs no tools itself.

import type { Redis } from "ioredis";
import type { Accounting } from "../sandbox/runner.ts";
import type { Needs } from "./contract.ts";
import { PREFIX } from "./redis.ts";

export interface Place {
  /** Names the queue, and covers the toolchain and the versions of all languages. */
  readonly fingerprint: string;
  /** What the keys of its cache begin with. */
  readonly toolchain: string;
}

export interface WorkerCard extends Place {
  readonly id: string;
  readonly slots: number;
  readonly accounting: Accounting;
  /** The version of each language's tool, by its id, for those that it has. */
  readonly versions: Readonly<Record<string, string>>;
}

export const HEARTBEAT_MS = 1000;
const SILENT_MS = 5000;
/** For this long, a language whose workers have all gone is taken to be on its way back. */
export const MISSED_MS = 600_000;
/** Takes jobs until the first worker joins, which then adopts that queue. */
const UNASSIGNED: Place = { fingerprint: "unassigned", toolchain: "unassigned" };
/** Cards, scored by the time of their latest heartbeat on Redis's own clock. */
const WORKERS = `${PREFIX}:workers`;
/** The fingerprints whose queues may hold jobs. */
export const QUEUES = `${PREFIX}:queues`;

async function now(redis: Redis): Promise<number> {
  const [seconds, micros] = await redis.time();
  return Number(seconds) * 1000 + Number(micros) / 1000;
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
    .filter(({ toolchain }) => toolchain);
  return parsed.sort((a, b) => a.fingerprint.localeCompare(b.fingerprint));
}

export function canDo({ versions }: WorkerCard, needs: Needs): boolean {
  return needs.every((language) => Object.hasOwn(versions, language));
}

export function slotsOf(workers: readonly WorkerCard[]): number {
  return workers.reduce((sum, { slots }) => sum + slots, 0);
}

/** The API's view of the roster, kept fresh so that a request need not ask Redis. */
export class Roster {
  workers: readonly WorkerCard[] = [];
  /** A card for each queue that has lately had a worker. */
  readonly #seen = new Map<string, { readonly card: WorkerCard; readonly at: number }>();
  readonly #redis: Redis;
  readonly #timer: NodeJS.Timeout;

  constructor(redis: Redis) {
    this.#redis = redis;
    // While Redis is away the last view stands, and /readyz reports the fault.
    this.#timer = setInterval(() => void this.refresh().catch(() => {}), HEARTBEAT_MS);
  }

  async refresh(): Promise<readonly WorkerCard[]> {
    this.workers = await liveWorkers(this.#redis);
    for (const card of this.workers) this.#seen.set(card.fingerprint, { card, at: Date.now() });
    for (const [fingerprint, { at }] of this.#seen) {
      if (this.workers.length > 0 && Date.now() - at > MISSED_MS) this.#seen.delete(fingerprint);
    }
    return this.workers;
  }

  versionOf(language: string): string | undefined {
    return this.#ableTo([language])[0]?.versions[language];
  }

  /** Equal requests go to the same queue, and each gets a share that fits its slots. */
  placeFor(needs: Needs, digest: string): Place | undefined {
    if (this.#seen.size === 0) return UNASSIGNED;
    const able = this.#ableTo(needs);
    let slot = Number.parseInt(digest.slice(0, 8), 16) % slotsOf(able);
    return able.find(({ slots }) => (slot -= slots) < 0);
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #ableTo(needs: Needs): WorkerCard[] {
    const live = this.workers.filter((card) => canDo(card, needs));
    if (live.length > 0) return live;
    return [...this.#seen.values()].map(({ card }) => card).filter((card) => canDo(card, needs));
  }
}
