// The report for a terminal.

import { widthOf } from "../../compiler/source/excerpt.ts";
import { plural } from "../../compiler/source/wording.ts";
import type { Grade, Measured, Verdict } from "../results.ts";
import {
  detailsOf,
  hasFailed,
  inWords,
  oneLine,
  outOf,
  passedOf,
  reasonFor,
  remarksOn,
  type Sheet,
  tallyOf,
} from "./sheet.ts";

const MAX = { name: 40, reason: 80, detailed: 5 };
const COLORS: Partial<Record<Verdict, number>> = { accepted: 32, skipped: 2, judge_error: 35 };
const RED = 31;

export interface Row {
  readonly cells: readonly string[];
  /** Colours the second cell. */
  readonly verdict?: Verdict | undefined;
}

export function tableReport({ entries, isClass }: Sheet, hasColor = false): string {
  if (!isClass) return entries.map(({ grade }) => ofSubmission(grade, hasColor)).join("");
  const rows = entries.map(({ name, grade }) => ({
    verdict: grade.verdict,
    cells: [
      shortened(name, MAX.name),
      inWords(grade.verdict),
      outOf(grade),
      passedOf(grade),
      ...most(grade.tests),
      shortened(reasonFor(grade), MAX.reason),
    ],
  }));
  const heading = { cells: ["Student", "Verdict", "Score", "Passed", "CPU", "Memory", "Why"] };
  return `${columns([heading, ...rows], hasColor)}\n${plural(entries.length, "submission")}: ${tallyOf(entries)}\n`;
}

function ofSubmission(grade: Grade, hasColor: boolean): string {
  const { tests, groups, verdict } = grade;
  const rows = (all: Grade["tests"] | Grade["groups"], title: string, ...more: string[]): string =>
    columns(
      [
        { cells: [title, "Verdict", "Score", ...more] },
        ...all.map((each) => ({
          verdict: each.verdict,
          cells: [
            oneLine(each.name),
            inWords(each.verdict),
            outOf(each),
            ...("cpuMs" in each && each.verdict !== "skipped" ? most([each]) : []),
          ],
        })),
      ],
      hasColor,
    );
  const failed = tests.filter((test) => hasFailed(test) || test.message);
  const hasRun = tests.some((test) => test.verdict !== "skipped");
  const parts = [
    quoted(remarksOn(grade)),
    hasRun && rows(tests, "Test", "CPU", "Memory"),
    hasRun && groups.some(({ name }) => !/^(sample|secret)$/.test(name)) && rows(groups, "Group"),
    ...failed
      .slice(0, MAX.detailed)
      .map(
        (test) =>
          `${harmless(oneLine(test.name))}: ${inWords(test.verdict)}\n${quoted(detailsOf(test))}`,
      ),
    failed.length > MAX.detailed &&
      `The html and json reports explain the other ${failed.length - MAX.detailed}.\n`,
    `${painted(inWords(verdict), verdict, hasColor)}: score ${outOf(grade)}, ${passedOf(grade)} tests passed\n`,
  ];
  return parts.filter(Boolean).join("\n");
}

function most(tests: readonly Measured[]): string[] {
  if (tests.every(({ wallMs, memoryKiB }) => wallMs + memoryKiB === 0)) return ["", ""];
  const peak = (field: keyof Measured): number => Math.max(...tests.map((test) => test[field]));
  return [`${peak("cpuMs")} ms`, `${(peak("memoryKiB") / 1024).toFixed(1)} MiB`];
}

/** The bar keeps a student's line from passing for Kiln's, or for a workflow command. */
export function quoted(text: string): string {
  return (
    text &&
    `${text
      .split(/[\n\u2028\u2029]/)
      .map((line) => `  | ${line}`)
      .join("\n")}\n`
  );
}

function harmless(line: string): string {
  return line.replace(/^\s*::/, "'::");
}

function shortened(text: string, most: number): string {
  const characters = Array.from(oneLine(text));
  return characters.length > most
    ? `${characters.slice(0, most - 3).join("")}...`
    : characters.join("");
}

function painted(text: string, verdict: Verdict | undefined, hasColor: boolean): string {
  return hasColor && verdict ? `\x1b[${COLORS[verdict] ?? RED}m${text}\x1b[0m` : text;
}

/** Columns whose cells start with a digit are numbers, and align right. */
export function columns(rows: readonly Row[], hasColor: boolean): string {
  const table = rows.map(({ cells: [first = "", ...rest] }) => [harmless(first), ...rest]);
  const layout = (table[0] ?? []).map((_, at) => ({
    width: table.reduce((width, cells) => Math.max(width, widthOf(cells[at] ?? "")), 0),
    isNumber:
      at > 1 && table.slice(1).every((cells) => /^(-?\d[\d./]*( \w+)?)?$/.test(cells[at] ?? "")),
  }));
  const lines = table.map((cells, row) =>
    layout.map(({ width, isNumber }, at) => {
      const cell = cells[at] ?? "";
      const gap = " ".repeat(width - widthOf(cell));
      return isNumber
        ? gap + cell
        : painted(cell, at === 1 ? rows[row]?.verdict : undefined, hasColor) + gap;
    }),
  );
  return lines.map((cells) => `${cells.join("  ").trimEnd()}\n`).join("");
}
