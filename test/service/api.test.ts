import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { save } from "../support/building.ts";
import {
  BEFORE_THE_LIMIT,
  busyCompilers,
  client,
  endless,
  freshMc,
  metricsOf,
  missesOf,
  occupy,
  slow,
} from "../support/http.ts";
import { ROOT, run, startServer } from "../support/kiln.ts";

const server = await startServer({ KILN_SLOTS: "2" });
const { send, compile, submit, job, cancel, reaches } = client(server);
afterAll(() => server.remove());

const post = (query: string, body: BodyInit, headers = {}) =>
  send(`/v1/compile?${query}`, { method: "POST", body, headers });
const bytesOf = async (response: Promise<Response>) =>
  Buffer.from(await (await response).arrayBuffer());
const example = (name: string) => readFileSync(join(ROOT, "examples", name));

describe("bodies", () => {
  test("JSON gives the artifact inline and by URL, then from the cache", async () => {
    const program = { language: "mc", source: "var hits in def hit() hits = hits + 1 # 日本語" };
    const { status, body } = await compile(program);
    const { text, url, sha256, size, name } = body.artifact;
    expect([status, body.cached, body.diagnostics, name]).toEqual([200, false, [], "main.ll"]);
    expect(text).toContain("@hits = internal global i64 0");
    expect([createHash("sha256").update(text).digest("hex"), Buffer.byteLength(text)]).toEqual([
      sha256,
      size,
    ]);

    const download = await send(url);
    expect([await download.text(), download.headers.get("etag")]).toEqual([text, `"${sha256}"`]);
    expect((await send(url, { headers: { "if-none-match": `"${sha256}"` } })).status).toBe(304);

    const hits = [
      (await compile(program)).body,
      (await compile(program)).body,
      (await compile(program)).body,
    ];
    expect(new Set([body, ...hits].map(({ id }) => id)).size).toBe(4);
    for (const hit of hits) {
      expect(hit).toEqual({ ...body, id: hit.id, cached: true });
      expect((await job(hit.id)).body).toEqual({ id: hit.id, state: "done", result: hit });
    }
  });

  test.each(["application/x-www-form-urlencoded", "text/plain", undefined])(
    "a body of type %s is the source",
    async (type) => {
      const executable = await bytesOf(
        post("language=MC&emit=executable", example("fib.mc"), type && { "content-type": type }),
      );
      expect((await run(save(executable))).stdout).toMatch(/^0\n1\n1\n2\n.*55\ncalls: 453\n$/s);
    },
  );

  test("a form links its files, with options in its fields and the query", async () => {
    const form = new FormData();
    for (const name of ["gcd.mc", "main.cpp"])
      form.append("file", new Blob([example(`course/${name}`)]), name);
    form.append("emit", "executable");
    form.append("flags", "-Wall -std=c++20");
    expect((await run(save(await bytesOf(post("optimize=2", form))))).stdout).toBe(
      "21 in 4 steps\n",
    );
    const { artifact } = (await (
      await post("", form, { accept: "application/json" })
    ).json()) as any;
    expect([artifact.name, artifact.text]).toEqual(["gcd", undefined]);
  });

  test("a form with too many files is told the limit", async () => {
    const form = new FormData();
    for (let n = 0; n < 400; n++) form.append("file", new Blob([""]), `${n}.h`);
    expect(await (await post("", form)).json()).toMatchObject({
      status: 413,
      detail: "a request may have 256 files",
    });
  });

  test.for([
    ["POST", "/v1/run", 'name="stdin"', 413],
    ["PUT", "/v1/problems/p", 'name="file"; filename="a.zip"', 422],
  ] as const)(
    "a form that %s %s reads only in part leaves its connection usable",
    async ([method, path, first, status]) => {
      const agent = new Agent({ keepAlive: true, maxSockets: 1 });
      onTestFinished(() => agent.destroy());
      const part = (names: string) =>
        `--x\r\nContent-Disposition: form-data; ${names}\r\n\r\n${"a".repeat(500_000)}\r\n`;
      const body = `${part(first)}${part('name="file"; filename="a.c"')}--x--\r\n`;
      const headers = { "content-type": "multipart/form-data; boundary=x" };
      const [refused, next] = [
        await statusWith(headers, method, path, { agent, body }),
        await statusWith({}, "GET", "/healthz", { agent }),
      ];
      expect([refused, next]).toEqual([status, 200]);
    },
  );

  test("files may be base64, and a large one goes round Redis", async () => {
    const content = Buffer.from(
      `#include "n.h"\n${"// \xff\n".repeat(50_000)}int n = N;`,
      "latin1",
    ).toString("base64");
    const { body } = await compile({
      files: [
        { name: "a.c", content, encoding: "base64" },
        { name: "n.h", content: "#define N 41" },
      ],
    });
    expect(body.artifact.text).toMatch(/@n = .* i32 41/);
  });

  test("a wrong program is 422, as JSON or as a compiler prints it", async () => {
    const { status, body } = await compile({ language: "mc", source: "def f(count) cuont" });
    expect([status, body.artifact]).toEqual([422, undefined]);
    expect(body.diagnostics).toMatchObject([
      { severity: "error", file: "main.mc", line: 1, column: 14, help: "did you mean `count`?" },
    ]);
    const plain = await post("name=mine.mc", "def f(count) cuont");
    expect([plain.status, plain.headers.get("content-type")]).toEqual([
      422,
      "text/plain; charset=utf-8",
    ]);
    expect(await plain.text()).toMatch(/^mine.mc:1:14: error: .*\n.*\n +\| +\^{5}\n/);
  });

  const JSON_TYPE = { "content-type": "application/json" };
  test.each<[string, BodyInit, object, number, RegExp]>([
    ["", "1", {}, 400, /language/],
    ["language=cobol", "1", {}, 400, /must be one of mc, llvm, c, cpp/],
    ["language=mc&optimise=2", "1", {}, 400, /did you mean `optimize`/],
    ["language=mc&optimize=9", "1", {}, 400, /optimize/],
    ["language=c&flags=-fplugin=x", "1", {}, 400, /not allowed/],
    ["", '{"source": "1"}', {}, 400, /Content-Type: application\/json/],
    ["", "{", JSON_TYPE, 400, /JSON/],
    ["", "", JSON_TYPE, 400, /empty/],
    ["", "null", JSON_TYPE, 400, /must be object/],
    ["", "{}", JSON_TYPE, 400, /`source`/],
    [
      "",
      '{"source": 1, "language": "mc"}',
      { "content-type": "Application/JSON; charset=UTF-8" },
      400,
      /must be string/,
    ],
    ["", '{"source": "1", "language": "mc", "optimize": "2"}', JSON_TYPE, 400, /must be integer/],
    [
      "",
      '{"files": [{"name": "a.mc", "content": "1 + 1!", "encoding": "base64"}]}',
      JSON_TYPE,
      400,
      /not base64/,
    ],
    ["", '{"files": [{"name": "../a.mc", "content": ""}]}', JSON_TYPE, 400, /relative path/],
    ["", Buffer.from('{"source": "\xff"}', "latin1"), JSON_TYPE, 400, /UTF-8/],
    ["", "[".repeat(100_000), JSON_TYPE, 400, /JSON/],
    ["", `{"files": [${"{},".repeat(1_000_000)}{}]}`, JSON_TYPE, 413, /more values/],
    [
      "",
      '{"files": [{"name": "a.mc", "content": "A", "encoding": "base64"}]}',
      JSON_TYPE,
      400,
      /not base64/,
    ],
    [
      "",
      "--x\r\nbroken",
      { "content-type": "multipart/form-data; boundary=x" },
      400,
      /multipart|no file/i,
    ],
    ["", "x", { "content-type": "multipart/form-data" }, 400, /boundary/i],
    ["language=mc", Buffer.alloc(8 * 2 ** 20 + 1, " "), {}, 413, /8 MiB/],
  ])(
    "request %#, ?%s, is refused with problem details",
    async (query, body, headers, status, detail) => {
      const response = await post(query, body, headers);
      expect(response.headers.get("content-type")).toContain("application/problem+json");
      expect(await response.json()).toMatchObject({
        status,
        detail: expect.stringMatching(detail),
      });
      expect(response.status).toBe(status);
    },
  );
});

function statusWith(
  headers: Record<string, string>,
  method = "GET",
  path = "/v1/languages",
  { agent, body }: { agent?: Agent; body?: string } = {},
) {
  return new Promise((resolve, reject) => {
    const sent = request(server.url + path, { method, headers, agent }, (response) =>
      resolve(response.resume().statusCode),
    );
    sent.on("error", reject).end(body);
  });
}

test.each(["text/plain", "application/json", "multipart/form-data; boundary=x"])(
  "too large a %s is refused before it is read",
  async (type) => {
    expect(
      await statusWith(
        { "content-type": type, "content-length": `${65 * 2 ** 20}` },
        "POST",
        "/v1/compile?language=c",
      ),
    ).toBe(413);
  },
);

test.each([
  [{ host: "localhost:1" }, 200],
  [{ host: "[::1]:1" }, 200],
  [{ origin: server.url }, 200],
  [{ host: "rebound.example" }, 403],
  [{ host: "localhost.rebound.example" }, 403],
  [{ origin: "https://elsewhere.example" }, 403],
  [{ origin: "http://127.0.0.1:1" }, 403],
  [{ origin: "null" }, 403],
])("without keys, %j gets %i", async (headers, status) => {
  expect(await statusWith(headers)).toBe(status);
});

describe("jobs", () => {
  test("202 leads to events, and to the result that waiting would give", async () => {
    const [program, release] = [slow(), await occupy(server)];
    const { status, headers, body } = await compile(program, { prefer: "respond-async" });
    expect([status, headers.get("location")]).toEqual([202, `/v1/jobs/${body.id}`]);
    const stream = await send(`/v1/jobs/${body.id}/events`);
    await release();
    const events = await stream.text();
    expect(events.match(/(?<=^event: ).*/gm)?.join()).toBe("queued,running,done");
    const finished = (await job(body.id)).body;
    expect(JSON.parse(events.trim().split("data: ").at(-1) ?? "")).toEqual(finished);
    expect(finished.result).toEqual({
      ...(await compile(program)).body,
      id: body.id,
      cached: false,
    });
    expect((await cancel(body.id)).body).toEqual(finished);
    const late = await send(`/v1/jobs/${body.id}/events`);
    expect(late.headers.get("content-type")).toBe("text/event-stream");
    expect(await late.text()).toBe(events.slice(events.indexOf("event: done")));
  });

  test("a compile error is done, and an unknown job is 404", async () => {
    const id = await submit({ language: "c", source: "oops" });
    await reaches(id, "done");
    expect((await job(id)).body.result.diagnostics[0]).toMatchObject({
      file: "main.c",
      line: 1,
      column: 1,
    });
    for (const path of ["nope", `${id}_1`, "nope/events"])
      expect((await send(`/v1/jobs/${path}`)).status).toBe(404);
  });

  test("equal requests in flight compile once", async () => {
    const [program, release, misses] = [slow(), await occupy(server), await missesOf(server)];
    const answers = Promise.all(Array.from({ length: 12 }, () => compile(program)));
    await expect.poll(() => missesOf(server)).toBe(misses + 12);
    await release();
    const bodies = (await answers).map(({ body }) => body);
    expect(new Set(bodies.map(({ id }) => id)).size).toBe(12);
    expect(new Set(bodies.map(({ artifact }) => artifact.sha256)).size).toBe(1);
    expect(bodies.filter(({ cached }) => !cached)).toHaveLength(1);
    const worked = () =>
      server
        .log()
        .split("\n")
        .filter((line) => line.includes('"worker"') && bodies.some(({ id }) => line.includes(id)));
    await expect.poll(worked).toHaveLength(1);
  });

  test("cancelling one of two equal requests spares the other", async () => {
    const [program, release] = [slow(), await occupy(server)];
    const [first, second] = [await submit(program), await submit(program)];
    expect((await cancel(first)).body).toEqual({ id: first, state: "cancelled" });
    await cancel(first);
    await release();
    await reaches(second, "done");
    expect((await job(first)).body.state).toBe("cancelled");
  });

  test("cancelling stops a running build and removes a queued one, and either can be sent again", async () => {
    const programs = [endless(), endless(), endless()];
    for (const _ of [1, 2]) {
      const ids = [await submit(programs[0]), await submit(programs[1]), await submit(programs[2])];
      await reaches(ids[1], "running");
      expect((await job(ids[2])).body.state).toBe("queued");
      const events = await send(`/v1/jobs/${ids[0]}/events`);
      for (const id of ids.toReversed()) expect((await cancel(id)).body.state).toBe("cancelled");
      expect(await events.text()).toContain("event: cancelled");
    }
    await expect.poll(() => busyCompilers(server), BEFORE_THE_LIMIT).toEqual([]);
  });

  test("a request sent as its twin is cancelled still succeeds", async () => {
    for (let round = 0; round < 15; round++) {
      const program = { language: "c", source: `#include <stdio.h>\nint race${round};` };
      const twin = await submit(program);
      const [, { status }] = await Promise.all([cancel(twin), compile(program)]);
      expect(status).toBe(200);
    }
  });

  test("a client that leaves takes its build with it", async () => {
    const leaving = new AbortController();
    const answer = compile(endless(), {}, leaving.signal);
    const running = async () => (await metricsOf(server))['kiln_queue_jobs{state="running"}'];
    await expect.poll(running).toBe(1);
    leaving.abort();
    await expect(answer).rejects.toThrow(/abort/);
    await expect.poll(running, BEFORE_THE_LIMIT).toBe(0);
    await expect.poll(() => busyCompilers(server), BEFORE_THE_LIMIT).toEqual([]);
  });

  test("many clients at once each get their own program", async () => {
    const programs = Array.from({ length: 60 }, (_, index) =>
      freshMc({ emit: "executable", optimize: index % 3 }),
    );
    await Promise.all(
      programs.map(async (program) => {
        const executable = await bytesOf(send((await compile(program)).body.artifact.url));
        expect((await run(save(executable))).stdout).toBe(`${/\d+/.exec(program.source)?.[0]}\n`);
      }),
    );
  });
});

test("the log follows a request to its worker, and holds no source", async () => {
  const { headers } = await post("language=c&flags=-DPRIVATE_FLAG", "PRIVATE_TEXT");
  await post("", '{"source": PRIVATE_TEXT', { "content-type": "application/json" });
  const lines = () =>
    server
      .log()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await expect
    .poll(() =>
      lines()
        .filter(({ reqId }) => reqId === headers.get("x-request-id"))
        .map(({ name }) => String(name))
        .sort(),
    )
    .toEqual(["api", "worker"]);
  await expect.poll(() => lines().findLast(({ name }) => name === "api").status).toBe(400);
  expect(server.log()).not.toContain("PRIVATE");
});

test("the server describes itself", async () => {
  for (const path of ["/healthz", "/readyz", "/"])
    expect((await send(path)).status, path).toBe(200);
  expect(await (await send("/docs")).text()).toContain("swagger-ui");
  expect(((await (await send("/v1/languages")).json()) as object[]).slice(0, 4)).toMatchObject([
    { id: "mc" },
    { id: "llvm" },
    { id: "c", compiler: expect.stringMatching(/^clang \d+\.\d+\.\d+$/) },
    { id: "cpp" },
  ]);
  expect((await send("/nowhere")).headers.get("content-type")).toContain("problem+json");
});

test("openapi/ is up to date; `npm test -- -u` rewrites it", async () => {
  const document = await (await send("/docs/json")).json();
  await expect(`${JSON.stringify(document, null, 2)}\n`).toMatchFileSnapshot(
    join(ROOT, "openapi/openapi.json"),
  );
});
