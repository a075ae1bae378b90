import { describe, expect, test } from "vitest";
import { llvmTool, save, useBuilder } from "../support/building.ts";
import { loadFixtures } from "../support/fixtures.ts";
import { run } from "../support/kiln.ts";

const { artifact, execute } = useBuilder();

describe.each([...loadFixtures("core"), ...loadFixtures("extensions")])(
  "$name",
  ({ name, source, input, output }) => {
    const [, status = 0, message] = /^# exit (\d+) ?(.*)/.exec(source) ?? [];
    const expected = {
      status: Number(status),
      stdout: output,
      stderr: message ? `${message}\n` : "",
    };

    test.each([0, 2])("runs at -O%i", async (optimize) => {
      expect(await execute({ [name]: source }, { optimize }, input)).toMatchObject(expected);
    });

    test("gives IR that LLVM verifies, and that runs when built by hand", async () => {
      const ir = save(await artifact({ [name]: source }), "program.ll");
      expect(await llvmTool("llvm-as", [ir])).toMatchObject({ status: 0, stderr: "" });
      expect(await llvmTool("clang", ["-w", "-O1", ir, "-lm", "-o", `${ir}.out`])).toMatchObject({
        status: 0,
      });
      expect(await run(`${ir}.out`, [], { input })).toMatchObject(expected);
    });
  },
);

test.each([
  ["deep recursion", "def f(n) f(n + 1) + 1 def main() f(0)"],
  ["large frames", "def f(n) { var a: i64[65536], b: i64[65536], c: i64[65536] in f(n + 1) } f(0)"],
])("exhausting the stack by %s does not exit 0", async (_, source) => {
  expect(await execute({ "a.mc": source })).toMatchObject({ status: null, signal: "SIGSEGV" });
});

test("input and output larger than any buffer survive", async () => {
  const numbers = Array.from({ length: 50_000 }, (_, index) => `${index * 7919 - 1e8}\n`).join("");
  const echo = "for i = 1, i < 50000 in printdln(readd())";
  expect((await execute({ "a.mc": echo }, {}, numbers)).stdout).toBe(numbers);
});
