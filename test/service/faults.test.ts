import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { Cluster } from "../support/cluster.ts";
import { childNamed, client, endless, freshMc, metricsOf } from "../support/http.ts";
import { type Env, run, startServer, temporaryFolder } from "../support/kiln.ts";

async function serve(env: Env = {}) {
  const server = await startServer(env);
  onTestFinished(() => server.remove());
  return { server, ...client(server) };
}

async function sharedRedis() {
  const cluster = new Cluster();
  onTestFinished(() => cluster.stop());
  await cluster.redis();
  cluster.env.KILN_DATA_DIR = temporaryFolder();
  const redis = new Redis(cluster.env.KILN_REDIS_URL);
  onTestFinished(() => redis.disconnect());
  return { cluster, redis, api: client(await cluster.api()) };
}

test("a job that was acknowledged survives SIGKILL of the private Redis", async () => {
  const { server, submit, job } = await serve({ KILN_WORKERS: "0" });
  const ids = await Promise.all(Array.from({ length: 50 }, () => submit(freshMc())));
  process.kill(childNamed(server, /^redis-server/), "SIGKILL");
  await expect
    .poll(() => Promise.all(ids.map(async (id) => (await job(id)).body.state)))
    .toEqual(ids.map(() => "queued"));
});

test("a job that kills each worker ends as Kiln's fault, and its neighbour does not", async () => {
  const { cluster, redis, api } = await sharedRedis();
  const sleeping = async (seconds: number) => {
    const program = {
      language: "c",
      source: `#include <unistd.h>\nint main() { sleep(${seconds}); }`,
      limits: { wallMs: 60_000 },
    };
    return (await api.post("/v1/run", program, { prefer: "respond-async" })).body.id;
  };
  const [killer, neighbour] = [await sleeping(50), await sleeping(0)];
  const keyOf = (id: string) => `kiln:build-unassigned:${id}`;
  // As if two workers had died with both, and one more with the first alone.
  for (const id of [killer, neighbour]) await redis.hset(keyOf(id), "stc", 2);
  await redis.hset(
    keyOf(killer),
    "data",
    JSON.stringify({
      ...JSON.parse((await redis.hget(keyOf(killer), "data")) ?? ""),
      lonelyStarts: 1,
    }),
  );

  const worker = await cluster.worker({ KILN_SLOTS: "2" });
  await expect.poll(() => redis.hget(keyOf(killer), "data")).toContain('"lonelyStarts":2');
  await worker.stop();
  await worker.start();
  await api.reaches(killer, "failed");
  await api.reaches(neighbour, "done");
});

test("a worker checks a job that did not come through the API", async () => {
  const { cluster, redis } = await sharedRedis();
  await cluster.worker();
  const queue = new Queue("build-unassigned", { connection: redis, prefix: "kiln" });
  onTestFinished(() => queue.close());
  const content = Buffer.from("int x;");
  const data = {
    options: { flags: ["-fplugin=x.so"] },
    files: [{ name: "a.c", size: content.length }],
    content: content.toString("base64"),
  };
  const { id = "" } = await queue.add("compile", data);
  await redis.sadd("kiln:queues", "unassigned");
  await expect.poll(async () => (await queue.getJob(id))?.failedReason).toContain("-fplugin");
});

test("a job that is cancelled as it ends has one ending", async () => {
  const { submit, cancel, job, send } = await serve();
  for (let round = 0; round < 100; round++) {
    const id = await submit(freshMc({ emit: "object" }));
    const events = send(`/v1/jobs/${id}/events`).then((answer) => answer.text());
    await sleep(round % 10);
    const { state } = (await cancel(id)).body;
    expect([
      (await events).match(/(?<=^event: )\w+/gm)?.at(-1),
      (await job(id)).body.state,
    ]).toEqual([state, state]);
  }
});

test("a job that is cancelled while its worker is dead does not run again", async () => {
  const { cluster, api } = await sharedRedis();
  const worker = await cluster.worker();
  const id = await api.submit(endless());
  await api.reaches(id, "running");
  await worker.stop();
  await api.cancel(id);
  await worker.start();
  await expect.poll(() => worker.log()).toContain("job cancelled");
});

test("long diagnostics stay out of Redis, and come back whole", async () => {
  const { cluster, redis, api } = await sharedRedis();
  await cluster.worker();
  await api.send("/readyz");
  const wrong = {
    language: "c",
    source: Array.from({ length: 19 }, (_, index) => `int a${index} = missing${index};`).join("\n"),
  };
  const [built, hit] = [(await api.compile(wrong)).body, (await api.compile(wrong)).body];
  expect([built.diagnostics.length, hit.cached, hit.diagnostics]).toEqual([
    19,
    true,
    built.diagnostics,
  ]);
  for (const each of [built, hit]) expect((await api.job(each.id)).body.result).toEqual(each);
  const stored = await Promise.all(
    (await redis.keys("*")).map(async (key) =>
      (await redis.type(key)) === "hash" ? redis.hvals(key) : [],
    ),
  );
  expect(stored.join()).not.toContain("missing");
});

test("a kept job's artifact outlasts the cache", async () => {
  const { server, compile, job, send } = await serve();
  const { body } = await compile(freshMc());
  rmSync(join(server.dataDir, "cache"), { recursive: true });
  expect((await job(body.id)).body.result).toEqual(body);
  expect(await (await send(body.artifact.url)).text()).toBe(body.artifact.text);
});

test("a full disk gives a clear error, damages nothing, and is recovered from", async ({
  skip,
}) => {
  const disk = temporaryFolder();
  skip(
    (await run("mount", ["-t", "tmpfs", "-o", "size=16m", "tmpfs", disk])).status !== 0,
    "only root can mount a small disk",
  );
  onTestFinished(() => run("umount", ["--lazy", disk]).then(() => {}));
  const { compile, job, reaches, server } = await serve({ KILN_DATA_DIR: join(disk, "data") });
  const before = (await compile(freshMc())).body;

  expect(() => writeFileSync(join(disk, "filler"), Buffer.alloc(16 * 2 ** 20))).toThrow(/ENOSPC/);
  const large = { language: "mc", source: `def f() 1 #${"x".repeat(100_000)}` };
  expect((await compile(large)).body).toMatchObject({
    status: 507,
    detail: expect.stringContaining("no room"),
  });
  expect((await job(before.id)).body.result).toEqual(before);

  rmSync(join(disk, "filler"));
  await expect.poll(async () => (await compile(large)).status).toBe(200);
  await reaches(before.id, "done");
  const halfWritten = () =>
    readdirSync(server.dataDir, { recursive: true }).filter((name) =>
      String(name).endsWith(".tmp"),
    );
  await expect.poll(halfWritten).toEqual([]);
});

test("the metrics count the queue, the steps, the cache, the verdicts and the pool", async () => {
  const { server, compile, post } = await serve();
  const program = freshMc();
  await compile(program);
  await compile(program);
  await post("/v1/run", { language: "c", source: "int main() { return 1; }" });
  const exact = {
    'kiln_queue_jobs{state="waiting"}': 0,
    'kiln_cache_lookups_total{result="hit"}': 1,
    'kiln_cache_lookups_total{result="miss"}': 1,
    'kiln_verdicts_total{verdict="runtime_error"}': 1,
    'kiln_job_wait_seconds_count{kind="run"}': 1,
    'kiln_step_seconds_count{step="run"}': 1,
    'kiln_step_seconds_count{step="front-end"}': 1,
    'kiln_step_seconds_count{step="link"}': 1,
    'kiln_requests_total{route="/v1/compile",status="200"}': 2,
  };
  // A worker that is slow to answer is left out of that scrape.
  await expect.poll(() => metricsOf(server)).toMatchObject(exact);
  await expect
    .poll(async () => (await metricsOf(server))['kiln_ready_sandboxes{pool="runs"}'])
    .toBeGreaterThan(0);
});
