// What becomes of programs that come through Judge0's protocol.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { compare, withoutPadding } from "../../src/judge/compare.ts";
import { base64, bash, ID, judge0, zipOf } from "../support/judge0.ts";
import { burn, c as cFiles } from "../support/judging.ts";
import { startServer } from "../support/kiln.ts";

const server = await startServer();
afterAll(() => server.remove());
const { run, has, get, post, finished } = judge0(server);

const c = (body: string, extra = {}, before = "") => ({
  language_id: ID.c,
  source_code: cFiles(body, before)["main.c"],
  ...extra,
});

test.for([
  [50, '#include <stdio.h>\n#include <math.h>\nint main(int n) { printf("%g", sqrt(1764 * n)); }'],
  [54, '#include <cstdio>\nint main() { std::puts("42"); }'],
  [ID.cpp, '#include <cstdio>\nint main() { std::puts("42"); }'],
  [71, "print(42)"],
  [62, "public class Main { public static void main(String[] a) { System.out.println(42); } }"],
  [63, "const f = () => f() + 1; try { f() } catch { console.log(42) }"],
  [73, 'fn main() { println!("42"); }'],
  [ID.bash, "\ufeffif true; then\r\n  echo 42\r\nfi\r\n"],
  [ID.text, "42"],
  [ID.mc, "def main() printdln(42)"],
  [
    ID.llvm,
    "declare i32 @putchar(i32)\ndefine i32 @main() {\ncall i32 @putchar(i32 52)\ncall i32 @putchar(i32 50)\nret i32 0 }",
  ],
] as const)("language %s runs", async ([language_id, source_code], { skip }) => {
  skip(!(await has(language_id)), "it is not installed");
  const { stdout, status } = await run({ language_id, source_code, memory_limit: 256_000 });
  expect([stdout?.trim(), status.id]).toEqual(["42", 3]);
});

test.for([
  [62, "class Main { public static void main(String[] a) {} }", "-encoding UTF-8 -Xlint"],
  [73, "fn main() {}", "--edition 2021 -C opt-level=2"],
] as const)("language %s takes its usual options", async (given, { skip }) => {
  const [language_id, source_code, compiler_options] = given;
  skip(!(await has(language_id)), "it is not installed");
  expect(await run({ language_id, source_code, compiler_options })).toMatchObject({ status_id: 3 });
});

test("an executable runs as it is, and other bytes do not", async () => {
  const executable = (bytes: Buffer) =>
    run(
      { language_id: ID.executable, source_code: base64(bytes), command_line_arguments: "hi" },
      "&base64_encoded=true",
    );
  expect(await executable(readFileSync("/usr/bin/echo"))).toMatchObject({
    status_id: 3,
    stdout: "aGkK\n",
  });
  expect((await executable(Buffer.from("\x7fELF\0\0\0"))).status_id).toBe(14);
});

const killed = (status_id: number, exit_signal: number) => ({
  status_id,
  exit_code: 0,
  exit_signal,
  message: `Caught fatal signal ${exit_signal}`,
});
const OUT_OF_MEMORY = { status_id: 11, exit_code: 137, message: "Exited with error status 137" };
const RECURSES =
  "int f(int n) { volatile char a[1000]; a[0] = 0; return n ? f(n - 1) + a[0] : 0; }";
const OLD_C = `#include <stdlib.h>
order(int *a, int *b) { return *a - *b; }
main() { int a[] = {2, 1}, *p = 1; qsort(a, 2, sizeof *a, order); printf("%d", *a); }`;
const LARGE_ARRAY = "char a[400 << 20];";
const FORKS = 'printf("%d", fork() < 0); wait(0);';

test.for<[string, object, object]>([
  [
    "an exit code",
    c("return 3;", { expected_output: "x" }),
    { status_id: 11, exit_code: 3, exit_signal: null, message: "Exited with error status 3" },
  ],
  ["SIGSEGV", c("*(volatile int *)0 = 1;"), killed(7, 11)],
  ["SIGFPE", c("raise(SIGFPE);"), killed(9, 8)],
  ["SIGABRT", c("abort();"), killed(10, 6)],
  ["another signal", c("raise(SIGUSR1);"), killed(12, 10)],
  ["a signal without a name", c("raise(40);"), killed(12, 40)],
  [
    "CPU time",
    c("for (;;);", { cpu_time_limit: 0.1, cpu_extra_time: 0 }),
    { status_id: 5, message: "Time limit exceeded", exit_code: 0 },
  ],
  [
    "extra time",
    c(`${burn(500)} puts("end");`, { cpu_time_limit: 0.1, cpu_extra_time: 2 }),
    { status_id: 5, stdout: "end\n" },
  ],
  [
    "wall time",
    c("pause();", { wall_time_limit: 1 }),
    { status_id: 5, message: "Time limit exceeded (wall clock)" },
  ],
  ["memory", c("memset(malloc(40 << 20), 1, 40 << 20);", { memory_limit: 16_000 }), OUT_OF_MEMORY],
  ["a stack that suffices", c("f(4000);", { stack_limit: 8000 }, RECURSES), { status_id: 3 }],
  ["a stack that does not", c("f(4000);", { stack_limit: 2000 }, RECURSES), killed(7, 11)],
  ["the least stack", c("", { stack_limit: 1 }), { status_id: 3 }],
  ["no limit on the stack", c("f(80000);", { stack_limit: 0 }, RECURSES), { status_id: 3 }],
  [
    "one process",
    c(FORKS, { max_processes_and_or_threads: 1, additional_files: zipOf({ a: "" }) }),
    { status_id: 3, stdout: "1" },
  ],
  ["two processes", c(FORKS, { max_processes_and_or_threads: 2 }), { stdout: "00" }],
  [
    "too much output",
    c('for (;;) putchar("x"[0]);', { max_file_size: 2 }),
    { ...killed(8, 25), stdout: "x".repeat(2048) },
  ],
  [
    "two streams that each fit",
    c('printf("%1024s", ""); fprintf(stderr, "%1024s", "");', { max_file_size: 1 }),
    { status_id: 3 },
  ],
  [
    "too large a file",
    c('fprintf(fopen("a", "w"), "%2000s", "");', { max_file_size: 1 }),
    killed(8, 25),
  ],
  ["no file at all", c('fputs("a", fopen("a", "w"));', { max_file_size: 0 }), killed(8, 25)],
  [
    "merged streams",
    bash("echo 1; echo 2 >&2; echo 3", { redirect_stderr_to_stdout: true }),
    { stdout: "1\n2\n3\n", stderr: null },
  ],
  [
    "/dev/stderr among them",
    bash("echo 2 >/dev/stderr", { redirect_stderr_to_stdout: "true" }),
    { stdout: "2\n", stderr: null },
  ],
  [
    "arguments",
    bash('printf "[%s]" "$@"', { command_line_arguments: `a "b c" '*' $(d);` }),
    { stdout: "[a][b c][*][(d)]" },
  ],
  [
    "options",
    c('printf("%d", N);', { compiler_options: "-O2 -DN=7 -lm -s -std=gnu11" }),
    { stdout: "7" },
  ],
  [
    "the options of Judge0's editor",
    {
      language_id: 54,
      source_code: "static_assert(__cplusplus == 201703); int main() {}",
      compiler_options: "-O3 --std=c++17 -Wall -Wextra -Werror -Wfatal-errors -pedantic-errors",
    },
    { status_id: 3 },
  ],
  ["C that clang 7 took", { language_id: ID.c, source_code: OLD_C }, { status_id: 3, stdout: "1" }],
  [
    "the same with -Werror",
    { language_id: ID.c, source_code: "main() {}", compiler_options: "-Werror" },
    { status_id: 6 },
  ],
  ["the same for a new clang", { language_id: 110, source_code: OLD_C }, { status_id: 6 }],
  ["a large array that is hardly used", c("a[5] = 1;", {}, LARGE_ARRAY), { status_id: 3 }],
  [
    "a large array that is used",
    c("memset(a, 1, 40 << 20);", { memory_limit: 16_000 }, LARGE_ARRAY),
    OUT_OF_MEMORY,
  ],
  ["a warning", c("1 == 2;"), { status_id: 3, compile_output: expect.stringContaining("warning") }],
  [
    "a compile error",
    c("x"),
    {
      status_id: 6,
      compile_output: expect.stringMatching(/^main\.c:\d+:\d+: error/),
      time: null,
      memory: null,
      exit_code: null,
      message: null,
      finished_at: expect.any(String),
    },
  ],
  [
    "a script's syntax error",
    bash("if"),
    { status_id: 11, compile_output: null, stderr: expect.stringContaining("syntax error") },
  ],
  ["no output, as expected", bash("true", { expected_output: "" }), { status_id: 3, stdout: null }],
  ["output, where none is expected", bash("echo a", { expected_output: "" }), { status_id: 4 }],
  [
    "space and NULs at the ends",
    bash("printf 'a \\0\\nb\\0\\0'", { expected_output: "a\r\nb\r\n\r\n" }),
    { status_id: 3 },
  ],
  [
    "space at the start",
    bash("echo ' a'", { expected_output: "a" }),
    { status_id: 4, message: null },
  ],
])("%s", async ([, body, expected]) => {
  expect(await run(body)).toMatchObject(expected);
});

test("outputs are equal exactly when their lines are, without what trails", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab  \t\r\n\n\0".split("")), maxLength: 7 });
  const trimmed = (each: string) => each.replace(/[^ab]+$/, "");
  const normal = (each: string) => trimmed(each.split("\n").map(trimmed).join("\n"));
  const bytes = (each: string) => withoutPadding(Buffer.from(each));
  const agrees = fc.property(text, text, text, (start, a, b) => {
    const isEqual = compare(bytes(start + a), bytes(start + b), { type: "lines" }) === undefined;
    expect(isEqual).toBe(normal(start + a) === normal(start + b));
  });
  fc.assert(agrees, { seed: Number(process.env.SEED ?? 1), numRuns: 3000 });
});

test("repeated runs all happen, are averaged, and stop at a failure", async () => {
  const timed = async (source: string, number_of_runs: number) => {
    const result = await run(bash(source, { number_of_runs }));
    return { ...result, spentMs: Date.parse(result.finished_at) - Date.parse(result.created_at) };
  };
  const four = await timed("sleep 0.2", 4);
  expect(four.spentMs).toBeGreaterThanOrEqual(790);
  expect(1000 * Number(four.wall_time)).toBeGreaterThanOrEqual(200);
  expect(1000 * Number(four.wall_time)).toBeLessThanOrEqual(four.spentMs / 4 + 10);
  const failed = await timed("sleep 1; false", 20);
  expect([failed.status_id, failed.spentMs < 20_000]).toEqual([11, true]);
});

describe("a batch", () => {
  test("of one source is one job, and each run has its own input, limits and verdict", async () => {
    const source_code = `#include <cstdio>\nint main() { int n; scanf("%d", &n); while (n == 7); printf("%d", 2 * n); }`;
    const submissions = Array.from({ length: 20 }, (_, n) => ({
      language_id: ID.cpp,
      source_code,
      stdin: n,
      expected_output: n === 3 ? "wrong" : `${2 * n}`,
      ...(n === 7 && { cpu_time_limit: 0.1, cpu_extra_time: 0 }),
    }));
    const { status, body, headers } = await post("/submissions/batch", { submissions });
    const results = await finished(body.map(({ token }: any) => token));
    expect(results.map(({ status_id, stdout }: any) => [status_id, stdout])).toEqual(
      submissions.map((_, n) => (n === 7 ? [5, null] : [n === 3 ? 4 : 3, `${2 * n}`])),
    );
    const { body: job } = await get(`/v1/jobs/${headers.get("x-request-id")}`);
    expect([status, job.result.runs.length]).toEqual([201, 20]);
  });

  test("keeps its order, with refusals and other programs in between", async () => {
    const submissions = [
      bash("cat", { stdin: "a" }),
      {},
      bash("echo b"),
      bash("cat", { additional_files: "AAAA" }),
      null,
      bash("cat", { stdin: "c" }),
    ];
    const { status, body } = await post("/submissions/batch", { submissions });
    expect([status, body.map((each: object) => Object.keys(each)[0])]).toEqual([
      201,
      ["token", "language_id", "token", "additional_files", "language_id", "token"],
    ]);
    const tokens = body.flatMap(({ token }: any) => token ?? []);
    await finished(tokens);
    const { body: read } = await get("/submissions/batch?fields=stdout", {
      tokens: [randomUUID(), ...tokens].join(),
    });
    expect(read).toEqual({
      submissions: [null, { stdout: "a" }, { stdout: "b\n" }, { stdout: "c" }],
    });
  });

  test("has from 1 to 20 submissions, and needs a good one", async () => {
    const sized = (length: number) =>
      post("/submissions/batch", { submissions: Array.from({ length }, () => ({})) });
    expect((await sized(1)).status).toBe(422);
    for (const empty of [await sized(0), await get("/submissions/batch")])
      expect(empty).toMatchObject({
        status: 400,
        body: { error: "there should be at least one submission in a batch" },
      });
    expect(await sized(21)).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining("equal to 20") },
    });
  });
});

describe("additional files", () => {
  test("are there to include, read and change, but are not compiled and never replace the source", async () => {
    const additional_files = zipOf({
      "main.c": "wrong",
      "unused.c": "wrong",
      "lib/n.c": "#define N 4",
      ".hidden": "2",
    });
    const body = 'FILE *f = fopen(".hidden", "r+"); printf("%d%c", N, getc(f));';
    expect(await run(c(body, { additional_files }, '#include "lib/n.c"'))).toMatchObject({
      stdout: "42",
    });
  });

  test.for(["f.c", "main.c ./f.c", "*.c"])(
    "are compiled if the options say %s",
    async (compiler_options) => {
      const additional_files = zipOf({ "f.c": "int f(void) { return 9; }" });
      expect(
        (await run(c("return f();", { additional_files, compiler_options }, "int f(void);")))
          .exit_code,
      ).toBe(9);
    },
  );

  test.for([
    [71, "import main; print(main.n)", { "main.py": "n = 42" }],
    [63, "console.log(require('n'))", { "node_modules/n/index.js": "module.exports = 42" }],
    [
      62,
      "public class Main { public static void main(String[] a) { System.out.println(N.n()); } }",
      { "N.java": "class N { static int n() { return 42; } }" },
    ],
  ] as const)(
    "can be imported in language %s",
    async ([language_id, source_code, files], { skip }) => {
      skip(!(await has(language_id)), "it is not installed");
      expect(await run({ language_id, source_code, additional_files: zipOf(files) })).toMatchObject(
        { stdout: "42\n" },
      );
    },
  );
});

describe("a multi-file program", () => {
  const project = (files: Record<string, string>, extra = {}) =>
    run({ language_id: ID.project, additional_files: zipOf(files), ...extra });

  test("is compiled and run by its scripts, also from a zipped folder with CRLF", async () => {
    const files = {
      "work/compile": "echo building\r\nmkdir out\r\nclang src/*.c -o out/sum\r\n",
      "work/run": "#!/bin/bash\r\nout/sum\r\n",
      "work/src/main.c": cFiles(
        'int n; scanf("%d", &n); printf("%d", twice(n));',
        "int twice(int);",
      )["main.c"] as string,
      "work/src/twice.c": "int twice(int n) { return 2 * n; }",
      "__MACOSX/work/._run": "",
    };
    expect(await project(files, { stdin: "21", expected_output: "42" })).toMatchObject({
      status_id: 3,
      stdout: "42",
      compile_output: "building\n",
    });
  });

  test.for([
    [50, "gcc a.c", "./a.out", { "a.c": '#include <stdio.h>\nint main() { puts("42"); }' }],
    [71, "", "python3 a.py", { "a.py": "import json; print(42)" }],
    [63, "", "node a.js", { "a.js": "console.log(42)" }],
    [
      62,
      "javac A.java",
      "java A",
      { "A.java": "class A { public static void main(String[] a) { System.out.println(42); } }" },
    ],
    [73, "rustc a.rs", "./a", { "a.rs": 'fn main() { println!("42"); }' }],
  ] as const)("has the tools of language %s", async ([id, compile, script, files], { skip }) => {
    skip(!(await has(id)), "it is not installed");
    expect(await project({ ...files, "compile.sh": compile, "run.sh": script })).toMatchObject({
      stdout: "42\n",
    });
  });

  test.for([
    ["no-such-tool", "no-such-tool: command not found"],
    ["false", "compile: it exited"],
    ["kill -9 $$", "SIGKILL"],
  ])("fails to compile with `%s`", async ([compile = "", said = ""]) => {
    const { status_id, compile_output, stdout } = await project({ compile, run: "echo ran" });
    expect([status_id, stdout]).toEqual([6, null]);
    expect(compile_output).toContain(said);
  });

  test("sees no more of the host than the tools", async () => {
    const looks = `ls ${server.dataDir} /etc/passwd 2>/dev/null; true`;
    expect(await project({ compile: looks, run: looks })).toMatchObject({
      status_id: 3,
      stdout: null,
      compile_output: null,
    });
  });
});

test("each name gives the version of the tool that runs it", async () => {
  const [{ body: listed }, { body: own }] = await Promise.all([
    get("/languages"),
    get("/v1/languages"),
  ]);
  const nameOf = (id: number) => listed.find((each: any) => each.id === id).name;
  expect(nameOf(ID.cpp)).toBe(`C++ (Clang ${own.find(({ id }: any) => id === "cpp").version})`);
  const { stdout } = await run(bash('printf %s "${BASH_VERSION%%(*}"'));
  expect(nameOf(ID.bash)).toBe(`Bash (${stdout})`);
  const said = await run({ language_id: 50, source_code: cFiles("puts(__VERSION__);")["main.c"] });
  expect(nameOf(50)).toContain(/\d+\.\d+\.\d+/.exec(said.stdout)?.[0]);
});
