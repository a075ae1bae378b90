// The reports that programs read: JSON, Gradescope's results.json, and a CSV gradebook.

import type { Grade } from "../results.ts";
import { detailsOf, inWords, oneLine, outOf, reasonFor, remarksOn, type Sheet } from "./sheet.ts";

/** The escape keeps the text as it is, and a CI log from obeying it. */
function asJson(value: unknown): string {
  const escape = (sign: string): string => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value, null, 2).replace(/#(?=#\[)|[\x7f-\x9f]/g, escape)}\n`;
}

export function jsonReport({ problem, entries, isClass }: Sheet): string {
  if (!isClass) return asJson(entries[0]?.grade);
  return asJson({ problem, submissions: entries.map(({ name, grade }) => ({ name, ...grade })) });
}

export function gradescopeReport({ entries: [entry] }: Sheet): string {
  const grade = entry?.grade as Grade;
  const { tests, score, verdict } = grade;
  // Where groups decide the score, the tests' own would not add up to it.
  const addsUp =
    Math.abs(tests.reduce((sum, { maxScore }) => sum + maxScore, 0) - grade.maxScore) < 0.01;
  const groups = addsUp
    ? []
    : grade.groups.map((group) => oneLine(`${group.name}: ${outOf(group)}`));
  return asJson({
    score,
    execution_time: Math.ceil(tests.reduce((sum, { wallMs }) => sum + wallMs, 0) / 1000),
    output: [`${inWords(verdict)}: ${outOf(grade)}`, ...groups, remarksOn(grade)]
      .filter(Boolean)
      .join("\n"),
    // The default formats render HTML.
    output_format: "text",
    test_output_format: "text",
    test_name_format: "text",
    tests: tests.map((test) => ({
      name: oneLine(test.name),
      ...(addsUp && { score: test.score, max_score: test.maxScore }),
      status: test.verdict === "accepted" ? "passed" : "failed",
      output: [inWords(test.verdict), detailsOf(test)].filter(Boolean).join("\n"),
      output_format: "text",
      visibility: "visible",
    })),
  });
}

/** A spreadsheet takes a cell that starts with one of these for a formula, even in quotes. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/;

function cell(value: string | number): string {
  if (typeof value === "number") return `${value}`;
  const text = oneLine(value).replace(FORMULA, "'$&");
  return /[",;:]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvReport({ entries }: Sheet): string {
  const names =
    entries.find(({ grade }) => grade.tests.length > 0)?.grade.tests.map(({ name }) => name) ?? [];
  const rows = entries.map(({ name, grade }) => {
    // An empty cell is a grade that is still owed, where 0 would be a grade.
    const scored = (score: number | undefined): number | string =>
      grade.verdict === "judge_error" ? "" : (score ?? 0);
    const scores = names.map((_, index) => scored(grade.tests[index]?.score));
    return [name, grade.verdict, scored(grade.score), grade.maxScore, ...scores, reasonFor(grade)];
  });
  return [["student", "verdict", "score", "max_score", ...names, "reason"], ...rows]
    .map((row) => `${row.map(cell).join(",")}\n`)
    .join("");
}
