// Data of format 1, written out here so that no change to the code can change it too.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/store/hash.ts";
import { client } from "../support/http.ts";
import { startServer, temporaryFolder } from "../support/kiln.ts";

const SECRET = "kiln_for-this-test";
const OWNER = "6fc25920c9a9";
const INDEX = JSON.stringify([
  ["1.ans", sha256("42\n"), 0, 3],
  ["1.in", sha256("21\n"), 3, 3],
]);
const REVISION = "a68982ca60e21ba571589d5397a5d1cab31c691813c2f6e20a6cfa081dc83c9f";
const FILES = {
  "kiln-format": "1\n",
  [`kept/keys/${sha256(SECRET)}.json`]: `{"id":"${OWNER}","name":"me","role":"admin","createdAt":"2027-01-02T10:00:00.000Z"}`,
  [`kept/revisions/${REVISION}`]: `000000a2${INDEX}42\n21\n`,
  "kept/problems/double.json": `{"name":"double","revision":"${REVISION}","uploadedAt":"2027-01-02T10:00:00.000Z","settlement":{"cpuMs":2000,"notes":[]},"summary":{"format":"plain","tests":1,"hiddenTests":1,"maxScore":1,"limits":{"cpuMs":2000,"wallMs":7000,"memoryMiB":256,"outputKiB":8192,"processes":64},"checker":"tokens","interactive":false},"notes":[]}`,
  "spool/queued": "def f() 1",
};

test("keys, problems and queued jobs of format 1 open", async () => {
  const KILN_DATA_DIR = temporaryFolder();
  for (const [name, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(KILN_DATA_DIR, name)), { recursive: true });
    writeFileSync(join(KILN_DATA_DIR, name), content);
  }
  const server = await startServer({ KILN_DATA_DIR });
  onTestFinished(() => server.remove());
  const api = client(server, SECRET);
  expect((await client(server).send("/v1/problems")).status).toBe(401);
  const submission = {
    language: "mc",
    source: "def main() printdln(readd() * 2)",
    problem: "double",
  };
  expect((await api.post("/v1/grade", submission)).body.verdict).toBe("accepted");

  const redis = new Redis(join(KILN_DATA_DIR, "redis/redis.sock"));
  onTestFinished(() => redis.disconnect());
  const queue = new Queue("build-earlier", { connection: redis, prefix: "kiln" });
  await queue.add(
    "compile",
    { options: {}, files: [{ name: "a.mc", size: 9 }] },
    { jobId: "queued" },
  );
  await redis.sadd("kiln:queues", "earlier");
  const ticket = {
    id: "queued",
    owner: OWNER,
    emit: "ir",
    artifactName: "a.ll",
    fingerprint: "earlier",
    build: "queued",
  };
  await redis.hset("kiln:job:queued", "ticket", JSON.stringify(ticket));
  await api.reaches("queued", "done");
  expect((await api.job("queued")).body.result.artifact.text).toContain("@f");
});
