import { readFileSync } from "node:fs";
import { join } from "node:path";
import Value from "typebox/value";
import { describe, expect, type TestContext, test } from "vitest";
import { Listing } from "../../src/api/listing-schemas.ts";
import { RequestError } from "../../src/build/refusal.ts";
import { type BuildOptions, resolveRequest } from "../../src/build/request.ts";
import { installationOf } from "../../src/toolchain/installed.ts";
import { BUILT_IN } from "../../src/toolchain/language-table.ts";
import { type Language, Languages } from "../../src/toolchain/languages.ts";
import { type Files, llvmTool, requestFor, useBuilder } from "../support/building.ts";
import { ROOT } from "../support/kiln.ts";

const { artifact, build, builder } = useBuilder();
const printed = async (files: Files, options?: BuildOptions) =>
  String(await artifact(files, options));
type Lines = Listing["lines"];

async function listing(files: Files, options: BuildOptions = {}): Promise<Lines> {
  const parsed = JSON.parse(await printed(files, { listing: {}, ...options }));
  expect(Value.Check(Listing, parsed)).toBe(true);
  return parsed.lines;
}

const textOf = (lines: Lines) => lines.map(({ text }) => text).join("\n");
const placeOf = (lines: Lines, pattern: RegExp) =>
  lines.find(({ text }) => pattern.test(text))?.source;
const example = (name: string) => readFileSync(join(ROOT, "examples", name), "utf8");

const TARGETS = ["x86_64", "aarch64", "riscv64", "wasm32"];
const CALLS = {
  "a.mc": "extern first()\nextern second()\ndef f() {\n  first()\n  second() + 1\n}",
  "a.c":
    "int first(void);\nint second(void);\nint f(void) {\n  first();\n  return second() + 1;\n}",
  "a.cpp": "int first();\nint second();\nint f() {\n  first();\n  return second() + 1;\n}",
  "a.ll":
    "declare i32 @first()\ndeclare i32 @second()\ndefine i32 @f() {\n  call i32 @first() ; a\n  %b = call i32 @second()\n  %c = add i32 %b, 1\n  ret i32 %c\n}",
};
const CPP = `#include <vector>
int counter = 3;
static const char unused[] __attribute__((used)) = "spare";
const char *name(int x) {
  switch (x) { case 0: return "a # b // c ; d"; case 1: counter++; case 2: counter *= x; case 3: counter--; case 4: counter ^= 9; }
  std::vector<int> v(x);
  for (int i = 0; i < x; i++) counter += v[i];
  return ", !dbg !1 @_Z4namei #0";
}`;

describe.each(Object.entries(CALLS))("%s", (file, source) => {
  test.each(TARGETS)("maps IR and assembly for %s to its lines", async (target) => {
    for (const [emit, optimize] of [
      ["ir", 0],
      ["ir", 2],
      ["asm", 0],
      ["asm", 2],
    ] as const) {
      const lines = await listing({ [file]: source }, { emit, optimize, target });
      expect(placeOf(lines, /^ +.*(callq?|bl)\b.*first/)).toMatchObject({ file, line: 4 });
      expect(placeOf(lines, /^ +.*(callq?|bl)\b.*second/)).toMatchObject({ file, line: 5 });
      expect(textOf(lines)).not.toMatch(/dbg|!DI|\.loc\b|\.cfi|debug|\.globl|Ltmp|\t|; |# |\/\//);
    }
  });
});

test.each(["c-gcc", "cpp-gcc"])("%s maps its assembly, in either syntax", async (language) => {
  const files = { "a.x": CALLS["a.c"] };
  const lines = await listing(files, { language, emit: "asm", listing: { intel: true } });
  expect(placeOf(lines, /(call|bl) +second/)).toMatchObject({ file: "a.x", line: 5 });
  expect(lines[0]?.text).toBe(language === "c-gcc" ? "f:" : "f():");
  expect(textOf(lines)).not.toMatch(/%|\.LF|\.cfi/);
});

test.each(["aarch64-apple-darwin", "x86_64-apple-darwin", "x86_64-pc-windows-msvc"])(
  "the object format of %s is read too",
  async (target) => {
    const lines = await listing({ "a.c": CALLS["a.c"] }, { emit: "asm", target });
    expect(lines[0]?.text).toMatch(/^_?f:$/);
    expect(placeOf(lines, /second/)?.line).toBe(5);
    expect(textOf(lines)).not.toMatch(/debug|DWARF|Ltmp|; |# /);
  },
);

test("several files keep their own names, whatever those are", async () => {
  const files = {
    "dir/é x.mc": "extern g()\ndef f() g()",
    "b.c": '#include "inc/h.h"\nlong g(void) { return h(); }',
    "inc/h.h": "long k(void);\nstatic long h(void) { return k(); }",
  };
  for (const emit of ["ir", "asm"] as const) {
    const lines = await listing(files, { emit });
    const calls = ["g", "h", "k"].map((name) =>
      placeOf(lines, new RegExp(`(call|bl).*[ @]${name}\\b`)),
    );
    expect(calls).toEqual([
      { file: "dir/é x.mc", line: 2, column: 9 },
      { file: "b.c", line: 2, column: 23 },
      { file: "inc/h.h", line: 2, column: 30 },
    ]);
  }
});

test.each(Object.entries(CALLS))("%s maps the same with CRLF and a BOM", async (file, source) => {
  const saved = `\uFEFF${source.replaceAll("\n", "\r\n")}`;
  for (const emit of ["ir", "asm"] as const)
    expect(await listing({ [file]: saved }, { emit })).toEqual(
      await listing({ [file]: source }, { emit }),
    );
});

test("columns count code points", async () => {
  const lines = await listing({ "a.c": "int g(void);\n/*é😀*/ int f(void) { return g(); }" });
  expect(placeOf(lines, /call/)).toMatchObject({ line: 2, column: 29 });
});

describe.each(["cpp", "cpp-gcc"])("the filters of assembly, with %s", (language) => {
  const shown = (options = {}, flags: string[] = []) =>
    listing({ "a.cpp": CPP }, { language, emit: "asm", listing: options, flags });

  test("by default leave the code, and the data that it uses", async () => {
    const lines = await shown();
    const text = textOf(lines);
    expect(text).toMatch(/^name\(int\):$/m);
    expect(text).toMatch(/^counter:\n +\.(long|word) +3$/m);
    expect(text).toContain('"a # b // c ; d"');
    expect(text).toContain('", !dbg !1 @_Z4namei #0"');
    expect(text).not.toMatch(/spare|^std::.*:$|except_table|\.LLSDA/m);
    const defined = lines.flatMap(({ defines }) => defines ?? []);
    for (const local of text.match(/\.L[\w.]+/g) ?? []) expect(defined).toContain(local);
    const uses = lines.flatMap((line) => (line.uses ?? []).map((use) => ({ ...line, ...use })));
    expect(uses.length).toBeGreaterThan(10);
    for (const { text: line, label, column, endColumn } of uses)
      expect(line.slice(column - 1, endColumn - 1)).toBe(label);
    expect(textOf(await shown({}, ["-g"])).match(/^ +[a-z].*/gm)?.length).toBe(
      text.match(/^ +[a-z].*/gm)?.length,
    );
  });

  test.each([
    [{ libraryCode: true }, /^std::vector<int.*:$/m],
    [{ unusedLabels: true }, /spare/],
    [{ directives: true }, /\.globl +name\(int\)/],
    [{ demangle: false }, /^_Z4namei:$/m],
    [{ compact: true }, /^ {2}\.(long|word) 3$/m],
  ])("%j", async (options, pattern) => {
    const text = textOf(await shown(options));
    expect(text).toMatch(pattern);
    expect(textOf(await shown())).not.toMatch(pattern);
    expect(text).not.toMatch(/\.debug_|\.loc\s/);
  });
});

test("Intel syntax leaves clang's inline assembly as it is written", async () => {
  const files = { "a.c": 'void f(void) { __asm__("movl $1, %eax"); }' };
  const options = { emit: "asm", target: "x86_64", listing: { intel: true } } as const;
  expect(textOf(await listing(files, options))).toMatch(/mov +eax, 1/);
});

describe("the filters of IR", () => {
  const shown = async (options = {}, flags: string[] = []) =>
    textOf(await listing({ "a.cpp": CPP }, { optimize: 1, listing: options, flags }));

  test("by default leave the code, and strings as they are", async () => {
    const text = await shown();
    expect(text).toMatch(/^define .*@"name\(int\)"\(/m);
    expect(text).toContain('c", !dbg !1 @_Z4namei #0\\00"');
    expect(text).toContain('c"a # b // c ; d\\00"');
    expect(text.replace(/c".*"/g, "")).not.toMatch(/[!#;]|^target|\n\n\n/m);
    expect(await shown({}, ["-g"])).toBe(text);
  });

  test("with none on, leave valid IR that has no debug information", async () => {
    const all = { directives: true, comments: true, libraryCode: true, attributes: true };
    const text = await shown({ ...all, metadata: true, demangle: false }, ["-g"]);
    expect(text).toMatch(/!tbaa[^]*^attributes #0[^]*llvm\.loop\.mustprogress/m);
    expect(text.replace(/c".*"/g, "")).not.toMatch(/dbg|!DI|Debug Info|Dwarf/);
    expect(await llvmTool("opt", ["-disable-output"], text)).toMatchObject({
      status: 0,
      stderr: "",
    });
  });
});

describe("MC", () => {
  const files = { "fib.mc": example("fib.mc") };
  const everything = {
    unusedLabels: true,
    directives: true,
    comments: true,
    libraryCode: true,
    attributes: true,
  };

  test("lists its plain IR, and hides the built-ins unless asked", async () => {
    const plain = await printed(files);
    expect(plain).not.toContain("!dbg");
    expect(`${textOf(await listing(files, { listing: everything }))}\n`).toBe(plain);
    expect(textOf(await listing(files))).not.toMatch(/define.*printdln|declare/);
    expect(textOf(await listing(files, { emit: "asm" }))).not.toMatch(/^printdln:/m);
  });

  test.each([0, 2])("has the instructions of its plain assembly at level %d", async (optimize) => {
    const options = { emit: "asm", target: "x86_64", optimize } as const;
    const instructions = (text: string) =>
      text.match(/^\s+[a-z][^#\n]*/gm)?.map((line) => line.trim().replace(/\s+/g, " "));
    expect(
      instructions(textOf(await listing(files, { ...options, listing: { libraryCode: true } }))),
    ).toEqual(instructions(await printed(files, options)));
  });

  test("with templates still has a listing", async () => {
    const lines = await listing({ "a.mc": "def f() 1" }, { templates: { IntLiteral: "7" } });
    expect(textOf(lines)).toContain("ret i64 7");
  });

  test("a column past LLVM's limit is left out", async () => {
    const lines = await listing({ "a.mc": `def f(x)${" ".repeat(70_000)}x * x` }, { optimize: 1 });
    expect(placeOf(lines, /mul/)).toEqual({ file: "a.mc", line: 1 });
  });
});

describe.each(["c", "cpp", "zig", "typescript", "python"] as const)("generated %s", (emit) => {
  test.each([
    ["fib.mc", /fib\(.*2/, 6],
    ["formats/wav.bgn", /"Chunk\.data"/, 17],
    ["formats/png.bgn", undefined, 0],
    ["formats/pcap.bgn", undefined, 0],
  ])("of %s is the plain output, line for line", async (file, pattern, line) => {
    const files = { [file]: example(file) };
    const lines = await listing(files, { emit });
    expect(`${textOf(lines)}\n`).toBe(await printed(files, { emit }));
    if (pattern) expect(placeOf(lines, pattern)).toMatchObject({ file, line });
  });
});

test.each(["ir", "asm"] as const)("the %s of a .bgn file maps to that file", async (emit) => {
  const source = "format A:\n  a :u8\n  b :[a]u8\n";
  const places = async (text: string) =>
    new Set(
      (await listing({ "a.bgn": text }, { emit })).map(
        ({ source: at }) => at && `${at.file}:${at.line}`,
      ),
    );
  expect(await places(source)).toEqual(new Set([undefined, "a.bgn:1", "a.bgn:2", "a.bgn:3"]));
  // The C is the same, but the places are not.
  expect(await places(`\n${source}`)).toEqual(
    new Set([undefined, "a.bgn:2", "a.bgn:3", "a.bgn:4"]),
  );
});

describe("an object", () => {
  test.each(TARGETS)("for %s is disassembled, with addresses and bytes", async (target) => {
    const files = { "a.cpp": CALLS["a.cpp"] };
    const lines = await listing(files, { emit: "object", target });
    expect(lines[0]).toEqual({ text: "f():", defines: "f()" });
    expect(placeOf(lines, /R_\w+ \S*second/)).toEqual({ file: "a.cpp", line: 5 });
    const code = lines.filter(({ bytes }) => bytes);
    const sizes = code.map(({ bytes = "" }) => bytes.replaceAll(" ", "").length / 2);
    expect(code.slice(1).map(({ address = 0 }, at) => address - (code[at]?.address ?? 0))).toEqual(
      sizes.slice(0, -1),
    );
  });

  test("has its library code left out", async () => {
    const defined = async (files: Files, options = {}) =>
      (await listing(files, { emit: "object", listing: options })).flatMap(
        (line) => line.defines ?? [],
      );
    expect(await defined({ "fib.mc": example("fib.mc") })).toEqual(["fib", "main"]);
    expect((await defined({ "a.cpp": CPP })).join()).not.toContain("std::");
    expect((await defined({ "a.cpp": CPP }, { libraryCode: true })).join()).toContain("std::");
  });
});

describe("languages with compilers of their own", () => {
  const needs = async (id: string, { skip }: TestContext) => {
    await installationOf(BUILT_IN.get(id) as Language).catch(() => skip(`${id} is not installed`));
  };

  test("Rust gives IR and assembly, of a library or of a program", async (context) => {
    await needs("rust", context);
    const library = {
      "main.rs": "mod m;\npub fn square(x: u64) -> u64 {\n  m::mul(x)\n}",
      "m.rs": "pub fn mul(x: u64) -> u64 {\n x.wrapping_mul(x)\n}",
    };
    const assembly = await listing(library, { emit: "asm", optimize: 2 });
    expect(assembly.map(({ defines }) => defines)).toContain("main::square");
    expect(placeOf(await listing(library), /call.*main::m::mul/)).toMatchObject({
      file: "main.rs",
      line: 3,
    });
    const plain = await printed({ "main.rs": "fn main() {}" }, { emit: "asm" });
    expect(plain).toMatch(/^main:/m);
    expect(plain).not.toContain(".loc");
  });

  test("Go gives assembly, with labels for its jumps, or its errors", async (context) => {
    await needs("go", context);
    const source =
      "package p\nfunc F(x int) int {\n if x > 3 { return F(x - 1) }\n return x * x\n}";
    // These sources import nothing, so Go's library need not be prepared, which takes long.
    const languages = new Languages([{ ...(BUILT_IN.get("go") as Language), prepare: undefined }]);
    const listed = (text: string) => {
      const files = [{ name: "main.go", content: Buffer.from(text) }];
      return builder.build(resolveRequest(files, { emit: "asm", listing: {} }, languages));
    };
    const lines: Lines = JSON.parse(String((await listed(source)).value)).lines;
    expect(placeOf(lines, /MUL/)).toEqual({ file: "main.go", line: 4 });
    const labels = lines.flatMap(({ uses = [] }) => uses.map(({ label }) => label));
    expect(labels.length).toBeGreaterThan(0);
    expect(lines.map(({ defines }) => defines)).toEqual(expect.arrayContaining(labels));
    const wrong = await listed("package p\nvar x = y");
    expect(wrong.diagnostics).toMatchObject([{ line: 2, message: "undefined: y" }]);
  });
});

describe("LLVM IR as a source", () => {
  test("may have instructions of several lines", async () => {
    const source = await printed({ "a.cpp": CPP });
    const lines = await listing({ "a.ll": source });
    for (const word of ["switch", "invoke", "landingpad"]) {
      const line = source.split("\n").findIndex((each) => each.includes(` ${word} `)) + 1;
      expect(placeOf(lines, new RegExp(` ${word} `))).toEqual({ file: "a.ll", line });
    }
  });

  test("in another layout is listed without places", async () => {
    const lines = await listing({ "a.ll": "define i32 @f() {\n ret\n i32 4\n}" });
    expect(textOf(lines)).toContain("ret i32 4");
  });

  test("gets the messages that it would get anyway", async () => {
    const files = { "a.ll": "define i32 @f() {\n  ret i32 %x\n}" };
    const { diagnostics } = await build(files, { listing: {} });
    expect(diagnostics).toHaveLength(1);
    expect(diagnostics).toEqual((await build(files)).diagnostics);
  });
});

test("a listing is cached by its meaning, and apart from the plain output", async () => {
  const files = { "a.mc": "def cached() 5" };
  expect((await build(files, { listing: {} })).cached).toBe(false);
  expect((await build(files, { listing: { demangle: true } })).cached).toBe(true);
  expect((await build(files, { listing: { comments: true } })).cached).toBe(false);
  expect(await printed(files)).toMatch(/^source_filename/);
});

test("more symbols than a pipe holds each get their own name", async () => {
  const names = Array.from({ length: 1500 }, (_, n) => `${"long".repeat(25)}${n}`);
  const source = names.map((name) => `void ${name}(int) {}`).join("\n");
  const lines = await listing({ "a.cpp": source }, { emit: "asm" });
  expect(lines.flatMap(({ defines }) => defines ?? [])).toEqual(
    names.map((name) => `${name}(int)`),
  );
});

test("a large listing is made in the thread, and one past the limit is refused", async () => {
  const many = Array.from({ length: 3000 }, (_, n) => `def f${n}(x) x * ${n}`).join("\n");
  expect((await listing({ "a.mc": many })).at(-2)?.source?.line).toBe(3000);
  const huge = { "a.c": "char a[9000000] = {1, [8999999] = 1};" };
  const { value, diagnostics } = await build(huge, { emit: "asm", listing: {} });
  expect([value, diagnostics[0]?.code]).toEqual([undefined, "too-large"]);
});

test.each([
  [{ emit: "executable", listing: {} }, "emit=executable has no listing"],
  [{ listing: { colour: true } }, "`listing` must be"],
  [{ listing: { intel: "yes" } }, "`listing` must be"],
  [{ listing: { explorerMain: true } }, "`listing` must be"],
  [{ listing: null }, "`listing` must be"],
  [{ emit: "constructor" }, "`emit` must be one of"],
  [{ optimize: "2 -Xclang" }, "`optimize` must be"],
  [{ optimize: 4 }, "`optimize` must be"],
  [{ flags: "-Wall" }, "`flags` must be"],
  [{ flags: [["-Wall"]] }, "`flags` must be"],
  [{ target: ["x86_64"] }, "`target` must be"],
  [{ templates: { Call: 1 } }, "`templates` must be"],
  [{ backendFlags: [] }, "`backendFlags` must be"],
  [{ lenient: "false" }, "`lenient` must be"],
  [{ entry: 1 }, "`entry` must be"],
  [null, "the options must be an object"],
])("the options %j are refused", (options, message) => {
  const resolve = () => requestFor({ "a.mc": "" }, options as never);
  expect(resolve).toThrow(RequestError);
  expect(resolve).toThrow(message);
});
