import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { Cache } from "../../src/store/cache.ts";
import { ask, keepAnswersIn } from "../../src/toolchain/asking.ts";
import { findToolchain } from "../../src/toolchain/discover.ts";
import type { Language } from "../../src/toolchain/languages.ts";
import { temporaryFolder } from "../support/kiln.ts";

test("the toolchain is the same whether its packages are read or remembered", () => {
  const folder = temporaryFolder();
  const find = (cache?: Cache) => findToolchain(process.env.KILN_LLVM_DIR, cache);
  const cache = new Cache(folder, 2 ** 20);
  expect([find(cache), find(cache)]).toEqual([find(), find()]);
  expect(readdirSync(folder)).toHaveLength(1);
});

afterEach(() => vi.unstubAllEnvs());

function machine() {
  const folder = temporaryFolder();
  keepAnswersIn(new Cache(join(folder, "cache"), 2 ** 20));
  vi.stubEnv("PATH", `${folder}/first:${folder}/second:/usr/bin`);
  const write = (name: string, script: string) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  };
  const language = { toolName: "toy", find: "toy3 --where" } as Language;
  return {
    folder,
    write,
    install: (name: string, version: string) =>
      write(name, `echo >>${folder}/asked; echo ${version}; echo "$0"`),
    version: async () => (await ask(language))[0],
    timesAsked: () => readFileSync(join(folder, "asked")).length,
  };
}

test("a tool is asked once, until it, its place on the PATH or the environment changes", async () => {
  const { install, version, timesAsked } = machine();
  install("second/toy3", "1.0");
  expect([await version(), await version(), timesAsked()]).toEqual(["1.0", "1.0", 1]);
  install("second/toy3", "1.10");
  expect(await version()).toBe("1.10");
  install("first/toy3", "2.0$TOY_EDITION");
  expect(await version()).toBe("2.0");
  vi.stubEnv("TOY_EDITION", "b");
  expect(await version()).toBe("2.0b");
});

test("a shim is asked every time", async () => {
  const { folder, write, install, version } = machine();
  write("first/toy3", `. ${folder}/chosen`);
  for (const chosen of ["1.0", "2.0"]) {
    install(`${chosen}/toy3`, chosen);
    write("chosen", `exec ${folder}/${chosen}/toy3`);
    expect(await version()).toBe(chosen);
  }
});
