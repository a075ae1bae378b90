// A precompiled header never changes what compiles, or what it means.

import { expect, test } from "vitest";
import { leadingIncludes } from "../../src/build/prelude.ts";
import { useBuilder } from "../support/building.ts";
import { useJudge } from "../support/judging.ts";

const { judge, run } = useJudge();
const plain = useBuilder();

const calls: (readonly string[])[] = [];
const { tools } = judge.builder;
const clang = tools.clang.bind(tools);
tools.clang = (args, ...rest) => {
  calls.push(args);
  return clang(args, ...rest);
};

test.each([
  ["forgets an include", "#include <cstdio>\nint main() { std::vector<int> v; }", true],
  [
    "takes a name of a header that it does not name",
    '#include <cstdio>\nusing namespace std;\nint count, vector, sort;\nint main() { printf("%d", count); }',
    true,
  ],
  [
    "defines a macro first",
    '#define NDEBUG\n#include <cassert>\n#include <cstdio>\nint main() { assert(0); puts("on"); }',
    false,
  ],
  [
    "defines one in between",
    '#include <cstdio>\n#define NDEBUG\n#include <cassert>\nint main() { assert(0); puts("on"); }',
    true,
  ],
  [
    "changes assert later",
    "#include <cassert>\n#define NDEBUG\n#include <cassert>\nint main() { assert(0); }",
    true,
  ],
  ["has the include in a comment", '// \\\n#include <cstdio>\nint main() { puts(""); }', false],
  [
    "asks where it is",
    '/* a\nb */\r\n#include <cstdio> // c\r\nint main() { printf("%s %d %d %d", __FILE__, __LINE__, __COUNTER__, __INCLUDE_LEVEL__); }',
    true,
  ],
  ["clashes with the header", "\n#include <cstdio>\nint puts;\nint main() {}", true],
  ["misuses a template", "#include <vector>\nint main() { std::vector<int &> v; }", true],
  ["names a header that is not there", "#include <nothing>\nint main() {}", false],
])("a source that %s", async (_, text, usesPrelude) => {
  const files = { "main.cpp": text };
  calls.length = 0;
  const result = await run(files);
  expect(calls.some((args) => args.includes("-include-pch"))).toBe(usesPrelude);

  const { value, diagnostics } = await plain.build(files, { emit: "executable", optimize: 2 });
  const brief = (all: typeof diagnostics) =>
    all.map(({ file, line, column, message }) => `${file}:${line}:${column} ${message}`);
  expect(brief(result.diagnostics)).toEqual(brief(diagnostics));
  expect(JSON.stringify(result.diagnostics)).not.toContain("prelude");
  const expected = value
    ? { verdict: "accepted", stdout: (await plain.execute(files, { optimize: 2 })).stdout }
    : { verdict: "compile_error" };
  expect(result).toMatchObject(expected);
});

test("sources that name different headers share a prelude, and get no header that they do not name", async () => {
  const source = (headers: string[], body: string) => ({
    "main.cpp": `${headers.map((name) => `#include <${name}>\n`).join("")}int main() { ${body} }`,
  });
  await run(source(["set", "vector"], "std::set<int> s;"));
  calls.length = 0;
  const result = await run(source(["vector", "list"], "std::list<int> l; std::set<int> s;"));
  expect(calls.at(-1)).toContain("-include-pch");
  expect(result.diagnostics[0]?.message).toMatch(/named 'set' in namespace/);
});

test.each([
  ["valarray math.h", "::sqrt(std::valarray<double>());", "accepted"],
  ["math.h complex", "::abs(std::complex<double>());", "compile_error"],
  ["valarray stdlib.h", "::abs(std::valarray<int>());", "accepted"],
  ["stdlib.h bits/stdc++.h", "::abs(std::complex<double>());", "compile_error"],
])("the order of %s counts, however often they have come up", async (headers, body, verdict) => {
  const includes = headers.replace(/(\S+) ?/g, "#include <$1>\n");
  for (const time of [1, 2]) {
    calls.length = 0;
    const result = await run({ "main.cpp": `${includes}int main() { ${body} } // ${time}` });
    expect(result.verdict).toBe(verdict);
  }
  expect(calls.some((args) => args.includes("-include-pch"))).toBe(true);
});

test("flags are part of what a prelude means", async () => {
  const files = { "a.c": "#include <assert.h>\nint main() { assert(0); }" };
  expect([(await run(files)).verdict, (await run(files, { flags: ["-DNDEBUG"] })).verdict]).toEqual(
    ["runtime_error", "accepted"],
  );
  const shadowing = {
    "a.c": "#include <stdio.h>\nint main() { return OWN; }",
    "stdio.h": "#define OWN 0",
  };
  expect((await run(shadowing, { flags: ["-I."] })).verdict).toBe("accepted");
});

test("the prelude ends at the first line that is not a standard include", () => {
  const headers = (text: string) => leadingIncludes(Buffer.from(text)).map(({ header }) => header);
  expect(headers('#include <map>\n\n  # include<set>\n#include "a.h"\n#include <list>\n')).toEqual([
    "map",
    "set",
  ]);
  expect(headers("#include <map>\n#include <sys/x.h>\n#include <set>\n")).toEqual(["map"]);
  expect(headers("#if 0\n#include <map>\n#endif\n")).toEqual([]);
});
