import { PRIORITY_LIMIT, Queue } from "bullmq";
import fc from "fast-check";
import { Redis } from "ioredis";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { Backlog } from "../../src/jobs/backlog.ts";
import { Cluster } from "../support/cluster.ts";
import { client, freshMc } from "../support/http.ts";
import { temporaryFolder } from "../support/kiln.ts";

let cluster: Cluster;
beforeEach(async () => {
  cluster = new Cluster();
  await cluster.redis();
  cluster.env.KILN_DATA_DIR = temporaryFolder();
  return () => cluster.stop();
});

test("a newcomer's job is next, behind however many of another's", async () => {
  const [busy, single] = await Promise.all([
    cluster.keys("add", "busy"),
    cluster.keys("add", "single"),
  ]);
  const api = await cluster.api();
  await Promise.all(Array.from({ length: 200 }, () => client(api, busy).submit(freshMc())));
  // Sending one program many times uses up no turns.
  const repeated = freshMc();
  await Promise.all(Array.from({ length: 20 }, () => client(api, single).submit(repeated)));
  const id = await client(api, single).submit(freshMc());
  const worker = await cluster.worker();
  const order = () => [...worker.log().matchAll(/"reqId":"([^"]+)"/g)].map(([, each]) => each);
  await expect.poll(() => order().length).toBe(202);
  expect(order().indexOf(id)).toBeLessThanOrEqual(3);
});

test("a key's jobs and the queue are bounded, and cancelling makes room", async () => {
  const [few, other] = await Promise.all([
    cluster.keys("add", "few", "--jobs", "2"),
    cluster.keys("add", "other"),
  ]);
  const api = await cluster.api({ KILN_QUEUE_JOBS: "3" });
  const submit = async (key: string) => {
    const { status, headers, body } = await client(api, key).compile(freshMc(), {
      prefer: "respond-async",
    });
    return { id: body.id, answer: [status, headers.get("retry-after")] };
  };
  const tries = [
    await submit(few),
    await submit(few),
    await submit(few),
    await submit(other),
    await submit(other),
  ];
  expect(tries.map(({ answer }) => answer)).toEqual([
    [202, null],
    [202, null],
    [429, "2"],
    [202, null],
    [503, "2"],
  ]);
  await client(api, few).cancel(tries[0].id);
  expect((await submit(few)).answer[0]).toBe(202);
});

test("a refused request leaves its Idempotency-Key free", async () => {
  const api = client(await cluster.api({ KILN_QUEUE_JOBS: "1" }));
  const first = await api.submit(freshMc());
  const again = async () =>
    (await api.compile(freshMc(), { prefer: "respond-async", "idempotency-key": "a" })).status;
  expect(await again()).toBe(503);
  await api.cancel(first);
  expect(await again()).toBe(202);
});

test("owners still take turns on a server that has never been idle", async () => {
  const [busy, single] = await Promise.all([
    cluster.keys("add", "busy"),
    cluster.keys("add", "single"),
  ]);
  const redis = new Redis(cluster.env.KILN_REDIS_URL);
  onTestFinished(() => redis.disconnect());
  await redis.hset("kiln:turns", " unassigned", PRIORITY_LIMIT - 4);
  const api = await cluster.api();
  const queue = new Queue("build-unassigned", { connection: redis, prefix: "kiln" });
  const line = async () => (await queue.getPrioritized()).map(({ id, priority }) => [id, priority]);
  const ids = [];
  for (const _ of [1, 2, 3]) ids.push(await client(api, busy).submit(freshMc()));
  await expect.poll(line).toEqual(ids.map((id, index) => [id, index + 1]));

  for (const key of [busy, busy, single]) ids.push(await client(api, key).submit(freshMc()));
  expect(await line()).toEqual([
    [ids[0], 1],
    [ids[5], 1],
    [ids[1], 2],
    [ids[2], 3],
    [ids[3], 4],
    [ids[4], 5],
  ]);
});

test("a build that a newcomer brings forward does not move the clock past its first owner's line", async () => {
  const redis = new Redis(cluster.env.KILN_REDIS_URL);
  onTestFinished(() => redis.disconnect());
  const backlog = new Backlog(redis);
  const admit = (build: string, owner: string) =>
    backlog.admit({ build, owner, fingerprint: "queue" }, { owner: undefined, queue: 100 });
  for (let index = 1; index <= 40; index++) await admit(`a${index}`, "a");
  await admit("b1", "b");
  expect(await backlog.merge("b1", "a40")).toBe(true);
  await backlog.release("a40", "served");
  expect(await admit("c1", "c")).toBe(2);
});

test("between two turns of an owner who waits, no other owner has more than two", async () => {
  const redis = new Redis(cluster.env.KILN_REDIS_URL);
  onTestFinished(() => redis.disconnect());
  const backlog = new Backlog(redis);
  const steps = fc.array(fc.constantFrom("a", "a", "a", "b", "c", "serve", "serve"), {
    maxLength: 80,
    size: "max",
  });
  const property = fc.asyncProperty(steps, async (script) => {
    await redis.flushdb();
    const waiting: { build: string; owner: string; turn: number }[] = [];
    const overtaken = new Map<string, string[]>();
    for (const [index, step] of script.entries()) {
      if (step !== "serve") {
        const entry = { build: String(index), owner: step, fingerprint: "queue" };
        waiting.push({
          ...entry,
          turn: await backlog.admit(entry, { owner: undefined, queue: 1000 }),
        });
        continue;
      }
      const next = waiting.sort((a, b) => a.turn - b.turn).shift();
      if (!next) continue;
      await backlog.release(next.build, "served");
      for (const owner of new Set(waiting.map((each) => each.owner)))
        overtaken.set(owner, [...(overtaken.get(owner) ?? []), next.owner]);
      overtaken.delete(next.owner);
      for (const by of overtaken.values())
        expect(by.filter((owner) => owner === next.owner).length).toBeLessThanOrEqual(2);
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 60 });
});
