import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../src/compiler/index.ts";
import { llvmTool, useBuilder } from "../support/building.ts";
import { loadFixtures } from "../support/fixtures.ts";
import { evaluate, expression, programText } from "../support/model.ts";

const seed = Number(process.env.SEED ?? 2027);
const scale = Number(process.env.SCALE ?? 1);
const { execute } = useBuilder();

test("random programs do at -O0 and -O2 what the model says", async () => {
  const statuses = new Set<number>();
  const property = fc.asyncProperty(
    fc.array(expression, { minLength: 1, maxLength: 4 }),
    async (bodies) => {
      const expected = evaluate(bodies);
      statuses.add(expected.status);
      for (const optimize of [0, 2]) {
        expect(await execute({ "a.mc": programText(bodies) }, { optimize })).toMatchObject(
          expected,
        );
      }
    },
  );
  await fc.assert(property, { seed, numRuns: 150 * scale });
  expect(statuses).toEqual(new Set([0, 70]));
});

// biome-ignore format: a list
const PIECES = [
  "def ", "extern ", "var ", " in ", "if ", " then ", " else ", "for ", "while ", "main", "x", "1", "2.5", ": f64",
  ...Array.from('(){}[],;:?=+-*/%<>&|^!~"\\#\n\r\t\0\u3000😀'), "\uD800",
];

const mutated = fc
  .tuple(
    fc.constantFrom(
      ...[...loadFixtures("core"), ...loadFixtures("extensions")].map(({ source }) => source),
    ),
    fc.array(fc.tuple(fc.nat(), fc.nat(6), fc.constantFrom("", ...PIECES)), {
      minLength: 1,
      maxLength: 3,
    }),
  )
  .map(([source, edits]) =>
    edits.reduce((text, [place, removed, added]) => {
      const at = place % text.length;
      return text.slice(0, at) + added + text.slice(at + removed);
    }, source),
  );

test("mutated text gives an output or an error inside the file, and never both or neither", () => {
  const property = fc.property(
    mutated,
    fc.constantFrom(undefined, "ast", "json"),
    (text, output) => {
      const { value, diagnostics } = compile([{ name: "a.mc", text }], { output });
      expect(value === undefined).toBe(diagnostics.some(({ severity }) => severity === "error"));
      const lines = text.split(/\r\n|\r|\n/);
      for (const { line, column } of diagnostics) {
        expect(column).toBeGreaterThanOrEqual(1);
        expect(column).toBeLessThanOrEqual(Array.from(lines[line - 1]).length + 1);
      }
    },
  );
  fc.assert(property, { seed, numRuns: 5000 * scale });
});

test("mutated text that compiles gives IR that LLVM verifies", async () => {
  const modules = fc
    .sample(mutated, { seed, numRuns: 800 * scale })
    .flatMap((text) => compile([{ name: "a.mc", text }]).value?.outputs ?? []);
  expect(modules.length).toBeGreaterThan(50);
  for (const module of modules) {
    expect(await llvmTool("llvm-as", ["--disable-output"], module), module).toMatchObject({
      status: 0,
    });
  }
});
