import fc from "fast-check";
import { expect, test } from "vitest";
import { type ComparisonOptions, compare, comparisonOf } from "../../src/judge/compare.ts";

const seed = Number(process.env.SEED ?? 1);
const check = (output: string | Buffer, answer: string, options: ComparisonOptions = {}) =>
  compare(Buffer.from(output), Buffer.from(answer), comparisonOf(options));

test.each<[string, string, ComparisonOptions, boolean]>([
  ["1 2\r\n3  \r\n\r\n", "1 2\n3\n", {}, true],
  ["1\n2", "1 2", {}, true],
  ["", "\n", {}, true],
  ["YES", "yes", {}, false],
  ["YES", "yes", { caseSensitive: false }, true],
  ["[", "{", { caseSensitive: false }, false],
  ["1.0", "1", {}, false],
  ["1 2 \r\n3\r\n\r\n", "1 2\n3", { type: "lines" }, true],
  ["1\n2", "1 2", { type: "lines" }, false],
  ["1  2", "1 2", { type: "lines" }, false],
  [" 1", "1", { type: "lines" }, false],
  ["1\n\n2", "1\n2", { type: "lines" }, false],
  ["1", "1\n", { type: "exact" }, false],
  ["1.0000001 1e3 0x1.8p1", "1 1000 3", { tolerance: 1e-6 }, true],
  ["1000000.5", "1000000", { tolerance: 1e-6 }, true],
  ["0.4", "0.3", { tolerance: 0.1 }, true],
  ["1.00001", "1", { tolerance: 1e-6 }, false],
  ["nan", "1", { tolerance: 1 }, false],
  ["inf", "1e300", { tolerance: 1e300 }, false],
  ["nan", "nan", { tolerance: 1 }, true],
  ["0b1", "1", { tolerance: 1 }, false],
  ["", "0", { tolerance: 1 }, false],
])("%j against %j with %j: %s", (output, answer, options, passes) => {
  expect(check(output, answer, options) === undefined).toBe(passes);
});

test.each<[string | Buffer, string, ComparisonOptions, string]>([
  ["1\n5\n", "1\n4\n", {}, 'line 2: expected "4", found "5"'],
  ["1 5", "1 4", {}, 'line 1: expected "4", found "5"\n  expected: "1 4"\n  found:    "1 5"'],
  ["1\n", "1\n2\n", {}, 'line 2: expected "2", found the end of the output'],
  ["1\n2\n", "1\n", {}, 'line 2: expected the end of the output, found "2"'],
  [
    "\uFEFFa\u200b\u00a0\0\x1bé",
    "a",
    {},
    'line 1: expected "a", found "\\u{feff}a\\u{200b}\\u{a0}\\u{0}\\u{1b}é"',
  ],
  [Buffer.from([0x61, 0xff]), "a", {}, 'line 1: expected "a", found "a\\xff"'],
  ["a\r\n", "a\n", { type: "exact" }, 'line 1: expected "\\n", found "\\r\\n"'],
  [
    `${"x".repeat(999)}a`,
    `${"x".repeat(999)}b`,
    {},
    `line 1: expected ..."${"x".repeat(32)}b", found ..."${"x".repeat(32)}a"`,
  ],
])("the first difference of %j is shown", (output, answer, options, message) => {
  expect(check(output, answer, options)).toBe(message);
});

test("each checker agrees with its plain definition", () => {
  const text = fc.string({
    unit: fc.constantFrom("a", "A", "1", " ", " ", "\t", "\r", "\n", "\n"),
    maxLength: 6,
  });
  const definitions = {
    tokens: (each: string) => each.trim().split(/\s+/).join(" "),
    lines: (each: string) =>
      each
        .split("\n")
        .map((line) => line.trimEnd())
        .join("\n")
        .trimEnd(),
    exact: (each: string) => each,
  };
  fc.assert(
    fc.property(text, text, fc.constantFrom("tokens", "lines", "exact"), (a, b, type) => {
      expect(check(a, b, { type }) === undefined).toBe(
        definitions[type](a) === definitions[type](b),
      );
    }),
    { seed, numRuns: 30_000 },
  );
});
