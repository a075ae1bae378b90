// What a protocol must remember about a submission besides its job. A record expires as a job does.

import { deserialize, serialize } from "node:v8";
import type { Redis } from "ioredis";
import { PREFIX } from "./redis.ts";
import { LASTING_BYTES, type Spool } from "./spool.ts";

export interface Page {
  readonly ids: readonly string[];
  readonly total: number;
}

/** Stands in Redis for a value that is in the spool. */
const SPOOLED = Buffer.alloc(0);

const indexKey = (shelf: string): string => `${PREFIX}:records:${shelf}`;
const recordKey = (shelf: string, id: string): string => `${indexKey(shelf)}:${id}`;
const spoolName = (shelf: string, id: string): string => `${id}.${shelf}`;

export class Records {
  readonly #redis: Redis;
  readonly #spool: Spool;
  readonly #keepSeconds: number;
  #lastPut = 0;

  constructor(redis: Redis, spool: Spool, keepSeconds: number) {
    this.#redis = redis;
    this.#spool = spool;
    this.#keepSeconds = keepSeconds;
  }

  /** A value may hold bytes, and be large. */
  async put(shelf: string, id: string, value: object): Promise<void> {
    // Records of the same millisecond keep their order too.
    const time = (this.#lastPut = Math.max(Date.now(), this.#lastPut + 0.001));
    const bytes = serialize(value);
    const isLarge = bytes.length > LASTING_BYTES;
    if (isLarge) await this.#spool.put(spoolName(shelf, id), bytes);
    await Promise.all([
      this.#redis.set(recordKey(shelf, id), isLarge ? SPOOLED : bytes, "EX", this.#keepSeconds),
      this.#redis.zadd(indexKey(shelf), time, id),
      this.#forgetExpired(shelf),
    ]);
  }

  async get<Value>(shelf: string, id: string): Promise<Value | undefined> {
    const found = await this.#redis.getBuffer(recordKey(shelf, id));
    const bytes = found?.length === 0 ? await this.#spool.get(spoolName(shelf, id)) : found;
    return bytes ? (deserialize(bytes) as Value) : undefined;
  }

  async remove(shelf: string, id: string): Promise<void> {
    await Promise.all([
      this.#redis.del(recordKey(shelf, id)),
      this.#redis.zrem(indexKey(shelf), id),
      this.#spool.discard(spoolName(shelf, id)),
    ]);
  }

  /** The newest come first. */
  async page(shelf: string, offset: number, count: number): Promise<Page> {
    const [, ids, total] = await Promise.all([
      this.#forgetExpired(shelf),
      this.#redis.zrevrange(indexKey(shelf), offset, offset + count - 1),
      this.#redis.zcard(indexKey(shelf)),
    ]);
    return { ids, total };
  }

  #forgetExpired(shelf: string): Promise<number> {
    return this.#redis.zremrangebyscore(indexKey(shelf), 0, Date.now() - 1000 * this.#keepSeconds);
  }
}
