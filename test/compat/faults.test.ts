// What clients of the other protocols hear when a job takes too long, or Kiln fails.

import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { ENDLESS_CPP, ENDLESS_FLAGS } from "../support/building.ts";
import { Cluster } from "../support/cluster.ts";
import { bash, ID, judge0 } from "../support/judge0.ts";
import { type Env, startServer, temporaryFolder } from "../support/kiln.ts";

async function serve(env: Env) {
  const server = await startServer(env);
  onTestFinished(() => server.remove());
  return judge0(server);
}

test("a compiler that runs out of time is a failed compilation", async () => {
  const { run, post } = await serve({ KILN_COMPILE_SECONDS: "1" });
  const [flags] = ENDLESS_FLAGS;
  expect(
    await run({ language_id: ID.cpp, source_code: ENDLESS_CPP, compiler_options: flags }),
  ).toMatchObject({ status_id: 6, compile_output: "Compilation time limit exceeded.", time: null });

  const explored = await post(
    "/api/compiler/cpp/compile",
    { source: ENDLESS_CPP, options: { userArguments: flags } },
    { accept: "application/json" },
  );
  expect(explored.body).toMatchObject({ code: 1, timedOut: true, okToCache: false });

  // Piston has no flags to lift the compiler's own limits, so the work comes in small pieces.
  const spin = "constexpr int f(int n) { for (int i = 0; i < 50000; i++) n ^= i; return 1; }";
  const checks = Array.from({ length: 5000 }, (_, n) => `static_assert(f(${n}));`);
  const files = [{ content: [spin, ...checks].join("\n") }];
  const { body } = await post("/api/v2/execute", { language: "c++", version: "*", files });
  expect(body.compile).toMatchObject({ status: "TO", code: null, signal: "SIGKILL" });
  expect(body.run).toEqual(body.compile);
});

test("a wait that ends before its submission still gives the token", async () => {
  const { post, get } = await serve({ KILN_WAIT_SECONDS: "1", KILN_WORKERS: "0" });
  const { status, body } = await post("/submissions?wait=true", bash("true"));
  expect([status, body.error]).toEqual([503, expect.stringContaining("did not finish in 1 s")]);
  expect((await get(`/submissions/${body.token}`)).body.status.id).toBe(1);
});

test("a job that Kiln fails, or that is cancelled, is an Internal Error", async () => {
  const cluster = new Cluster();
  onTestFinished(() => cluster.stop());
  await cluster.redis();
  cluster.env.KILN_DATA_DIR = temporaryFolder();
  const redis = new Redis(cluster.env.KILN_REDIS_URL as string);
  onTestFinished(() => redis.disconnect());
  const { run, get, cancel } = judge0(await cluster.api());
  const queued = async () => {
    const waiting = () => redis.zrange("kiln:build-unassigned:prioritized", 0, "-1");
    await expect.poll(waiting).toHaveLength(1);
    const id = (await waiting())[0] as string;
    // A job's ticket is written after its build.
    await expect.poll(() => redis.exists(`kiln:job:${id}`)).toBe(1);
    return id;
  };
  const status = { id: 13, description: "Internal Error" };

  const cancelled = run(bash("true"));
  await cancel(await queued());
  expect(await cancelled).toMatchObject({ status, message: "The job was cancelled" });

  const failed = run(bash("true", { expected_output: "a" }));
  // As if each worker that began it had died.
  const key = `kiln:build-unassigned:${await queued()}`;
  const data = JSON.parse((await redis.hget(key, "data")) as string);
  await redis.hset(key, { stc: 2, data: JSON.stringify({ ...data, lonelyStarts: 2 }) });
  await cluster.worker();
  const answer = await failed;
  expect(answer).toMatchObject({ status, message: expect.stringContaining("Kiln failed") });
  expect((await get(`/submissions/${answer.token}?fields=*`)).body).toEqual(answer);
});
