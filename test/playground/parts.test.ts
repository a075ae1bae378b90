// The parts of the page that need no browser.

import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { deflateSync } from "fflate";
import { describe, expect, test } from "vitest";
import { flowsOf } from "../../src/playground/code/flow.ts";
import { textOf } from "../../src/playground/files.ts";
import { formatsIn } from "../../src/playground/formats/definition.ts";
import { fieldsOf, ownersOf } from "../../src/playground/formats/fields.ts";
import { fromHexText, toHexText } from "../../src/playground/formats/hex-text.ts";
import { pack, unpack } from "../../src/playground/link.ts";

const seeded = { seed: Number(process.env.SEED ?? 1), numRuns: 200 };

describe("a link", () => {
  const defaults = { source: "x", stdin: "" };

  test("holds any text", () => {
    const text = fc.string({ unit: "binary" });
    const comesBack = fc.property(
      fc.record({ source: text, stdin: text }, { noNullPrototype: true }),
      (state) => {
        expect(pack(state, defaults)).toMatch(/^[\w-]*$/);
        expect(unpack(pack(state, defaults)!, defaults)).toEqual(state);
      },
    );
    fc.assert(comesBack, seeded);
  });

  test("gives only known text fields, and nothing if it is damaged or huge", () => {
    const packed = (json: string) =>
      Buffer.from(deflateSync(Buffer.from(json))).toString("base64url");
    expect(unpack(packed('{"source": 1, "stdin": "a", "key": "b"}'), defaults)).toEqual({
      source: "x",
      stdin: "a",
    });
    const huge = { source: "a".repeat(2 ** 21), stdin: "" };
    expect(pack(huge, defaults)).toBeUndefined();
    for (const link of ["%", "AAAA", packed("null"), packed(JSON.stringify(huge))])
      expect(unpack(link, defaults)).toBeUndefined();
  });
});

test("a source file is any text in UTF-8, and nothing else", async () => {
  const read = (text: string, encoding: BufferEncoding) =>
    textOf(new File([Buffer.from(text, encoding)], "a.c"));
  expect(await read("\uFEFF// \uFFFD 窯", "utf8")).toBe("// \uFFFD 窯");
  for (const encoding of ["latin1", "utf16le"] as const)
    await expect(read("// é", encoding)).rejects.toThrow("a.c is not text in UTF-8");
});

describe("pasted hex", () => {
  const read = (text: string) => Buffer.from(fromHexText(text)).toString("hex");

  test.each([
    "00 00 0a ff",
    "00000aff",
    "0000 0AFF",
    "\uFEFF00\u00A000\r\n\r\n0a\tff\r\n",
    "{0x0, 0x00, 0xA, 0XFF};",
    '"\\x00\\x00\\x0a\\xff"',
    "unsigned char a_bin[] = {\r\n  0x00, 0x00, 0x0a, 0xff\r\n};\r\nunsigned int a_bin_len = 4;\r\n",
    "/* Packet (4 bytes) */\nstatic const char pkt1[4] = {\n0, 0, /* {=} */ 10, 255, // end\n};",
    "{ 00 00 0A FF }",
    "000001f0: 0000                                     ..\n000001f2: 0aff",
    "0010   00 00 0a ff",
    "00:00:0a:ff",
    "00-00-0A-FF",
    "00000000: 0000 0aff                                ....",
    "00000000  00 00 0a ff                                       |....|\n00000004\n",
    "0000   00 00 0a ff                                       ....",
  ])("reads %j", (text) => expect(read(text)).toBe("00000aff"));

  test("leaves out a dump's characters, even if they look like hex", () => {
    expect(
      read(
        "00000000: 6162 6364 6566 3031 6162 6364 6566 3031  abcdef01abcdef01\n00000010: 6162     ab",
      ),
    ).toBe(Buffer.from("abcdef01abcdef01ab").toString("hex"));
  });

  test.each([
    ["00\n123", "Line 2 of the hex: “123” has an odd number of digits"],
    ["char a[] = {\n1, 256}", "Line 2 of the hex: “256” is not a byte"],
    ["{010, 1}", "“010” is not a byte"],
    ["0x", "“0x” is not hexadecimal"],
    ["00000000: 0102\n00000020: 0304", "the offset should be 0002"],
    ["00000000  00 00 |..|\n*\n00000020", "dump with -v"],
  ])("refuses %j", (text, message) => expect(() => read(text)).toThrow(message));

  test("reads what it writes, and what od writes", () => {
    const comesBack = fc.property(fc.uint8Array({ maxLength: 70 }), (bytes) => {
      expect(fromHexText(toHexText(bytes))).toEqual(bytes);
    });
    fc.assert(comesBack, seeded);
    const input = Buffer.from("a little more than sixteen bytes\0\n");
    expect(read(String(execFileSync("od", ["-An", "-v", "-tx1"], { input })))).toBe(
      input.toString("hex"),
    );
  });
});

test("the format that nothing else uses comes first", () => {
  const source =
    "format Part:\n  x :u8 # not a Whole\nformat Box[T]:\n  t :T\nformat Whole :\n  p :Part";
  expect(formatsIn(source)).toEqual(["Whole", "Part"]);
});

test("a thinned list has gaps, and a field is found even outside its parent", () => {
  const span = (path: string, at: number, bytes: number) => ({
    path,
    bitOffset: 8 * at,
    bitLength: 8 * bytes,
  });
  const list = { ...span("a", 0, 9), kind: "list", length: 9 } as const;
  const { root } = fieldsOf([
    list,
    span("a[0]", 0, 1),
    span("a[4]", 4, 1),
    span("a[4].far", 10, 1),
  ]);
  expect(ownersOf(root, 0, 11).map((field) => field?.name)).toEqual([
    "[0]",
    ...Array(3).fill("[1…3]"),
    "[4]",
    ...Array(4).fill("[5…8]"),
    undefined,
    "far",
  ]);
});

test("every kind of jump is found, and none in a name or a comment", () => {
  const ir = `define void @"f(int)"(i32 %0) {
  switch i32 %0, label %2 [
    i32 -1, label %"a b"
  ]
; br label %never
2:        ; preds = %1
  invoke void @"label %x"()
          to label %"a b" unwind label %3
"a b":
  br i1 true, label %2, label %3 ; label %never
3:
  ret void
}`;
  const [flow] = flowsOf(ir.split("\n").map((text) => ({ text })));
  expect(flow.name).toBe("f(int)");
  expect(
    flow.blocks.map(({ name, jumps }) => [name, ...jumps.map(({ when, to }) => `${when}>${to}`)]),
  ).toEqual([
    ["(entry)", "default>2", "-1>a b"],
    ["2", ">a b", "unwind>3"],
    ["a b", "true>2", "false>3"],
    ["3"],
  ]);
});
