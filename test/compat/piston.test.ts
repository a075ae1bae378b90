// Piston's routes, and its client from npm.

// @ts-expect-error It has no types.
import piston from "piston-client";
import { afterAll, expect, test } from "vitest";
import { client } from "../support/http.ts";
import { c as cFiles } from "../support/judging.ts";
import { environment, KILN, run, startServer } from "../support/kiln.ts";

const server = await startServer();
afterAll(() => server.remove());
const { post, send, json } = client(server);
const { body: runtimes } = await json(send("/api/v2/runtimes"));

const program = (language: string, content: string, extra = {}) => ({
  language,
  version: "*",
  files: [{ content }],
  ...extra,
});
const bash = program.bind(null, "bash");
const c = (body: string, extra = {}) => program("c", cFiles(body)["main.c"] as string, extra);
const execute = (body: object, headers = {}) => post("/api/v2/execute", body, headers);
const MEASURED = {
  cpu_time: expect.any(Number),
  wall_time: expect.any(Number),
  memory: expect.any(Number),
};
const CLEAN = { code: 0, signal: null, status: null, message: null, ...MEASURED };

test("piston-client works", async () => {
  const own = piston({ server: server.url });
  expect(await own.runtimes()).toContainEqual(
    expect.objectContaining({ language: "c++", aliases: ["cpp", "g++"] }),
  );
  const source =
    "#include <iostream>\nint main(int n, char **args) { int a; std::cin >> a; std::cout << 2 * a << args[n - 1]; }";
  expect(await own.execute("c++", source, { stdin: "21" })).toEqual({
    language: "c++",
    version: runtimes.find(({ language }: any) => language === "c++").version,
    run: { stdout: "423", stderr: "", output: "423", ...CLEAN },
    compile: { stdout: "", stderr: "", output: "", ...CLEAN },
  });
  expect(await own.execute("cobol", "", { version: "1" })).toEqual({
    message: "cobol-1 runtime is unknown",
  });
});

test("both prefixes serve, a script has no compile stage, and stdin ends with a line feed", async () => {
  expect((await json(send("/api/v2/piston/runtimes"))).body).toEqual(runtimes);
  for (const { version } of runtimes) expect(version).toMatch(/^\d+\.\d+\.\d+$/);
  const { status, body } = await post("/api/v2/piston/execute", program("sh", "cat"));
  expect([status, body]).toEqual([
    200,
    {
      language: "bash",
      version: expect.any(String),
      run: { stdout: "\n", stderr: "", output: "\n", ...CLEAN },
    },
  ]);
  expect(await json(send("/api/v2/packages"))).toMatchObject({
    status: 404,
    body: { message: "Not Found" },
  });
});

test("a version is a range, which the true version or the public service's must fit", async () => {
  const { version } = runtimes.find(({ language }: any) => language === "llvm_ir");
  const asking = async (range: string) =>
    (await execute(program("ll", "define i32 @main() { ret i32 0 }", { version: range }))).body;
  for (const range of [version, ">=16", "12.0.1"])
    expect(await asking(range)).toMatchObject({ version, run: { code: 0 } });
  for (const range of ["3.x", "newest"])
    expect(await asking(range)).toEqual({ message: `ll-${range} runtime is unknown` });
});

test.for<[string, object[]]>([
  [
    "c",
    [
      { name: "n.h", content: "int n(void);" },
      { content: '#include <stdio.h>\n#include "n.h"\nint main() { printf("%d\\n", n()); }' },
      { name: "n", content: "int n(void) { return 42; }" },
    ],
  ],
  [
    "python",
    [
      { name: "start", content: "import main; print(main.n)" },
      { name: "main.py", content: "n = 42" },
    ],
  ],
  [
    "javascript",
    [
      { content: "console.log(require('./lib/n.js'))" },
      { name: "lib/n.js", content: "module.exports = 42" },
    ],
  ],
  [
    "java",
    [
      {
        content:
          "public class Any { public static void main(String[] a) { System.out.println(42); } }",
      },
    ],
  ],
  [
    "rust",
    [
      { content: 'mod n; fn main() { println!("{}", n::N); }' },
      { name: "n.rs", content: "pub const N: i32 = 42;" },
    ],
  ],
  ["mc", [{ content: "def main() printdln(42)" }]],
  [
    "bash",
    [
      { name: "a", content: "NA==", encoding: "base64" },
      { content: "cat a d/b" },
      { name: "d/b", content: "320a", encoding: "hex" },
    ],
  ],
])("the first text starts a program in %s", async ([language, files], { skip }) => {
  skip(!runtimes.some((each: any) => each.language === language), "it is not installed");
  expect((await execute({ language, version: "*", files })).body.run).toMatchObject({
    output: "42\n",
    code: 0,
  });
});

/** Each line waits until Kiln has read the one before. */
const IN_TURN = cFiles(
  'for (int n = 1; n <= 3; n++) { int fd = 2 - n % 2, unread = 1; dprintf(fd, "%d\\n", n); while (!ioctl(fd, FIONREAD, &unread) && unread) usleep(1000); }',
  "#include <sys/ioctl.h>",
)["main.c"] as string;

const killed = (status: string, signal = "SIGKILL") => ({ code: null, signal, status });
test.for<[string, object, object]>([
  ["an exit code", bash("exit 3"), { code: 3, signal: null, status: "RE" }],
  ["C that GCC 10 took", program("c", "main() { exit(3); }"), { code: 3 }],
  ["a large array", program("c", "char a[400 << 20]; int main() { a[5] = 1; }"), { code: 0 }],
  ["a signal", c("abort();"), killed("SG", "SIGABRT")],
  [
    "wall time",
    c("pause();", { run_timeout: 100 }),
    { ...killed("TO"), message: "Time limit exceeded (wall clock)" },
  ],
  [
    "CPU time",
    c("for (;;);", { run_cpu_time: 100 }),
    { ...killed("TO"), message: "Time limit exceeded" },
  ],
  [
    "memory",
    c("char *volatile p = malloc(40 << 20); memset(p, 1, 40 << 20);", { run_memory_limit: 16e6 }),
    killed("SG"),
  ],
  [
    "stdout",
    bash("yes"),
    { ...killed("OL"), message: "stdout length exceeded", stdout: "y\n".repeat(2 ** 19) },
  ],
  ["stderr", bash("echo a; yes >&2"), { ...killed("EL"), stdout: "a\n" }],
  [
    "arguments",
    bash('printf "[%s]" "$@"', { args: ["a b", "$(c)", 1] }),
    { stdout: "[a b][$(c)][1]" },
  ],
  ["both streams", program("c", IN_TURN), { stdout: "1\n3\n", stderr: "2\n", output: "1\n2\n3\n" }],
])("%s", async ([, body, expected]) => {
  expect((await execute(body)).body.run).toMatchObject(expected);
});

test("if compiling fails, the run is a copy of that stage", async () => {
  const { status, body } = await execute(c("x"));
  expect([status, body.run]).toEqual([200, body.compile]);
  expect(body.compile).toMatchObject({
    code: 1,
    status: "RE",
    stderr: expect.stringContaining("error"),
  });
});

test.for<[object, string]>([
  [{ language: 1 }, "language is required as a string"],
  [{ version: undefined }, "version is required as a string"],
  [{ files: {} }, "files is required as an array"],
  [{ files: [null] }, "files[0].content is required as a string"],
  [{ files: [] }, "files must include at least one utf8 encoded file"],
  [{ files: [{ content: "x", encoding: "hex" }] }, "files[0].content is not hex"],
  [{ files: [{ name: "../a", content: "" }] }, "must be a relative path"],
  [{ files: [{ content: "" }, { name: "/a", content: "" }] }, "must be a relative path"],
  [{ run_timeout: "1" }, "If specified, run_timeout must be a number"],
  [{ run_cpu_time: 1e9 }, "run_cpu_time cannot exceed the configured limit of 60000"],
  [{ compile_timeout: -1 }, "compile_timeout must be non-negative"],
  [{ args: "a" }, "args must be an array"],
  [{ stdin: 1 }, "stdin must be a string"],
])("%j is refused", async ([given, message]) => {
  expect(await execute(bash("", given))).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining(message) },
  });
});

test("a body that is no JSON gets a message, and no stack trace", async () => {
  const sent = (type: string) =>
    json(send("/api/v2/execute", { method: "POST", body: "{", headers: { "content-type": type } }));
  const { status, body } = await sent("application/json");
  expect([status, body]).toEqual([400, { message: expect.stringMatching(/^[^\n]*JSON[^\n]*$/) }]);
  expect(await sent("text/html")).toMatchObject({
    status: 415,
    body: { message: "requests must be of type application/json" },
  });
});

test("a key may come with or without its scheme", async () => {
  const { stdout } = await run(KILN, ["keys", "add", "site"], {
    env: environment({ KILN_DATA_DIR: server.dataDir }),
  });
  const given = [
    {},
    { authorization: "wrong" },
    { authorization: stdout.trim() },
    { authorization: `Bearer ${stdout.trim()}` },
  ];
  const answers = await Promise.all(given.map((headers) => execute(bash("true"), headers)));
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 200, 200]);
});
