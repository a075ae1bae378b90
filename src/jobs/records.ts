// What a protocol must remember about a submission besides its job. A record expires as a job does.

import { deserialize, serialize } from "node:v8";
import type { Redis } from "ioredis";
import { PREFIX } from "./redis.ts";

export interface Page {
  readonly ids: readonly string[];
  readonly total: number;
}

export class Records {
  readonly #redis: Redis;
  readonly #keepSeconds: number;

  constructor(redis: Redis, keepSeconds: number) {
    this.#redis = redis;
    this.#keepSeconds = keepSeconds;
  }

  /** A value may hold bytes, and be large. */
  async put(shelf: string, id: string, value: object): Promise<void> {
    await Promise.all([
      this.#redis.set(`${PREFIX}:${shelf}:${id}`, serialize(value), "EX", this.#keepSeconds),
      this.#redis.zadd(`${PREFIX}:${shelf}`, Date.now(), id),
    ]);
  }

  async get<Value>(shelf: string, id: string): Promise<Value | undefined> {
    const bytes = await this.#redis.getBuffer(`${PREFIX}:${shelf}:${id}`);
    return bytes ? (deserialize(bytes) as Value) : undefined;
  }

  async remove(shelf: string, id: string): Promise<void> {
    await Promise.all([
      this.#redis.del(`${PREFIX}:${shelf}:${id}`),
      this.#redis.zrem(`${PREFIX}:${shelf}`, id),
    ]);
  }

  /** The newest come first. */
  async page(shelf: string, offset: number, count: number): Promise<Page> {
    const key = `${PREFIX}:${shelf}`;
    const [ids, total] = await Promise.all([
      this.#redis.zrevrange(key, offset, offset + count - 1),
      this.#redis.zcard(key),
    ]);
    return { ids, total };
  }
}
