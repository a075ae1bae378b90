// Wires a Service to Redis, the store and this machine's cache.

import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { Settings } from "../settings.ts";
import type { Cache } from "../store/cache.ts";
import type { ObjectStore } from "../store/objects.ts";
import type { Languages } from "../toolchain/languages.ts";
import { Artifacts } from "./artifacts.ts";
import { Callbacks } from "./callbacks.ts";
import { JobQueue } from "./job-queue.ts";
import { Outbound } from "./outbound.ts";
import { Queues } from "./queues.ts";
import { Records } from "./records.ts";
import { openRedis, whenReady } from "./redis.ts";
import { Roster } from "./roster.ts";
import { ServerSecret } from "./server-secret.ts";
import { Service } from "./service.ts";
import { Spool } from "./spool.ts";
import { Tickets } from "./tickets.ts";

export interface Surroundings {
  readonly settings: Settings;
  readonly address: string;
  readonly store: ObjectStore;
  readonly cache: Cache;
  readonly languages: Languages;
  readonly log: Logger;
}

export interface OpenService {
  readonly service: Service;
  /** Fails at once while Redis is away. */
  readonly redis: Redis;
  readonly secret: ServerSecret;
  /** Connects to the workers' queues ahead of the first job, and begins to deliver callbacks. */
  readonly start: () => Promise<void>;
  readonly close: () => Promise<void>;
}

const MEND_MS = 5000;

export async function openService({
  settings,
  address,
  store,
  cache,
  languages,
  log,
}: Surroundings): Promise<OpenService> {
  const { keepSeconds } = settings;
  const redis = await whenReady(openRedis(address, "impatient"), 10_000);
  const secret = await ServerSecret.open(store, redis).catch((error: unknown) => {
    redis.disconnect();
    throw error;
  });
  if (/^aof_enabled:0/m.test(await redis.info("persistence")))
    log.warn("Redis would lose the accepted jobs if it were killed; give it `appendonly yes`");
  const [listener, patient] = [openRedis(address, "patient"), openRedis(address, "patient")];
  const tickets = new Tickets(redis, keepSeconds);
  const spool = new Spool(store, redis, keepSeconds);
  const queues = new Queues({ commands: redis, listener });
  const queue = new JobQueue(redis, queues, tickets, spool, settings);
  const roster = new Roster(redis);
  const outbound = new Outbound(settings.callbackTargets);
  const callbacks = new Callbacks({ redis, queue, tickets, secret, outbound, log });
  const records = new Records(redis, spool, keepSeconds);
  const artifacts = new Artifacts(cache, spool, store.isRemote ? redis : undefined);
  // What fails now is mended the next time.
  const mending = setInterval(() => void queue.mendBacklog().catch(() => {}), MEND_MS);
  return {
    service: new Service({
      queue,
      roster,
      records,
      callbacks,
      tickets,
      spool,
      artifacts,
      languages,
    }),
    redis,
    secret,
    async start() {
      await queues.start();
      for (const { fingerprint } of await roster.refresh()) await queues.prepare(fingerprint);
      callbacks.start(patient);
    },
    async close() {
      clearInterval(mending);
      roster.close();
      await Promise.all([queues.close(), callbacks.close()]);
      for (const connection of [redis, listener, patient]) connection.disconnect();
    },
  };
}
