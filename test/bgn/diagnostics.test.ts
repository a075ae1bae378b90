import { describe, expect, test } from "vitest";
import { compileFormats } from "../../src/compiler/index.ts";

const run = (text: string, lenient = false, others: Record<string, string> = {}) =>
  compileFormats(
    [
      { name: "a.bgn", text },
      ...Object.entries(others).map(([name, each]) => ({ name, text: each })),
    ],
    { output: "c", lenient },
  );
const inFormat = (lines: string) => `format A:\n  ${lines.replaceAll("\n", "\n  ")}`;

/** `§` marks where the fault is. */
function expectFault(marked: string, message: RegExp, lenient: boolean, severity: string) {
  const lines = marked.slice(0, marked.indexOf("§")).split("\n");
  const { value, diagnostics } = run(marked.replace("§", ""), lenient);
  expect(diagnostics).toMatchObject([
    {
      severity,
      line: lines.length,
      column: (lines.at(-1)?.length ?? 0) + 1,
      rendered: expect.stringMatching(message),
    },
  ]);
  expect(value === undefined).toBe(severity === "error");
}

test.each<[string, RegExp]>([
  ["format A§:\nx :u8", /expected an indented block/],
  ["format A: §x :u8", /nothing may follow/],
  ["format A:\n    x :u8\n  §y :u8", /fits no open block/],
  ["format §if:\n  ..", /`if` is a keyword/],
  [inFormat("x :u8(§1_000)"), /not a number/],
  [inFormat('x :§"abc'), /no closing quote/],
  [inFormat("x :u8(§'ab')"), /one code point/],
  [inFormat("x :u8\n0 < x §< 9"), /do not chain/],
  [inFormat("x :u8\nx == 1\n§&& x == 2"), /cannot start with an operator/],
  [inFormat("x :u8\n§x :u8"), /defined twice[^]*first defined here/],
  [inFormat("k :u8\nif k == 1:\n  x :u8\n§x :u8"), /defined twice/],
  [inFormat("x :u1\nif §x:\n  .."), /must be `bool`, not `u1`[^]*x != 0/],
  [inFormat("x ::= 1\n§x = 2"), /cannot be assigned[^]*`:=`/],
  [inFormat("for i in 3:\n  §i = 2"), /cannot be assigned/],
  [inFormat("§break"), /not in a loop/],
  [inFormat("x :u8\nerror(§x)"), /is a string/],
  [inFormat("x :u8\nmatch x:\n  .. => ..\n  §1 => .."), /follows `..`/],
  [inFormat("x :[§-1]u8"), /cannot have -1 elements/],
  [`enum E:\n  :u8\n  a\n${inFormat("e :E\ne §== 0")}`, /cannot be compared[^]*cast/],
  [`format B[T]:\n  x :T\n${inFormat("b :§B[u8, u8]")}`, /takes 1 type argument/],
  ["fn f(x :u8):\n  ..\n§f()", /takes 1 argument, not 0/],
  ["x := 1\ninput.endian = §x", /must be constant/],
  ['m ::= §config.import("b.bgn")', /there is no file `b.bgn`/],
  ['m ::= §config.import("a.bgn")', /imports itself/],
  [`format B[T]:\n  x :§B[B[T]]\n${inFormat("b :B[u8]")}`, /ever more type arguments/],
])("%j is an error even when lenient", (marked, message) =>
  expectFault(marked, message, true, "error"),
);

describe.each<[string, RegExp]>([
  [inFormat("length :u8\ndata :[§lenght]u8"), /did you mean `length`/],
  [`format Header:\n  ..\n${inFormat("h :§Headr")}`, /did you mean `Header`/],
  [`enum E:\n  first\nE.§frist`, /did you mean `first`/],
  [`enum E:\n  a\n${inFormat("e :§E")}`, /no wire type/],
  [inFormat("b :§bool"), /no form on the wire/],
  [inFormat("f :§f24"), /16, 32 or 64/],
  [inFormat("r :§/a+/"), /regex/],
  [inFormat("a :§[..]u8\nn :u8\nb :[n]u8"), /where this array ends/],
  [inFormat("a :u4\n§b :ul4"), /bit order changes inside a byte/],
  [inFormat("n :u8\na :[n]u8\n§sizeof(a) == 1"), /no constant size/],
  [inFormat("§input.remian == 0"), /did you mean `input.remain`/],
  ["§x ::= x + 1", /in terms of itself/],
])("%j is deferred", (marked, message) => {
  test("and so an error", () => expectFault(marked, message, false, "error"));
  test("or with `lenient` a warning", () => expectFault(marked, message, true, "warning"));
});

test("a fault in an import is reported in that file", () => {
  const { diagnostics } = run('m ::= config.import("sub/b.bgn")\nformat A:\n  b :m.B', false, {
    "sub/b.bgn": "format B:\n  x :Nope",
  });
  expect(diagnostics).toMatchObject([{ file: "sub/b.bgn", line: 2, column: 6 }]);
});

const times = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("");

test.each([
  ["parentheses", `x ::= ${"(".repeat(50_000)}1`, /nested more than/],
  ["array types", inFormat(`x :${"[1]".repeat(50_000)}u8`), /nested more than/],
  ["members", `x${".y".repeat(50_000)}`, /nested more than/],
  ["blocks", times(300, (n) => `${" ".repeat(n)}if true:\n`), /nested more than/],
  ["formats in formats", times(2000, (n) => `format F${n}:\n  x :F${n + 1}\n`), /in a chain/],
  [
    "formats in earlier formats",
    `format F0:\n  ..\n${times(2000, (n) => `format F${n + 1}:\n  x :F${n}\n`)}`,
    /in a chain/,
  ],
  ["constants", times(2000, (n) => `c${n} ::= c${n + 1}\n`), /in a chain/],
  [
    "doubling formats",
    `format F0:\n  x :u8\n${times(60, (n) => `format F${n + 1}:\n  a :F${n}  b :F${n}\n`)}`,
    /more than 1 MiB/,
  ],
  ["a constant", "x ::= 1 << 100000", /4096 bits/],
])("too much of %s is refused", (_, text, message) => {
  expect(run(text, true).diagnostics[0]).toMatchObject({
    severity: "error",
    message: expect.stringMatching(message),
  });
});

test.each([
  ["fields", inFormat(times(5000, (n) => `f${n} :u${(n % 8) + 1}\n`))],
  ["formats", times(2000, (n) => `format F${n}:\n  n :u8\n  x :[n]u16\n`)],
  ["arms", inFormat(`k :u16\nmatch k:\n${times(1500, (n) => `  ${n} => f${n} :u8\n`)}`)],
  [
    "arms of one name",
    inFormat(`k :u16\nmatch k:\n${times(1500, (n) => `  ${n} => f :u8\n`)}g :[f]u8`),
  ],
  ["branches", inFormat(`k :u16\n${times(1000, (n) => `if k == ${n}:\n  f${n} :u8\n`)}`)],
  [
    "members",
    `enum E:\n  :u16\n${times(10_000, (n) => `  m${n}\n`)}${inFormat("e :E\ne.is_defined == true")}`,
  ],
  ["terms", inFormat(`x :u8\nx${" + x".repeat(5000)} == 1${" || x == 3".repeat(5000)}`)],
  [
    "doubling definitions",
    `s :u8\nd0 ::= s + 1\n${times(40, (n) => `d${n + 1} ::= d${n} + d${n}\n`)}${inFormat("x :[d40]u8")}`,
  ],
])("many %s are no trouble", { timeout: 30_000 }, (_, text) => {
  expect(run(text)).toMatchObject({ diagnostics: [], value: expect.any(String) });
});
