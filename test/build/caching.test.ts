import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, test, vi } from "vitest";
import { kill } from "../../src/sandbox/process-tree.ts";
import { Cache } from "../../src/store/cache.ts";
import { openDataFolder } from "../../src/store/data-folder.ts";
import { ENDLESS_CPP, ENDLESS_FLAGS, toolchain, useBuilder } from "../support/building.ts";
import { loadFixtures } from "../support/fixtures.ts";
import { temporaryFolder } from "../support/kiln.ts";
import { descendantsOf } from "../support/processes.ts";

const { builder, build, artifact, execute, folder } = useBuilder();
const alone = useBuilder({ startAhead: false });
const upgraded = useBuilder({ folder, tools: { ...toolchain, fingerprint: "another" } });
const hasty = useBuilder({ cpuSeconds: 1 });

afterEach(() => vi.restoreAllMocks());

function filesIn(root: string) {
  const paths = readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) =>
    join(root, name),
  );
  return paths.filter((path) => statSync(path).isFile());
}

describe("equal requests give equal bytes", () => {
  test.each([
    ["object", 0],
    ["object", 2],
    ["asm", 2],
    ["ir", 2],
  ] as const)(
    "as %s at -O%i, from a shared clang and from one of its own",
    async (emit, optimize) => {
      const spy = vi.spyOn(builder.tools, "shared");
      for (const { name, source } of loadFixtures("extensions")) {
        expect(await artifact({ [name]: source }, { emit, optimize })).toEqual(
          await alone.artifact({ [name]: source }, { emit, optimize }),
        );
      }
      expect(spy.mock.settledResults.every(({ value }) => Buffer.isBuffer(value))).toBe(true);
    },
  );

  test("whatever the time", async () => {
    const files = {
      "a.cpp":
        "#include <cstdio>\nint main() { std::puts(__DATE__ __TIME__ __TIMESTAMP__ __FILE__); }",
    };
    const first = await artifact(files, { emit: "executable", flags: ["-g"] });
    await sleep(1100);
    expect(first.equals(await alone.artifact(files, { emit: "executable", flags: ["-g"] }))).toBe(
      true,
    );
  });
});

test("a shared clang is replaced when its turns run out, and when it is killed", async () => {
  const spy = vi.spyOn(builder.tools, "shared");
  for (let n = 0; n < 300; n++)
    expect(String(await artifact({ "n.mc": `def f() ${1000 + n}` }, { emit: "asm" }))).toContain(
      `${1000 + n}`,
    );
  expect(spy.mock.settledResults.filter(({ value }) => value)).toHaveLength(300);
  for (const { pid, command } of descendantsOf(process.pid))
    if (/^\S+clang /.test(command)) kill(pid);
  expect(String(await artifact({ "n.mc": "def f() 987654" }, { emit: "asm" }))).toContain("987654");
});

test("foreign IR, and IR from a request's templates, never share a process", async () => {
  const spy = vi.spyOn(builder.tools, "shared");
  await artifact({ "a.ll": "@g = global i8 0" }, { emit: "object" });
  await artifact({ "a.mc": "1" }, { emit: "object", templates: { IntLiteral: "2" } });
  expect(spy).not.toHaveBeenCalled();
});

test("the key covers sources, names, headers, options and the toolchain", async () => {
  const files = { "k.mc": "def f() 1", "k.h": "" };
  expect([(await build(files)).cached, (await build(files)).cached]).toEqual([false, true]);
  const others = [
    build({ ...files, "k.mc": "def f() 2" }),
    build({ ...files, "k.h": " " }),
    build({ "other.mc": files["k.mc"], "k.h": "" }),
    ...[
      { emit: "asm" as const },
      { optimize: 1 },
      { flags: ["-w"] },
      { target: "wasm32" },
      { templates: { Let: "" } },
    ].map((options) => build(files, options)),
    upgraded.build(files),
  ];
  expect((await Promise.all(others)).map(({ cached }) => cached)).not.toContain(true);
});

test("each step is cached: a harness compiles once, and a comment costs no new object", async () => {
  const harness = "long answer(void); int main(void) { return answer(); }";
  await execute({ "s.mc": "def answer() 1", "h.c": harness });
  const [clang, shared] = [vi.spyOn(builder.tools, "clang"), vi.spyOn(builder.tools, "shared")];
  expect((await execute({ "s.mc": "def answer() 2", "h.c": harness })).status).toBe(2);
  expect((await execute({ "s.mc": "def answer() 2 # note", "h.c": harness })).status).toBe(2);
  expect([clang.mock.calls.length, shared.mock.calls.length]).toEqual([0, 1]);
});

test("equal requests in flight compile once, and cancelling the first spares the rest", async () => {
  const clang = vi.spyOn(builder.tools, "clang");
  await Promise.all(Array.from({ length: 5 }, () => artifact({ "once.c": "int once;" })));
  expect(clang).toHaveBeenCalledTimes(1);

  const controller = new AbortController();
  const [first, second] = [
    build({ "two.c": "int two;" }, {}, controller.signal),
    artifact({ "two.c": "int two;" }),
  ];
  controller.abort();
  await expect(first).rejects.toThrow(/abort/);
  expect(String(await second)).toContain("@two");
});

test("a compile error is cached; a time-out, a crash and our own fault are not", async () => {
  await build({ "bad.c": "oops" });
  const again = await build({ "bad.c": "oops" });
  expect([again.cached, again.value]).toEqual([true, undefined]);
  for (const _ of [1, 2]) {
    expect(await hasty.build({ "slow.cpp": ENDLESS_CPP }, { flags: ENDLESS_FLAGS })).toMatchObject({
      cached: false,
      diagnostics: [{ code: "time-limit" }],
    });
    const crashed = await build({ "crash.c": "#pragma clang __debug crash" });
    expect([crashed.cached, crashed.diagnostics[0]?.code]).toEqual([false, "compiler-crash"]);
  }
  vi.spyOn(builder.tools, "clang").mockRejectedValueOnce(new Error("no sandbox"));
  await expect(build({ "fault.c": "int fault;" })).rejects.toThrow("no sandbox");
  expect(String(await artifact({ "fault.c": "int fault;" }))).toContain("@fault");
});

test("a runaway template is stopped", async () => {
  const source = `def f(x) ${"-".repeat(200)}x`;
  const { diagnostics } = await hasty.build(
    { "a.mc": source },
    { templates: { Unary: "{{operand}}{{operand}}" } },
  );
  expect(diagnostics[0]?.code).toMatch(/-limit$/);
});

test.each([
  [
    "flipped",
    (path: string) =>
      writeFileSync(
        path,
        readFileSync(path).map((byte, at, all) => (at === all.length - 2 ? byte ^ 1 : byte)),
      ),
  ],
  ["emptied", (path: string) => writeFileSync(path, "")],
  ["unreadable", (path: string) => [rmSync(path), mkdirSync(path)]],
  ["deleted", (path: string) => rmSync(path)],
])("%s entries are rebuilt", async (_, damage) => {
  const files = { "d.mc": "printdln(5)" };
  const good = await alone.artifact(files, { emit: "executable" });
  for (const kind of [".blob", ".record"]) {
    for (const path of filesIn(alone.folder)) if (path.endsWith(kind)) damage(path);
    expect(await alone.build(files, { emit: "executable" })).toMatchObject({
      value: good,
      cached: false,
    });
    expect((await alone.build(files, { emit: "executable" })).cached).toBe(true);
  }
});

test("the cap evicts what was used longest ago", async () => {
  const root = temporaryFolder();
  const roomy = new Cache(root, 2 ** 40);
  const blobs = Array.from(
    { length: 40 },
    (_, n) => roomy.putBlob(Buffer.alloc(64 * 1024, n)).sha256,
  );
  for (const path of filesIn(root))
    utimesSync(path, 1, 1 + blobs.findIndex((hash) => path.includes(hash)));
  const cache = new Cache(root, 2 ** 20);
  cache.blob(blobs[0]);
  cache.putBlob(Buffer.alloc(128 * 1024));
  await expect
    .poll(() => readdirSync(root, { recursive: true }).filter((name) => name.includes(".blob")))
    .toHaveLength(11);
  expect(blobs.filter((hash) => cache.blob(hash))).toEqual([blobs[0], ...blobs.slice(-9)]);
});

test("what was too fresh to evict goes a little later", async () => {
  const root = temporaryFolder();
  new Cache(root, 2 ** 20).putBlob(Buffer.alloc(2 ** 21));
  const [path] = filesIn(root);
  await sleep(200);
  expect(existsSync(path)).toBe(true);
  await expect.poll(() => existsSync(path)).toBe(false);
});

test("a data folder of another format is refused, and left alone", () => {
  const root = temporaryFolder();
  openDataFolder(root);
  expect(readFileSync(join(root, "kiln-format"), "utf8")).toBe("1\n");
  writeFileSync(join(root, "kiln-format"), "2\n");
  expect(() => openDataFolder(root)).toThrow(/has format 2/);
  expect(readFileSync(join(root, "kiln-format"), "utf8")).toBe("2\n");
});
