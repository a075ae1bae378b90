// How long the steps of a job take, for whoever keeps the metrics. The command line does not.

import { channel } from "node:diagnostics_channel";

export interface Timing {
  readonly step: string;
  readonly seconds: number;
}

export const TIMINGS = channel("kiln:timings");

export function timed<T>(step: string, work: () => Promise<T>): Promise<T> {
  if (!TIMINGS.hasSubscribers) return work();
  const started = performance.now();
  return work().finally(() =>
    TIMINGS.publish({ step, seconds: (performance.now() - started) / 1000 } satisfies Timing),
  );
}
