// Connections to Redis, private or shared.

import { mkdirSync, openSync } from "node:fs";
import { Redis, type RedisOptions } from "ioredis";
import type { DataFolder } from "../store/data-folder.ts";

export const SOCKET_NAME = "redis.sock";
export const PREFIX = "kiln";

/**
 * A killed process's job is taken up once its lock has run out and two checks have noticed. Kiln
 * counts for itself how often that has happened.
 */
export const STALLS = {
  lockDuration: 6000,
  lockRenewTime: 2000,
  stalledInterval: 1000,
  maxStalledCount: 1_000_000,
  runRetryDelay: 500,
};

export class RedisError extends Error {}

/** A socket's path may be only 107 bytes long, so the private one is reached through its folder's handle. */
export function redisAddress(url: string | undefined, data: DataFolder): string {
  if (url) return url;
  mkdirSync(data.redis, { recursive: true, mode: 0o700 });
  return `/proc/self/fd/${openSync(data.redis, "r")}/${SOCKET_NAME}`;
}

/** With Redis away, an impatient connection fails at once and a patient one waits for its return. */
const MANNERS = {
  impatient: { enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: 5000 },
  patient: { maxRetriesPerRequest: null },
} satisfies Record<string, RedisOptions>;

export function openRedis(address: string, manner: keyof typeof MANNERS): Redis {
  const retryStrategy = (attempt: number): number => Math.min(20 * attempt, 1000);
  // Each command reports its own failure.
  return new Redis(address, { ...MANNERS[manner], retryStrategy }).on("error", () => {});
}

/** Whether an impatient connection failed because Redis is away, frozen or still loading. */
export function isOutage(error: Error): boolean {
  const { name, message } = error;
  const said =
    /^(Stream isn't writeable|Connection is closed|Command timed out|LOADING |READONLY )/;
  return error instanceof RedisError || name === "MaxRetriesPerRequestError" || said.test(message);
}

/** Redis refuses to write while it cannot save, or has used up its memory. */
export function isRedisFull({ message }: Error): boolean {
  return /\b(MISCONF|OOM command not allowed)\b/.test(message);
}

export function whenReady(redis: Redis, patienceMs: number): Promise<Redis> {
  return new Promise((resolve, reject) => {
    let reason = "no answer";
    const note = (error: NodeJS.ErrnoException): void =>
      void (reason = error.code ?? error.message);
    const timer = setTimeout(() => {
      redis.disconnect();
      reject(new RedisError(`cannot reach Redis (${reason})`));
    }, patienceMs);
    redis.on("error", note).once("ready", () => {
      clearTimeout(timer);
      resolve(redis.off("error", note));
    });
  });
}
