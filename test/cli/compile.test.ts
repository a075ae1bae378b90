import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import {
  type Env,
  environment,
  KILN,
  ROOT,
  run,
  startServer,
  temporaryFolder,
} from "../support/kiln.ts";

const server = await startServer();
afterAll(() => server.remove());

function workspace(env: Env = {}) {
  const cwd = temporaryFolder();
  cpSync(join(ROOT, "examples"), cwd, { recursive: true });
  const options = { cwd, env: environment({ KILN_DATA_DIR: join(cwd, "data"), ...env }) };
  const shell = (line: string, input = "") =>
    run("bash", ["-c", `kiln() { "${process.execPath}" "${KILN}" "$@"; }; ${line}`], {
      ...options,
      input,
    });
  return { shell, path: (name: string) => join(cwd, name) };
}

describe.each<[string, Env]>([
  ["without a server", {}],
  ["with a server", { KILN_URL: server.url }],
])("%s", (_, env) => {
  const { shell, path } = workspace(env);

  test("links files into a program that runs", async () => {
    const line =
      "kiln compile course/gcd.mc course/main.cpp --emit executable -O2 -f -Wall -o gcd && ./gcd";
    expect(await shell(line)).toMatchObject({ status: 0, stdout: "21 in 4 steps\n", stderr: "" });
    expect(existsSync(path("data"))).toBe(!env.KILN_URL);
  });

  test("reads stdin and writes stdout", async () => {
    expect(
      (await shell("kiln compile - -l mc -e asm -t aarch64", "def f(a b) a * b")).stdout,
    ).toMatch(/mul\s+x/);
  });

  test("a wrong program exits 1, with its messages and no file", async () => {
    writeFileSync(path("bad.mc"), "def f() x\ndef g() y");
    const { status, stdout, stderr } = await shell("kiln compile bad.mc -o bad.ll");
    expect([status, stdout, existsSync(path("bad.ll"))]).toEqual([1, "", false]);
    expect(stderr.match(/^bad.mc:\d+:\d+/gm)).toEqual(["bad.mc:1:9", "bad.mc:2:9"]);
  });

  test("takes templates", async () => {
    writeFileSync(path("t.json"), '\uFEFF{"IntLiteral": "7"}');
    expect((await shell("kiln compile - -l mc --templates t.json", "def f() 1")).stdout).toContain(
      "ret i64 7",
    );
  });
});

const { shell, path } = workspace();

test("the two ways give the same bytes, whatever the umask", async () => {
  const line = "kiln compile fib.mc -e executable";
  const [here, there] = [
    await shell(`umask 077; ${line}`),
    await shell(`${line} --url ${server.url}`),
  ];
  expect(here.bytes.length).toBeGreaterThan(1000);
  expect(here.bytes).toEqual(there.bytes);
});

test("the two ways generate the same from a source that outgrows the command's own stack", async () => {
  writeFileSync(path("deep.mc"), `def f(x) ${"x?x+".repeat(990)}1${":2".repeat(990)}`);
  const [here, there] = [
    await shell("kiln compile deep.mc -e c"),
    await shell(`kiln compile deep.mc -e c --url ${server.url}`),
  ];
  expect(here).toMatchObject({ status: 0, stdout: there.stdout });
});

test.each([
  "kiln compile needy.cpp -e executable -o needy && ./needy",
  "kiln run needy.cpp",
  "kiln run needy.cpp -f -fsanitize=address,undefined",
])("%s links threads, exceptions, libm and the compiler's helpers", async (line) => {
  const source = `#include <cmath>
    #include <cstdio>
    #include <thread>
    volatile __int128 wide = (__int128(1) << 100) + 1, three = 3;
    int main(int count, char **) {
      std::thread([&] {
        try { throw int(wide / three % 1000); } catch (int n) { printf("%d %g", n, cbrt(8 * count)); }
      }).join();
    }`;
  writeFileSync(path("needy.cpp"), source);
  expect(await shell(line)).toMatchObject({ status: 0, stdout: "125 2", stderr: "" });
});

test("files outside the working folder keep their places relative to each other", async () => {
  mkdirSync(path("a/b"), { recursive: true });
  writeFileSync(path("a/b/x.c"), "#include <n.h>\nint n = N;");
  writeFileSync(path("a/n.h"), "#define N 5");
  expect((await shell("cd course; kiln compile ../a/b/x.c ../a/n.h -f -I../a")).stdout).toMatch(
    /source_filename = "b\/x.c".*i32 5/s,
  );
});

test.each([
  ["kiln compile", 2, /missing required argument/],
  ["kiln compile nothing.mc", 2, /cannot read nothing.mc: no such file/],
  ["kiln compile course", 2, /cannot read course/],
  ["kiln compile fib.mc --emit exe", 2, /Allowed choices/],
  ["kiln compile fib.mc -f -fplugin=x", 2, /not allowed/],
  ["kiln compile fib.mc -o ./fib.mc", 2, /would overwrite/],
  ["kiln compile fib.mc -o no/such/folder", 2, /cannot write/],
  ["kiln compile fib.mc >/dev/full", 2, /cannot write/],
  ["kiln compiel", 2, /Did you mean compile/],
  ["KILN_LLVM_DIR=/nowhere kiln compile fib.mc", 3, /found no LLVM/],
  ["KILN_DATA_DIR=fib.mc kiln compile fib.mc", 3, /cannot use the data folder/],
  ["PATH=/nowhere kiln compile fib.mc -e object", 3, /runs nothing outside it/],
])("%s exits %i", async (line, status, message) => {
  expect(await shell(line)).toMatchObject({
    status,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
  expect(readFileSync(path("fib.mc"), "utf8")).toContain("def fib");
});

test("a server that has gone is Kiln's failure", async () => {
  const gone = await startServer({ KILN_WORKERS: "0" });
  await gone.remove();
  expect(await shell(`kiln compile fib.mc --url ${gone.url}`)).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("cannot reach"),
  });
});

test("a back end loads from a file, takes flags, and can be traced", async () => {
  const backend = "backends/header.mjs";
  const { stdout, stderr } = await shell(
    `kiln compile course/gcd.mc --backend ${backend} --backend-flag integer=long --trace`,
  );
  expect(stdout).toBe(
    '#include <stdint.h>\n\nextern "C" {\n  long gcd(long, long);\n  long stepsTaken(void);\n}\n',
  );
  expect(stderr).toMatch(/^2:5 +Global by header template/m);
});

test("doctor compiles for real, and names the fix for what is missing", async () => {
  expect(await shell("kiln doctor")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^ok +C\+\+: clang [\d.]+ ran a program/m),
  });
  const { status, stdout } = await shell("PATH=/nowhere kiln doctor");
  expect([status, stdout.match(/install (redis-server|bubblewrap)/g)]).toEqual([
    3,
    ["install redis-server", "install bubblewrap"],
  ]);
});
