// Annotations for GitHub Actions.

import { posix } from "node:path";
import {
  detailsOf,
  type Entry,
  hasFailed,
  inert,
  inWords,
  oneLine,
  outOf,
  type Sheet,
} from "./sheet.ts";
import { tableReport } from "./table.ts";

/** GitHub shows this many of each level for a step. */
const MAX_ANNOTATIONS = 10;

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
