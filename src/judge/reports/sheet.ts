// What a report is made from, and the wording that the formats share.

import { renderDiagnostics } from "../../compiler/source/diagnostic.ts";
import { printable } from "../../compiler/source/excerpt.ts";
import type { Grade, Scored, TestResult, Verdict } from "../results.ts";

export interface Entry {
  /** The student's, and so not to be trusted. */
  readonly name: string;
  readonly grade: Grade;
  /** Where the diagnostics' files are, from the working folder. */
  readonly folder?: string | undefined;
}

export interface Sheet {
  readonly problem: string;
  readonly entries: readonly Entry[];
  readonly isClass: boolean;
}

export function inWords(verdict: Verdict): string {
  return verdict.replace("_", " ");
}

function points(score: number): string {
  return `${Math.round(score * 100) / 100}`;
}

export function outOf({ score, maxScore }: Scored): string {
  return `${points(score)}/${points(maxScore)}`;
}

export function hasFailed({ verdict }: Scored): boolean {
  return verdict !== "accepted" && verdict !== "skipped";
}

/** Without controls, and without the one kind of workflow command that works in the middle of a line. */
export function inert(text: string): string {
  return printable(text.replaceAll("\r\n", "\n"))
    .replace(/[\uFFFE\uFFFF]/g, "\uFFFD")
    .replaceAll("##[", "## [");
}

export function oneLine(text: string): string {
  return inert(text).replace(/[\t\n\u2028\u2029]/g, " ");
}

/** What there is to say of the submission as a whole. */
export function remarksOn({ message, diagnostics }: Grade): string {
  return inert([message, renderDiagnostics(diagnostics).trimEnd()].filter(Boolean).join("\n"));
}

export function detailsOf({ message, stdout, stderr, verdict }: TestResult): string {
  const stream = (title: string, text: string | undefined): string | undefined =>
    text?.trim() && `${title}:\n${text.trimEnd().replace(/^/gm, "  ")}`;
  // The message of a wrong answer already shows the part of the output that matters.
  const output = verdict === "wrong_answer" && message ? undefined : stream("output", stdout);
  return inert([message, output, stream("error output", stderr)].filter(Boolean).join("\n"));
}

/** One line that says why the verdict is what it is. */
export function reasonFor({ verdict, message, diagnostics, tests }: Grade): string {
  if (verdict === "accepted") return "";
  const test = tests.find((each) => each.verdict === verdict);
  const [error] = diagnostics;
  const reason = test
    ? [test.name, test.message].filter(Boolean).join(": ")
    : (message ?? (error && `${error.file}:${error.line}: ${error.message}`));
  return oneLine(reason?.split("\n", 1)[0] ?? "");
}

export function tallyOf(entries: readonly Entry[]): string {
  const counts = new Map<Verdict, number>();
  for (const { grade } of entries) counts.set(grade.verdict, (counts.get(grade.verdict) ?? 0) + 1);
  return [...counts]
    .sort(([, a], [, b]) => b - a)
    .map(([verdict, count]) => `${count} ${inWords(verdict)}`)
    .join(", ");
}

export function passedOf({ tests }: Grade): string {
  return `${tests.filter(({ verdict }) => verdict === "accepted").length}/${tests.length}`;
}

/** For XML and HTML. A `:` that starts a line could start a workflow command in a CI log. */
export function escapeMarkup(text: string): string {
  return inert(text).replace(/[&<>"']|:(?=:)/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
