import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { sha256 } from "../../src/store/hash.ts";
import { client, freshMc } from "../support/http.ts";
import { environment, KILN, run, startServer, temporaryFolder } from "../support/kiln.ts";

const server = await startServer();
afterAll(() => server.remove());

const keys = (...args: string[]) =>
  run(KILN, ["keys", ...args], { env: environment({ KILN_DATA_DIR: server.dataDir }) });
const add = async (...args: string[]) => (await keys("add", ...args)).stdout.trim();

test("a key closes a running server at once, and revoking the last key does not open it", async () => {
  expect((await client(server).compile(freshMc())).status).toBe(200);
  const secret = await add("first", "--role", "admin");
  const refused = await client(server).compile(freshMc());
  expect([refused.status, refused.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
  expect((await client(server, `${secret}x`).compile(freshMc())).status).toBe(401);
  expect((await client(server, secret).compile(freshMc())).status).toBe(200);
  for (const path of [
    "/v1/languages",
    "/%761/languages",
    "/v1/jobs/x",
    `/v1/artifacts/${"0".repeat(64)}`,
  ]) {
    expect((await client(server).send(path)).status, path).toBe(401);
  }
  expect((await client(server).send("/healthz")).status).toBe(200);

  expect((await keys("list")).stdout).toMatch(/^\w{12} +admin +[\d-]+ +first\n$/);
  expect((await keys("add", "first")).status).toBe(2);
  const folder = join(server.dataDir, "kept/keys");
  const stored = readdirSync(folder).map((name) => name + readFileSync(join(folder, name), "utf8"));
  expect(stored.join() + server.log()).not.toContain(secret);

  expect([(await keys("revoke", "first")).status, (await keys("revoke", "first")).status]).toEqual([
    0, 2,
  ]);
  for (const key of [secret, undefined])
    expect((await client(server, key).compile(freshMc())).status).toBe(401);
});

test("a key sees only its own jobs and artifacts", async () => {
  const [one, other] = [client(server, await add("one")), client(server, await add("other"))];
  const program = freshMc();
  const answers = [
    await one.compile(program),
    await one.compile(program),
    await one.compile(program),
  ];
  const { url } = answers[0].body.artifact;
  expect([(await one.send(url)).status, (await other.send(url)).status]).toEqual([200, 404]);

  // Sending the same program earns the same bytes, but not the first key's jobs.
  expect((await other.compile(program)).body.cached).toBe(true);
  expect((await other.send(url)).status).toBe(200);
  for (const { id } of answers.map(({ body }) => body)) {
    const attempts = [
      other.job(id),
      other.cancel(id),
      other.send(`/v1/jobs/${id}/events`),
      one.job(id),
    ];
    expect((await Promise.all(attempts)).map(({ status }) => status)).toEqual([404, 404, 404, 200]);
  }
});

test("without a key, any address but loopback is refused", async () => {
  const env = environment({
    KILN_DATA_DIR: temporaryFolder(),
    KILN_HOST: "0.0.0.0",
    KILN_PORT: "0",
  });
  expect(await run(KILN, ["serve"], { env })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("kiln keys add"),
  });
});

test("a damaged key lets nobody in, and the others can still be revoked", async () => {
  const secret = await add("damaged");
  await add("sound");
  writeFileSync(join(server.dataDir, "kept/keys", `${sha256(secret)}.json`), "");
  expect((await client(server, secret).compile(freshMc())).status).toBe(401);
  expect(await keys("revoke", "sound")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("is damaged"),
  });
});
