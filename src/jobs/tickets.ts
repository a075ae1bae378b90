// What Redis holds about each job: its owner, its build, and whether it was cancelled.

import type { Redis } from "ioredis";
import type { Emit } from "../build/request.ts";
import type { BuildOutcome } from "./contract.ts";
import { PREFIX } from "./redis.ts";
import { QUEUES } from "./roster.ts";
import type { Task } from "./tasks.ts";

interface Owned {
  readonly id: string;
  readonly owner: string;
  /** A digest of the request, if the client chose the id, and so may send it again. */
  readonly sent?: string | undefined;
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
  local earlier = redis.call("HGET", KEYS[1], "ticket")
  if earlier then return earlier end
  if redis.call("GET", KEYS[2]) == "0" then return nil end
  redis.call("SADD", KEYS[3], ARGV[3])
  redis.call("INCR", KEYS[2])
  redis.call("HSET", KEYS[1], "ticket", ARGV[1])
  redis.call("EXPIRE", KEYS[1], ARGV[2])
  redis.call("EXPIRE", KEYS[2], ARGV[2])
  return ARGV[1]`;
const SAVE = `
  if redis.call("HSETNX", KEYS[1], "ticket", ARGV[1]) == 1 then redis.call("EXPIRE", KEYS[1], ARGV[2]) end
  return redis.call("HGET", KEYS[1], "ticket")`;
const CLAIM = `
  local earlier = redis.call("HGET", KEYS[1], "ticket")
  if earlier then return earlier end
  redis.call("SET", KEYS[2], ARGV[1], "EX", ARGV[2], "NX")
  return redis.call("GET", KEYS[2]) == ARGV[1] and 1 or 0`;
/** Longer than the largest request may take to reach the store. */
const CLAIM_SECONDS = 300;
// Without the check, a job that has just expired would come back, and stay for ever.
const NOTE = `if redis.call("EXISTS", KEYS[1]) == 1 then redis.call("HSET", KEYS[1], ARGV[1], ARGV[2]) end`;
const LEAVE = `
  if redis.call("EXISTS", KEYS[1], KEYS[2], KEYS[3]) < 3 then return nil end
  if redis.call("HEXISTS", KEYS[3], "finishedOn") == 1 then return nil end
  if redis.call("HSETNX", KEYS[1], "cancelled", 1) == 0 then return nil end
  return redis.call("DECR", KEYS[2])`;

const jobKey = (id: string): string => `${PREFIX}:job:${id}`;
const claimKey = (id: string): string => `${PREFIX}:claim:${id}`;
const waitingKey = (build: string): string => `${PREFIX}:waiting:${build}`;
const grantKey = (owner: string, hash: string): string => `${PREFIX}:artifact:${owner}:${hash}`;

/** Whether every job that waited for the build has been cancelled. */
export async function isAbandoned(redis: Redis, build: string): Promise<boolean> {
  return (await redis.get(waitingKey(build))) === "0";
}

export class Tickets {
  readonly #redis: Redis;
  readonly #keepSeconds: number;

  constructor(redis: Redis, keepSeconds: number) {
    this.#redis = redis;
    this.#keepSeconds = keepSeconds;
  }

  /** Holds an id for the request `sent` until its ticket is written. Gives the ticket that has the id, or whether it is held. */
  async claim(id: string, sent: string): Promise<Ticket | boolean> {
    const found = await this.#redis.eval(CLAIM, 2, jobKey(id), claimKey(id), sent, CLAIM_SECONDS);
    return typeof found === "string" ? (JSON.parse(found) as Ticket) : found === 1;
  }

  async dropClaim(id: string): Promise<void> {
    await this.#redis.del(claimKey(id));
  }

  /** Gives the ticket that has the id, which may be an earlier one, or nothing if the build was abandoned. */
  async join(ticket: QueuedTicket): Promise<Ticket | undefined> {
    const keys = [jobKey(ticket.id), waitingKey(ticket.build), QUEUES];
    const args = [JSON.stringify(ticket), this.#keepSeconds, ticket.fingerprint];
    const json = (await this.#redis.eval(JOIN, 3, ...keys, ...args)) as string | null;
    return json ? (JSON.parse(json) as Ticket) : undefined;
  }

  /** Marks the job as cancelled, and gives how many others wait for its build; or nothing, if it has ended. */
  async leave({ id, build }: QueuedTicket, buildKey: string): Promise<number | undefined> {
    const others = await this.#redis.eval(LEAVE, 3, jobKey(id), waitingKey(build), buildKey);
    return (others as number | null) ?? undefined;
  }

  /** Gives the ticket that has the id, which may be an earlier one. */
  async save(receipt: Receipt): Promise<Ticket> {
    const json = JSON.stringify(receipt);
    const saved = (await this.#redis.eval(
      SAVE,
      1,
      jobKey(receipt.id),
      json,
      this.#keepSeconds,
    )) as string;
    return saved === json ? receipt : (JSON.parse(saved) as Ticket);
  }

  /** A note expires with its job. */
  async putNote(id: string, name: string, note: object): Promise<void> {
    await this.#redis.eval(NOTE, 1, jobKey(id), name, JSON.stringify(note));
  }

  async note<Note>(id: string, name: string): Promise<Note | undefined> {
    const json = await this.#redis.hget(jobKey(id), name);
    return json ? (JSON.parse(json) as Note) : undefined;
  }

  find(id: string): Promise<Ticket | undefined> {
    return this.note(id, "ticket");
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
