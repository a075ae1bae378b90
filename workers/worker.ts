// A worker process: it proves its sandbox, says which toolchain it has, and takes jobs.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Redis } from "ioredis";
import { Builder } from "../src/build/builder.ts";
import { selfCheck } from "../src/build/self-check.ts";
import { CANCELLATIONS, type Cancellation, Parcels } from "../src/jobs/contract.ts";
import { createLogger } from "../src/jobs/log.ts";
import { openRedis, redisAddress, whenReady } from "../src/jobs/redis.ts";
import { announce, HEARTBEAT_MS, withdraw } from "../src/jobs/roster.ts";
import type { Settings } from "../src/settings.ts";
import { Cache } from "../src/store/cache.ts";
import { openDataFolder } from "../src/store/data-folder.ts";
import { findToolchain } from "../src/toolchain/discover.ts";
import { compileHandler } from "./compile-job.ts";
import { Consumers } from "./consumers.ts";

/** Resolves once `stop` has fired and the running jobs have finished. */
export async function runWorker(
  settings: Settings,
  stop: AbortSignal,
  onReady: () => void,
): Promise<void> {
  const data = openDataFolder(settings.dataDir);
  const toolchain = findToolchain(settings.llvmDir);
  const { slots } = settings;
  const cache = new Cache(data.cache, settings.cacheBytes);
  const builder = new Builder(toolchain, cache, {
    slots,
    startAhead: true,
    cpuSeconds: settings.compileSeconds,
  });
  const connections: Redis[] = [];
  try {
    // The check also leaves a compiler and a linker waiting.
    await Promise.all([selfCheck(builder, "mc"), builder.prepare()]);
    const redis = await whenReady(
      openRedis(redisAddress(settings.redisUrl, data), "patient"),
      10_000,
    );
    const listener = redis.duplicate().on("error", () => {});
    connections.push(redis, listener);

    const log = createLogger("worker", settings.logLevel);
    const { fingerprint, llvmVersion } = toolchain;
    const card = { id: randomUUID(), fingerprint, llvmVersion };
    const parcels = new Parcels(data);
    const handler = compileHandler(builder, parcels, log);
    const consumers = new Consumers({ redis, fingerprint, slots, handler, parcels, log });
    listener.on("message", (_channel, message) => {
      const { abandoned } = JSON.parse(message) as Cancellation;
      if (abandoned) consumers.cancel(abandoned);
    });
    await listener.subscribe(CANCELLATIONS);
    await parcels.discardOlderThan(settings.keepSeconds);
    await consumers.start();
    await announce(redis, card);
    log.info({ ...card, slots }, "ready");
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
    await builder.close();
  }
}
