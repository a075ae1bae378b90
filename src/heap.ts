// Starting a server leaves tens of megabytes of garbage, which V8 would hold for ten more seconds.

import { executionAsyncResource } from "node:async_hooks";
import { Session } from "node:inspector/promises";

/** If V8 collects the shape of `process.nextTick`'s records, that stays slow for good. So one is kept. */
const kept: object[] = [];

/** Unlike `gc()`, this also hands the memory back. The session is within the process, and opens no port. */
export async function shrinkHeap(): Promise<void> {
  await new Promise((resolve) =>
    process.nextTick(() => resolve(kept.push(executionAsyncResource()))),
  );
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  // To disconnect while the answer is being delivered can deadlock.
  await new Promise(setImmediate);
  session.disconnect();
}
