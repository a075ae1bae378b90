// What the generated code is like to use and to read.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { generate, javascript, python, zig } from "../../src/compiler/codegen/index.ts";
import { checkFormats, compile, compileFormats } from "../../src/compiler/index.ts";
import { temporaryFolder } from "../support/kiln.ts";
import {
  CC,
  CXX,
  EXTENSIONS,
  execute,
  generated,
  must,
  TARGETS,
  TSC,
  ZIG,
} from "../support/targets.ts";

const files = (text: string) => [{ name: "a.bgn", text }];

const MESSAGE = files(`format Message:
    wide :u1
    count :u7
    items :[count]u8
    if wide == 1:
        id :u16
    else:
        id :u8
    grid :[2]u16
    wide = 0
`);

async function load(definition: typeof MESSAGE) {
  const path = join(temporaryFolder(), "a.mjs");
  writeFileSync(path, generated(definition, { output: javascript }));
  return import(path);
}

describe("values", async () => {
  const m = await load(MESSAGE);

  test("a merged field's getter reports absence, and its setter follows the conditions", () => {
    const message = m.newMessage();
    expect(m.getMessageId(message)).toBeUndefined();
    expect(m.setMessageId(message, 300)).toBe(false);
    message.wide = 1;
    expect([m.setMessageId(message, 300), m.getMessageId(message)]).toEqual([true, 300]);
    expect([...m.encodeMessage(message)]).toEqual([0x80, 1, 44, 0, 0, 0, 0]);
    expect(message.wide, "encoding works on a copy").toBe(1);
  });

  test("an array's setter updates its count, and refuses what does not fit", () => {
    const message = m.newMessage();
    expect([m.setMessageItems(message, new Uint8Array(127)), message.count]).toEqual([true, 127]);
    expect([m.setMessageItems(message, new Uint8Array(128)), message.count]).toEqual([false, 127]);
  });

  test.each([
    [{ count: 128 }, "Message.count: does not fit"],
    [{ count: 0.5 }, "Message.count: does not fit"],
    [{ count: 1 }, "Message.items: must have count elements"],
    [{ wide: 1 }, "the variant stored"],
    [{ grid: [1] }, "Message.grid: must have 2 elements"],
    [{ grid: [1, -1] }, "Message.grid: does not fit"],
  ])("encoding refuses %j", (change, message) => {
    expect(() => m.encodeMessage({ ...m.decodeMessage(new Uint8Array(6)), ...change })).toThrow(
      message,
    );
  });

  test("bytes are views of the input", () => {
    const input = Uint8Array.of(9, 1, 7, 0, 0, 0, 0, 0).subarray(1);
    const { items } = m.decodeMessage(input);
    expect([items.buffer === input.buffer, [...items]]).toEqual([true, [7]]);
  });

  test("the caller may supply the state", async () => {
    const s = await load(files("long :bool\nformat Id:\n  id :[long ? 2 : 1]u8"));
    expect(
      [undefined, { long: true }].map((state) => s.decodeId(new Uint8Array(2), state).id.length),
    ).toEqual([1, 2]);
  });
});

test.each(TARGETS)("with an entry, %s is a whole program", async (target) => {
  const folder = temporaryFolder();
  const name = `a.${EXTENSIONS[target]}`;
  writeFileSync(join(folder, name), generated(MESSAGE, { output: target, entry: "Message" }));
  const [build, command] = {
    c: [[...CC, name, "-o", "a"], ["./a"]],
    cpp: [[...CXX, name, "-o", "a"], ["./a"]],
    zig: [[ZIG ?? "", "build-exe", name], ["./a"]],
    typescript: [
      [...TSC, name],
      [process.execPath, "a.mjs"],
    ],
    python: [["true"], ["python3", name]],
  }[target];
  await must(folder, build);
  const bytes = Buffer.from("01ff0700010002", "hex");
  expect(await execute(folder, command, bytes)).toEqual({ status: 0, stdout: bytes, stderr: "" });
  expect(await execute(folder, command, bytes.subarray(0, 2))).toMatchObject({
    status: 1,
    stderr: "error: Message.id: the input ends too soon (at byte 2)\n",
  });
});

describe.skipIf(!ZIG)("Zig takes names that it has a use for", () => {
  const names = "i0 u0 u08 i0x u8 u65536 u99999x c_ulong panic os std_options".split(" ");
  const each = (line: (name: string) => string) => names.map(line).join("\n");
  const check = async (text = "") => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, "a.zig"), text);
    const result = await execute(folder, [ZIG ?? "", "build-exe", "-fno-emit-bin", "a.zig"]);
    expect(result).toMatchObject({ status: 0, stderr: "" });
  };

  test.each([
    [
      "functions",
      `${each((name) => `def ${name}(x) x`)} ${each((name) => `printdln(${name}(1))`)}`,
    ],
    ["locals", `def main() { ${each((name) => `var ${name} = 1 in printdln(${name});`)} 0 }`],
  ])("for MC's %s", (_, text) =>
    check(compile([{ name: "a.mc", text }], { output: zig }).value?.outputs.join("")),
  );

  test("for fields and formats", () => {
    const formats = ["i0x", "panic", "os", "std_options"];
    const text = `format A:\n${each((name) => `  ${name} :u8`)}\nformat B:\n  a :A
${formats.map((name) => `  my_${name} :${name}\n`).join("")}
${formats.map((name) => `format ${name}:\n  x :u8\n`).join("")}`;
    return check(generated(files(text), { output: "zig", entry: "B" }));
  });
});

test("C's header and its source make a library", async () => {
  const folder = temporaryFolder();
  for (const [name, part] of [
    ["a.h", "header"],
    ["a.c", "all"],
  ])
    writeFileSync(join(folder, name), generated(MESSAGE, { output: "c", flags: { part } }));
  const main = `#include "a.h"
    int main(void) { Message m = {.wide = 1}; return Message_set_id(&m, 300) && Message_get_id(&m).value == 300 ? 42 : 1; }`;
  writeFileSync(join(folder, "main.c"), main);
  await must(folder, [...CC, "a.c", "main.c", "-o", "a"]);
  expect((await execute(folder, ["./a"])).status).toBe(42);
});

test("C++ may be included twice, and beside another definition from a file of the same name", async () => {
  const folder = temporaryFolder();
  for (const name of ["A", "B"])
    writeFileSync(
      join(folder, `${name}.hpp`),
      generated(files(`enum ${name}:\n  x`), { output: "cpp" }),
    );
  const includes = ["A", "B", "A"].map((name) => `#include "${name}.hpp"\n`).join("");
  writeFileSync(join(folder, "main.cpp"), `${includes}kiln::a::A a; kiln::a::B b;`);
  expect(await execute(folder, [...CXX, "-fsyntax-only", "main.cpp"])).toMatchObject({
    status: 0,
    stderr: "",
  });
});

test.each([
  "class",
  "a::int",
  "std",
  "a::kiln",
  "kiln::Error",
  "main",
  "EOF",
  "INT_MAX",
  "a::",
  "1",
])("%s cannot be the namespace", (namespace) => {
  const { diagnostics } = compileFormats(MESSAGE, { output: "cpp", flags: { namespace } });
  expect(diagnostics).toMatchObject([{ code: "bad-flag" }]);
});

test("a file that the main one does not import draws a warning", () => {
  const { value, diagnostics } = compileFormats(
    [
      ...files('b ::= config.import("b.bgn")'),
      { name: "./b.bgn", text: "" },
      { name: "c.bgn", text: "" },
    ],
    { output: "c" },
  );
  expect(value).toBeDefined();
  expect(diagnostics.map(({ rendered }) => rendered)).toEqual([
    "c.bgn: warning: this file is ignored, as the main file `a.bgn` does not import it",
  ]);
});

test("the code has no idle arms or needless copies", () => {
  const text = readFileSync(join(import.meta.dirname, "../../examples/formats/wav.bgn"), "utf8");
  expect(generated(files(text), { output: "python" })).not.toMatch(
    /^ +pass$|(\w+)_2 = \1$|lambda: \[\]|range\(0,/m,
  );
});

test("a setter refuses when an earlier arm, which lacks the field, is selected", async () => {
  const m = await load(
    files("format A:\n  k :u8\n  if k < 2:\n    x :u8\n  elif k < 4:\n    y :u8"),
  );
  expect([1, 3, 5].map((k) => m.setAY({ ...m.newA(), k }, 7))).toEqual([false, true, false]);
});

test("a field called `list` does not spoil Python's new lists", async () => {
  const text = generated(files("format A:\n  list :u8\n  rest :[list]u16"), { output: "python" });
  const folder = temporaryFolder();
  writeFileSync(join(folder, "a.py"), `${text}\nprint(A().rest)`);
  expect(await must(folder, ["python3", "a.py"])).toBe("[]\n");
});

test("a run of fixed fields has one bounds check, and only the helpers that it uses", () => {
  const text = generated(files('format A:\n  a :u4  b :u12  c :[6]u8  :"x"  d :ul32'), {
    output: "c",
  });
  expect(text.match(/if \(!kiln_take\(io, (\d+)/g)).toEqual(["if (!kiln_take(io, 13"]);
  expect(text).not.toMatch(/read_bits|kiln_grow|load64/);
});

test("Zig takes an allocator only where it allocates", () => {
  const text = generated(
    files("format Flat:\n  n :u8\n  data :[n]u8\nformat Deep:\n  items :[..]Flat"),
    { output: "zig" },
  );
  expect(text.match(/pub fn decode\(\w+/g)).toEqual([
    "pub fn decode(input",
    "pub fn decode(allocator",
  ]);
});

test("structs come after what they hold by value, and otherwise keep their order", () => {
  const { value } = checkFormats(
    files("format A:\n  b :B\n  c :[..]C\nformat C:\n  a :A\nformat B:\n  if true:\n    a :A"),
  );
  expect(value?.structs.map(({ name }) => name)).toEqual(["BA", "BVariant", "B", "A", "C"]);
});

test("output lines map to the definition", () => {
  const { value: program } = checkFormats(MESSAGE);
  const { text = "", origins = [] } =
    (program && generate(program, python, { map: true }).value) ?? {};
  const origin =
    origins[text.split("\n").findIndex((line) => line.includes("must have count elements"))];
  expect(program?.source.text.slice(origin?.start, origin?.end)).toBe("items :[count]u8");
});

test("a diagram shows the bits, the variants and the constraints", () => {
  const text =
    "format A:\n  version :u4(4)  urgent :u1  :u3\n  long :u64\n  version < 9\n  if urgent == 1:\n    pointer :u16\n  data :[..]u8";
  expect(generated(files(text), { output: "ascii" })).toMatchInlineSnapshot(`
    "A
    =

     0                   1                   2                   3
     0 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 1
    +-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+
    |version|A|     |                                               |
    +-+-+-+-+-+-+-+-+                                               +
    |                             long                              |
    +               +-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+
    |               |                   <variant>                   ~
    +-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+
    ~                             data                              ~
    +-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+

      A:  urgent

      version    u4(4)   4 bits
      urgent     u1      1 bit
      (unnamed)  u3      3 bits
      long       u64     8 bytes
      data       [..]u8  varies

    variant, if urgent == 1:

       0                   1                   2                   3
       0 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 1
      +-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+
      |               |            pointer            |
      +-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+-+

        pointer  u16  2 bytes

    Constraints:
      - version is 4
      - version < 9

    "
  `);
});

test("a diagram gives a letter of its own to each name that does not fit", () => {
  const text =
    "format F:\n  A :u1  SYN :u1  longer_flag_name_a :u1  longer_flag_name_b :u1  size :u4(8..)";
  const drawn = generated(files(text), { output: "ascii" });
  expect(drawn).toContain("|A|S|B|C| size  |\n| |Y| | |       |\n| |N| | |       |\n+");
  expect(drawn).toContain("  B:  longer_flag_name_a\n  C:  longer_flag_name_b\n");
  expect(drawn).toContain("- size is at least 8\n");
});
