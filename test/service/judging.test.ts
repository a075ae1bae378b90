// Running, grading and problems over HTTP, and the CI examples against that server.

import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import type { Files } from "../support/building.ts";
import { client } from "../support/http.ts";
import { c, verdictsOf, writeTree } from "../support/judging.ts";
import { environment, KILN, ROOT, run, startServer, temporaryFolder } from "../support/kiln.ts";

const KILN_DATA_DIR = join(temporaryFolder(), "data");
const addKey = async (role: string) =>
  (
    await run(KILN, ["keys", "add", role, "--role", role], { env: environment({ KILN_DATA_DIR }) })
  ).stdout.trim();
const keys = { admin: await addKey("admin"), submitter: await addKey("submitter") };
let server = await startServer({ KILN_DATA_DIR });
afterAll(() => server.remove());
const address = {
  get url() {
    return server.url;
  },
};
const [admin, student] = [client(address, keys.admin), client(address, keys.submitter)];

const inC = (body: string) => ({ language: "c", source: c(body)["main.c"] });
const ECHO = inC("int ch; while ((ch = getchar()) != EOF) putchar(ch);");
const zipOf = (files: Files) =>
  zipSync(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])),
  );
const upload = (name: string, files: Files, as = admin) =>
  as.json(as.send(`/v1/problems/${name}`, { method: "PUT", body: zipOf(files) }));
const kiln = (args: string[], key = keys.submitter, input = "") =>
  run(KILN, args, { input, cwd: ROOT, env: environment({ KILN_URL: server.url, KILN_KEY: key }) });

test("a run gives its verdict, output and measurements, and is a job", async () => {
  const { status, body } = await student.post("/v1/run", { ...ECHO, stdin: "é😀\0\r\n" });
  expect([status, body]).toEqual([
    200,
    {
      id: expect.any(String),
      verdict: "accepted",
      stdout: "é😀\0\r\n",
      stderr: "",
      exitCode: 0,
      signal: null,
      cpuMs: expect.any(Number),
      wallMs: expect.any(Number),
      memoryKiB: expect.any(Number),
      diagnostics: [],
    },
  ]);
  expect((await student.job(body.id)).body).toEqual({ id: body.id, state: "done", result: body });
  expect((await admin.job(body.id)).status).toBe(404);
  expect((await student.post("/v1/run", inC("x"))).body).toMatchObject({
    verdict: "compile_error",
    diagnostics: [{ file: "main.c" }],
  });
});

test("binary and large streams survive", async () => {
  const bytes = Buffer.alloc(20 * 2 ** 20, "\xff\0a", "latin1").toString("base64");
  const { body } = await student.post("/v1/run", {
    ...ECHO,
    stdin: bytes,
    encoding: "base64",
    limits: { outputKiB: 30_000, cpuMs: 20_000 },
  });
  expect([body.verdict, body.stdout === bytes]).toEqual(["accepted", true]);
  expect((await student.post("/v1/run", inC("putchar(255);"))).body).toMatchObject({
    stdout: "\uFFFD",
    stdoutBase64: "/w==",
  });
});

test("a shell can run with a bare body or a form", async () => {
  const bare = student.send("/v1/run?language=c&stdin=hi&cpuMs=100&args=a", {
    method: "POST",
    body: ECHO.source as string,
  });
  expect((await student.json(bare)).body.stdout).toBe("hi");
  const form = new FormData();
  form.append("file", new Blob([ECHO.source as string]), "a.c");
  form.append("stdin", new Blob(["from a file"]), "input.txt");
  expect(
    (await student.json(student.send("/v1/run", { method: "POST", body: form }))).body.stdout,
  ).toBe("from a file");
});

test("a run can be cancelled", async () => {
  const { body } = await student.post(
    "/v1/run",
    { ...inC("sleep(99);"), limits: { wallMs: 99_000 } },
    { prefer: "respond-async" },
  );
  await student.reaches(body.id, "running");
  expect((await student.cancel(body.id)).body.state).toBe("cancelled");
  await expect.poll(() => server.log()).toMatch(new RegExp(`${body.id}.*job cancelled`));
});

const TESTS = [
  { input: "1", expected: "1\r\n", points: 2 },
  { name: "b", group: "g", input: "1.05", expected: "1" },
  { input: "", expected: "" },
];

test("tests in the request are graded, with points, groups and a checker of choice", async () => {
  const grade = async (more = {}) =>
    (await student.post("/v1/grade", { ...ECHO, tests: TESTS, ...more })).body;
  expect(await grade()).toMatchObject({
    verdict: "wrong_answer",
    score: 3,
    maxScore: 4,
    tests: [
      { name: "1", score: 2, group: "" },
      { name: "b", group: "g", message: 'line 1: expected "1", found "1.05"' },
      { verdict: "accepted" },
    ],
  });
  expect(verdictsOf(await grade({ stopOnFailure: true }))).toEqual([
    "accepted",
    "wrong_answer",
    "skipped",
  ]);
  expect((await grade({ checker: { tolerance: 0.1 } })).verdict).toBe("accepted");
  expect(
    (
      await grade({
        checker: { type: "kattis", files: [{ name: "v.c", content: "int main() { return 42; }" }] },
      })
    ).score,
  ).toBe(4);
});

test.each([
  ["/v1/run", { limits: { cpuMs: 0 } }, 400, "`limits.cpuMs` must be >= 10"],
  ["/v1/run", { limits: { memoryMiB: 99_999 } }, 400, "must be <= 4096"],
  ["/v1/run", { stdn: "" }, 400, "did you mean `stdin`?"],
  ["/v1/run", { stdin: "!", encoding: "base64" }, 400, "`stdin` is not base64"],
  ["/v1/run", { args: ["\0"] }, 400, "without NUL"],
  ["/v1/run", { language: "cobol" }, 400, "must be one of mc"],
  ["/v1/grade", {}, 400, "send `tests`, or name a `problem`"],
  ["/v1/grade", { tests: [{ input: "" }] }, 400, "needs `expected`"],
  ["/v1/grade", { tests: TESTS, checker: { type: "exact", tolerance: 1 } }, 400, "compares bytes"],
  ["/v1/grade", { tests: TESTS, checker: { files: [] } }, 400, "has no `files`"],
  ["/v1/grade", { problem: "p", limits: {} }, 400, "the problem alone sets `limits`"],
  ["/v1/grade", { problem: "p", reveal: true }, 403, "an admin's key"],
  ["/v1/grade", { problem: "absent" }, 404, "no problem called `absent`"],
])("%s with %j is refused", async (path, fields, status, detail) => {
  expect((await student.post(path, { ...ECHO, ...fields })).body).toMatchObject({
    status,
    detail: expect.stringContaining(detail),
  });
});

test("only an admin keeps problems, and sees their hidden parts", async () => {
  const files = {
    "p/problem.yaml": "SECRETkey: 1",
    "p/data/secret/1.in": "SECRET",
    "p/data/secret/1.ans": "SECRETanswer",
  };
  expect((await upload("p", files, student)).status).toBe(403);
  expect((await upload("p", files)).body).toMatchObject({
    name: "p",
    tests: 1,
    hiddenTests: 1,
    notes: [expect.stringContaining("SECRETkey"), expect.any(String)],
  });
  const { body } = await student.post("/v1/grade", { ...ECHO, problem: "p" });
  const paths = [
    "/v1/problems",
    "/v1/problems/p",
    `/v1/jobs/${body.id}`,
    `/v1/jobs/${body.id}/events`,
  ];
  const told = await Promise.all(paths.map(async (path) => (await student.send(path)).text()));
  expect([
    body.verdict,
    told.every((text) => /"(p|wrong_answer)"/.test(text)),
    /SECRET/.test(told.join() + server.log()),
  ]).toEqual(["wrong_answer", true, false]);
  expect(
    (await admin.post("/v1/grade", { ...ECHO, problem: "p" })).body.tests[0].message,
  ).toBeUndefined();
  expect(
    (await admin.post("/v1/grade", { ...ECHO, problem: "p", reveal: true })).body.tests[0].message,
  ).toContain("SECRETanswer");
  expect((await student.send("/v1/problems/p", { method: "DELETE" })).status).toBe(403);
  expect((await admin.send("/v1/problems/p", { method: "DELETE" })).status).toBe(204);
  expect((await admin.send("/v1/problems/p")).status).toBe(404);
});

test("a faulty upload is refused, and leaves the problem as it was", async () => {
  const { body: before } = await upload("q", { "1.in": "", "1.ans": "" });
  const faulty = {
    "1.in": "",
    "1.ans": "",
    "kiln.yaml": "checker: {type: kattis, files: v.c}",
    "v.c": "x",
  };
  expect((await upload("q", faulty)).body).toMatchObject({
    status: 422,
    detail: expect.stringContaining("the checker does not compile"),
  });
  expect((await upload("q", { "1.in": "" })).body).toMatchObject({
    status: 422,
    detail: expect.stringContaining("has no answer"),
  });
  expect((await admin.json(admin.send("/v1/problems/q"))).body.revision).toBe(before.revision);
});

test("a problem survives a restart and the loss of the cache, and a job keeps its revision", async () => {
  await upload("r", { "1.in": "old", "1.ans": "old" });
  await server.stop();
  rmSync(join(KILN_DATA_DIR, "cache"), { recursive: true });
  server = await startServer({ KILN_DATA_DIR, KILN_WORKERS: "0" });
  const { body } = await student.post(
    "/v1/grade",
    { ...inC('puts("old");'), problem: "r" },
    { prefer: "respond-async" },
  );
  await admin.send("/v1/problems/r", { method: "DELETE" });
  await server.stop();
  server = await startServer({ KILN_DATA_DIR });
  await upload("r", { "1.in": "new", "1.ans": "new" });
  await student.reaches(body.id, "done");
  expect((await student.job(body.id)).body.result.verdict).toBe("accepted");
  expect(
    (await student.post("/v1/grade", { ...inC('puts("old");'), problem: "r" })).body.verdict,
  ).toBe("wrong_answer");
  expect(readdirSync(join(KILN_DATA_DIR, "kept/problems"))).toContain("r.json");
});

test("the server says how it measures", async () => {
  expect((await admin.json(admin.send("/readyz"))).body.accounting).toMatch(
    /^(cgroup v[12]|polling)$/,
  );
});

test("the command line uploads, runs and grades a class through the server", async () => {
  expect(await kiln(["problems", "add", "examples/problems/sum"], keys.admin)).toMatchObject({
    status: 0,
  });
  expect((await kiln(["problems", "list"])).stdout).toMatch(/^sum +Sum +7 /m);
  expect(
    await kiln(["run", "examples/class/student-1.cpp"], keys.submitter, "2 3 4"),
  ).toMatchObject({ status: 0, stdout: "7\n" });
  const { status, stdout } = await kiln([
    "grade",
    "sum",
    "--class",
    "examples/class",
    "--report",
    "csv",
  ]);
  expect([status, stdout.match(/(?<=^student-\d,)\w+/gm)]).toEqual([
    0,
    ["accepted", "wrong_answer", "accepted", "compile_error", "time_limit"],
  ]);
  expect(stdout).not.toContain("2002999999999");
  expect(await kiln(["grade", "sum", "--class", "examples/class"], "wrong")).toMatchObject({
    status: 2,
    stdout: "",
  });
});

const has = async (...programs: string[]) =>
  (await run("sh", ["-c", programs.map((each) => `command -v ${each}`).join(" && ")])).status === 0;
const solution = (name: string) => readFileSync(join(ROOT, "examples/class", name));

test("the GitLab example reports, and fails the job unless all tests pass", async ({ skip }) => {
  skip(!(await has("git", "curl")), "git or curl is missing");
  const { script, variables } = parse(
    readFileSync(join(ROOT, "examples/ci/gitlab-ci.yml"), "utf8"),
  ).grade;
  for (const [name, status, failures] of [
    ["student-1.cpp", 0, 0],
    ["student-2.c", 1, 1],
  ] as const) {
    const cwd = writeTree({ [`src/${name}`]: solution(name), "src/README.md": "" });
    const commit =
      "git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a";
    const env = environment({ ...variables, KILN_URL: server.url, KILN_KEY: keys.submitter });
    expect(await run("sh", ["-ec", [commit, ...script].join("\n")], { cwd, env })).toMatchObject({
      status,
    });
    expect(readFileSync(join(cwd, "report.xml"), "utf8")).toContain(
      `tests="7" failures="${failures}"`,
    );
  }
});

test("the Gradescope example writes its results", async ({ skip }) => {
  skip(!(await has("zip", "curl")), "zip or curl is missing");
  const AUTOGRADER = writeTree({ "submission/my work/a.c": solution("student-2.c") });
  cpSync(join(ROOT, "examples/ci/gradescope"), join(AUTOGRADER, "source"), { recursive: true });
  writeTree(
    { "source/settings.sh": `KILN_URL=${server.url}\nKILN_KEY=${keys.submitter}\nPROBLEM=sum\n` },
    AUTOGRADER,
  );
  mkdirSync(join(AUTOGRADER, "results"));
  expect(
    await run(join(AUTOGRADER, "source/run_autograder"), [], { env: environment({ AUTOGRADER }) }),
  ).toMatchObject({ status: 0 });
  expect(JSON.parse(readFileSync(join(AUTOGRADER, "results/results.json"), "utf8"))).toMatchObject({
    score: 6,
  });
});
