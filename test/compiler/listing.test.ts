// Listing as text in and text out, with no tool.

import fc from "fast-check";
import Value from "typebox/value";
import { expect, test } from "vitest";
import { Listing } from "../../src/api/listing-schemas.ts";
import { withDebugInfo } from "../../src/compiler/listing/debug-info.ts";
import { explorerJson } from "../../src/compiler/listing/explorer.ts";
import { list } from "../../src/compiler/listing/index.ts";
import { LISTING_DEFAULTS } from "../../src/compiler/listing/listing.ts";

test("any text can be listed, with any options", () => {
  const words = String.raw`a .L1 _Z1fv : , " \ # ; ! !0 !1 !dbg = { } [ ] @f( define .loc .file 1 .section .text .popsection .quad .set .globl !{ !DILocation( scope: inlinedAt: distinct`;
  const piece = fc.constantFrom(...words.split(" "), " ", " ", "\t", "\n", "\n");
  const options = fc.record(
    Object.fromEntries(Object.keys(LISTING_DEFAULTS).map((name) => [name, fc.boolean()])),
  );
  const stage = fc.constantFrom("ir", "asm", "object", "go");
  fc.assert(
    fc.property(fc.array(piece, { size: "large" }), options, stage, (pieces, chosen, at) => {
      const text = withDebugInfo(pieces.join(""), "a", (index) => ({ file: "a", line: index + 1 }));
      const lines = list(text, {
        form: at as "ir",
        triple: "x86_64",
        options: chosen as typeof LISTING_DEFAULTS,
        files: [{ name: "a" }],
        folder: "/src",
        hasBuiltIns: true,
        demangled: new Map([["_Z1fv", "f()"]]),
      });
      expect(Value.Check(Listing, JSON.parse(JSON.stringify({ lines })))).toBe(true);
    }),
    { seed: Number(process.env.SEED ?? 1), numRuns: 300 },
  );
});

test("Compiler Explorer's form is the JSON of any lines", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.string(), fc.constant("\ud800"));
  const place = { file: fc.oneof(text, fc.constant("main")), line: fc.nat(), column: fc.nat() };
  const line = fc.record(
    {
      text,
      source: fc.record(place, { requiredKeys: ["file", "line"] }),
      defines: fc.constantFrom("a", '"b c"', "1", "__proto__"),
      uses: fc.array(fc.record({ label: text, column: fc.nat(), endColumn: fc.nat() }), {
        maxLength: 2,
      }),
      address: fc.nat(),
      bytes: fc.constantFrom("c3", "48 89 e5"),
    },
    { requiredKeys: ["text"] },
  );
  fc.assert(
    fc.property(fc.array(line, { maxLength: 600, size: "max" }), (lines) => {
      expect(JSON.parse([...explorerJson(lines, "main")].join(""))).toEqual({
        asm: lines.map(({ text, source, uses = [], address, bytes }) => ({
          text,
          source: source ? { ...source, file: source.file === "main" ? null : source.file } : null,
          labels: uses.map(({ label, column, endColumn }) => ({
            name: label,
            range: { startCol: column, endCol: endColumn },
          })),
          address,
          opcodes: bytes?.split(" "),
        })),
        labelDefinitions: Object.fromEntries(
          lines.flatMap(({ defines }, index) => (defines ? [[defines, index + 1]] : [])),
        ),
      });
    }),
    { seed: Number(process.env.SEED ?? 1), numRuns: 20 },
  );
});
