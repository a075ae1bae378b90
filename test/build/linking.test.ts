import { describe, expect, test } from "vitest";
import { llvmTool, save, useBuilder } from "../support/building.ts";
import { run } from "../support/kiln.ts";

const { build, artifact, execute } = useBuilder();

const LIBRARY =
  'extern printd(x) var calls in def twice(x) { calls = calls + 1; printd(readd()); prints(" "); x * 2 }';
const HARNESS = `#include <cstdio>
  #include <iostream>
  extern "C" long twice(long);
  int main() { int n; scanf("%d", &n); std::cout << "<"; long r = twice(n); try { throw r; } catch (long x) { printf("%ld>", x); } }`;

describe("the course's way", () => {
  test.each([0, 2])(
    "an MC file and a C++ main share stdin and stdout at -O%i",
    async (optimize) => {
      expect(
        await execute({ "a.mc": LIBRARY, "main.cpp": HARNESS }, { optimize }, "4 7"),
      ).toMatchObject({ status: 0, stdout: "<7 8>" });
    },
  );

  test("objects link by hand, each with its own weak built-ins", async () => {
    const objects = await Promise.all(
      [LIBRARY, "def exit2(x) printd(x) def malloc(x) 0 def write(x) 0"].map(async (source) =>
        save(await artifact({ "a.mc": source }, { emit: "object" }), "output.o"),
      ),
    );
    const program = `${objects[0]}.out`;
    expect(
      await llvmTool("clang++", [save(HARNESS, "main.cpp"), ...objects, "-o", program]),
    ).toMatchObject({ status: 0, stderr: "" });
    expect((await run(program, [], { input: "4 7" })).stdout).toBe("<7 8>");
  });

  test("a harness replaces one built-in and leaves the others", async () => {
    const harness =
      '#include <stdio.h>\nlong printd(long x) { return printf("[%ld]", x); } long __anon_expr(void); int main(void) { return __anon_expr(); }';
    const files = { "a.mc": "extern printd(x) printd(1) printdln(2) 9", "main.c": harness };
    expect(await execute(files)).toMatchObject({ status: 9, stdout: "[1]2\n" });
    expect((await build(files, { emit: "executable" })).diagnostics).toEqual([]);
  });

  test("defs named like library functions break neither the harness nor the built-ins", async () => {
    const names = [
      "exit",
      "write",
      "strlen",
      "malloc",
      "free",
      "abort",
      "fwrite",
      "memcpy",
      "read",
    ];
    const source = LIBRARY + names.map((name) => ` def ${name}(x) 0`).join("");
    expect(await execute({ "a.mc": source, "main.cpp": HARNESS }, {}, "4 7")).toMatchObject({
      status: 0,
      stdout: "<7 8>",
    });
  });
});

test.each(["exit", "strlen", "abort", "write"])(
  "a harness that calls a def named %s gets it, and the C library does not",
  async (name) => {
    const files = {
      "a.mc": `def ${name}(x) x + 1 def show() printfloat(1.5)`,
      "main.c": `long ${name}(long), show(void); int main(void) { show(); return ${name}(41); }`,
    };
    expect(await execute(files, { flags: ["-fno-builtin"] })).toMatchObject({
      status: 42,
      stdout: "1.500000",
    });
  },
);

test("a def that the built-ins need the name of is kept from the harness, with a warning", async () => {
  const harness = { "main.c": "long free(long); int main(void) { return free(41); }" };
  expect(
    (await execute({ "a.mc": "def free(x) x + 1", ...harness }, { flags: ["-fno-builtin"] }))
      .status,
  ).toBe(42);
  const { diagnostics } = await build(
    { "a.mc": "def free(x) printd(x)", ...harness },
    { emit: "executable", flags: ["-w"] },
  );
  expect(diagnostics).toMatchObject([{ severity: "warning", code: "renamed-symbol" }]);
});

test.each([0, 2])(
  "at -O%i an extern means another file's definition, not LLVM's idea of it",
  async (optimize) => {
    const files = {
      "a.mc": "extern sqrt(x: f64): f64 extern labs(x) def main() i64(sqrt(4.0)) + labs(-3)",
      "b.c": "double sqrt(double x) { return 90; } long labs(long x) { return 9; }",
    };
    expect((await execute(files, { optimize })).status).toBe(99);
  },
);

test("one file's def never replaces a built-in that another uses undeclared", async () => {
  const files = { "a.mc": "def printd(a b) 7", "b.mc": "def main() printd(5)" };
  const object = save(await artifact(files, { emit: "object" }), "x.o");
  await llvmTool("clang", [object, "-o", `${object}.out`]);
  expect([(await execute(files)).stdout, (await run(`${object}.out`)).stdout]).toEqual(["5", "5"]);
});

test("for WebAssembly, main has the entry point that its C library calls", async () => {
  const assembly = await artifact({ "a.mc": "def main() 3" }, { emit: "asm", target: "wasm32" });
  expect(String(assembly)).toMatch(/functype\s+__main_void \(\) -> \(i32\)/);
});

test("MC, LLVM IR, C and C++ call each other, with headers, flags and libm", async () => {
  const files = {
    "main.mc":
      "extern other(x) extern fromIr(x) extern fromC(x) extern fromCpp(x) def main() printdln(other(fromIr(fromC(fromCpp(1)))))",
    "other.mc": "def other(x) x + 1000",
    "ir.ll": "define i64 @fromIr(i64 %x) {\n %y = add i64 %x, 100\n ret i64 %y\n}",
    "src/c.c":
      '#include <math.h>\n#include "inc/cube.h"\nlong fromC(long x) { return x + lround(cbrt(CUBE * x * x * x)) + EXTRA; }',
    "inc/cube.h": "#define CUBE 8.0",
    "x.cc":
      '#include <vector>\n#include <cube.h>\nextern "C" long fromCpp(long x) { std::vector v{x, x}; return v.size() + (__cplusplus > 202000); }',
  };
  const flags = ["-DEXTRA=20", "-std=c++20", "-std=c11", "-Iinc", "-Wall", "-lm"];
  expect((await execute(files, { flags, optimize: 2 })).stdout).toBe("1129\n");
});

test.each(["ir", "asm", "object"] as const)("several files give one %s", async (emit) => {
  const files = {
    "a.mc": "def twice(x) printdln(x * 2)",
    "b.c": "long twice(long); int main(void) { twice(21); }",
  };
  const path = save(
    await artifact(files, { emit }),
    { ir: "x.ll", asm: "x.s", object: "x.o" }[emit],
  );
  await llvmTool("clang", [path, "-o", `${path}.out`]);
  expect((await run(`${path}.out`)).stdout).toBe("42\n");
});

test.each([
  [{ "a.mc": "printdln(1)" }],
  [{ "a.mc": "printfloat(1.0)" }],
  [{ "a.cpp": "#include <iostream>\nint main() { std::cout << 1; }" }],
])("%j gives an executable that needs no loader or library", async (files) => {
  const { stdout } = await llvmTool("llvm-readelf", [
    "-l",
    save(await artifact(files, { emit: "executable" })),
  ]);
  expect(stdout).toContain("LOAD");
  expect(stdout).not.toMatch(/INTERP|DYNAMIC|RWE/);
});

describe.each([
  ["x86_64", "x86-64", /imul/],
  ["aarch64", "aarch64", /\bmul\s+x/],
  ["riscv64-linux-gnu", "riscv", /\bmul\s+a/],
  ["wasm32", "wasm", /i64\.mul/],
])("for %s", (target, format, multiplication) => {
  test.each([
    [
      "a.mc",
      'var g in def f(a b) { var t: i64[999] in prints("x"); printfloat(sqrt(f64(readd()))); t[a] = g = a * b / t[b] }',
    ],
    ["a.c", "#include <stdint.h>\nint64_t f(int64_t a, int64_t b) { return a * b; }"],
    [
      "a.cpp",
      "template <class T> T g(T a, T b) { return a * b; } long long f(long long a, long long b) { return g(a, b); }",
    ],
    ["a.ll", "define i64 @f(i64 %a, i64 %b) {\n %c = mul i64 %a, %b\n ret i64 %c\n}"],
  ])("%s gives assembly and an object", async (name, source) => {
    expect(
      String(await artifact({ [name]: source }, { emit: "asm", target, optimize: 2 })),
    ).toMatch(multiplication);
    const object = save(await artifact({ [name]: source }, { emit: "object", target }));
    expect((await llvmTool("llvm-objdump", ["-f", object])).stdout).toMatch(
      new RegExp(`file format \\S*${format}`),
    );
  });

  test("C with <stdio.h> compiles, or is told which package has the headers", async () => {
    const { value, diagnostics } = await build(
      { "a.c": '#include <stdio.h>\nint f(void) { return puts(""); }' },
      { emit: "asm", target },
    );
    expect(value?.toString() ?? diagnostics[0]?.help).toMatch(/puts|libc/);
  });
});

test("LLVM IR keeps its own target", async () => {
  const ir = 'target triple = "aarch64-unknown-linux-gnu"\ndefine i64 @f(i64 %a) {\n ret i64 7\n}';
  expect(String(await artifact({ "a.ll": ir }, { emit: "asm" }))).toMatch(/mov\s+[wx]\d, #7/);
});

test("emit=ir is optimised as asked", async () => {
  const files = { "a.mc": "def square(x) x * x def f() square(7)" };
  expect(String(await artifact(files))).toContain("call i64 @square");
  expect(String(await artifact(files, { optimize: 2 }))).toContain("ret i64 49");
});

test.each<[Record<string, string>, object, string]>([
  [
    { "a.mc": "extern gone(x)\ndef main() if 0 then gone(1) else 0" },
    { optimize: 2 },
    "a.mc:2:22 undefined-symbol",
  ],
  [{ "a.mc": "extern gone(x)\ndef main() gone(1)" }, {}, "a.mc:2:12 undefined-symbol"],
  [{ "a.mc": "def main() 0", "b.c": "int main(void) {}" }, {}, "a.mc:1:5 duplicate-function"],
  [{ "a.mc": "def main() 0", "b.mc": "\ndef main() 0" }, {}, "b.mc:2:5 duplicate-function"],
  [{ "a.mc": "def f(x) x", "b.mc": "extern f() f()" }, {}, "b.mc:1:8 conflicting-signature"],
  [{ "a.mc": "1", "b.mc": "2" }, {}, "b.mc:1:1 several-entry-points"],
  [
    { "a.mc": "def f() 1", "b.cpp": "\nlong f(); int main() { f(); }" },
    {},
    "b.cpp:2:6 undefined-symbol",
  ],
  [{ "a.c": "int f(void) { return 1; }" }, {}, "a.c:1:1 no-entry-point"],
  [
    { "a.c": "int n = 1; int main(void) {}", "b.c": "\nint n = 2;" },
    {},
    "b.c:2:5 duplicate-symbol",
  ],
  [{ "a.c": 'int main(void) {\n "日本"; return nope; }' }, { flags: ["-w"] }, "a.c:2:15 clang"],
  [{ "a.c": '#include "my dir/h.h"', "my dir/h.h": "\n  oops x;" }, {}, "my dir/h.h:2:3 clang"],
  [
    { "a.c": "int main(void) { int n; }" },
    { flags: ["-Wall", "-Werror"] },
    "a.c:1:22 -Wunused-variable",
  ],
  [
    { "a.cpp": "#include <vector>\nstruct A { A() = delete; };\nstd::vector<A> v(3);" },
    {},
    "a.cpp:3:16 clang",
  ],
  [{ "a.ll": "define i64 @main() {\n  ret i64 %nope\n}" }, {}, "a.ll:2:11 clang"],
  [
    { "a.ll": "define i64 @main() {\n %a = add i64 %b, 1\n %b = add i64 %a, 1\n ret i64 %a\n}" },
    {},
    "a.ll:1:1 clang",
  ],
  [
    { "a.mc": "def main() 0", "b.c": "\nint main(void) {}" },
    { emit: "object" },
    "b.c:2:5 duplicate-symbol",
  ],
  [
    { "bad_alloc.c": "int gone(void); int main(void) { gone(); }" },
    {},
    "bad_alloc.c:1:5 undefined-symbol",
  ],
  [{ "a.mc": "1" }, { target: "wasm32" }, "a.mc:1:1 unsupported-target"],
])("%j is refused at its fault", async (files, options, expected) => {
  const { value, diagnostics } = await build(files, { emit: "executable", ...options });
  const [{ file, line, column, code, severity }] = diagnostics;
  expect([value, severity, `${file}:${line}:${column} ${code}`]).toEqual([
    undefined,
    "error",
    expected,
  ]);
});

test("an undefined extern is no fault in an object, and faults in several files come together", async () => {
  expect((await build({ "a.mc": "extern gone() gone()" }, { emit: "object" })).diagnostics).toEqual(
    [],
  );
  const { diagnostics } = await build({ "a.mc": "nope", "b.c": "nope" }, { emit: "executable" });
  expect(new Set(diagnostics.map(({ file }) => file))).toEqual(new Set(["a.mc", "b.c"]));
});

test("a request's templates change the IR", async () => {
  expect(
    (await execute({ "a.mc": "def main() 1" }, { templates: { IntLiteral: "4{{value}}" } })).status,
  ).toBe(41);
});
