// `kiln worker`, run by hand or by `kiln serve`.

import { runWorker } from "../../workers/worker.ts";
import { RedisError } from "../jobs/redis.ts";
import { readSettings } from "../settings.ts";
import { CommandError, EXIT } from "./failure.ts";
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
  } catch (error) {
    process.channel?.unref();
    if (!(error instanceof RedisError)) throw error;
    throw new CommandError(
      EXIT.kilnFailed,
      `${error.message}; start \`kiln serve\` first, or check KILN_REDIS_URL`,
    );
  }
}
