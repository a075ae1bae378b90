import { expect, test } from "vitest";
import { compile } from "../../src/compiler/index.ts";
import { loadFixtures } from "../support/fixtures.ts";

const EXECUTABLE = { foreign: { defined: [], needed: [] } };

function diagnose(text: string, options = {}) {
  return compile([{ name: "a.mc", text }], options);
}

function places(text: string) {
  return diagnose(text).diagnostics.map(({ line, column, code }) => `${line}:${column} ${code}`);
}

test.each(loadFixtures("errors"))("$name", ({ source }) => {
  const { value, diagnostics } = diagnose(source, EXECUTABLE);
  expect(value).toBeUndefined();
  expect(diagnostics.map(({ line, column }) => `${line}:${column}`)).toEqual([
    /\d+:\d+/.exec(source)?.[0],
  ]);
});

// Each has one fault, which lies just after the ▸.
test.each([
  ["def f(a b) a >▸< b", "syntax"],
  ["def f(a,▸) a", "syntax"],
  ["def f(▸, a) a", "syntax"],
  ["def f(a) f(a ▸a)", "syntax"],
  ["def f() {▸}", "syntax"],
  ["def f() { 1 ▸", "syntax"],
  ["def f() (1▸; 2)", "syntax"],
  ["def ▸if() 1", "syntax"],
  ["var a: i64[3] ▸= 1 in", "syntax"],
  ["1▸.", "stray-character"],
  ['prints(▸"open)\n', "unclosed-string"],
  ['prints("a▸\\q")', "unknown-escape"],
  ['printd(▸"a")', "misplaced-string"],
  ["prints(▸1)", "type-mismatch"],
  ["def ▸__mine() 1", "reserved-name"],
  ["-▸9223372036854775808", "literal-range"],
  [`▸${"9".repeat(100_000)}`, "literal-range"],
  ["extern f(a) def ▸f(a b) 1", "conflicting-signature"],
  ["def f(a) 1 extern ▸f(a: f64)", "conflicting-signature"],
  ["extern printd(a b) ▸printd(1)", "wrong-argument-count"],
  ["def f(a: ▸int) a + 1.0", "unknown-type"],
  ["def f() var a = ▸a in a", "unknown-variable"],
  ["(var a in 1); ▸a", "unknown-variable"],
  ["var a in var b = ▸a in", "not-constant"],
  ["var a = 1 + ▸if 1 then 2 else 3 in", "not-constant"],
  ["var a = 1 ▸? 2 : 3 in", "not-constant"],
  ["var a = 1 ▸% (2 - 2) in", "division-by-zero"],
  ["1 ▸+ 2.0", "type-mismatch"],
  ["1.0 ▸% 2.0", "type-mismatch"],
  ["1.0 ▸&& 1", "type-mismatch"],
  ["▸!1.0", "type-mismatch"],
  ["if ▸1.0 then 1 else 2", "type-mismatch"],
  ["if 1 then 1 else ▸2.0", "type-mismatch"],
  ["if 1 then 1 else ▸if 2 then 2.0 else 3.0", "type-mismatch"],
  ["def f() ▸1.0", "type-mismatch"],
  ["def f(a) a ▸= 1.0", "type-mismatch"],
  ["var a: f64 = ▸1 in", "type-mismatch"],
  ["sqrt(▸2)", "type-mismatch"],
  ["for x = 0.0, 0, ▸1 in 0", "type-mismatch"],
  ["var a: i64[2] in a[▸1.0]", "type-mismatch"],
  ["var a: i64[2] in ▸a + 1", "array-as-value"],
  ["var a in ▸a[0]", "not-an-array"],
  ["var a: i64[▸0] in", "array-length"],
  ["var a: i64[▸16777217] in", "array-length"],
  ["def f() var a: i64[▸65537] in 0", "array-length"],
  ["def f(a) {a} ▸= 1", "bad-assignment"],
  ['{ prints("😀日本") ▸nope }', "unknown-variable"],
])("%s", (marked, code) => {
  const column = Array.from(marked).indexOf("▸") + 1;
  expect(places(marked.replace("▸", ""))).toEqual([`1:${column} ${code}`]);
});

test("one run reports the faults of several functions, and none that follows from another", () => {
  const source = [
    "def a(x) x +* 2",
    "var lost in",
    "def b(x) a(x) + lost + y",
    "def c() b(1, 2)",
    "def d( 1",
    "def e() d()",
  ];
  expect(places(source.join("\n"))).toEqual([
    "1:13 syntax",
    "3:24 unknown-variable",
    "4:9 wrong-argument-count",
    "5:8 syntax",
  ]);
});

test("a message shows the line, a caret and a suggestion", () => {
  const [first, second] = diagnose(
    'var total in\ndef f()\n\t{ prints("日本"); totla = pritnd(1) }',
  ).diagnostics;
  expect(first?.rendered).toBe(
    [
      "a.mc:3:18: error: unknown variable `totla`",
      '    3 | \t{ prints("日本"); totla = pritnd(1) }',
      "      | \t                  ^^^^^",
      "  help: did you mean `total`?",
    ].join("\n"),
  );
  expect(second?.help).toBe("did you mean `printd`?");
});

test.each([
  ["def f()\u30001", "full-width space"],
  ["def f（x） x", "full-width character"],
  ["def f()\u00A01", "non-breaking space"],
  ["// note\ndef f() 1", "a comment starts with `#`"],
  ["def f(x) { return x }", "MC has no `return`"],
  ["def f(x) if x than 1 else 2", "did you mean `then`?"],
  ["d\0e\0f\0", "UTF-16"],
])("%j names its cause", (source, cause) => {
  expect(
    diagnose(source)
      .diagnostics.map(({ rendered }) => rendered)
      .join(),
  ).toContain(cause);
});

test("messages stay short and few, and cannot steer a terminal", () => {
  const { diagnostics } = diagnose(`${"nope + ".repeat(100_000)}1 # \u001B[2J`);
  expect(diagnostics).toHaveLength(50);
  expect(Math.max(...diagnostics.map(({ rendered }) => rendered.length))).toBeLessThan(500);
  expect(diagnose("nope # \u001B[2J").diagnostics[0]?.rendered).not.toContain("\u001B");
});

test.each([
  ["def f() 1", "error no-entry-point"],
  ["def main(x) x", "error bad-main"],
  ["def main(): f64 1.0", "error bad-main"],
  ["def main() 0 printd(1)", "warning top-level-not-run"],
])("as an executable, %j gives %s", (source, expected) => {
  expect(
    diagnose(source, EXECUTABLE).diagnostics.map(({ severity, code }) => `${severity} ${code}`),
  ).toEqual([expected]);
});

test("a script's faults are reported line by line", () => {
  const source = [
    "var a = in",
    "var b = 1 +* in",
    "while a +* in {",
    "printd(b)",
    "}",
    "printd(zz)",
  ];
  expect(places(source.join("\n"))).toEqual([
    "1:9 syntax",
    "2:12 syntax",
    "3:10 syntax",
    "6:8 unknown-variable",
  ]);
});
