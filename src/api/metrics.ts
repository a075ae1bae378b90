// /metrics: what this process has counted, the queue's depth, and what each worker has counted.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { AggregatorRegistry, Counter, Gauge, Registry } from "prom-client";
import Type from "typebox";
import { SCRAPES } from "../jobs/contract.ts";
import { isOutage } from "../jobs/redis.ts";
import { slotsOf } from "../jobs/roster.ts";
import type { App, Dependencies } from "./dependencies.ts";
import { answer, ERRORS } from "./schemas.ts";

const WORKERS_ANSWER = { withinMs: 1000, pollMs: 10 };
/** Anyone may ask, so the workers are asked no more often than this. */
const FRESH_MS = 250;

export class ApiMetrics {
  readonly #dependencies: Dependencies;
  readonly #registry = new Registry();
  readonly #requests = this.#counter("kiln_requests_total", "Answered requests.", [
    "route",
    "status",
  ]);
  readonly #lookups = this.#counter(
    "kiln_cache_lookups_total",
    "Requests to compile, by whether the cache answered.",
    ["result"],
  );
  readonly #jobs = this.#gauge("kiln_queue_jobs", "Builds in all queues.", ["state"]);
  readonly #workers = this.#gauge("kiln_workers", "Live workers.");
  readonly #slots = this.#gauge("kiln_slots", "How many jobs they can run at once.");
  readonly #redisUp = this.#gauge("kiln_redis_up", "Whether Redis answered.");
  readonly #latest = new LRUCache<"text", string>({
    max: 1,
    ttl: FRESH_MS,
    fetchMethod: () => this.#collect(),
  });

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  countRequest(route: string | undefined, status: number): void {
    this.#requests.inc({ route: route ?? "", status });
  }

  text(): Promise<string> {
    return this.#latest.forceFetch("text");
  }

  async #collect(): Promise<string> {
    const { service } = this.#dependencies;
    this.#lookups.reset();
    for (const [result, count] of Object.entries(service.lookups))
      this.#lookups.inc({ result }, count);
    let others: object[] = [];
    try {
      const [load, workers, reports] = await Promise.all([
        service.queue.load(),
        service.roster.refresh(),
        this.#askWorkers(),
      ]);
      for (const [state, count] of Object.entries(load)) this.#jobs.set({ state }, count);
      this.#workers.set(workers.length);
      this.#slots.set(slotsOf(workers));
      this.#redisUp.set(1);
      others = reports;
    } catch (error) {
      if (!isOutage(error as Error)) throw error;
      this.#jobs.reset();
      for (const gauge of [this.#workers, this.#slots, this.#redisUp]) gauge.set(0);
    }
    return AggregatorRegistry.aggregate([
      await this.#registry.getMetricsAsJSON(),
      ...others,
    ]).metrics();
  }

  async #askWorkers(): Promise<object[]> {
    const { redis } = this.#dependencies;
    const list = `${SCRAPES}:${randomUUID()}`;
    const asked = await redis.publish(SCRAPES, list);
    const deadline = Date.now() + WORKERS_ANSWER.withinMs;
    while ((await redis.llen(list)) < asked && Date.now() < deadline)
      await sleep(WORKERS_ANSWER.pollMs);
    const [reports] = await Promise.all([redis.lrange(list, 0, -1), redis.del(list)]);
    return reports.map((json) => JSON.parse(json) as object);
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.#registry] });
  }
}

export function metricsRoute(app: App, metrics: ApiMetrics): void {
  const schema = {
    summary: "Metrics of the API and of every worker",
    operationId: "metrics",
    response: {
      200: answer("In Prometheus's text format.", { "text/plain": Type.String() }),
      ...ERRORS,
    },
  };
  app.get("/metrics", { schema }, async (_request, reply) =>
    reply.type(Registry.PROMETHEUS_CONTENT_TYPE).send(await metrics.text()),
  );
}
