// Annotations for GitHub Actions, and the Markdown of a step summary.

import { posix } from "node:path";
import {
  detailsOf,
  type Entry,
  hasFailed,
  inert,
  inWords,
  oneLine,
  outOf,
  passedOf,
  reasonFor,
  remarksOn,
  type Sheet,
} from "./sheet.ts";
import { tableReport } from "./table.ts";

/** GitHub shows this many of each level for a step. */
const MAX_ANNOTATIONS = 10;
/** A summary of more than 1 MiB is dropped whole, and a character may take three bytes. */
const MAX_SUMMARY_LENGTH = 300_000;

interface Annotation {
  readonly level: "error" | "warning" | "notice";
  readonly properties: Readonly<Record<string, string | number>>;
  readonly message: string;
}

function command({ level, properties, message }: Annotation): string {
  const escaped = (text: string, signs: RegExp): string =>
    inert(text).replace(signs, encodeURIComponent);
  const list = Object.entries(properties).map(
    ([name, value]) => `${name}=${escaped(`${value}`, /[%\n:,]/g)}`,
  );
  return `::${level} ${list.join(",")}::${escaped(message, /[%\n]/g)}\n`;
}

function annotationsOf({ name, grade, folder = "" }: Entry, isClass: boolean): Annotation[] {
  const title = (text: string): string => oneLine(isClass ? `${name}: ${text}` : text);
  const ofSource = grade.diagnostics.map(({ severity, file, line, column, message, help }) => ({
    level: severity,
    properties: {
      file: posix.join(folder, file),
      line,
      col: column,
      title: title(`compile ${severity}`),
    },
    message: help ? `${message}\nhelp: ${help}` : message,
  }));
  const ofTests = grade.tests.filter(hasFailed).map((test) => ({
    level: "error" as const,
    properties: { title: title(`${test.name}: ${inWords(test.verdict)}`) },
    message: detailsOf(test) || inWords(test.verdict),
  }));
  const ofWhole = grade.message
    ? [
        {
          level: "error" as const,
          properties: { title: title(inWords(grade.verdict)) },
          message: grade.message,
        },
      ]
    : [];
  return [...ofWhole, ...ofSource, ...ofTests];
}

export function githubReport(sheet: Sheet): string {
  const { entries, isClass } = sheet;
  const all = entries.flatMap((entry) => annotationsOf(entry, isClass));
  const first = (level: string): Annotation[] =>
    all.filter((each) => each.level === level).slice(0, MAX_ANNOTATIONS);
  // GitHub Classroom reads the grade from these two.
  const notices = (isClass ? [] : entries).flatMap(({ grade }): Annotation[] => [
    {
      level: "notice",
      properties: { title: "Autograding complete" },
      message: `Points ${outOf(grade)}`,
    },
    {
      level: "notice",
      properties: { title: "Autograding report" },
      message: JSON.stringify({ totalPoints: grade.score, maxPoints: grade.maxScore }),
    },
  ]);
  return (
    tableReport(sheet) + [...first("error"), ...first("warning"), ...notices].map(command).join("")
  );
}

/** A run of backticks that is longer than any in the text. */
function fenceFor(text: string, least: number): string {
  return "`".repeat(
    (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least),
  );
}

/** In code, Markdown sees no markup, link or mention. A table would still end its cell at a bar. */
function code(text: string): string {
  const line = oneLine(text).replaceAll("|", "¦");
  return line && `${fenceFor(line, 1)} ${line} ${fenceFor(line, 1)}`;
}

function block(text: string): string {
  return text && `${fenceFor(text, 3)}text\n${text}\n${fenceFor(text, 3)}\n\n`;
}

function table(heading: readonly string[], rows: readonly (readonly string[])[]): string[] {
  return [
    ...[heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`),
    "\n",
  ];
}

export function stepSummary({ problem, entries, isClass }: Sheet): string {
  const ofClass = (): string[] => [
    `## ${code(problem)}\n\n`,
    ...table(
      ["Student", "Verdict", "Score", "Passed", "Why"],
      entries.map(({ name, grade }) => [
        code(name),
        inWords(grade.verdict),
        outOf(grade),
        passedOf(grade),
        code(reasonFor(grade)),
      ]),
    ),
  ];
  const ofSubmission = ({ grade }: Entry): string[] => [
    `## ${code(problem)}: ${inWords(grade.verdict)}, ${outOf(grade)}\n\n`,
    block(remarksOn(grade)),
    ...table(
      ["Test", "Verdict", "Score", "CPU (ms)", "Memory (KiB)"],
      grade.tests.map((test) => [
        code(test.name),
        inWords(test.verdict),
        outOf(test),
        `${test.cpuMs}`,
        `${test.memoryKiB}`,
      ]),
    ),
    ...grade.tests
      .filter(hasFailed)
      .map(
        (test) => `### ${code(test.name)}: ${inWords(test.verdict)}\n\n${block(detailsOf(test))}`,
      ),
  ];
  let room = MAX_SUMMARY_LENGTH;
  const fitting = (isClass ? ofClass() : entries.flatMap(ofSubmission)).filter(
    ({ length }) => (room -= length) >= 0,
  );
  return fitting.join("") + (room < 0 ? "\nThe rest does not fit in a summary.\n" : "");
}
