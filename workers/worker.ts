// A worker process: it proves its sandbox, says which toolchain it has, and takes jobs.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Redis } from "ioredis";
import { selfCheck } from "../src/build/self-check.ts";
import { CANCELLATIONS, type Cancellation, Parcels } from "../src/jobs/contract.ts";
import { createLogger } from "../src/jobs/log.ts";
import { openRedis, redisAddress, whenReady } from "../src/jobs/redis.ts";
import { announce, HEARTBEAT_MS, withdraw } from "../src/jobs/roster.ts";
import type { Problems } from "../src/jobs/tasks.ts";
import { openJudge } from "../src/judge/open-judge.ts";
import type { Settings } from "../src/settings.ts";
import { Cache } from "../src/store/cache.ts";
import { openDataFolder } from "../src/store/data-folder.ts";
import { ProblemStore } from "../src/store/problems.ts";
import { versionsOf } from "../src/toolchain/versions.ts";
import { Consumers } from "./consumers.ts";
import { jobHandler } from "./handler.ts";

const TIDY_MS = 600_000;

/** Resolves once `stop` has fired and the running jobs have finished. */
export async function runWorker(
  settings: Settings,
  stop: AbortSignal,
  onReady: () => void,
): Promise<void> {
  const data = openDataFolder(settings.dataDir);
  const { slots, keepSeconds } = settings;
  const judge = await openJudge(settings, new Cache(data.cache, settings.cacheBytes), true);
  const { builder, executor } = judge;
  const connections: Redis[] = [];
  try {
    // The check also leaves a compiler and a linker waiting.
    const [accounting, versions] = await Promise.all([
      executor.runner.open(),
      versionsOf(builder.tools, judge.languages),
      selfCheck(builder),
      builder.prepare(),
    ]);
    const redis = await whenReady(
      openRedis(redisAddress(settings.redisUrl, data), "patient"),
      10_000,
    );
    const listener = redis.duplicate().on("error", () => {});
    connections.push(redis, listener);

    const log = createLogger("worker", settings.logLevel);
    const { fingerprint } = builder.tools.toolchain;
    const card = { id: randomUUID(), fingerprint, accounting, versions };
    const problems: Problems = new ProblemStore(data);
    const parcels = new Parcels(data);
    const handler = jobHandler(judge, parcels, problems, log);
    const consumers = new Consumers({ redis, fingerprint, slots, handler, parcels, log });
    listener.on("message", (_channel, message) => {
      const { abandoned } = JSON.parse(message) as Cancellation;
      if (abandoned) consumers.cancel(abandoned);
    });
    await listener.subscribe(CANCELLATIONS);
    const tidy = (): void =>
      void parcels
        .discardOlderThan(keepSeconds)
        .then(() => problems.discardRetired(keepSeconds))
        .catch((error: unknown) => log.warn({ err: error }, "tidying failed"));
    tidy();
    setInterval(tidy, TIDY_MS).unref();
    await consumers.start();
    await announce(redis, card);
    log.info({ ...card, slots }, "ready");
    if (accounting.warning) log.warn(accounting.warning);
    onReady();

    const beat = async (): Promise<void> => {
      if (redis.status !== "ready") return;
      await announce(redis, card);
      await consumers.adoptOrphans();
    };
    const heart = setInterval(() => {
      beat().catch((error: unknown) => log.warn({ err: error }, "heartbeat failed"));
    }, HEARTBEAT_MS);
    if (!stop.aborted) await once(stop, "abort");
    clearInterval(heart);
    // Without Redis no result can be delivered, and the jobs will run again.
    if (redis.status === "ready") await Promise.all([withdraw(redis, card), consumers.drain()]);
  } finally {
    for (const connection of connections) connection.disconnect();
    await judge.close();
  }
}
