// Machines that share only Redis and a real S3 store.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Kiln } from "../../src/client/index.ts";
import { Cluster, NO_WEED, type Part, WEED } from "../support/cluster.ts";
import { client, freshMc } from "../support/http.ts";
import { environment, KILN, run, temporaryFolder } from "../support/kiln.ts";

const LANGUAGES = `shell:
  title: Shell
  extensions: [.sh]
  find: echo 1; echo /usr/bin/dash
  run: exec "$TOOL" "$PROGRAM/$MAIN"
`;

if (!WEED) console.warn(`${NO_WEED}. Its tests are skipped.`);

describe.skipIf(!WEED)("two APIs and their workers", () => {
  const cluster = new Cluster();
  const KILN_LANGUAGES = join(temporaryFolder(), "languages.yaml");
  let store: Part, worker: Part, key: string;
  let apis: (Part & { url: string })[];
  let first: ReturnType<typeof client>, second: ReturnType<typeof client>;

  beforeAll(async () => {
    writeFileSync(KILN_LANGUAGES, LANGUAGES);
    [, store] = await Promise.all([cluster.redis(), cluster.store()]);
    key = await cluster.keys("add", "teacher", "--role", "admin");
    [worker, ...apis] = await Promise.all([
      cluster.worker(),
      cluster.api({ KILN_LANGUAGES }),
      cluster.api(),
    ]);
    [first, second] = apis.map((api) => client(api, key));
    // That has them read the roster, without which a job would go to no toolchain in particular.
    await Promise.all([first.send("/readyz"), second.send("/readyz")]);
  });
  afterAll(() => cluster.stop());

  test("share jobs, large sources, artifacts and the cache", async () => {
    const program = { language: "mc", source: `def f() 1 #${"x".repeat(100_000)}`, emit: "object" };
    const { body, headers } = await first.compile(program);
    expect((await second.job(body.id)).body.result).toEqual(body);
    expect((await (await second.send(body.artifact.url)).arrayBuffer()).byteLength).toBe(
      body.artifact.size,
    );
    expect((await second.compile(program)).body).toMatchObject({
      cached: true,
      artifact: body.artifact,
    });
    const id = headers.get("x-request-id");
    await expect
      .poll(() => [apis[0], worker].every((part) => part.log().includes(`"reqId":"${id}"`)))
      .toBe(true);
    expect(worker.log().match(/"msg":"job"/g)).toHaveLength(1);
  });

  test("share problems", async () => {
    const [one, other] = apis.map(({ url }) => new Kiln({ url, key }));
    await one.putProblem("seven", zipSync({ "1.in": Buffer.from(""), "1.ans": Buffer.from("7") }));
    expect(await other.problems()).toMatchObject([{ name: "seven" }]);
    expect(
      (await other.grade({ language: "mc", source: "def main() printdln(7)", problem: "seven" }))
        .verdict,
    ).toBe("accepted");
  });

  test("share keys and their revocation", async () => {
    const secret = await cluster.keys("add", "student");
    const statuses = () =>
      Promise.all(
        apis.map(async (api) => (await client(api, secret).send("/v1/languages")).status),
      );
    expect(await statuses()).toEqual([200, 200]);
    await cluster.keys("revoke", "student");
    expect(await statuses()).toEqual([401, 401]);
  });

  test("give a job only to a worker that has its language, and wait for one that has died", async () => {
    const script = { language: "shell", source: "echo 42" };
    expect((await first.post("/v1/run", script)).body.detail).toContain("not installed");
    const special = await cluster.worker({ KILN_LANGUAGES });
    onTestFinished(() => special.stop("SIGTERM"));
    const answers = await Promise.all(
      Array.from({ length: 8 }, () => first.post("/v1/run", script)),
    );
    expect(answers.map(({ body }) => body.stdout)).toEqual(Array(8).fill("42\n"));

    await special.stop();
    const { id } = (await first.post("/v1/run", script, { prefer: "respond-async" })).body;
    await expect.poll(() => worker.log()).toContain("job postponed");
    await special.start();
    await first.reaches(id, "done");
    expect((await first.job(id)).body.result.stdout).toBe("42\n");
  });

  test("answer 503 while the store hangs, and go on afterwards", async () => {
    store.signal("SIGSTOP");
    onTestFinished(() => store.signal("SIGCONT"));
    await expect
      .poll(async () => (await first.compile(freshMc())).body)
      .toMatchObject({ status: 503, detail: expect.stringContaining("store") });
    expect((await first.send("/healthz")).status).toBe(200);
    store.signal("SIGCONT");
    await expect.poll(async () => (await first.compile(freshMc())).status).toBe(200);
  });

  test("turn away a worker that has another store, or a wrong secret", async () => {
    const start = (KILN_S3_URL: string) =>
      run(KILN, ["worker"], {
        env: environment({ ...cluster.env, KILN_DATA_DIR: temporaryFolder(), KILN_S3_URL }),
      });
    expect(await start("")).toMatchObject({
      status: 3,
      stderr: expect.stringContaining("another store"),
    });
    expect(await start(cluster.env.KILN_S3_URL.replace("secret", "this"))).toMatchObject({
      status: 3,
      stderr: expect.stringContaining("403"),
    });
  });
});
