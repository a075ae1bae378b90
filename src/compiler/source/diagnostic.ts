// Messages are data. A compiler reports a Finding at a span; users get a Diagnostic at a line and
// column, in one shape for every language and every interface.

import { excerpt, printable } from "./excerpt.ts";
import type { SourceFile, Span } from "./source-file.ts";

export type Severity = "error" | "warning";

export interface Diagnostic {
  readonly severity: Severity;
  readonly code: string;
  readonly message: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine?: number;
  readonly endColumn?: number;
  readonly help?: string;
  /** The whole message for a terminal, with the source line and a caret. */
  readonly rendered: string;
}

export interface Finding {
  readonly severity?: Severity;
  readonly code: string;
  readonly message: string;
  readonly at: Span;
  readonly related?: { readonly at: Span; readonly label: string; readonly source?: SourceFile };
  /** A function when it is costly, so that only the findings that are shown pay for it. */
  readonly help?: string | (() => string | undefined) | undefined;
}

/** `value` is absent exactly when the diagnostics hold an error. */
export interface Result<T> {
  readonly value?: T;
  readonly diagnostics: readonly Diagnostic[];
}

export const MAX_DIAGNOSTICS = 50;
const MAX_FINDINGS = 2000;

/** Collects the findings of every pass over one file. */
export class Reporter {
  readonly source: SourceFile;
  readonly #findings: Finding[] = [];
  readonly #seen = new Set<string>();
  #failed = false;

  constructor(source: SourceFile) {
    this.source = source;
  }

  get failed(): boolean {
    return this.#failed;
  }

  /** What is found again, as in code that is checked twice, is said once. */
  report(finding: Finding): void {
    const key = `${finding.at.start} ${finding.severity} ${finding.message}`;
    if (this.#seen.has(key)) return;
    if (this.#seen.size < MAX_FINDINGS) this.#seen.add(key);
    const isFirstError = !this.#failed && finding.severity !== "warning";
    this.#failed ||= isFirstError;
    if (isFirstError || this.#findings.length < MAX_FINDINGS) this.#findings.push(finding);
  }

  diagnostics(): Diagnostic[] {
    const inOrder = this.#findings.toSorted((a, b) => a.at.start - b.at.start);
    return mostImportant(inOrder).map((finding) => locate(this.source, finding));
  }
}

/** Errors before warnings, and no more than a person will read. */
export function mostImportant<T extends { readonly severity?: Severity }>(all: readonly T[]): T[] {
  const errors = all.filter(({ severity }) => severity !== "warning");
  const warnings = all.filter(({ severity }) => severity === "warning");
  return [...errors, ...warnings].slice(0, MAX_DIAGNOSTICS);
}

export function locate(source: SourceFile, finding: Finding): Diagnostic {
  const { severity = "error", code, message, at, related } = finding;
  const help = typeof finding.help === "function" ? finding.help() : finding.help;
  const end = source.position(at.end);
  const lines = [passage(source, at, `${severity}: ${message}`)];
  if (related) lines.push(passage(related.source ?? source, related.at, `note: ${related.label}`));
  if (help) lines.push(`  help: ${printable(help)}`);
  return {
    severity,
    code,
    message,
    file: source.name,
    ...source.position(at.start),
    endLine: end.line,
    endColumn: end.column,
    ...(help && { help }),
    rendered: lines.join("\n"),
  };
}

function passage(source: SourceFile, at: Span, heading: string): string {
  const { line, column } = source.position(at.start);
  return `${source.name}:${line}:${column}: ${printable(heading)}\n${excerpt(source, at)}`;
}

/** A fault of a file as a whole. */
export function fileError(
  file: string,
  code: string,
  message: string,
  severity: Severity = "error",
): Diagnostic {
  const rendered = `${file}: ${severity}: ${printable(message)}`;
  return { severity, code, message, file, line: 1, column: 1, rendered };
}

export function renderDiagnostics(diagnostics: readonly Diagnostic[]): string {
  return diagnostics.map(({ rendered }) => `${rendered}\n`).join("");
}
