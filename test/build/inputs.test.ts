import { describe, expect, test } from "vitest";
import { EMITS } from "../../src/build/request.ts";
import { requestFor, useBuilder } from "../support/building.ts";

const { build, artifact, execute } = useBuilder();

const repeat = (count: number, piece: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => piece(index)).join("");

describe.each([
  [
    "a 4 MiB source",
    `${repeat(8192, (n) => `def f${n}(x) x * ${n} # ${"注".repeat(170)}\n`)}def main() printdln(f8191(2))`,
    "16382",
  ],
  [
    "a sum of 100,000 terms",
    `def f(x) ${repeat(99_999, () => "x + ")}x def main() printdln(f(3))`,
    "300000",
  ],
  [
    "a chain of 5,000 arms",
    `def f(x) ${repeat(5000, (n) => `if x == ${n} then ${2 * n} else `)}0 def main() printdln(f(4999))`,
    "9998",
  ],
  [
    "5,000 vars in a row",
    `def main() var v in ${repeat(5000, () => "var v = v + 1 in\n")}printdln(v)`,
    "5000",
  ],
  [
    "nesting at the limit",
    `def f(x) ${"(x||x&&x<x|x^x&x<<x+x*".repeat(1000)}x${")".repeat(1000)} def main() printdln(f(1))`,
    "-1",
  ],
])("%s", (title, source, printed) => {
  test.each(EMITS.filter((emit) => emit !== "executable"))("compiles to %s", async (emit) => {
    if (emit === "ascii")
      return expect(artifact({ "a.mc": source }, { emit })).rejects.toThrow("for .bgn files");
    if (emit === "python" && title === "nesting at the limit")
      return expect(artifact({ "a.mc": source }, { emit })).rejects.toThrow(
        "too deeply for Python",
      );
    expect((await artifact({ "a.mc": source }, { emit })).length).toBeGreaterThan(10_000);
  });

  test("runs", async () => {
    expect((await execute({ "a.mc": source })).stdout).toBe(`${printed}\n`);
  });
});

test("C has the stack for a sum of 100,000 terms too", async () => {
  expect(
    (await execute({ "a.c": `int main(int x, char **_) { return ${"x + ".repeat(99_999)}x; }` }))
      .status,
  ).toBe(100_000 % 256);
});

test.each([
  "(",
  "{",
  "-",
  "f(",
  "a[",
  "x = ",
  "if ",
  "if 1 then ",
  "1 ? ",
  "for i = ",
  "while 1 in ",
  "var x = ",
])("nesting %j past the limit is an error, not a stack overflow", async (opening) => {
  for (const depth of [1100, 200_000]) {
    const { diagnostics } = await build({ "a.mc": `def f(x) ${opening.repeat(depth)}` });
    expect(diagnostics.map(({ code }) => code)).toEqual(["nesting-limit"]);
  }
});

test("a very long name compiles", async () => {
  const name = "n".repeat(5000);
  expect(
    (
      await execute({
        "a.mc": `def ${name}(${name}a ${name}b) ${name}a - ${name}b def main() ${name}(9, 2)`,
      })
    ).status,
  ).toBe(7);
});

test.each([
  ["a.mc", "def main()\n  7\n"],
  ["a.c", "#define N \\\n 7\nint main(void) { return N; }\n"],
  ["a.ll", "define i32 @main() {\n  ret i32 7\n}\n"],
])("%s gives the same object with a BOM and CRLF, and works in capitals", async (name, source) => {
  const saved = `\uFEFF${source.replaceAll("\n", "\r\n")}`;
  expect(await artifact({ [name]: saved }, { emit: "object" })).toEqual(
    await artifact({ [name]: source }, { emit: "object" }),
  );
  expect((await execute({ [name.toUpperCase()]: source })).status).toBe(7);
});

test.each([
  ["Shift JIS", Buffer.from("1\n# \x93\xfa\x96\x7b", "latin1"), 2, 3],
  ["UTF-16", Buffer.from("\uFEFFdef f() 1", "utf16le"), 1, 1],
])("%s is named as not UTF-8", async (_, bytes, line, column) => {
  expect((await build({ "a.mc": bytes })).diagnostics).toMatchObject([
    { code: "not-utf8", line, column },
  ]);
});

test.each(["a b'c\"$(x);`y`.c", "日本語/ü.cpp", "it's.mc", "x#y;z.ll"])(
  "the name %s stays a name",
  async (name) => {
    const sources = {
      c: "int f(void) { return 1; }",
      cpp: "int g;",
      mc: "def f() 1",
      ll: "@g = global i8 0",
    };
    const files = {
      [name]: sources[name.split(".")[1] as "c"],
      "main.c": "int main(void) { return 5; }",
    };
    expect((await execute(files)).status).toBe(5);
    expect(String(await artifact(files))).toContain("@main");
  },
);

test.each([
  "../a.c",
  "/etc/a.c",
  "x/../../a.c",
  "..\\a.c",
  "x//a.c",
  "-o.c",
  "@a.c",
  "a\0.c",
  "a\n.c",
  "",
  `${"n".repeat(300)}.c`,
])("the name %j is refused", (name) => {
  expect(() => requestFor({ [name]: "" }, { language: "c" })).toThrow(/file name/);
});

// biome-ignore format: a list
test.each([
  "-include/etc/passwd", "-I/etc", "-I../x", "-Ia/../..", "@/etc/passwd", "-Xclang", "-fplugin=x.so", "-Wl,-T,x",
  "-Wp,-MD,x", "-Wa,x", "-B.", "-o", "-MFx", "--sysroot=/", "-march=native", "-mllvm", "-DX=1\n#include <x>", "-D", "x.c", "-O2",
])("the flag %j is refused", (flag) => {
  expect(() => requestFor({ "a.c": "" }, { flags: [flag] })).toThrow(/not allowed/);
});

test("a flag's value stays one word", async () => {
  const flags = ['-DTEXT="a \\"b\\" -o /x $y"'];
  expect(
    (await execute({ "a.c": "#include <stdio.h>\nint main(void) { puts(TEXT); }" }, { flags }))
      .stdout,
  ).toBe('a "b" -o /x $y\n');
});

test.each<[Record<string, string>, object, RegExp]>([
  [{ "a.h": "" }, {}, /no source/],
  [{ "a.hs": "" }, {}, /cannot tell the language/],
  [{ "a.c": "", "./a.c": "" }, {}, /used twice/],
  [{ "a.h": "", "a.h/b.c": "" }, {}, /used twice/],
  [{ "a.c": "" }, { emit: "ast" }, /one MC file/],
  [{ "a.c": "" }, { target: "arch64" }, /did you mean `aarch64`/],
])("%j with %j is refused", (files, options, message) => {
  expect(() => requestFor(files, options)).toThrow(message);
});

test("a mistake that fails in many places of a header is told once for each message", async () => {
  const source = "#include <algorithm>\nstruct P {};\nvoid f(P *p) { std::sort(p, p + 9); }";
  const { diagnostics } = await build({ "a.cpp": source });
  const told = diagnostics.map(({ line, column, message }) => `${line}:${column} ${message}`);
  expect([told.length > 0, told]).toEqual([true, [...new Set(told)]]);
});
