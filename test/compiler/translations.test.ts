// MC through the back ends for other languages. Each program must do what the native one does.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BACKENDS } from "../../src/compiler/backends/index.ts";
import { compile, renderDiagnostics } from "../../src/compiler/index.ts";
import { loadFixtures } from "../support/fixtures.ts";
import { temporaryFolder } from "../support/kiln.ts";
import { evaluate, expression, programText } from "../support/model.ts";
import {
  CC,
  CXX,
  EXTENSIONS,
  execute,
  must,
  TARGETS,
  type Target,
  TSC,
  ZIG,
} from "../support/targets.ts";

const seed = Number(process.env.SEED ?? 2027);
const random = fc.sample(fc.array(expression, { minLength: 1, maxLength: 4 }), {
  seed,
  numRuns: 40 * Number(process.env.SCALE ?? 1),
});

const ALL = [
  ...[...loadFixtures("core"), ...loadFixtures("extensions")].map(
    ({ name, source, input, output }) => {
      const [, status = 0, message] = /^# exit (\d+) ?(.*)/.exec(source) ?? [];
      return {
        name,
        source,
        input,
        expected: { status: Number(status), stdout: output, stderr: message ? `${message}\n` : "" },
      };
    },
  ),
  ...random.map((bodies) => ({
    name: programText(bodies),
    source: programText(bodies),
    input: "",
    expected: evaluate(bodies),
  })),
  {
    name: "a value that meets itself",
    source: `def whole(x) { x = x; (x == x) + (x <= x) * 2 + (x < x) * 4 + (x != x) * 8 }
      def part(i) { var a: i64[2] in a[1] = i; a[1] = a[1]; if a[1] >= a[1] then a[1] else 0 }
      def real(x: f64) x == x
      printdln(whole(5)) printdln(part(7)) printdln(real(0.0 / 0.0))`,
    input: "",
    expected: { status: 0, stdout: "-3\n7\n0\n" },
  },
  {
    name: "long chains and deep recursion",
    source: `def pick(x) ${Array.from({ length: 1500 }, (_, n) => `if x == ${n} then ${n} else`).join(" ")} 0
      def sum(x) x${" + x".repeat(3000)} def down(n) if n then down(n - 1) + 1 else 0
      printdln(pick(1499)) printdln(sum(2)) printdln(down(30000)) printfloat(0.0078125)`,
    input: "",
    expected: { status: 0, stdout: "1499\n6002\n30000\n0.007812" },
  },
];

/** Builds them all at once, and gives the command that runs the nth. */
async function build(target: Target, programs: typeof ALL) {
  const folder = temporaryFolder();
  const save = (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return name;
  };
  const names = programs.map(({ source }, index) => {
    const flags = { c: { prefix: `p${index}_` }, cpp: { namespace: `p${index}` } }[
      target as string
    ];
    const { value, diagnostics } = compile([{ name: "a.mc", text: source }], {
      output: BACKENDS[target],
      flags,
    });
    if (!value) throw new Error(renderDiagnostics(diagnostics));
    return save(`p${index}.${EXTENSIONS[target]}`, value.outputs.join(""));
  });
  const each = (line: (name: string, index: number) => string) => names.map(line).join("\n");
  const renamed = (name: string, index: number) =>
    `#define main main${index}\n#include "${name}"\n#undef main`;
  const dispatch = `int main(int, char **argv) { switch (atoi(argv[1])) { ${each((_, index) => `case ${index}: return main${index}();`)} } return 2; }`;
  const options = ["-fsanitize=undefined", "-fno-sanitize-recover=all", "-lm", "-o", "all"];
  if (target === "c") {
    const main = `#include <stdlib.h>\n${each((_, index) => `int main${index}(void);`)}\n${dispatch.replace("int,", "int count,").replace("return 2", "return count")}`;
    await must(folder, [
      ...CC,
      save("all.c", main),
      ...names.map((name, index) => save(`unit_${name}`, renamed(name, index))),
      ...options,
    ]);
  } else if (target === "cpp")
    await must(folder, [...CXX, save("all.cpp", `${each(renamed)}\n${dispatch}`), ...options]);
  else if (target === "typescript") await must(folder, [...TSC, ...names]);
  else if (target === "zig") {
    const main = `const std = @import("std");
      pub fn main() !u8 { return switch (try std.fmt.parseInt(u32, std.mem.span(std.os.argv[1]), 10)) {
      ${each((name, index) => `${index} => @import("${name}").main(),`)} else => 2 }; }`;
    await must(folder, [ZIG ?? "", "build-exe", save("all.zig", main)]);
  }
  const commandFor = (index: number) =>
    ({
      python: ["python3", "-S", `p${index}.py`],
      typescript: [process.execPath, `p${index}.mjs`],
    })[target as string] ?? ["./all", `${index}`];
  return (index: number, input: string) => execute(folder, commandFor(index), input);
}

describe.each(TARGETS)("%s", (target) => {
  // Only C and C++ can link with the C library.
  const programs = ALL.filter(
    ({ source }) => target === "c" || target === "cpp" || !/extern (pow|putchar)\(/.test(source),
  );

  test(`runs ${programs.length} programs as native code does (seed ${seed})`, {
    timeout: 300_000,
  }, async () => {
    const run = await build(target, programs);
    for (const [index, { name, input, expected }] of programs.entries()) {
      const { status, stdout, stderr } = await run(index, input);
      expect.soft({ status, stdout: String(stdout), stderr }, name).toMatchObject(expected);
    }
  });
});

test("a language that cannot link refuses a call to another file", () => {
  const { diagnostics } = compile([{ name: "a.mc", text: "extern other(x)\nother(1)" }], {
    output: BACKENDS.python,
  });
  expect(diagnostics).toMatchObject([
    { line: 2, message: expect.stringContaining("`other` is not defined in this file") },
  ]);
});

test("Python's limit on nesting counts indentation, and not the spaces of a string", () => {
  const faultsOf = (text: string) =>
    compile([{ name: "a.mc", text }], { output: BACKENDS.python }).diagnostics;
  const nested = (depth: number) =>
    `def f(x) ${"if x then ".repeat(depth)}1${" else 0".repeat(depth)}`;
  expect(faultsOf(`prints("${" ".repeat(400)}")`)).toEqual([]);
  expect(faultsOf(nested(96))).toEqual([]);
  expect(faultsOf(nested(97))).toMatchObject([{ message: "this is nested too deeply for Python" }]);
});
