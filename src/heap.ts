// Starting a server leaves tens of megabytes of garbage, which V8 would hold for ten more seconds.

import { Session } from "node:inspector/promises";

/** Unlike `gc()`, this also hands the memory back. The session is within the process, and opens no port. */
export async function shrinkHeap(): Promise<void> {
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  // To disconnect while the answer is being delivered can deadlock.
  await new Promise(setImmediate);
  session.disconnect();
}
