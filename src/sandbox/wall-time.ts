// A limit on time by the clock that a busy machine cannot reach by itself.

import { cpuMsOf, descendantsOf, hasRunnableThread } from "./process-tree.ts";

const INTERVAL_MS = 250;
/** However busy the machine is, a tool holds its place for at most this many times its limit. */
const PATIENCE = 30;

/**
 * Counts the time that a process and its descendants work or sleep, and not the time that they wait
 * for a core. Gives the function that ends the watch.
 */
export function watchWallTime(
  pidOf: () => number,
  limitMs: number,
  onPassed: (isOwnDoing: boolean) => void,
): () => void {
  const start = performance.now();
  let [last, countedMs] = [start, 0];
  let lastCpuMs: number | undefined;
  const timer = setInterval(() => {
    const [pid, now] = [pidOf(), performance.now()];
    const cpuMs = [pid, ...descendantsOf(pid)].reduce((sum, each) => sum + cpuMsOf(each), 0);
    // While Kiln itself is held up, the tool may be waiting for it.
    const ownMs = hasRunnableThread(pid) ? cpuMs - (lastCpuMs ?? cpuMs) : 2 * INTERVAL_MS;
    countedMs += Math.max(0, Math.min(now - last, ownMs));
    [last, lastCpuMs] = [now, cpuMs];
    if (countedMs >= limitMs) onPassed(true);
    else if (now - start > PATIENCE * limitMs) onPassed(false);
  }, INTERVAL_MS);
  return () => clearInterval(timer);
}
