// What Redis holds about each job: its owner, its build, and whether it was cancelled.

import type { Redis } from "ioredis";
import type { Emit } from "../build/request.ts";
import type { BuildOutcome } from "./contract.ts";
import { PREFIX } from "./redis.ts";
import type { Task } from "./tasks.ts";

interface Owned {
  readonly id: string;
  readonly owner: string;
}

export interface AskedBuild extends Owned {
  readonly emit: Emit;
  readonly artifactName: string;
}

export interface AskedTask extends Owned {
  readonly task: Task["kind"];
}

export interface Queued {
  readonly fingerprint: string;
  readonly build: string;
}

export type QueuedTicket = (AskedBuild | AskedTask) & Queued;

/** A job with its outcome. Only those that the cache answered are stored so. */
export interface Receipt extends AskedBuild {
  readonly outcome: BuildOutcome;
}

export type Ticket = QueuedTicket | Receipt;

export interface Answer {
  readonly ticket: Receipt;
  /** The artifact, unless the program was wrong. */
  readonly content: Buffer | undefined;
}

// A build's counter says how many jobs wait for it. Once that has fallen to zero nobody may join,
// so a cancellation can never reach a job that came later.
const JOIN = `
  if redis.call("GET", KEYS[2]) == "0" then return 0 end
  redis.call("INCR", KEYS[2])
  redis.call("HSET", KEYS[1], "ticket", ARGV[1])
  redis.call("EXPIRE", KEYS[1], ARGV[2])
  redis.call("EXPIRE", KEYS[2], ARGV[2])
  return 1`;
const LEAVE = `
  if redis.call("EXISTS", KEYS[1], KEYS[2]) < 2 then return -1 end
  if redis.call("HSETNX", KEYS[1], "cancelled", 1) == 0 then return -1 end
  return redis.call("DECR", KEYS[2])`;

const jobKey = (id: string): string => `${PREFIX}:job:${id}`;
const waitingKey = (build: string): string => `${PREFIX}:waiting:${build}`;
const grantKey = (owner: string, hash: string): string => `${PREFIX}:artifact:${owner}:${hash}`;

export class Tickets {
  readonly #redis: Redis;
  readonly #keepSeconds: number;

  constructor(redis: Redis, keepSeconds: number) {
    this.#redis = redis;
    this.#keepSeconds = keepSeconds;
  }

  /** False if the build has been abandoned. */
  async join(ticket: QueuedTicket): Promise<boolean> {
    const keys = [jobKey(ticket.id), waitingKey(ticket.build)];
    return (
      (await this.#redis.eval(JOIN, 2, ...keys, JSON.stringify(ticket), this.#keepSeconds)) === 1
    );
  }

  /** Marks the job as cancelled. True if it was the last to wait for its build. */
  async leave({ id, build }: QueuedTicket): Promise<boolean> {
    return (await this.#redis.eval(LEAVE, 2, jobKey(id), waitingKey(build))) === 0;
  }

  async save(receipt: Receipt): Promise<void> {
    const key = jobKey(receipt.id);
    await Promise.all([
      this.#redis.hset(key, "ticket", JSON.stringify(receipt)),
      this.#redis.expire(key, this.#keepSeconds),
    ]);
  }

  async find(id: string): Promise<Ticket | undefined> {
    const json = await this.#redis.hget(jobKey(id), "ticket");
    return json ? (JSON.parse(json) as Ticket) : undefined;
  }

  async isCancelled(id: string): Promise<boolean> {
    return (await this.#redis.hexists(jobKey(id), "cancelled")) === 1;
  }

  async grant(owner: string, artifact: string): Promise<void> {
    await this.#redis.set(grantKey(owner, artifact), 1, "EX", this.#keepSeconds);
  }

  async isGranted(owner: string, artifact: string): Promise<boolean> {
    return (await this.#redis.exists(grantKey(owner, artifact))) === 1;
  }
}
