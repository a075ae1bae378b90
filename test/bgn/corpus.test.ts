import { describe, expect, test } from "vitest";
import { compileFormats } from "../../src/compiler/index.ts";
import { corpusFiles, hasCorpus, withImports } from "../support/corpus.ts";
import { compileAll, generated, TARGETS } from "../support/targets.ts";

describe.skipIf(!hasCorpus)("the public corpus", () => {
  const valid = corpusFiles().flatMap(({ name, isValid }) => (isValid ? [withImports(name)] : []));

  test.each(TARGETS)("compiles as %s, with no warning", { timeout: 300_000 }, async (target) => {
    expect(await compileAll(target, valid)).toBe(265);
  });

  test("gives diagrams and dumps without `lenient`", () => {
    for (const files of valid) {
      expect(generated(files, { output: "ascii" })).not.toContain("undefined\n");
      for (const output of ["ast", "json"] as const)
        expect(JSON.parse(generated(files, { output }))).toHaveProperty("file", files[0]?.name);
    }
  });

  test("has one malformed file, whose every fault is found", () => {
    const [bad] = corpusFiles().filter(({ isValid }) => !isValid);
    const { diagnostics } = compileFormats(withImports(bad?.name ?? ""), {
      output: "c",
      lenient: true,
    });
    expect(diagnostics.map(({ line }) => line)).toEqual([3, 6, 9, 12, 17, 23, 26]);
  });
});
