// What a worker counts. It has no port of its own: the API asks for these through Redis.

import { hostname } from "node:os";
import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from "prom-client";
import type { Judge } from "../src/judge/judge.ts";
import { TIMINGS, type Timing } from "../src/timing.ts";

/** From a millisecond to about four minutes. */
const BUCKETS = exponentialBuckets(0.001, 4, 10);

export class WorkerMetrics {
  readonly #registry = new Registry();
  readonly waiting = this.#histogram(
    "kiln_job_wait_seconds",
    "From a job's acceptance to its first start.",
    "kind",
  );
  readonly working = this.#histogram("kiln_job_seconds", "From a job's start to its end.", "kind");
  readonly endings = this.#counter(
    "kiln_job_attempts_total",
    "Attempts at jobs, by how they ended.",
    "ending",
  );
  readonly verdicts = this.#counter(
    "kiln_verdicts_total",
    "Runs and gradings, by verdict.",
    "verdict",
  );

  constructor({ builder, executor }: Judge) {
    this.#registry.setDefaultLabels({ worker: `${hostname()}-${process.pid}` });
    const steps = this.#histogram(
      "kiln_step_seconds",
      "Steps that the cache did not answer.",
      "step",
    );
    TIMINGS.subscribe((timing) =>
      steps.labels((timing as Timing).step).observe((timing as Timing).seconds),
    );
    const ready = new Gauge({
      name: "kiln_ready_sandboxes",
      help: "Sandboxes that were started ahead, and wait for work.",
      labelNames: ["pool"],
      registers: [],
      collect() {
        this.labels("tools").set(builder.tools.waiting);
        this.labels("runs").set(executor.runner.waiting);
      },
    });
    this.#registry.registerMetric(ready);
  }

  async asJson(): Promise<string> {
    return JSON.stringify(await this.#registry.getMetricsAsJSON());
  }

  #histogram(name: string, help: string, label: string): Histogram {
    return new Histogram({
      name,
      help,
      labelNames: [label],
      buckets: BUCKETS,
      registers: [this.#registry],
    });
  }

  #counter(name: string, help: string, label: string): Counter {
    return new Counter({ name, help, labelNames: [label], registers: [this.#registry] });
  }
}
