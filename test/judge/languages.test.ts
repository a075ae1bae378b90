// Each language that this machine has, and one that an operator adds.

import { homedir } from "node:os";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { installationOf } from "../../src/toolchain/installed.ts";
import { BUILT_IN, loadLanguages } from "../../src/toolchain/language-table.ts";
import type { Language } from "../../src/toolchain/languages.ts";
import type { Files } from "../support/building.ts";
import { problemOf, useJudge, writeTree } from "../support/judging.ts";

const java = (body: string) =>
  `// public class Comment\nimport java.util.*;\npublic class Sum { public static void main(String[] a) throws Exception {\n${body} } }`;
const go = (imports: string, body: string) =>
  `package main\nimport (${imports})\nfunc main() {\n${body} }`;
const gcc = {
  doubles:
    '#include <stdio.h>\n#include <math.h>\nint main() { double n; scanf("%lf", &n); printf("%g é\\n", sqrt(4 * n * n)); }',
  wrong: ["int main() {\n  é x }", 2],
  crashes: "int main() { return 3; }",
  hoards:
    "#include <stdlib.h>\nint main() { for (int i = 0; i < 1 << 17; i++) *(volatile char *)malloc(4000) = 1; }",
} as const;

const PROGRAMS = {
  "c-gcc": gcc,
  "cpp-gcc": {
    ...gcc,
    doubles:
      '#include <iostream>\nint main() { int n; std::cin >> n; std::cout << 2 * n << " é\\n"; }',
  },
  python: {
    doubles: 'print(2 * int(open(0).read()), "é")',
    wrong: ["x = 1\ndef f(:", 2],
    crashes: "raise ValueError",
    hoards: "x = [1] * 10**8",
  },
  java: {
    doubles: java('System.out.println(2 * new Scanner(System.in).nextInt() + " é");'),
    wrong: [java("int x = y;"), 4],
    crashes: java("throw new Exception();"),
    hoards: java("System.out.println(new long[100000000].length);"),
  },
  javascript: {
    doubles: 'console.log(2 * require("fs").readFileSync("/dev/stdin", "utf8"), "é")',
    wrong: ["let x;\nlet (", 2],
    crashes: "null.x",
    hoards: "const all = []; while (all.length < 600) all.push(new Array(1e5).fill(1.5));",
  },
  go: {
    doubles: go('"fmt"', 'var n int; fmt.Scan(&n); fmt.Println(2*n, "é")'),
    wrong: [go("", "x := y"), 4],
    crashes: go("", 'panic("no")'),
    hoards: go("", "x := make([]int, 1<<26); for i := range x { x[i] = i }"),
  },
  rust: {
    doubles:
      'fn main() { let mut s = String::new(); std::io::stdin().read_line(&mut s).unwrap(); println!("{} é", 2 * s.trim().parse::<i32>().unwrap()); }',
    wrong: ["fn main() {\n  let x: i32 = y; }", 2],
    crashes: "fn main() { panic!() }",
    hoards: "fn main() { std::hint::black_box(vec![1u64; 1 << 26]); }",
  },
} as const;

const { run, grade } = useJudge();
const isInstalled = (id: string) =>
  installationOf(BUILT_IN.get(id) as Language).then(
    () => true,
    () => false,
  );

describe.each(Object.entries(PROGRAMS))("%s", (language, { doubles, wrong, crashes, hoards }) => {
  const file = `a student${BUILT_IN.get(language)?.extensions[0].toUpperCase()}`;
  beforeEach(async ({ skip }) =>
    skip(!(await isInstalled(language)), `${language} is not installed`),
  );

  test("runs under small limits, however its file was saved", async () => {
    const saved = `\uFEFF${doubles.replaceAll("\n", "\r\n")}`;
    const result = await run(
      { [file]: saved },
      { language, stdin: "21\n", limits: { memoryMiB: 32, processes: 1 } },
    );
    expect(result).toMatchObject({ verdict: "accepted", stdout: "42 é\n", stderr: "" });
  }, 400_000);

  test("names the cause of each failure", async () => {
    const verdict = async (text: string) =>
      (await run({ [file]: text }, { language, limits: { memoryMiB: 64, cpuMs: 20_000 } })).verdict;
    expect([await verdict(crashes), await verdict(hoards)]).toEqual([
      "runtime_error",
      "memory_limit",
    ]);
    const { verdict: ofWrong, diagnostics } = await run({ [file]: wrong[0] }, { language });
    expect([ofWrong, diagnostics[0]]).toMatchObject([
      "compile_error",
      { severity: "error", file, line: wrong[1] },
    ]);
  });
});

test.for([
  ["a.py", 's = "é窯🔥"; x = $'],
  ["a.js", '\ts = "é窯🔥"; x = )'],
  ["a.java", '\tclass a { String s = "é窯🔥"; int x = )'],
  ["a.rs", 'fn main() { let s = "é窯🔥"; let x = $'],
  ["a.go", 'package main; var s = "é窯🔥"; var x = )'],
])("a column in %s counts code points", async ([name, line], { skip }) => {
  skip(!(await isInstalled(BUILT_IN.ofFile(name)?.id ?? "")), "its language is not installed");
  const { diagnostics } = await run({ [name]: `${line}${name === "a.rs" ? " }" : ""}\n` });
  expect(diagnostics[0]).toMatchObject({ line: 1, column: Array.from(line).length });
});

test("a runtime sees nothing of the home that it is installed in", async ({ skip }) => {
  skip(!(await isInstalled("python")), "python is not installed");
  const { paths } = await installationOf(BUILT_IN.get("python") as Language);
  const leadingThere = paths
    .filter((path) => path.startsWith(`${homedir()}/`))
    .map((path) => path.slice(homedir().length + 1).split("/")[0]);
  const look = `import os\nhome = ${JSON.stringify(homedir())}\nprint(*(os.listdir(home) if os.path.isdir(home) else []), os.access("/proc/1/fd", os.R_OK))`;
  expect((await run({ "a.py": look })).stdout.trim()).toBe(
    [...new Set(leadingThere), "False"].join(" "),
  );
});

test.for([
  [
    "python",
    { "include/python3/main.py": "import solution\nprint(solution.f())" },
    { "alice.py": "def f(): return 42" },
    undefined,
  ],
  [
    "python",
    { "include/python3/driver.py": "from solution import f\nprint(f())" },
    { "solution.py": "def f(): return 42", "main.py": "print(0)" },
    undefined,
  ],
  [
    "python",
    { "include/python3/library.py": "if __name__ == '__main__': print(0)" },
    { "a.py": "import library\nprint(42)" },
    undefined,
  ],
  [
    "python",
    { "include/python3/unused.py": "" },
    { "sum.py": "print(42)", "test_sum.py": "import sum" },
    undefined,
  ],
  [
    "rust",
    {
      "include/rust/main.rs":
        'mod solution;\nfn main() { print!("{}", solution::f()); /* SECRET */ }',
    },
    { "a.rs": "pub fn f() -> i32 { 42 }" },
    "fn f(_: u8) {}",
  ],
  [
    "java",
    {
      "include/java/Main.java":
        "class Main { public static void main(String[] a) { System.out.println(Solution.f()); /* SECRET */ } }",
    },
    { "alice.java": "public class Solution { static int f() { return 42; } }" },
    "public class Solution {}",
  ],
  [
    "rust",
    {
      "include/rust/main.rs":
        'mod solution;\nfn main() { println!("{}", solution::f()); /* SECRET */ }',
    },
    { "main.rs": "pub fn f() -> i32 { 42 }" },
    'compile_error!(include_str!("main.rs"));',
  ],
  [
    "go",
    { "include/go/main.go": go('"fmt"', "fmt.Println(f()) /* SECRET */") },
    { "main.go": "package main\nfunc f() int { return 42 }" },
    "package main",
  ],
] as const)(
  "%s is graded through a harness",
  { timeout: 400_000 },
  async ([language, harness, right, wrong], { skip }) => {
    skip(!(await isInstalled(language)), `${language} is not installed`);
    const problem = problemOf({ "1.in": "", "1.ans": "42", ...harness });
    expect((await grade(problem, right)).verdict).toBe("accepted");
    if (!wrong) return;
    const result = await grade(problem, { [Object.keys(right)[0] as string]: wrong });
    expect([result.verdict, JSON.stringify(result).includes("SECRET")]).toEqual([
      "compile_error",
      false,
    ]);
  },
);

const COMPARING =
  "new java.util.Comparator<Long>() { public int compare(Long a, Long b) { return 0; } };";

test.for<[string, string, Files, object]>([
  [
    "javascript",
    "loses no output when it exits",
    { "a.js": 'console.log("x".repeat(1e6)); process.exit()' },
    { stdout: `${"x".repeat(1e6)}\n` },
  ],
  [
    "javascript",
    "floods",
    { "a.js": 'for (;;) console.log("x".repeat(999))' },
    { verdict: "output_limit" },
  ],
  [
    "javascript",
    "is a malformed module",
    { "a.js": 'import fs from "fs";\nlet (' },
    { diagnostics: [{ file: "a.js", line: 2 }] },
  ],
  [
    "java",
    "has main in a class of any name",
    {
      "é.java": `class A { String s = "main"; } class S { static long n = 1L << 40; public static void main(String[] a) { ${COMPARING} System.out.print(1); } }`,
    },
    { stdout: "1" },
  ],
  [
    "java",
    "has main in a file of any name",
    {
      "Main.java": "class Main {}",
      "p/App.java":
        "package p; public class App { public static void main(String[] a) { System.out.print(1); } }",
    },
    { stdout: "1" },
  ],
  ["java", "has no main", { "a.java": "class A {}" }, { verdict: "compile_error" }],
  [
    "python",
    "starts in the file that is not imported",
    { "helper.py": "n = 1", "s.py": "from helper import n\nprint(n)" },
    { stdout: "1\n" },
  ],
  [
    "python",
    "could start in two files",
    { "a.py": "", "b.py": "" },
    { diagnostics: [{ code: "no-entry-point" }] },
  ],
  [
    "python",
    "crashes beside a malformed draft",
    { "main.py": "1 / 0", "old.py": "(" },
    { verdict: "runtime_error" },
  ],
  [
    "python",
    "writes too large a file",
    { "a.py": 'open("f", "w").write("x" * 10**7)' },
    { verdict: "output_limit" },
  ],
  ["go", "is no program", { "a.go": "package solution" }, { verdict: "compile_error" }],
  [
    "go",
    "makes garbage beside much that is live",
    {
      "a.go": `${go("", "for i := 0; i < 750; i++ { b := make([]byte, 1<<20); for j := 0; j < len(b); j += 4096 { b[j] = 1 }; all[i%150] = b }")}\nvar all [150][]byte`,
    },
    { verdict: "accepted" },
  ],
])(
  "a %s program that %s",
  { timeout: 400_000 },
  async ([language, , files, expected], { skip }) => {
    skip(!(await isInstalled(language)), `${language} is not installed`);
    expect(await run(files, { limits: { cpuMs: 20_000 } })).toMatchObject(expected);
  },
);

test("a Rust submission cannot embed its harness", async ({ skip }) => {
  skip(!(await isInstalled("rust")), "rust is not installed");
  const problem = problemOf({
    "sample.in": "",
    "sample.ans": "",
    "include/rust/main.rs": "mod solution; fn main() {} // SECRET",
  });
  for (const text of [
    'compile_error!(include_str!("main.rs"));',
    'std::arch::global_asm!(".incbin \\"main.rs\\"");',
  ]) {
    const result = await grade(problem, { "a.rs": text });
    expect([result.verdict, JSON.stringify(result).includes("SECRET")]).toEqual([
      "compile_error",
      false,
    ]);
  }
});

test("files of two languages make no program, and others are data", async () => {
  await expect(run({ "a.c": "", "b.py": "" })).rejects.toThrow("do not make one program");
  const reading = {
    "a.c": '#include <stdio.h>\nint main() { putchar(fgetc(fopen("in/b.py", "r"))); }',
    "in/b.py": "x",
  };
  expect((await run(reading, { language: "c" })).stdout).toBe("x");
});

const languagesFrom = (yaml: string) =>
  loadLanguages(join(writeTree({ "languages.yaml": yaml }), "languages.yaml"));
const operators = useJudge({
  languages: await languagesFrom(`
shell:
  extensions: [sh]
  find: echo 1.0; echo /usr/bin/dash
  run: exec "$TOOL" "$PROGRAM/$MAIN"
  timeMultiplier: 3
absent: { extensions: [no], find: "false", run: x }
greedy: { extensions: [all], find: 'printf "%s\\n" 1 /usr/bin/dash "$HOME"', run: x }
`),
});

test("an operator adds a language, with a time multiplier", async () => {
  const result = await operators.run(
    { "a.sh": "echo hi; while :; do :; done" },
    { limits: { cpuMs: 100 } },
  );
  expect(result).toMatchObject({
    verdict: "time_limit",
    stdout: "hi\n",
    message: "it used more than 300 ms of CPU time",
  });
  await expect(languagesFrom("java: {timeMultiplyer: 2}")).rejects.toThrow(
    "did you mean `timeMultiplier`?",
  );
  await expect(languagesFrom("lua: {run: x}")).rejects.toThrow("lua needs `extensions`");
});

test("a language that is not there is not the submitter's fault", async () => {
  const problem = problemOf({ "1.in": "", "1.ans": "" });
  expect(await operators.grade(problem, { "a.no": "" })).toMatchObject({
    verdict: "judge_error",
    message: "absent is not installed",
  });
  expect((await operators.grade(problem, { "a.all": "" })).message).toContain("would expose");
});

test("Bash can read a command's output as a file", async () => {
  expect((await run({ "a.bash": "paste <(echo a) <(echo b)" })).stdout).toBe("a\tb\n");
});
