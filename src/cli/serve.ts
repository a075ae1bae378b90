// `kiln serve`: the API in this process, with workers and a private Redis as its children.

import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isExposed } from "../api/access.ts";
import { buildApp } from "../api/app.ts";
import type { App } from "../api/dependencies.ts";
import { shrinkHeap } from "../heap.ts";
import { createLogger } from "../jobs/log.ts";
import { type OpenService, openService } from "../jobs/open-service.ts";
import { redisAddress } from "../jobs/redis.ts";
import { readSettings, type Settings } from "../settings.ts";
import { Cache } from "../store/cache.ts";
import { openDataFolder } from "../store/data-folder.ts";
import { KeyStore } from "../store/keys.ts";
import { openStore } from "../store/open-store.ts";
import { ProblemStore } from "../store/problems.ts";
import { loadLanguages } from "../toolchain/language-table.ts";
import { Child, redisRecipe, workerRecipe } from "./children.ts";
import { CommandError, EXIT, usageError } from "./failure.ts";
import { stopSignals, whenAborted } from "./signals.ts";

/** How long the clients that are waiting get to be served, once a stop is asked for. */
const DRAIN_MS = 30_000;

export async function serveCommand(): Promise<void> {
  const settings = readSettings();
  const data = openDataFolder(settings.dataDir);
  const store = await openStore(data, settings.bucket);
  const keys = new KeyStore(store);
  const languages = await loadLanguages(settings.languagesFile);
  if (isExposed(settings) && settings.anonymous.length === 0 && (await keys.list()).length === 0) {
    throw usageError(
      `anyone who can reach ${settings.trustedProxies.length > 0 ? "the proxy" : settings.host} could use Kiln, so it needs a key first: kiln keys add NAME`,
    );
  }

  const { asked, insisted } = stopSignals();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const log = createLogger("api", settings.logLevel);
  const address = redisAddress(settings.redisUrl, data);
  const redis = settings.redisUrl ? undefined : new Child(redisRecipe(data), log);
  const shareOf = (index: number): number =>
    Math.max(1, Math.floor((settings.slots + index) / settings.workers));
  const workers = Array.from(
    { length: settings.workers },
    (_, index) => new Child(workerRecipe(shareOf(index)), log),
  );
  const stopWorkers = (signal?: NodeJS.Signals): Promise<unknown> =>
    Promise.all(workers.map((each) => each.stop(signal)));
  void whenAborted(insisted).then(() => stopWorkers("SIGQUIT"));
  let opened: OpenService | undefined;
  let app: App | undefined;

  try {
    await redis?.start();
    opened = await openService({
      settings,
      address,
      store,
      cache: new Cache(data.cache, settings.cacheBytes),
      languages,
      log,
    });
    const building = buildApp({
      ...opened,
      keys,
      problems: new ProblemStore(store),
      languages,
      log,
      settings,
      stopping: stopping.signal,
    });
    const shrunk = building.then((built) => built.ready()).then(shrinkHeap);
    [app] = await Promise.all([building, shrunk, ...workers.map((worker) => worker.start())]);
    await opened.start();
    console.error(
      `Kiln is listening on ${await listen(app, settings)}, with its data in ${settings.dataDir}`,
    );
    await whenAborted(asked);
    console.error("Finishing the jobs in hand; Ctrl-C again stops at once.");
  } finally {
    // First those who wait, then the jobs that are running. Queued jobs stay in Redis for the next start.
    const closed = app?.close();
    const impatience = whenAborted(insisted);
    const canFinish = opened?.service.roster.workers.length;
    if (canFinish)
      await Promise.race([closed, impatience, sleep(DRAIN_MS, undefined, { ref: false })]);
    await stopWorkers();
    stopping.abort();
    await Promise.race([closed, sleep(1000, undefined, { ref: false })]);
    app?.server.closeAllConnections();
    await opened?.close();
    await redis?.stop();
  }
}

async function listen(app: App, { host, port }: Settings): Promise<string> {
  try {
    return await app.listen({ host, port });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = code === "EADDRINUSE" ? "the port is in use; set KILN_PORT to another" : message;
    throw new CommandError(EXIT.kilnFailed, `cannot listen on ${host}:${port}: ${reason}`);
  }
}
