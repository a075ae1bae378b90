// In every report, a student's text stays text.

import { describe, expect, test } from "vitest";
import { fileError } from "../../src/compiler/source/diagnostic.ts";
import { FORMATS } from "../../src/judge/reports/formats.ts";
import { REPORTS } from "../../src/judge/reports/index.ts";
import type { Sheet } from "../../src/judge/reports/sheet.ts";
import { stepSummary } from "../../src/judge/reports/step-summary.ts";
import type { Grade, TestResult } from "../../src/judge/results.ts";

const HOSTILE =
  '=1+1 <script>&"]]>|```\r::add-mask::a\n::set-output name=b::c\n  ::error::d ##[error]e \x1b[2J\0\uFFFF\ud800 %0A';

const passed: TestResult = {
  name: "one",
  group: "",
  verdict: "accepted",
  score: 1.5,
  maxScore: 1.5,
  cpuMs: 3,
  wallMs: 4,
  memoryKiB: 512,
  hidden: false,
};
const failed: TestResult = {
  ...passed,
  name: "two",
  verdict: "runtime_error",
  score: 0,
  message: HOSTILE,
  stdout: HOSTILE,
  stderr: HOSTILE,
};
const notRun: TestResult = { ...passed, verdict: "skipped", score: 0 };
const crashed: Grade = {
  verdict: "runtime_error",
  score: 1.5,
  maxScore: 3,
  diagnostics: [],
  tests: [passed, failed],
  groups: [],
};
const broken: Grade = {
  ...crashed,
  verdict: "compile_error",
  score: 0,
  tests: [notRun],
  diagnostics: [{ ...fileError("a,b:c.c", "x", HOSTILE), rendered: HOSTILE, line: 3 }],
};
const unjudged: Grade = { ...broken, verdict: "judge_error", message: "ours", diagnostics: [] };

const one = (grade: Grade): Sheet => ({
  problem: "p",
  entries: [{ name: "s", grade, folder: "src" }],
  isClass: false,
});
const all: Sheet = {
  problem: "p",
  entries: [
    { name: HOSTILE, grade: crashed },
    { name: "::warning::x", grade: broken },
    { name: "Zoë, B", grade: unjudged },
  ],
  isClass: true,
};

describe.each(FORMATS)("%s", (format) => {
  test.each([one(crashed), one(broken), all])(
    "steers neither a terminal nor a CI runner (%#)",
    (sheet) => {
      const report = REPORTS[format](sheet);
      expect(report).not.toMatch(/[^\P{Cc}\t\n]|\p{Cs}|##\[/u);
      const commands = report.split("\n").filter((line) => line.trimStart().startsWith("::"));
      expect(
        commands.filter(
          (line) => format !== "github" || !/^::(error|notice) (file|title)=/.test(line),
        ),
      ).toEqual([]);
    },
  );
});

test("JSON keeps the text as it was", () => {
  expect(JSON.parse(REPORTS.json(one(crashed)))).toEqual(crashed);
});

test.each(["junit", "html"] as const)("%s has no markup but its own", (format) => {
  const tags = new Set(REPORTS[format](all).match(/(?<=<)\w+/g));
  expect([tags.has("script"), /&(?!#\d+;)|\]\]>|\uFFFF/.test(REPORTS[format](all))]).toEqual([
    false,
    false,
  ]);
});

test("JUnit fails a submission that did not compile, and blames no student for our fault", () => {
  const suites = REPORTS.junit(all).match(/tests="\d+" failures="\d+" errors="\d+" skipped="\d+"/g);
  expect(suites?.map((totals) => totals.match(/\d+/g)?.join(" "))).toEqual([
    "6 2 1 2",
    "2 1 0 0",
    "2 1 0 1",
    "2 0 1 1",
  ]);
});

test("the gradebook has no formula, and no 0 for a grade that is owed", () => {
  const [heading, first, , last] = REPORTS.csv(all).split("\n");
  expect(heading).toBe("student,verdict,score,max_score,one,two,reason");
  expect(first).toMatch(/^"'=1\+1 .*",runtime_error,1\.5,3,1\.5,0,"two: /);
  expect(last).toBe('"Zoë, B",judge_error,,3,,,ours');
});

test("Gradescope gets plain text and every score", () => {
  expect(JSON.parse(REPORTS.gradescope(one(crashed)))).toMatchObject({
    score: 1.5,
    output_format: "text",
    test_name_format: "text",
    tests: [
      { score: 1.5, max_score: 1.5, status: "passed" },
      { score: 0, status: "failed", output_format: "text" },
    ],
  });
});

test("GitHub gets annotations in place, the Classroom grade, and a summary that cannot be left", () => {
  expect(REPORTS.github(one(broken))).toMatch(
    /^::error file=src\/a%2Cb%3Ac\.c,line=3,col=1,title=compile error::=1\+1.*%0A.*%250A$/m,
  );
  expect(REPORTS.github(one(crashed))).toContain(
    '::notice title=Autograding report::{"totalPoints":1.5,"maxPoints":3}\n',
  );
  for (const sheet of [one(crashed), one(broken), all])
    expect(stepSummary(sheet).replace(/````[^]*?````/g, "")).not.toContain("script");
  const many = {
    ...crashed,
    tests: Array.from({ length: 5000 }, () => ({ ...failed, message: "語".repeat(999) })),
  };
  expect(Buffer.byteLength(stepSummary(one(many)))).toBeLessThan(2 ** 20);
});
