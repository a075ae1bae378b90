import { expect, test } from "vitest";
import { compile } from "../../src/compiler/index.ts";

function ir(text: string, options = {}) {
  return compile([{ name: "a.mc", text }], options).value?.outputs[0];
}

test("a conditional has the course's shape and names", () => {
  expect(ir("def low(a) if a < 7 then a else 0")).toBe(`source_filename = "a.mc"

define i64 @low(i64 %a) {
entry:
  %slttmp = icmp slt i64 %a, 7
  %cast_i1_to_i64 = sext i1 %slttmp to i64
  %ifcond = icmp ne i64 %cast_i1_to_i64, 0
  br i1 %ifcond, label %then, label %else

then:
  br label %ifcont

else:
  br label %ifcont

ifcont:
  %iftmp = phi i64 [ %a, %then ], [ 0, %else ]
  ret i64 %iftmp
}
`);
});

test("a taken name gets a suffix from one counter for each function", () => {
  const names = ir("def f(a) f(a) * f(a) * (2 + 3) - -a def g(a) g(g(a))")?.match(/%\w+ = .*/g);
  expect(names).toEqual([
    "%calltmp = call i64 @f(i64 %a)",
    "%calltmp1 = call i64 @f(i64 %a)",
    "%multmp = mul i64 %calltmp, %calltmp1",
    "%multmp2 = mul i64 %multmp, 5",
    "%negtmp = sub i64 0, %a",
    "%subtmp = sub i64 %multmp2, %negtmp",
    "%calltmp = call i64 @g(i64 %a)",
    "%calltmp1 = call i64 @g(i64 %calltmp)",
  ]);
});

test.each([
  ["var top = 6 * 7 in", ["@top = internal global i64 42"]],
  [
    "var hits in def hit() hits = hits + 1",
    ["@hits = internal global i64 0", "load i64, ptr @hits", "store i64 %addtmp, ptr @hits"],
  ],
  ["def f(a) a = 1", ["%a.addr = alloca i64", "store i64 %a, ptr %a.addr"]],
  [
    "def f(a) a > 1 ? a >= 2 : a == 3",
    [
      "%sgttmp",
      "%ternarycond",
      "value1:",
      "%sgetmp",
      "value2:",
      "%eqtmp",
      "ternarycont:",
      "%ternarytmp",
    ],
  ],
  ["def f(n) for i = 0, i <= n in 0", ["loop:", "%sletmp", "%nextvar", "%loopcond", "afterloop:"]],
  [
    "extern g(a b) 1 + 2; 4",
    ["declare i64 @g(i64, i64)", "define i64 @__anon_expr() {\nentry:\n  ret i64 4"],
  ],
  ["extern f(x) def f(y) y", ["define i64 @f(i64 %y) {"]],
])("%s", (source, fragments) => {
  for (const fragment of fragments) expect(ir(source)).toContain(fragment);
});

test("a module carries only the built-ins that it uses", () => {
  expect(ir("extern readd() def f() println()")?.match(/(?<=define weak i64 @)\w+/g)).toEqual([
    "println",
  ]);
});

test.each(["ast", "json", undefined])(
  "CRLF, a BOM, tabs and comments leave the output %s unchanged",
  (output) => {
    const clean = ir("var n in\ndef f(x)\n x / n\n", { output });
    expect(clean).toBeDefined();
    expect(ir("\uFEFFvar n in # 回数\r\ndef f(x)\r\n\tx / n # 改行なし", { output })).toBe(clean);
    expect(ir("var n in # old Mac\rdef f(x)\r x / n\r\r", { output })).toBe(clean);
  },
);

test("the dumps are JSON, with exact integers and lines and columns", () => {
  const source = "def f(x)\n  x + 9223372036854775807";
  expect(JSON.parse(ir(source, { output: "ast" }) ?? "").items[0].body).toMatchObject({
    kind: "Binary",
    first: { kind: "Name", name: "x", line: 2, column: 3 },
    rest: [{ operator: "+", operand: { kind: "Int", value: "9223372036854775807" } }],
  });
  expect(JSON.parse(ir(source, { output: "json" }) ?? "").functions[0]).toMatchObject({
    parameters: [{ id: 0, name: "x", type: "i64" }],
    body: { kind: "Chain", first: { kind: "Read", variable: 0 } },
  });
});
