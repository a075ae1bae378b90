import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { client, freshMc } from "../support/http.ts";
import { type Env, environment, KILN, run, startServer, temporaryFolder } from "../support/kiln.ts";

const PISTON = { language: "c", version: "*", files: [{ content: "int main(){}" }] };
const ORIGIN = "https://course.test";

async function serve(env: Env) {
  const server = await startServer(env);
  onTestFinished(() => server.remove());
  return server;
}

describe("a server with keys, one open protocol and one origin", async () => {
  const KILN_DATA_DIR = temporaryFolder();
  const keys = (args: string[], input = "") =>
    run(KILN, ["keys", ...args], { env: environment({ KILN_DATA_DIR }), input });
  const server = await startServer({
    KILN_DATA_DIR,
    KILN_ANONYMOUS: "Piston",
    KILN_ANONYMOUS_RATE: "2",
    KILN_CORS_ORIGINS: `${ORIGIN}/`,
    KILN_TRUSTED_PROXIES: "127.0.0.1",
  });
  afterAll(() => server.remove());
  const anyone = client(server);

  test("lets each address use that protocol at its rate, and no other", async () => {
    const execute = (address: string) =>
      anyone.post("/api/v2/execute", PISTON, { "x-forwarded-for": address });
    const statuses = [];
    for (const address of ["2001:db8::1", "2001:db8::2", "192.0.2.1"])
      statuses.push((await execute(address)).status);
    expect(statuses).toEqual([200, 200, 200]);
    const { status, headers } = await execute("2001:db8::3");
    expect([status, Number(headers.get("retry-after")) > 0]).toEqual([429, true]);
    for (const path of ["/v1/languages", "/languages", "/api/languages"])
      expect((await anyone.send(path)).status, path).toBe(401);
    expect((await client(server, "wrong").send("/api/v2/runtimes")).status).toBe(401);
    expect(server.log()).not.toContain("192.0.2.1");
  });

  test("answers that origin's pages, refusals too, and no other's", async () => {
    const allowed = async (origin: string, init = {}) =>
      (
        await anyone.send("/v1/compile", {
          method: "POST",
          ...init,
          headers: { origin, "access-control-request-method": "POST" },
        })
      ).headers.get("access-control-allow-origin");
    expect([
      await allowed(ORIGIN, { method: "OPTIONS" }),
      await allowed(ORIGIN),
      await allowed("https://other.test"),
    ]).toEqual([ORIGIN, ORIGIN, null]);
  });

  test("takes an imported secret on every protocol, until it is revoked", async () => {
    const secret = "f6583e60-b13b-4228-b554-2eb332ca64e7";
    expect(await keys(["add", "old", "--import"], `\uFEFF${secret}\r\n`)).toMatchObject({
      status: 0,
      stdout: "",
    });
    expect((await keys(["add", "twin", "--import"], secret)).stderr).toContain(
      "already has that secret",
    );
    expect((await keys(["add", "weak", "--import"], "short")).status).toBe(2);
    const statuses = () =>
      Promise.all([
        client(server, secret).send("/v1/languages"),
        client(server, secret).send("/api/languages"),
        anyone.send("/languages", { headers: { "x-auth-token": secret } }),
        anyone.send("/api/v2/runtimes", { headers: { authorization: secret } }),
      ]).then((answers) => answers.map(({ status }) => status));
    expect(await statuses()).toEqual([200, 200, 200, 200]);
    await keys(["revoke", "old"]);
    expect(await statuses()).toEqual([401, 401, 401, 401]);
  });

  test("holds a key to its own rate, which polling does not use up", async () => {
    const api = client(server, (await keys(["add", "slow", "--rate", "2"])).stdout.trim());
    const id = await api.submit(freshMc());
    await api.reaches(id, "done");
    expect([(await api.compile(freshMc())).status, (await api.compile(freshMc())).status]).toEqual([
      200, 429,
    ]);
    expect((await api.job(id)).status).toBe(200);
    expect((await keys(["list"])).stdout).toContain("slow  --rate 2");
  });
});

test("without keys, a page is answered only if its origin is named", async () => {
  const api = client(await serve({ KILN_CORS_ORIGINS: `*, ${ORIGIN}`, KILN_WORKERS: "0" }));
  const statusFor = async (origin: string) =>
    (await api.send("/v1/languages", { headers: { origin } })).status;
  expect([await statusFor(ORIGIN), await statusFor("https://other.test")]).toEqual([200, 403]);
});

test.for([
  ["KILN_ANONYMOUS", "judge1"],
  ["KILN_CORS_ORIGINS", "course.test"],
  ["KILN_TRUSTED_PROXIES", "10.0.0.0/33"],
  ["KILN_S3_URL", "http://key:hidden@store.test"],
])("%s=%s is refused by name", async ([name, value]) => {
  const { status, stderr } = await run(KILN, ["serve"], { env: environment({ [name]: value }) });
  expect([status, stderr.includes(name), stderr.includes("hidden")]).toEqual([2, true, false]);
});
