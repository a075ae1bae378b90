// What a worker does with one build.

import type { Job } from "bullmq";
import type { Logger } from "pino";
import type { Builder } from "../src/build/builder.ts";
import type { BuildData, BuildOutcome, Parcels } from "../src/jobs/contract.ts";

export type Handler = (
  job: Job<BuildData>,
  token?: string,
  signal?: AbortSignal,
) => Promise<BuildOutcome>;

export function compileHandler(builder: Builder, parcels: Parcels, log: Logger): Handler {
  // BullMQ passes a signal only to a function that has three parameters.
  return async ({ id = "", data }, _token, signal) => {
    const started = performance.now();
    try {
      const request = parcels.unpack(id, data);
      const { value, ...outcome } = await builder.build(request, signal);
      const ms = Math.round(performance.now() - started);
      log.info(
        { reqId: id, emit: request.emit, built: value !== undefined, cached: outcome.cached, ms },
        "job",
      );
      return outcome;
    } catch (error) {
      if (signal?.aborted) log.info({ reqId: id }, "job cancelled");
      throw error;
    }
  };
}
