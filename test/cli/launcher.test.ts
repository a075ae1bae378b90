import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { isModuleNamespaceObject } from "node:util/types";
import { expect, test } from "vitest";
import { checkout } from "../support/checkout.ts";
import { ROOT } from "../support/kiln.ts";

const { shell, cwd } = checkout();
const copy = join(cwd, "copy");
cpSync(join(ROOT, "dist"), join(copy, "dist"), {
  recursive: true,
  filter: (path) => !path.endsWith(".cache"),
});
symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
const cache = join(copy, "dist/bundles/kiln-quick.js.compile.mc.c.cache");
const compile = (flags = "") =>
  shell(`node ${flags} copy/dist/kiln.js compile examples/fib.mc -e c`);
const first = await compile();

test("the first run leaves a cache for its kind of work, and the next is the same", async () => {
  expect(first).toMatchObject({ status: 0, stdout: expect.stringContaining("fib("), stderr: "" });
  expect(readFileSync(cache).length).toBeGreaterThan(10_000);
  expect(await compile()).toEqual(first);
});

test("a name or an argument of the user's never names a cache", async () => {
  writeFileSync(join(cwd, "a.odd"), "def main() 0");
  expect((await shell("node copy/dist/kiln.js compile a.odd -l mc -o 'x -e odd'")).status).toBe(0);
  const { stdout } = await shell("ls copy/dist/bundles");
  expect(stdout).toContain(".compile.cache");
  expect(stdout).not.toContain("odd");
});

test("the compiler's thread has a cache of its own", async () => {
  writeFileSync(join(cwd, "large.mc"), `def main() 0\n${"# padding\n".repeat(20_000)}`);
  expect((await shell("node copy/dist/kiln.js compile large.mc")).status).toBe(0);
  expect((await shell("ls copy/dist/bundles")).stdout).toMatch(/thread.*\.cache/);
});

test.each<[string, (sound: Buffer) => Buffer]>([
  ["empty", () => Buffer.alloc(0)],
  ["cut short", (sound) => sound.subarray(0, 5000)],
  ["overwritten in the middle", (sound) => sound.fill(0xff, 5000, 50_000)],
])("a cache that is %s is replaced", async (_, damage) => {
  const damaged = damage(readFileSync(cache));
  writeFileSync(cache, damaged);
  expect(await compile()).toEqual(first);
  expect(readFileSync(cache).equals(damaged)).toBe(false);
});

test("a cache that V8 refuses, or that cannot be written, changes nothing", async () => {
  expect(await compile("--no-opt")).toEqual(first);
  rmSync(cache);
  mkdirSync(cache);
  expect(await compile()).toEqual(first);
});

// The bundle is CommonJS, where the default import of an ES module is the module itself.
test("every dependency can be required, and is what its default import would be", () => {
  const require = createRequire(join(ROOT, "package.json"));
  for (const name of Object.keys(require("./package.json").dependencies)) {
    const module = require(name);
    const usual = isModuleNamespaceObject(module) ? module.default : undefined;
    // A default that is also exported by name is imported by that name.
    const unreachable = Object.keys(usual ?? {}).filter((key) => usual[key] !== module[key]);
    const isOnlyDefault = typeof usual === "function" && module[usual.name] !== usual;
    expect({ name, unreachable, isOnlyDefault }).toEqual({
      name,
      unreachable: [],
      isOnlyDefault: false,
    });
  }
});
