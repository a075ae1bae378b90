// The Markdown of a step summary, for GitHub Actions.

import {
  detailsOf,
  type Entry,
  hasFailed,
  inWords,
  oneLine,
  outOf,
  passedOf,
  reasonFor,
  remarksOn,
  type Sheet,
} from "./sheet.ts";

/** A summary of more than 1 MiB is dropped whole, and a character may take three bytes. */
const MAX_SUMMARY_LENGTH = 300_000;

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
