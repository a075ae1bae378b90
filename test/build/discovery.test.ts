import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { Cache } from "../../src/store/cache.ts";
import { findToolchain } from "../../src/toolchain/discover.ts";
import { temporaryFolder } from "../support/kiln.ts";

test("the toolchain is the same whether its packages are read or remembered", () => {
  const folder = temporaryFolder();
  const find = (cache?: Cache) => findToolchain(process.env.KILN_LLVM_DIR, cache);
  const cache = new Cache(folder, 2 ** 20);
  expect([find(cache), find(cache)]).toEqual([find(), find()]);
  expect(readdirSync(folder)).toHaveLength(1);
});
