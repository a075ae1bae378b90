// What compiles only if it can mean what it says.

import { expect, test } from "vitest";
import { compileFormats } from "../../src/compiler/index.ts";
import { generated } from "../support/targets.ts";

const format = (lines: string, name = "A") =>
  `format ${name}:\n  ${lines.replaceAll("\n", "\n  ")}\n`;
const findings = (text: string) =>
  compileFormats([{ name: "a.bgn", text }], { output: "c", lenient: true }).diagnostics.map(
    ({ severity, code }) => `${severity} ${code}`,
  );

const SHARED = `N ::= 1
size := 0
DOUBLE ::= size * 2
fn next() -> u8:
  size += 1
  return 1
fn current() -> u64:
  return size
fn where() -> u64:
  return input.offset
${format("n :u8\nsize = n", "Sizing")}`;

test.each([
  "d :[..]u8\nt :[size]u8(size = 2)",
  "n := 1\nd :[..]u8\nn = 2\nt :[n]u8",
  "d :[..]u8\nN :u8\nt :[N]u8",
  "d :[..]u8\nN :u8\nt :u8(input = input.subrange(N))",
  "d :[..]u8\nt :format:\n  N :u8\n  m :[N]u8",
  "d :[..]u8\nt :[next()]u8",
  "d :[..]u8\nnext()\nt :[current()]u8",
  "d :[..]u8\nsize = 1\nt :[DOUBLE]u8",
  "d :[..]Sizing\nt :[size]u8",
  "d :[..]u8\ns :Sizing\nt :[size]u8",
  "d :[..]u8\nt :[2]format:\n  m :[size]u8\n  s :Sizing",
  "d :[..]u8\nt :[input.offset % 4]u8",
  "d :[..]u8\nt :[where()]u8",
  "d :[..]u8\nt :[..]u8(input = input.subrange(input.remain))",
])("the end of the open array in %j is not known in time", (lines) =>
  expect(findings(SHARED + format(lines))).toEqual(["warning open-array"]),
);

const SUM = format("total :u8\nfn add():\n  total += 1\nfn again():\n  add()", "Sum");

test.each([
  "s ::= Sum()\ns.add()",
  "s ::= Sum()\ns.again()",
  "a :[2]Sum\ns ::= a\ns[0].add()",
  "a :[2]Sum\ns ::= a\nfor x in s:\n  x.add()",
])("a method cannot change the immutable name in %j", (lines) =>
  expect(findings(SUM + format(lines))).toEqual(["error immutable"]),
);

test.each([
  ["c", "A_decode", /bool A_decode\(A \*value/],
  ["typescript", "decodeA", /function decodeA\(\w+: Uint8Array/],
] as const)("in %s, a function called %s leaves that name to the decoder", (output, name, head) => {
  const text = `fn ${name}(x :u8) -> u8:\n  return x\n${format("a :u8")}`;
  expect(generated([{ name: "a.bgn", text }], { output })).toMatch(head);
});
