import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { zipSync } from "fflate";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { Kiln, type TestResult } from "../../src/client/index.ts";
import { client, freshMc, metricsOf, occupy } from "../support/http.ts";
import { startServer } from "../support/kiln.ts";

const server = await startServer();
afterAll(() => server.remove());
const kiln = new Kiln({ url: server.url });
const api = client(server);

const EVENTS = { "content-type": "text/event-stream" };

async function pretend(answer: RequestListener): Promise<string> {
  const stand = createServer(answer);
  await once(stand.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => stand.close().closeAllConnections());
  return `http://127.0.0.1:${(stand.address() as AddressInfo).port}`;
}

describe("the typed client", () => {
  test("gives a wrong program as a result, and a wrong request as an error", async () => {
    const { artifact } = await kiln.compile(freshMc());
    expect(Buffer.from(await kiln.artifact(artifact?.sha256 ?? "")).toString()).toBe(
      artifact?.text,
    );
    expect((await kiln.compile({ language: "mc", source: "def" })).diagnostics).toMatchObject([
      { severity: "error" },
    ]);
    await expect(kiln.run({ language: "cobol", source: "" })).rejects.toMatchObject({
      name: "KilnError",
      status: 400,
    });
  });

  test("keeps problems", async () => {
    const zip = zipSync({ "1.in": Buffer.from(""), "1.ans": Buffer.from("7") });
    expect(await kiln.putProblem("seven", zip)).toMatchObject({ name: "seven", tests: 1 });
    expect(
      (await kiln.grade({ language: "mc", source: "def main() printdln(7)", problem: "seven" }))
        .verdict,
    ).toBe("accepted");
    await kiln.deleteProblem("seven");
    expect(await kiln.problems()).toEqual([]);
  });

  test("tells of each test once, while later ones still run, and never of one that is then skipped", async () => {
    const source =
      '#include <stdio.h>\n#include <unistd.h>\nint main() { int ms; scanf("%d", &ms); usleep(1000 * ms); puts("ok"); }';
    const tests = [
      { input: "0", expected: "ok" },
      { input: "2000", expected: "no" },
      { input: "0", expected: "ok", group: "later" },
    ];
    const heard: [TestResult, number][] = [];
    const onTest = (each: TestResult) => heard.push([each, Date.now()]);
    const result = await kiln.grade(
      { language: "c", source, tests, stopOnFailure: true },
      { onTest },
    );
    expect(result.tests.map(({ verdict }) => verdict)).toEqual([
      "accepted",
      "wrong_answer",
      "skipped",
    ]);
    expect(heard.map(([each]) => each)).toEqual(result.tests);
    expect(heard[1][1] - heard[0][1]).toBeGreaterThan(200);
  });

  test("waits as long as Retry-After says, and repeats its Idempotency-Key", async () => {
    const seen: [number, unknown][] = [];
    const url = await pretend((request, response) => {
      const isFirst = seen.push([Date.now(), request.headers["idempotency-key"]]) === 1;
      const type = isFirst ? "application/problem+json" : "application/json";
      response
        .writeHead(isFirst ? 429 : 200, { "content-type": type, "retry-after": "1" })
        .end('{"id":"a","detail":"busy"}');
    });
    expect((await new Kiln({ url }).run(freshMc())).id).toBe("a");
    expect(seen[1][0] - seen[0][0]).toBeGreaterThanOrEqual(1000);
    expect(seen[1][1]).toBe(seen[0][1]);
  });

  test("hangs up if onTest throws", async () => {
    let isOpen = true;
    const url = await pretend((_, response) => {
      response.on("close", () => (isOpen = false));
      response.writeHead(200, EVENTS).write('event: test\ndata: {"name":"1"}\n\n');
    });
    const waiting = new Kiln({ url }).wait("a", { onTest: () => JSON.parse("{") });
    await expect(waiting).rejects.toThrow("onTest failed");
    await expect.poll(() => isOpen).toBe(false);
  });

  test("has fresh patience for each outage of a long wait", async () => {
    let calls = 0;
    const url = await pretend((_, response) => {
      response.writeHead(200, EVENTS).write(":\n\n");
      if (++calls === 3) response.end('event: done\ndata: {"id":"a"}\n\n');
      else setTimeout(() => response.destroy(), 2500);
    });
    expect(await new Kiln({ url, patienceSeconds: 1 }).wait("a")).toEqual({ id: "a" });
  });
});

test("white space in JSON does not count as values", async () => {
  const body = JSON.stringify(freshMc()).replace(",", `,${"\r\n\t ".repeat(100_000)}`);
  const headers = { "content-type": "application/json" };
  expect((await api.send("/v1/compile", { method: "POST", body, headers })).status).toBe(200);
});

describe("an Idempotency-Key", () => {
  const clock = {
    language: "c",
    source:
      '#include <stdio.h>\n#include <time.h>\nint main() { struct timespec t; timespec_get(&t, TIME_UTC); printf("%ld", t.tv_nsec); }',
  };

  const waiting = async () => (await metricsOf(server))['kiln_queue_jobs{state="waiting"}'];

  test("makes requests at once and later one job", async () => {
    const send = () => api.post("/v1/run", clock, { "idempotency-key": "once" });
    const answers = [...(await Promise.all([send(), send(), send()])), await send()];
    expect(answers[0].body.verdict).toBe("accepted");
    for (const { body } of answers) expect(body).toEqual(answers[0].body);
    expect((await api.post("/v1/run", clock, { "idempotency-key": "twice" })).body.stdout).not.toBe(
      answers[0].body.stdout,
    );
  });

  test("is refused for another request", async () => {
    const headers = { "idempotency-key": "taken" };
    expect((await api.compile(freshMc(), headers)).status).toBe(200);
    for (const path of ["/v1/compile", "/v1/run"]) {
      expect((await api.post(path, freshMc(), headers)).body).toMatchObject({
        status: 422,
        detail: expect.stringContaining("Idempotency-Key"),
      });
    }
  });

  test("lets only one of several different requests at once be queued", async () => {
    await occupy(server);
    const headers = { "idempotency-key": "raced", prefer: "respond-async" };
    const answers = await Promise.all(
      Array.from({ length: 20 }, () => api.post("/v1/run", freshMc(), headers)),
    );
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([
      202,
      ...Array(19).fill(422),
    ]);
    await expect.poll(waiting).toBe(1);
    await api.cancel(answers.find(({ status }) => status === 202)?.body.id);
  });

  test("knows a form again, whatever its boundary", async () => {
    const send = async (source: string) => {
      const body = new FormData();
      body.set("file", new Blob([source]), "a.mc");
      const answer = await api.send("/v1/compile", {
        method: "POST",
        body,
        headers: { "idempotency-key": "form" },
      });
      return answer.headers.get("kiln-job") ?? answer.status;
    };
    const id = await send("def f() 1");
    expect([await send("def f() 1"), await send("def f() 2")]).toEqual([id, 422]);
  });

  test("keeps the job of a client that has left", async () => {
    const sleeper = { language: "c", source: "#include <unistd.h>\nint main() { sleep(1); }" };
    const headers = { "idempotency-key": "left" };
    const [leaving, release] = [new AbortController(), await occupy(server)];
    await expect.poll(waiting).toBe(0);
    const first = api.post("/v1/run", sleeper, headers, leaving.signal).catch(() => "left");
    await expect.poll(waiting).toBe(1);
    const { id } = (await api.post("/v1/run", sleeper, { ...headers, prefer: "respond-async" }))
      .body;
    leaving.abort();
    expect(await first).toBe("left");
    await release();
    expect((await api.post("/v1/run", sleeper, headers)).body).toMatchObject({
      id,
      verdict: "accepted",
    });
  });
});
