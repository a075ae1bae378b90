// Judge0's routes, its keys, and its own Python SDK.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json as readJson } from "node:stream/consumers";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { base64, bash, ID, judge0, zipOf } from "../support/judge0.ts";
import { writeTree } from "../support/judging.ts";
import { environment, KILN, run as runCommand, startServer } from "../support/kiln.ts";
import { installedTool } from "../support/tools.ts";

const PYTHON = installedTool("judge0-sdk/bin/python");
if (!existsSync(PYTHON))
  console.warn(
    "Judge0's Python SDK is missing, so its test is skipped. scripts/install-tools.sh judge0-sdk installs it, and needs Python.",
  );

const added = `{extensions: [.x], find: 'echo 1.2; echo /usr/bin/cat', run: 'exec "$TOOL" "$PROGRAM/$MAIN"'}`;
const server = await startServer({
  KILN_SLOTS: "2",
  KILN_WORKERS: "1",
  KILN_CALLBACK_ALLOW: "127.0.0.1",
  KILN_LANGUAGES: join(
    writeTree({ "languages.yaml": `ruby: ${added}\nnovel: ${added}` }),
    "languages.yaml",
  ),
});
afterAll(() => server.remove());
const { get, post, send, json, run, finished } = judge0(server);

const UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;
const remove = (token: string, headers = {}) =>
  send(`/submissions/${token}`, { method: "DELETE", headers });

test("a submission is created, polled and shown with the default fields", async () => {
  const created = await post("/submissions/?wait=false", bash("cat", { stdin: "é" }));
  expect([created.status, created.body]).toEqual([201, { token: expect.stringMatching(UUID) }]);
  const { token } = created.body;
  await finished([token]);
  expect((await get(`/submissions/${token}`)).body).toEqual({
    stdout: "é",
    time: expect.stringMatching(/^\d+\.\d{1,3}$/),
    memory: expect.any(Number),
    stderr: null,
    token,
    compile_output: null,
    message: null,
    status: { id: 3, description: "Accepted" },
  });
  expect((await get(`/submissions/${token}?fields=stdin,status_id`)).body).toEqual({
    stdin: "é",
    status_id: 3,
  });
  expect(await get(`/submissions/${token}?fields=stdin,a,constructor`)).toMatchObject({
    status: 400,
    body: { error: "invalid fields: [a, constructor]" },
  });
  for (const unknown of [randomUUID(), "x"])
    expect((await get(`/submissions/${unknown}`)).status).toBe(404);
});

test("`*` gives exactly Judge0's fields; numbers may be text, and null is the default", async () => {
  const given = {
    language_id: "46",
    cpu_time_limit: "2.5",
    memory_limit: "64000.0",
    stack_limit: null,
    compiler_options: "",
    other: 1,
  };
  expect(await run(bash("true", given))).toEqual({
    source_code: "true",
    language_id: 46,
    stdin: null,
    expected_output: null,
    compiler_options: "",
    command_line_arguments: null,
    cpu_time_limit: "2.5",
    cpu_extra_time: "1.0",
    wall_time_limit: "10.0",
    memory_limit: 64_000,
    stack_limit: 64_000,
    max_processes_and_or_threads: 60,
    max_file_size: 1024,
    number_of_runs: 1,
    enable_per_process_and_thread_time_limit: false,
    enable_per_process_and_thread_memory_limit: false,
    redirect_stderr_to_stdout: false,
    enable_network: false,
    callback_url: null,
    additional_files: null,
    token: expect.stringMatching(UUID),
    status: { id: 3, description: "Accepted" },
    status_id: 3,
    language: { id: 46, name: expect.stringMatching(/^Bash \(\d/) },
    stdout: null,
    stderr: null,
    compile_output: null,
    message: null,
    time: expect.any(String),
    wall_time: expect.any(String),
    memory: expect.any(Number),
    exit_code: 0,
    exit_signal: null,
    created_at: expect.stringMatching(TIME),
    finished_at: expect.stringMatching(TIME),
  });
});

test("a form is as good as JSON, and other bodies are refused", async () => {
  const body = new URLSearchParams({
    language_id: "46",
    source_code: "echo 'a+b & é'",
    enable_network: "false",
    cpu_time_limit: "",
  });
  const posted = (init: object) =>
    json(send("/submissions?wait=true", { method: "POST", ...init }));
  expect(await posted({ body })).toMatchObject({ status: 201, body: { stdout: "a+b & é\n" } });
  expect((await posted({ body: "text" })).status).toBe(415);
  expect(
    await posted({ body: "{", headers: { "content-type": "application/json" } }),
  ).toMatchObject({
    status: 400,
    body: { error: expect.any(String) },
  });
});

test("a parameter may be in the body, as text, unless the query has it", async () => {
  const given = { wait: "true", base64_encoded: "true", fields: "stdout" };
  const body = bash(base64("echo a"), given);
  expect((await post("/submissions", body)).body).toEqual({ stdout: "YQo=\n" });
  for (const [query, wait] of [
    ["?wait=false", "true"],
    ["", true],
  ] as const)
    expect(Object.keys((await post(`/submissions${query}`, { ...body, wait })).body)).toEqual([
      "token",
    ]);
});

test("base64 carries any bytes, and without it only bytes that are no UTF-8 are refused", async () => {
  const bytes = Buffer.from(Array.from({ length: 100 }, (_, index) => 255 - index));
  const sent = bash(base64("cat; exit 1"), { stdin: base64(bytes).replace(/.{7}/g, "$&\r\n ") });
  const { stdout, stdin, message, token } = await run(sent, "&base64_encoded=true");
  expect(stdout.split("\n").map((line: string) => line.length)).toEqual([60, 60, 16, 0]);
  expect([Buffer.from(stdout, "base64"), stdin, atob(message)]).toEqual([
    bytes,
    stdout,
    "Exited with error status 1",
  ]);
  const error = expect.stringContaining("use base64_encoded=true");
  expect(await get(`/submissions/${token}?base64_encoded=1`)).toMatchObject({
    status: 400,
    body: { error },
  });
  expect((await get(`/submissions/${token}?fields=source_code`)).body).toEqual({
    source_code: "cat; exit 1",
  });
  const waited = await post("/submissions?wait=true", bash("printf '\\377'"));
  expect([waited.status, waited.body]).toEqual([201, { token: expect.any(String), error }]);
});

const inC = { language_id: ID.c };
test.for<[string, object, string]>([
  ["source_code", { source_code: " \n" }, "can't be blank"],
  [
    "source_code",
    { language_id: ID.project, additional_files: zipOf({ run: "" }) },
    "must be blank",
  ],
  ["language_id", { language_id: null }, "can't be blank"],
  ["language_id", { language_id: 999 }, "language with id 999 doesn't exist"],
  ["language_id", { language_id: 70 }, "language with id 70 doesn't exist"],
  ["language_id", { language_id: 4 }, "language with id 4 is archived and cannot be used anymore"],
  ["cpu_time_limit", { cpu_time_limit: 16 }, "must be less than or equal to 15.0"],
  ["memory_limit", { memory_limit: 1 }, "must be greater than or equal to 2048"],
  ["number_of_runs", { number_of_runs: "many" }, "is not a number"],
  ["callback_url", { callback_url: "nowhere" }, "must start with http"],
  ["stdin", { stdin: {} }, "must be a string"],
  ["enable_network", { enable_network: true }, "enabling network is not allowed"],
  ["enable_network", { enable_network: "1" }, "enabling network is not allowed"],
  ["compiler_options", { compiler_options: "-O2" }, "only allowed for compiled languages"],
  ["compiler_options", { ...inC, compiler_options: "-fplugin=x.so" }, "is not allowed"],
  ["compiler_options", { ...inC, compiler_options: "-w ".repeat(200) }, "is too long"],
  ["command_line_arguments", { command_line_arguments: "'a" }, "is not closed"],
  ["additional_files", { additional_files: base64("text") }, "no zip"],
  ["additional_files", { additional_files: zipOf({ "../a": "" }) }, "no zip"],
  [
    "additional_files",
    { ...inC, compiler_options: "-w", additional_files: zipOf({ "-a": "" }) },
    "must not start",
  ],
  [
    "additional_files",
    { additional_files: zipOf({ a: "0".repeat(33 * 2 ** 20) }) },
    "more than 32 MiB",
  ],
  ["additional_files", { language_id: ID.project, source_code: "" }, "can't be blank"],
  [
    "additional_files",
    { language_id: ID.project, source_code: "", additional_files: zipOf({ a: "" }) },
    "`run`",
  ],
])("a wrong %s is refused (%#)", async ([field, given, message]) => {
  const { status, body } = await post("/submissions", bash("true", given));
  expect([status, body]).toEqual([422, { [field]: [expect.stringContaining(message)] }]);
});

test("whatever one attribute holds, the answer is a verdict or a refusal", async () => {
  const fields = Object.keys(await run(bash("true"))).filter((field) => field !== "callback_url");
  const values = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.double({ min: 0, max: 3 }),
    fc.constantFrom("\0", "1e999", "\\"),
  );
  const isAnswered = fc.asyncProperty(
    fc.constantFrom(...fields.slice(1, 19)),
    values,
    async (field, value) => {
      const { status, body } = await post(
        "/submissions?wait=true",
        bash("true", { [field]: value }),
      );
      expect(
        status === 422 || (status === 201 && body.status.id !== 13),
        JSON.stringify(body),
      ).toBe(true);
    },
  );
  await fc.assert(isAnswered, { seed: Number(process.env.SEED ?? 1), numRuns: 100 });
});

test("each submission's callback is a PUT of its default fields, in base64", async ({
  onTestFinished,
}) => {
  const heard: Record<string, object> = {};
  const receiver = createServer((request, response) => {
    void readJson(request).then((body) => {
      heard[`${request.method} ${request.url}`] = body as object;
      response.end();
    });
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void receiver.close());
  await once(receiver, "listening");
  const to = (path: string) => ({
    callback_url: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}${path}`,
  });
  const submissions = [
    bash("cat", { stdin: "a", ...to("/a") }),
    bash("cat", { stdin: "b", ...to("/b") }),
    { language_id: ID.c, source_code: "x", ...to("/c") },
  ];
  const { body } = await post("/submissions/batch", { submissions });
  await expect.poll(() => Object.keys(heard).length).toBe(3);
  for (const [index, path] of ["/a", "/b", "/c"].entries())
    expect(heard[`PUT ${path}`]).toEqual(
      (await get(`/submissions/${body[index].token}?base64_encoded=true`)).body,
    );
  expect(heard).toMatchObject({ "PUT /b": { stdout: "Yg==\n" }, "PUT /c": { status: { id: 6 } } });
});

test("only a finished submission can be deleted, and the list has the newest first", async () => {
  const [older, newer] = [await run(bash("echo 1")), await run(bash("echo 2"))];
  const { body: listed } = await get("/submissions?per_page=2&fields=token");
  expect(listed.submissions).toEqual([{ token: newer.token }, { token: older.token }]);
  const total_count = listed.meta.total_count;
  expect(listed.meta).toEqual({
    current_page: 1,
    next_page: 2,
    prev_page: null,
    total_pages: Math.ceil(total_count / 2),
    total_count,
  });
  expect((await get("/submissions?page=2&per_page=1")).body.submissions[0].token).toBe(older.token);
  expect((await get("/submissions?page=-1")).body).toEqual({ error: "invalid page: -1" });
  expect(await json(remove(newer.token))).toMatchObject({
    status: 200,
    body: { stdout: "Mgo=\n" },
  });
  expect([
    (await get(`/submissions/${newer.token}`)).status,
    (await remove(newer.token)).status,
  ]).toEqual([404, 404]);
  expect((await get("/submissions")).body.meta.total_count).toBe(total_count - 1);

  const { body, headers } = await post("/submissions", bash("sleep 19", { wall_time_limit: 20 }));
  const read = async () => (await get(`/submissions/${body.token}`)).body;
  await expect.poll(read).toMatchObject({ status: { id: 2 }, stdout: null, time: null });
  expect((await json(remove(body.token))).body.error).toBe(
    "submission cannot be deleted because its status is 2 (Processing)",
  );
  expect((await get("/workers")).body).toMatchObject([{ working: 1, idle: 1 }]);
  await send(`/v1/jobs/${headers.get("x-request-id")}`, { method: "DELETE" });
  expect((await read()).status.id).toBe(13);
});

test("the information routes answer, and an operator's languages have ids", async () => {
  const { body: languages } = await get("/languages");
  const names = languages.map(({ name }: any) => name);
  expect(names).toEqual(names.toSorted());
  expect(languages).toContainEqual({ id: 72, name: "ruby (1.2)" });
  const { id: language_id } = languages.find(({ name }: any) => name === "novel (1.2)");
  expect((await run({ language_id, source_code: "text" })).stdout).toBe("text");
  expect((await get("/languages/all")).body).toContainEqual({
    id: 89,
    name: "Multi-file program",
    is_archived: false,
  });
  expect((await get("/languages/105")).body).toMatchObject({
    id: 105,
    source_file: "main.cpp",
    is_archived: false,
  });
  expect((await get("/languages/999")).status).toBe(404);
  expect((await get("/statuses")).body.at(-1)).toEqual({
    id: 14,
    description: "Exec Format Error",
  });
  expect(Object.keys((await get("/config_info")).body)).toHaveLength(39);
  expect((await get("/workers")).body).toMatchObject([{ available: 2, size: 0 }]);
  const { body: statistics } = await get("/statistics");
  expect(statistics.submissions.total).toBe((await get("/submissions")).body.meta.total_count);
  expect(statistics.languages).toContainEqual({
    language: { id: language_id, name: "novel (1.2)" },
    count: 1,
  });
  expect(await (await send("/version")).text()).toBe("1.13.1");
  for (const path of ["/about", "/system_info", "/isolate", "/license"])
    expect((await send(path)).status).toBe(200);
});

describe("with keys", () => {
  const add = async (...args: string[]) =>
    (
      await runCommand(KILN, ["keys", "add", ...args], {
        env: environment({ KILN_DATA_DIR: server.dataDir }),
      })
    ).stdout.trim();
  let [key, admin] = ["", ""];
  beforeAll(async () => {
    key = await add("site");
    admin = await add("staff", "--role", "admin");
  });

  test("a key submits, a token alone polls, and an admin's key lists and deletes", async () => {
    const statusOf = async (path: string, headers = {}, method = "GET") =>
      (await send(path, { method, headers: { "content-type": "application/json", ...headers } }))
        .status;
    const refused = await send("/languages", { headers: { "X-Auth-Token": "wrong" } });
    expect([refused.status, await refused.text()]).toEqual([401, ""]);
    expect(await statusOf("/submissions", {}, "POST")).toBe(401);
    expect(await statusOf(`/authenticate?X-Auth-Token=${key}`, {}, "POST")).toBe(200);

    const asSite = { "X-Auth-Token": key };
    const { token } = (await post("/submissions?wait=true", bash("true"), asSite)).body;
    expect([
      await statusOf(`/submissions/${token}`),
      await statusOf(`/submissions/batch?tokens=${token}`),
    ]).toEqual([200, 200]);
    expect((await remove(token)).status).toBe(401);
    for (const [path, method] of [
      ["/authorize", "POST"],
      ["/submissions", "GET"],
      [`/submissions/${token}`, "DELETE"],
    ] as const) {
      const given = [
        asSite,
        { ...asSite, "X-Auth-User": key },
        { ...asSite, "X-Auth-User": admin },
      ];
      const statuses = [];
      for (const headers of given) statuses.push(await statusOf(path, headers, method));
      expect(statuses, path).toEqual([403, 403, 200]);
    }
    for (const secret of [key, token]) expect(server.log()).not.toContain(secret);
  });

  test.skipIf(!existsSync(PYTHON))("Judge0's own Python SDK works", async () => {
    const script = join(import.meta.dirname, "judge0-sdk.py");
    const { stdout, stderr } = await runCommand(PYTHON, ["-I", script, server.url, key], {
      env: {},
    });
    expect(stderr).toBe("");
    expect(JSON.parse(stdout)).toEqual({
      version: "1.13.1",
      batchSize: 20,
      statuses: 14,
      sourceFile: "script.py",
      greeting: ["héllo wörld\n", 3, 64_000, true],
      cases: Array.from({ length: 22 }, (_, n) => (n === 3 ? 4 : 3)),
      reader: "from a file",
      project: "ran\n",
      wrong: [6, true],
      later: "42\n",
    });
  });
});
