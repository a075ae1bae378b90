import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { compilerOptionsOf } from "../../src/api/compat/command-line.ts";
import { NATIVE } from "../../src/toolchain/targets.ts";
import { client } from "../support/http.ts";
import { run, type Server, startServer, temporaryFolder } from "../support/kiln.ts";
import { installedTool } from "../support/tools.ts";

let server: Server;
let api: ReturnType<typeof client>;
beforeAll(async () => {
  server = await startServer();
  api = client(server);
});
afterAll(() => server.remove());

const AS_JSON = { accept: "application/json" };
const X86 = NATIVE.architecture === "x86_64" ? "" : "-x86_64";
const SQUARE = "int square(int x) {\n  if (x < 0) return 0;\n  return x * x;\n}\n";
const ECHO = `#include <stdio.h>
int main(int n, char **a) { printf("%s|%c\\nlast", a[n - 1], getchar()); fputs("oh\\n", stderr); return 3; }`;

const get = async (path: string) => (await api.json(api.send(path, { headers: AS_JSON }))).body;
const post = (id: string, body: object) => api.post(`/api/compiler/${id}/compile`, body, AS_JSON);
async function compile(id: string, source: string, options = {}, rest = {}) {
  const { status, body } = await post(id, { source, options, ...rest });
  expect(status).toBe(200);
  return body;
}
const textOf = (lines: { text: string }[]) => lines.map(({ text }) => text).join("\n");
const asText = async (path: string, body: string) =>
  (
    await api.send(`/api/compiler/${path}`, {
      method: "POST",
      body,
      headers: { "content-type": "application/x-www-form-urlencoded", accept: "*/*" },
    })
  ).text();

describe("the lists", () => {
  test("name each language once, with a compiler that exists", async () => {
    const languages = await get("/api/languages");
    expect(languages).toContainEqual({
      id: "c++",
      name: "C++",
      extensions: [".cpp", ".cc", ".cxx", ".c++"],
      monaco: "cppp",
    });
    const compilers = await get("/api/compilers");
    const defaults = await get("/api/languages?fields=id,defaultCompiler");
    expect(defaults.map(({ id }: any) => id)).toEqual([
      ...new Set(compilers.map(({ lang }: any) => lang)),
    ]);
    for (const { id, defaultCompiler } of defaults)
      expect(compilers).toContainEqual(expect.objectContaining({ id: defaultCompiler, lang: id }));
  });

  test.each(["c++", "c%2B%2B"])("give the compilers of %s", async (language) => {
    const compilers = await get(`/api/compilers/${language}`);
    expect(compilers).toContainEqual({
      id: "cpp-riscv64",
      name: expect.stringMatching(/^riscv64 clang \d+\./),
      lang: "c++",
      compilerType: "clang",
      semver: expect.stringMatching(/^\d+\.\d+/),
      instructionSet: "riscv64",
    });
    expect(new Set(compilers.map(({ lang }: any) => lang))).toEqual(new Set(["c++"]));
  });

  test("take fields in each of their forms", async () => {
    expect((await get("/api/compilers/mc?fields=id&fields=lang,__proto__"))[0]).toEqual({
      id: "mc",
      lang: "mc",
    });
    expect(
      (await get("/api/compilers/mc?fields=all")).map((each: any) => each.supportsExecute),
    ).toEqual([true, false, false, false]);
  });

  test.each([
    ["*/*", false],
    ["text/plain, application/json;q=0.5", false],
    ["application/json, text/plain, */*", true],
  ])("answer Accept: %s", async (accept, isJson) => {
    const text = await (await api.send("/api/languages", { headers: { accept } })).text();
    expect(text).toMatch(isJson ? /^\[\{/ : /^Id +\| Name\nmc +\| MC\n/);
  });

  test.each([
    "/api/compilers/cobol",
    "/api/libraries/c++",
    "/api/tools/c",
    "/api/formats",
    "/source/builtin/list",
  ])("%s is empty", async (path) => expect(await get(path)).toEqual([]));
});

describe("compiling", () => {
  test.each(["cpp", "cpp-gcc", "g132", "clang_trunk"])("%s maps its assembly", async (id) => {
    const answer = await compile(id, SQUARE, { userArguments: "-O0 -Wall" });
    expect(answer).toMatchObject({
      code: 0,
      stdout: [],
      stderr: [],
      timedOut: false,
      compilationOptions: ["-O0", "-Wall"],
    });
    expect(answer.asm[0]).toEqual({ text: "square(int):", source: null, labels: [] });
    expect(answer.asm.find(({ text }: any) => /mul/.test(text)).source).toEqual({
      file: null,
      line: 3,
      column: expect.any(Number),
    });
    const jump = answer.asm.find(({ labels }: any) => labels.length > 0);
    const [{ name, range }] = jump.labels;
    expect(jump.text.slice(range.startCol - 1, range.endCol - 1)).toBe(name);
    expect(answer.asm[answer.labelDefinitions[name] - 1].text).toBe(`${name}:`);
  });

  test("takes what the Neovim plug-in sends, and what Emacs's does", async () => {
    const lua = {
      compilerOptions: { produceCfg: false, produceGccDump: [] },
      executeParameters: [],
      libraries: {},
      tools: [],
    };
    const lisp = { filters: null, executeParameters: { args: "", stdin: "" }, userArguments: null };
    for (const options of [lua, lisp]) {
      const rest = { compiler: "mc", lang: "", allowStoreCodeDebug: true, bypassCache: true };
      expect((await compile("mc", "def f(x) x", options, rest)).asm[0].text).toBe("f:");
    }
  });

  test.each([
    [{ intel: false }, /%edi/],
    [{ directives: false }, /\.globl/],
    [{ labels: false }, /^\.Lfunc_end0:/m],
    [{ commentOnly: false }, /^# %bb\.0:/m],
    [{ demangle: false }, /^_Z6squarei:/],
    [{ trim: true }, /^ {2}push rbp$/m],
  ])("the filters %j", async (filters, pattern) => {
    expect(textOf((await compile(`cpp${X86}`, SQUARE, { filters })).asm)).toMatch(pattern);
    expect(textOf((await compile(`cpp${X86}`, SQUARE)).asm)).not.toMatch(pattern);
  });

  test("library code is shown unless it is filtered", async () => {
    const labels = async (filters: object) =>
      Object.keys((await compile("mc", "def f() printdln(1)", { filters })).labelDefinitions);
    expect(await labels({})).toContain("printdln");
    expect(await labels({ libraryCode: true })).toEqual(["f"]);
  });

  test("an object has addresses and opcodes, also through /v1", async () => {
    const { asm } = await compile(`c${X86}`, SQUARE, { filters: { binaryObject: true } });
    expect(asm[1]).toMatchObject({ address: 0, opcodes: ["55"], source: { file: null, line: 1 } });
    const { body } = await api.compile({
      language: "c",
      source: SQUARE,
      emit: "object",
      listing: {},
    });
    expect(JSON.parse(body.artifact.text).lines[1].address).toBe(0);
  });

  test("MC's IR has its source lines", async () => {
    const compilerOptions = { produceIr: { filterIRMetadata: true }, skipAsm: true };
    const { asm, irOutput } = await compile("mc", "def f(x)\n  x * 3", { compilerOptions });
    expect(asm).toEqual([]);
    expect(irOutput.asm).toContainEqual({
      text: "  %multmp = mul i64 %x, 3",
      source: { file: null, line: 2, column: 3 },
      labels: [],
    });
  });

  test.each([
    ["-S -emit-llvm -O1", /^define .*@square/],
    ["-target aarch64 -O2", /mul +w\d/],
    ["-D 'square=cube' -fdiagnostics-color=always", /^cube:/],
    ["-Os --emit llvm-ir", /optsize/],
  ])("the arguments %s", async (userArguments, pattern) => {
    const filters = { directives: !userArguments.includes("-Os") };
    expect(textOf((await compile("c", SQUARE, { userArguments, filters })).asm)).toMatch(pattern);
  });

  test("a header is named in its lines, and another source is linked to run", async () => {
    const files = [
      { filename: "h.h", contents: "int g(void);\nstatic int h(void) { return g(); }" },
      { filename: "main.c", contents: "int g(void) { return 7; }" },
      { filename: "notes.txt", contents: "not C" },
    ];
    const options = { userArguments: "main.c", filters: { execute: true } };
    const answer = await compile("c", '#include "h.h"\nint main() { return h(); }', options, {
      files,
    });
    expect(answer.asm).toContainEqual(
      expect.objectContaining({ source: expect.objectContaining({ file: "h.h", line: 2 }) }),
    );
    expect(answer.execResult.code).toBe(7);
  });

  test.each([
    ["c", "int f(int);\nint f(void) { return 1; }", { line: 2, column: 5, severity: 3 }],
    ["c-gcc", "int f(int);\nint f(void) { return 1; }", { line: 2, column: 5, severity: 3 }],
    ["mc", "def f()\n  y", { line: 2, column: 3, severity: 3 }],
    ["llvm", "define i32 @f() {\n  ret i32 %x\n}", { line: 2, column: 11, severity: 3 }],
    ["bgn", "format A:\n  a :Nope", { line: 2, column: 6, severity: 3 }],
  ])("an error of %s is tagged", async (id, source, tag) => {
    const { code, asm, stderr } = await compile(id, source);
    expect([code, textOf(asm)]).toEqual([1, "<Compilation failed>"]);
    expect(stderr[0].tag).toMatchObject({ ...tag, text: expect.stringMatching(/^error: /) });
    expect(stderr[0].text).toMatch(`<source>:${tag.line}:${tag.column}: error`);
    if (id.startsWith("c"))
      expect(stderr).toContainEqual(
        expect.objectContaining({ tag: expect.objectContaining({ line: 1, severity: 1 }) }),
      );
  });

  test("a warning, and what is ignored, leave the code at 0", async () => {
    const options = { userArguments: "-Wall", libraries: [{ id: "fmt" }] };
    const { code, stderr } = await compile("c", "void f(void) { int x; }", options);
    expect(code).toBe(0);
    expect(stderr.slice(0, 2)).toMatchObject([
      { text: expect.stringContaining("has no libraries") },
      { tag: { severity: 2 } },
    ]);
  });

  test.each([
    ["-fplugin=x.so", /flag `-fplugin=x.so` is not allowed/],
    ["-DX='", /quotation mark/],
    ["--target=pdp11", /unknown target/],
  ])("%s is refused as a compiler would", async (userArguments, message) => {
    const answer = await compile("c", SQUARE, { userArguments, filters: { execute: true } });
    expect(answer).toMatchObject({ code: 1, execResult: { didExecute: false } });
    expect(textOf(answer.stderr)).toMatch(message);
  });

  test("repeats give the same answer, with their own options", async () => {
    const first = await compile("c", `${SQUARE}// again`);
    for (const userArguments of ["", "-O0", "-c"]) {
      expect(await compile("c", `${SQUARE}// again`, { userArguments })).toEqual({
        ...first,
        compilationOptions: userArguments ? [userArguments] : [],
      });
    }
  });
});

describe("executing", () => {
  const only = { compilerOptions: { executorRequest: true } };

  test.each([[["a", "b c"]], ["a 'b c'"]])("takes the arguments %j and stdin", async (args) => {
    const options = { filters: { execute: true }, executeParameters: { args, stdin: "z" } };
    const { asm, execResult } = await compile("c", ECHO, options);
    expect(textOf(asm)).toMatch(/^main:/);
    expect(execResult).toMatchObject({
      code: 3,
      didExecute: true,
      timedOut: false,
      stdout: [{ text: "b c|z" }, { text: "last" }],
      stderr: [{ text: "oh" }],
      buildResult: { code: 0 },
    });
  });

  test("alone, a failed build has its messages in buildResult", async () => {
    const answer = await compile("c", "int main() { return y; }", only);
    expect(answer).toMatchObject({
      code: -1,
      didExecute: false,
      stderr: [{ text: "Build failed" }],
    });
    expect(answer.buildResult.stderr[0].tag).toMatchObject({ line: 1, severity: 3 });
    expect(answer.asm).toBeUndefined();
  });

  test.each([
    ["*(volatile int *)0 = 1;", { code: 139, timedOut: false }, /signal: SIGSEGV/],
    ["for (;;);", { timedOut: true }, /Killed/],
    ['for (;;) __builtin_printf("a line of output");', { truncated: true }, /Killed/],
  ])("says how `%s` ended", async (body, expected, message) => {
    const answer = await compile("c", `int main() { ${body} }`, only);
    expect(answer).toMatchObject({ didExecute: true, ...expected });
    expect(answer.code).toBeGreaterThan(128);
    expect(textOf(answer.stderr)).toMatch(message);
  });

  test("a language without assembly still runs", async () => {
    const answer = await compile("javascript", "console.log(6 * 7)", {
      filters: { execute: true },
    });
    expect(textOf(answer.asm)).toMatch(/no such output for JavaScript/);
    expect(answer.execResult.stdout).toEqual([{ text: "42" }]);
  });

  test("alone, it may name this machine as its target, and hears what is ignored", async () => {
    const answer = await compile("c", "int main() { return 2; }", {
      userArguments: `--target=${NATIVE.triple}`,
      compilerOptions: { executorRequest: true },
      libraries: [{ id: "fmt" }],
    });
    expect([answer.didExecute, answer.code]).toEqual([true, 2]);
    expect(textOf(answer.buildResult.stderr)).toContain("Kiln has no libraries");
  });

  test("another machine's code is listed, and not run", async () => {
    const answer = await compile("c-wasm32", SQUARE, { filters: { execute: true } });
    expect(textOf(answer.asm)).toContain("i32.mul");
    expect(answer.execResult).toMatchObject({ code: -1, didExecute: false });
  });
});

describe("as text", () => {
  test("the body is the source, and the query holds the rest", async () => {
    expect(
      await asText(`c${X86}/compile?options=-O2&addFilters=trim`, "int f() { return 1; }"),
    ).toMatch(
      /^# Compilation provided by Kiln, with x86-64 clang [\d.]+\nf:\n {2}mov eax, 1\n {2}ret\n$/,
    );
    expect(await asText(`c${X86}/compile?removeFilters=intel`, SQUARE)).toContain("%edi");
    expect(await asText(`c${X86}/compile?filters=intel`, SQUARE)).toMatch(/\.globl[^]*edi/);
  });

  test("errors and runs follow the assembly", async () => {
    expect(await asText("mc/compile", "def f() y")).toMatch(
      /<Compilation failed>\n# Compiler exited with result code 1\nStandard error:\n<source>:1:9: error/,
    );
    expect(
      await asText("mc/compile?addFilters=execute&skipAsm=true", "def main() printdln(5)"),
    ).toMatch(/^#.*\n\n# Execution result with exit code 0\nStandard out:\n5\n$/);
    expect(await asText("c/compile?addFilters=execute", "int g(); int main() { g(); }")).toMatch(
      /Standard error:\n.*`g`[^]*exit code -1/,
    );
  });
});

describe("faults of the request", () => {
  test.each([
    ["nope", { source: "", options: {} }, 404, /no compiler `nope`/],
    ["c", { source: "" }, 400, /^Missing options property$/],
    ["c", { options: {} }, 400, /^Missing source property$/],
    ["c", { source: 1, options: {} }, 400, /`source` must be string/],
    ["c", { source: "", options: { filters: { intel: "yes" } } }, 400, /options\.filters\.intel/],
  ])("%s with %j", async (id, body, status, message) => {
    expect(await post(id, body)).toMatchObject({
      status,
      body: { error: true, message: expect.stringMatching(message) },
    });
  });

  test("a wrong method is 405", async () => {
    const wrong = await api.send("/api/compiler/c/compile");
    expect([wrong.status, wrong.headers.get("allow")]).toEqual([405, "POST"]);
    expect((await api.post("/api/languages", {})).status).toBe(405);
  });

  test("no value in any place is a fault of the server", async () => {
    const any = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(true, "", [], {}));
    const some = (fields: Record<string, fc.Arbitrary<unknown>>) =>
      fc.oneof({ weight: 4, arbitrary: fc.record(fields, { requiredKeys: [] }) }, any);
    const options = some({
      userArguments: fc.oneof(fc.string(), any),
      filters: some({ execute: any, binary: any }),
      compilerOptions: some({ produceIr: any, executorRequest: any }),
      executeParameters: some({ args: any, stdin: any }),
      tools: any,
    });
    const file = fc.record({ filename: fc.string(), contents: fc.string() });
    const body = fc.record({
      source: fc.constant("def main() 0"),
      options,
      files: fc.array(file, { maxLength: 1 }),
    });
    await fc.assert(
      fc.asyncProperty(body, async (sent) => {
        expect([200, 400]).toContain((await post("mc", sent)).status);
      }),
      { seed: Number(process.env.SEED ?? 1), numRuns: 150 },
    );
  });
});

test.each([
  ["-O3 -Wall -O1", { optimize: 1, flags: ["-Wall"] }],
  ["-Os -O2", { optimize: 2, flags: [] }],
  ["-Oz", { optimize: 2, flags: ["-Oz"] }],
  ["-Ofast -fno-fast-math", { optimize: 3, flags: ["-ffast-math", "-fno-fast-math"] }],
  ["-C opt-level=3", { optimize: 3, flags: [] }],
  ["--std=c++1z --std gnu++0x", { flags: ["-std=c++17", "-std=gnu++11"] }],
  ["-ansi --pedantic --static", { flags: ["-std=c90", "-std=c++98", "-pedantic", "-static"] }],
  ["-pipe -fmax-errors=3 --edition 2021 --edition 2015", { flags: ["--edition=2015"] }],
  ["-I inc -D", { optimize: undefined, flags: ["-Iinc", "-D"] }],
])("the command line %s", (line, expected) => {
  expect(compilerOptionsOf(line.split(" "))).toEqual(expected);
});

test("the command-line client cexpl lists, compiles and runs", async ({ skip }) => {
  const cexpl = installedTool("cexpl/bin/cexpl");
  if (!existsSync(cexpl))
    return skip("cexpl is missing; scripts/install-tools.sh cexpl installs it");
  const call = (...args: string[]) => run(cexpl, ["--host", server.url, ...args]);
  expect((await call("--list-langs")).stdout).toContain("mc - MC");
  expect((await call("--list-compilers", "c++")).stdout).toMatch(/cpp-wasm32 - wasm32 clang/);
  const file = join(temporaryFolder(), "echo.c");
  writeFileSync(file, ECHO);
  const { stdout } = await call(
    file,
    "--compare",
    "--exec",
    "--verbose",
    "--args",
    "hi",
    "--stdin",
    "z",
  );
  expect(stdout).toMatch(/^main:\n2 int main[^]*^hi\|z$[^]*Program returned: 3/m);
});
