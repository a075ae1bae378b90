// A worker process: it proves its sandbox, says which toolchain it has, and takes jobs.

import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import type { Redis } from "ioredis";
import { selfCheck } from "../src/build/self-check.ts";
import { shrinkHeap } from "../src/heap.ts";
import { CANCELLATIONS, type Cancellation, SCRAPES } from "../src/jobs/contract.ts";
import { createLogger } from "../src/jobs/log.ts";
import { openRedis, redisAddress, whenReady } from "../src/jobs/redis.ts";
import { announce, HEARTBEAT_MS, type WorkerCard, withdraw } from "../src/jobs/roster.ts";
import { storeCheck } from "../src/jobs/server-secret.ts";
import { Spool } from "../src/jobs/spool.ts";
import type { Problems } from "../src/jobs/tasks.ts";
import type { Judge } from "../src/judge/judge.ts";
import { openJudge } from "../src/judge/open-judge.ts";
import type { Settings } from "../src/settings.ts";
import { Cache } from "../src/store/cache.ts";
import { openDataFolder } from "../src/store/data-folder.ts";
import { keyOf } from "../src/store/hash.ts";
import { FolderStore, removeOlderThan, WrongStoreError } from "../src/store/objects.ts";
import { openStore } from "../src/store/open-store.ts";
import { ProblemStore } from "../src/store/problems.ts";
import { versionsOf } from "../src/toolchain/versions.ts";
import { Consumers } from "./consumers.ts";
import { Handler } from "./handler.ts";
import { WorkerMetrics } from "./metrics.ts";
import { TaskRunner } from "./task-runner.ts";

const TIDY_MS = 600_000;
/** The first jobs come first. */
const FIRST_TIDY_MS = 1000;
const SCRAPE_SECONDS = 10;

/** Resolves once `stop` has fired and the running jobs have finished. */
export async function runWorker(
  settings: Settings,
  stop: AbortSignal,
  onReady: () => void,
): Promise<void> {
  const { keepSeconds } = settings;
  const data = openDataFolder(settings.dataDir);
  const store = await openStore(data, settings.bucket);
  const cache = new Cache(data.cache, settings.cacheBytes);
  const judge = await openJudge(settings, cache, true);
  const connections: Redis[] = [];
  try {
    const card = await proveTools(judge, settings.slots);
    const redis = await whenReady(
      openRedis(redisAddress(settings.redisUrl, data), "patient"),
      10_000,
    );
    const listener = redis.duplicate().on("error", () => {});
    connections.push(redis, listener);
    const checkStore = storeCheck(store, redis);
    await checkStore();

    const log = createLogger("worker", settings.logLevel);
    const warn =
      (what: string) =>
      (err: unknown): void =>
        log.warn({ err }, `${what} failed`);
    const problems: Problems = new ProblemStore(store);
    const spool = new Spool(store, redis, keepSeconds);
    const tasks = new TaskRunner(judge, problems);
    const equipment = {
      judge,
      cache,
      tasks,
      spool,
      index: store.isRemote ? redis : undefined,
      keepSeconds,
    };
    const metrics = new WorkerMetrics(judge);
    const consumers = new Consumers({
      redis,
      card,
      handler: new Handler({ equipment, card, redis, metrics, log }),
      log,
    });
    const report = async (list: string): Promise<unknown> =>
      redis
        .multi()
        .rpush(list, await metrics.asJson())
        .expire(list, SCRAPE_SECONDS)
        .exec();
    listener.on("message", (channel, message) => {
      if (channel === SCRAPES) return void report(message).catch(warn("reporting"));
      const { abandoned } = JSON.parse(message) as Cancellation;
      if (abandoned) consumers.cancel(abandoned);
    });
    await listener.subscribe(CANCELLATIONS, SCRAPES);

    const tidy = (): void =>
      void Promise.all([
        consumers.removeExpired(keepSeconds),
        spool.discardExpired(),
        problems.discardRetired(keepSeconds),
        removeOlderThan(new FolderStore(data.copies), ".", keepSeconds),
      ]).catch(warn("tidying"));
    const beat = async (): Promise<void> => {
      if (redis.status !== "ready") return;
      await announce(redis, card);
      await Promise.all([consumers.adoptOrphans(), checkStore(), writeFile(data.heartbeat, "")]);
    };
    await shrinkHeap();
    await consumers.start();
    await announce(redis, card);
    log.info(card, "ready");
    if (card.accounting.warning) log.warn(card.accounting.warning);
    onReady();

    const timers: NodeJS.Timeout[] = [];
    const fault = await new Promise<WrongStoreError | undefined>((resolve) => {
      const missed = (error: unknown): void =>
        error instanceof WrongStoreError ? resolve(error) : warn("a heartbeat")(error);
      timers.push(
        setTimeout(tidy, FIRST_TIDY_MS),
        setInterval(tidy, TIDY_MS),
        setInterval(() => void beat().catch(missed), HEARTBEAT_MS),
      );
      if (stop.aborted) resolve(undefined);
      stop.addEventListener("abort", () => resolve(undefined));
    });
    for (const timer of timers) clearInterval(timer);
    // Without Redis no result can be delivered, and the jobs will run again.
    if (redis.status === "ready") await Promise.all([withdraw(redis, card), consumers.drain()]);
    if (fault) throw fault;
  } finally {
    for (const connection of connections) connection.disconnect();
    await judge.close();
  }
}

/** The checks also leave a compiler and a linker waiting. */
async function proveTools(
  { builder, executor, languages }: Judge,
  slots: number,
): Promise<WorkerCard> {
  const [accounting, versions] = await Promise.all([
    executor.runner.open(),
    versionsOf(builder.tools, languages),
    selfCheck(builder),
    builder.prepare(),
  ]);
  const { fingerprint: toolchain } = builder.tools.toolchain;
  const fingerprint = keyOf(toolchain, versions).slice(0, 24);
  return { id: randomUUID(), fingerprint, toolchain, slots, accounting, versions };
}
