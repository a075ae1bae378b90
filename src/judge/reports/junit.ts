// JUnit XML, in the shape that GitLab, Jenkins and the GitHub actions for it all read.

import type { Verdict } from "../results.ts";
import {
  detailsOf,
  type Entry,
  escapeMarkup,
  inWords,
  oneLine,
  reasonFor,
  remarksOn,
  type Sheet,
} from "./sheet.ts";

interface Case {
  readonly name: string;
  readonly verdict: Verdict;
  readonly ms: number;
  readonly summary: string;
  readonly details: string;
}

const ELEMENTS: Partial<Record<Verdict, string>> = {
  accepted: "",
  skipped: "skipped",
  judge_error: "error",
};

function elementOf({ verdict }: Case): string {
  return ELEMENTS[verdict] ?? "failure";
}

function attributes(values: Readonly<Record<string, string | number>>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escapeMarkup(oneLine(`${value}`))}"`)
    .join("");
}

function totals(name: string, cases: readonly Case[]): string {
  const count = (element: string): number =>
    cases.filter((each) => elementOf(each) === element).length;
  const time = cases.reduce((sum, { ms }) => sum + ms, 0) / 1000;
  return attributes({
    name,
    tests: cases.length,
    failures: count("failure"),
    errors: count("error"),
    skipped: count("skipped"),
    time,
  });
}

function casesOf({ grade }: Entry): Case[] {
  const cases = grade.tests.map((test) => ({
    name: test.name,
    verdict: test.verdict,
    ms: test.wallMs,
    summary: test.message?.split("\n", 1)[0] ?? inWords(test.verdict),
    details: detailsOf(test) || inWords(test.verdict),
  }));
  if (cases.some(({ verdict }) => verdict !== "skipped")) return cases;
  // Nothing ran, and a report of skipped cases alone would pass.
  return [
    {
      name: "(build)",
      verdict: grade.verdict,
      ms: 0,
      summary: reasonFor(grade),
      details: remarksOn(grade),
    },
    ...cases,
  ];
}

export function junitReport({ problem, entries, isClass }: Sheet): string {
  const suites = entries.map((entry) => ({
    name: isClass ? entry.name : problem,
    cases: casesOf(entry),
  }));
  const caseLine = (classname: string, each: Case): string => {
    const element = elementOf(each);
    const start = `    <testcase${attributes({ classname, name: each.name, time: each.ms / 1000 })}`;
    if (!element) return `${start}/>`;
    const child = `<${element}${attributes({ type: each.verdict, message: each.summary })}>${escapeMarkup(each.details)}</${element}>`;
    return `${start}>${element === "skipped" ? "<skipped/>" : child}</testcase>`;
  };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${totals(
      problem,
      suites.flatMap(({ cases }) => cases),
    )}>`,
    ...suites.flatMap(({ name, cases }) => [
      `  <testsuite${totals(name, cases)}>`,
      ...cases.map((each) => caseLine(name, each)),
      "  </testsuite>",
    ]),
    "</testsuites>\n",
  ].join("\n");
}
