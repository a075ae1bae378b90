// Hidden tests, answers and harnesses never reach a submitter.

import { expect, test } from "vitest";
import type { Files } from "../support/building.ts";
import { c, problemOf, useJudge } from "../support/judging.ts";

const { grade } = useJudge();
const TESTS = {
  "sample.in": "shown",
  "sample.ans": "shown",
  "z.in": "SECRETinput 171",
  "z.ans": "SECRETanswer",
};
const COPY = (stream: string) => `int ch; while ((ch = getchar()) != EOF) fputc(ch, ${stream});`;

test.each([
  ["echoes its input", c(COPY("stdout"))],
  ["echoes it and crashes", c(`${COPY("stderr")} abort();`)],
  ["floods with it", c('char s[99]; scanf("%s", s); for (;;) puts(s);')],
  ["exits with it", c('int n = 1; scanf("%*s %d", &n); return n;')],
  [
    "forges a sanitizer's report",
    c(`fputs("main.c:171:1: runtime error: ", stderr); ${COPY("stderr")} return 1;`),
  ],
  [
    "looks for the answer",
    c('system("grep -rhas SECRET[a]nswer /kiln/files /kiln/script /tmp /src /box");'),
  ],
])("a submission that %s learns nothing", async (_, files) => {
  const { tests } = await grade(
    problemOf({ ...TESTS, "kiln.yaml": "sanitize: true\nlimits: {outputKiB: 64}" }),
    files,
  );
  const { cpuMs: _cpu, wallMs: _wall, memoryKiB: _memory, ...told } = tests[1] ?? {};
  expect(told).toMatchObject({
    hidden: true,
    verdict: expect.not.stringMatching(/accepted|skipped/),
  });
  expect(JSON.stringify(told)).not.toMatch(/SECRET|171/);
});

test("whoever keeps the problem sees all", async () => {
  const { tests } = await grade(problemOf(TESTS), c(COPY("stdout")), { reveals: true });
  expect(tests[1]).toMatchObject({
    stdin: "SECRETinput 171",
    stdout: "SECRETinput 171",
    message: expect.stringContaining('"SECRETanswer"'),
  });
});

test("a sanitizer's report reaches the student: whole for a sample, and summed up for a hidden test", async () => {
  const problem = problemOf({ ...TESTS, "kiln.yaml": "sanitize: true" });
  const overflowing = {
    "a.c":
      "#include <stdlib.h>\nint main(int n, char **v) {\n  volatile int *p = malloc(4 * n);\n  p[n] = 1;\n}",
  };
  const [sample, hidden] = (await grade(problem, overflowing)).tests;
  expect((await grade(problem, c(""))).diagnostics).toEqual([]);
  expect(sample?.stderr).toMatch(/heap-buffer-overflow[^]*a\.c:4/);
  expect(hidden).toMatchObject({
    verdict: "runtime_error",
    message: "AddressSanitizer found heap-buffer-overflow at a.c:4",
  });
  const wrapping = await grade(problem, {
    "b.cpp": "int main(int n, char **) {\n  return 2147483647 + n; }",
  });
  expect(wrapping.tests[1]?.message).toBe(
    "UndefinedBehaviorSanitizer found signed integer overflow at b.cpp:2",
  );
});

const withHarness = (files: Files) => problemOf({ "1.in": "", "1.ans": "42", ...files });
const CALLER =
  '#include <cstdio>\nextern "C" long f();\nint main() { int unused; std::printf("%ld", f()); /* SECRET */ }';

test("an MC function is graded through a C++ harness, whatever its file is called", async () => {
  const problem = withHarness({ "include/mc/main.cpp": CALLER, "include/cpp/main.cpp": CALLER });
  expect((await grade(problem, { "main.mc": "def f() 42" })).verdict).toBe("accepted");
  expect((await grade(problem, { "main.cpp": 'extern "C" long f() { return 42; }' })).verdict).toBe(
    "accepted",
  );
  expect((await grade(problem, { "main.cpp": "x" })).diagnostics[0]?.file).toBe("main.cpp");
});

test.each(["cpp", "cpp-gcc"])(
  "with %s, no compile error or include shows a harness",
  async (language) => {
    const problem = withHarness({
      "include/cpp/driver.cpp": CALLER,
      "kiln.yaml": "flags: [-Wall]",
    });
    for (const text of [
      "int g;",
      '#include "driver.cpp"',
      '__asm__(".incbin \\"driver.cpp\\"");',
      "int main() {}",
    ]) {
      const result = await grade(problem, { "a.cpp": text }, { language });
      expect([text, result.verdict, JSON.stringify(result).includes("SECRET")]).toEqual([
        text,
        "compile_error",
        false,
      ]);
    }
  },
);

test.each(["cpp", "cpp-gcc"])(
  "with %s, a harness may include the submission, which still cannot read it",
  async (language) => {
    const problem = withHarness({
      "include/cpp/driver.cpp":
        '#include <cstdio>\n#include "stack.h"\nint main() { std::printf("%d", top()); /* SECRET */ }',
    });
    expect(
      (await grade(problem, { "stack.h": "int top() { return 42; }" }, { language })).verdict,
    ).toBe("accepted");
    for (const text of [
      "int top(int);",
      'int top() { __asm__(".incbin \\"driver.cpp\\""); return 0; }',
      "#include __BASE_FILE__X",
    ]) {
      const result = await grade(problem, { "stack.h": text }, { language });
      expect([text, result.verdict, JSON.stringify(result).includes("SECRET")]).toEqual([
        text,
        "compile_error",
        false,
      ]);
    }
  },
);

test("a harness that includes `solution.c` gets the one source under that name", async () => {
  const problem = withHarness({
    "include/c/main.c":
      '#include <stdio.h>\n#include "solution.c"\nint main() { printf("%d", f()); }',
  });
  expect((await grade(problem, { "alice.c": "static int f() { return 42; }" })).verdict).toBe(
    "accepted",
  );
});
