// Running and grading in this process, with no server.

import { setMaxListeners } from "node:events";
import { constants } from "node:os";
import type { Judge } from "../judge/judge.ts";
import { openJudge } from "../judge/open-judge.ts";
import { liftStackLimit } from "../sandbox/stack.ts";
import { readSettings } from "../settings.ts";
import { Cache } from "../store/cache.ts";
import { openDataFolder } from "../store/data-folder.ts";
import { keepAnswersIn } from "../toolchain/asking.ts";

export interface Local {
  readonly judge: Judge;
  readonly cache: Cache;
  /** Fires on Ctrl-C. */
  readonly signal: AbortSignal;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** On Ctrl-C the runs are stopped and cleared away first, which takes a moment. */
export async function locally<T>(
  hasManyPrograms: boolean,
  work: (local: Local) => Promise<T>,
): Promise<T> {
  const settings = readSettings();
  const cache = new Cache(openDataFolder(settings.dataDir).cache, settings.cacheBytes);
  keepAnswersIn(cache);
  const judge = await openJudge(settings, cache, hasManyPrograms);
  const interrupted = new AbortController();
  setMaxListeners(0, interrupted.signal);
  let received: NodeJS.Signals | undefined;
  const interrupt = (signal: NodeJS.Signals): void => {
    if (received) process.exit(128 + constants.signals[signal]);
    received = signal;
    interrupted.abort();
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    void liftStackLimit().then((warning) => warning && console.error(`kiln: warning: ${warning}`));
    return await work({ judge, cache, signal: interrupted.signal });
  } finally {
    await judge.close();
    if (received) process.exit(128 + constants.signals[received]);
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}
