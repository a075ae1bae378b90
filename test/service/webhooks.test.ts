import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo, LookupFunction } from "node:net";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { ForbiddenTarget, Outbound } from "../../src/jobs/outbound.ts";
import { client, endless, freshMc } from "../support/http.ts";
import { environment, KILN, run, startServer, temporaryFolder } from "../support/kiln.ts";

/** Answers with each of `statuses` in turn, and then with 200. */
async function receiver(...statuses: number[]) {
  const got: { path: string; headers: Record<string, string>; body: string }[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      got.push({ path: request.url ?? "", headers: request.headers as never, body });
      response
        .writeHead(statuses.shift() ?? 200, {
          location: "/elsewhere",
          connection: "upgrade",
          upgrade: "other",
        })
        .end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  return { got, port, url: `http://127.0.0.1:${port}/hook` };
}

const ALLOWED = { KILN_CALLBACK_ALLOW: "127.0.0.1" };
const server = await startServer(ALLOWED);
afterAll(() => server.remove());
const api = client(server);
const callbackOf = async (id: string) => (await api.job(id)).body.callback;

test("a webhook is the job, signed as Standard Webhooks says", async () => {
  const { got, url } = await receiver();
  const { body } = await api.post("/v1/run", freshMc({ callbackUrl: url }));
  await expect
    .poll(() => callbackOf(body.id))
    .toMatchObject({ state: "delivered", attempts: [{ status: 200 }] });
  const { secret } = (await api.json(api.send("/v1/webhook-secret"))).body;
  const [{ body: sent, headers }] = got;
  expect(new Webhook(secret).verify(sent, headers)).toEqual({
    id: body.id,
    state: "done",
    result: body,
  });
  expect(() => new Webhook(secret).verify(`${sent} `, headers)).toThrow(/signature/);
  expect(got).toHaveLength(1);
});

test("cache hits, forms and cancelled jobs are told too, and a repeated request once", async () => {
  const { got, url } = await receiver();
  const program = freshMc();
  await api.compile(program);
  await api.compile(program);
  const hit = () => api.compile({ ...program, callbackUrl: url }, { "idempotency-key": "hit" });
  await hit();
  await expect.poll(() => got.length).toBe(1);
  await hit();

  const form = new FormData();
  form.set("file", new Blob([freshMc().source]), "a.mc");
  form.set("callbackUrl", url);
  await api.send("/v1/compile", { method: "POST", body: form });
  await expect.poll(() => got.length).toBe(2);
  await api.cancel(await api.submit({ ...endless(), callbackUrl: url }));
  await expect
    .poll(() => got.map(({ body }) => JSON.parse(body).state))
    .toEqual(["done", "done", "cancelled"]);
});

test("a failed delivery is tried again later, a redirect is not followed, and 410 ends it", async () => {
  const [moved, gone] = [await receiver(307), await receiver(410)];
  const ids = [
    await api.submit(freshMc({ callbackUrl: moved.url })),
    await api.submit(freshMc({ callbackUrl: gone.url })),
  ];
  await expect.poll(async () => (await callbackOf(ids[0])).state).toBe("delivered");
  const { attempts } = await callbackOf(ids[0]);
  expect(attempts).toMatchObject([
    { status: 307, error: "a redirect is not followed" },
    { status: 200 },
  ]);
  expect(Date.parse(attempts[1].at) - Date.parse(attempts[0].at)).toBeGreaterThanOrEqual(2000);
  expect(moved.got.map(({ path, headers }) => [path, headers["webhook-id"]])).toEqual([
    ["/hook", ids[0]],
    ["/hook", ids[0]],
  ]);
  await expect
    .poll(() => callbackOf(ids[1]))
    .toMatchObject({
      state: "abandoned",
      attempts: [{ status: 410 }],
    });
});

test("a webhook outlives the server that accepted it, and its secret stays", async () => {
  const { got, url } = await receiver();
  const env = { ...ALLOWED, KILN_DATA_DIR: temporaryFolder() };
  const first = await startServer({ ...env, KILN_WORKERS: "0" });
  const { secret } = (await api.json(client(first).send("/v1/webhook-secret"))).body;
  const id = await client(first).submit(freshMc({ callbackUrl: url }));
  await first.stop("SIGKILL");
  const second = await startServer(env);
  onTestFinished(() => second.remove());
  await expect.poll(() => got.length).toBe(1);
  expect(new Webhook(secret).verify(got[0].body, got[0].headers)).toMatchObject({
    id,
    state: "done",
  });
});

test("a silent receiver gets 16 of a key's messages at a time, and holds up no other key's", async () => {
  const env = { ...ALLOWED, KILN_DATA_DIR: temporaryFolder() };
  const own = await startServer(env);
  onTestFinished(() => own.remove());
  const holder = async (name: string) =>
    client(own, (await run(KILN, ["keys", "add", name], { env: environment(env) })).stdout.trim());
  const [many, other] = await Promise.all([holder("many"), holder("other")]);
  const held: ServerResponse[] = [];
  const silent = createServer((_request, response) => held.push(response));
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => silent.close().closeAllConnections());
  const callbackUrl = `http://127.0.0.1:${(silent.address() as AddressInfo).port}/`;
  const { got, url } = await receiver();

  // Cache hits end at once, so all of this is over long before a delivery is given up.
  const program = freshMc();
  await many.compile(program);
  await Promise.all(Array.from({ length: 24 }, () => many.compile({ ...program, callbackUrl })));
  await expect.poll(() => held.length).toBeGreaterThanOrEqual(16);
  await other.compile({ ...program, callbackUrl: url });
  await expect.poll(() => got.length).toBe(1);
  expect(held).toHaveLength(16);

  for (const response of held) response.end();
  await expect.poll(() => held.length).toBe(24);
});

test("a receiver that switches protocols has failed", async () => {
  const { url } = await receiver(101);
  const id = await api.submit(freshMc({ callbackUrl: url }));
  await expect
    .poll(async () => (await callbackOf(id)).attempts[0])
    .toMatchObject({ status: 101, error: "it answered 101" });
});

test("a URL that Kiln would not call is refused with the request", async () => {
  const { status, body } = await api.compile(freshMc({ callbackUrl: "file:///hook" }));
  expect([status, body.detail]).toEqual([400, expect.stringContaining("http://")]);
});

describe("the guard", () => {
  const resolvingTo =
    (address: string): LookupFunction =>
    (_name, _options, done) =>
      done(null, [{ address, family: 4 }]);
  const message = { method: "POST", headers: {}, body: "{}" } as const;

  // `check` opens no connection.
  test.for([
    "127.0.0.1",
    "0x7f.1",
    "2130706433",
    "localhost",
    "A.LOCALHOST.",
    "0.0.0.0",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.0.1",
    "169.254.0.1",
    "100.64.0.1",
    "[::1]",
    "[::]",
    "[::ffff:127.0.0.1]",
    "[fe80::1]",
    "[fd00::1]",
  ])("refuses %s", async (host) => {
    await expect(new Outbound([]).check(`http://${host}/`)).rejects.toThrow(ForbiddenTarget);
  });

  test("refuses a name that resolves to loopback, and a bare address", async () => {
    const { got, port, url } = await receiver();
    const outbound = new Outbound(["other.test", "10.0.0.0/8"], resolvingTo("127.0.0.1"));
    await outbound.check(`http://judge.test:${port}/`);
    await expect(outbound.send(`http://judge.test:${port}/`, message)).rejects.toThrow(
      ForbiddenTarget,
    );
    await expect(outbound.send(url, message)).rejects.toThrow(ForbiddenTarget);
    expect(got).toEqual([]);
  });

  test.for(["judge.test", "127.0.0.1", "127.0.0.0/8"])(
    "lets through what %s lists",
    async (listed) => {
      const { port } = await receiver(204);
      expect(
        await new Outbound([listed], resolvingTo("127.0.0.1")).send(
          `http://judge.test:${port}/`,
          message,
        ),
      ).toBe(204);
    },
  );
});
