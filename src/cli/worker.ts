// `kiln worker`, run by hand or by `kiln serve`.

import { runWorker } from "../../workers/worker.ts";
import { readSettings } from "../settings.ts";
import { stopSignals } from "./signals.ts";

export async function workerCommand(): Promise<void> {
  const { asked, insisted } = stopSignals();
  // Its sandboxes die with it, and the jobs that it held run again.
  insisted.addEventListener("abort", () => process.exit());
  // `serve` holds this channel open for as long as it lives.
  process.once("disconnect", () => process.exit());
  try {
    await runWorker(readSettings(), asked, () => process.send?.("ready"));
    // BullMQ would keep trying to reach a Redis that is away.
    process.exit();
  } finally {
    process.channel?.unref();
  }
}
