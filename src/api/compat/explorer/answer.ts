// Listings, diagnostics and runs, as Compiler Explorer's answers.

import { constants } from "node:os";
import { explorerJson } from "../../../compiler/listing/explorer.ts";
import type { Diagnostic } from "../../../compiler/source/diagnostic.ts";
import type { RunResult } from "../../../judge/run-result.ts";

export interface Said {
  readonly text: string;
  readonly tag?: { line: number; column: number; text: string; severity: number; file: string };
}

export interface Built {
  readonly code: number;
  readonly timedOut: boolean;
  readonly stdout: readonly Said[];
  readonly stderr: readonly Said[];
}

export interface Execution extends Built {
  readonly didExecute: boolean;
  readonly truncated: boolean;
  readonly execTime: number;
  readonly buildResult: Built;
}

/** What an answer is made of. A listing is JSON, already in the protocol's form. */
export interface Compilation {
  readonly built: Built;
  readonly compilationOptions: readonly string[];
  /** In its place, a line that says why there is none. */
  readonly asm: Buffer | string;
  readonly ir?: Buffer | string | undefined;
  readonly execResult?: Execution | undefined;
}

const MAIN = "<source>";
const SEVERITIES = { error: 3, warning: 2, note: 1 };
const NOTE = /^<source>:(\d+):(\d+): (note: .*)/;

export function said(text: string): Said[] {
  const lines = text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
  return lines.map((line) => ({ text: line }));
}

export function builtOf(diagnostics: readonly Diagnostic[], main: string): Built {
  const stderr = diagnostics.flatMap(({ rendered, severity, message, file, line, column }) =>
    said(rendered).map(({ text: original }, index): Said => {
      const text = original.replace(
        /(^|from |--> )(?:\.\/)?([^\s:]+):/,
        (whole, before: string, name: string) => (name === main ? `${before}${MAIN}:` : whole),
      );
      // Plug-ins put every tag in the buffer that they sent, whatever its `file`.
      if (index === 0 && file === main)
        return {
          text,
          tag: {
            line,
            column,
            text: `${severity}: ${message}`,
            severity: SEVERITIES[severity],
            file,
          },
        };
      const [, row, place, note] = NOTE.exec(text) ?? [];
      if (!note) return { text };
      return {
        text,
        tag: {
          line: Number(row),
          column: Number(place),
          text: note,
          severity: SEVERITIES.note,
          file: main,
        },
      };
    }),
  );
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const timedOut = errors.some(({ code }) => code === "time-limit");
  return { code: errors.length > 0 ? 1 : 0, timedOut, stdout: [], stderr };
}

export function refused(message: string): Built {
  return { code: 1, timedOut: false, stdout: [], stderr: said(`error: ${message}`) };
}

export function notRun(buildResult: Built, reason = "Build failed"): Execution {
  const nothing = { timedOut: false, truncated: false, execTime: 0, stdout: [] };
  return { code: -1, didExecute: false, ...nothing, stderr: said(reason), buildResult };
}

export function executionOf(run: RunResult, main: string): Execution {
  const { verdict, message, exitCode, signal, wallMs } = run;
  const buildResult = builtOf(run.diagnostics, main);
  if (verdict === "compile_error") return notRun(buildResult);
  if (verdict === "judge_error") return notRun(buildResult, message);
  const isLimited = verdict.endsWith("_limit");
  const ending = isLimited
    ? `Killed: ${message ?? verdict.replace("_", " ")}`
    : signal && `Program terminated with signal: ${signal}`;
  const killed = 128 + (constants.signals[(signal ?? "SIGKILL") as NodeJS.Signals] ?? 0);
  return {
    code: (isLimited && exitCode === 0 ? null : exitCode) ?? killed,
    didExecute: true,
    timedOut: verdict === "time_limit",
    truncated: verdict === "output_limit",
    execTime: Math.round(wallMs),
    stdout: said(run.stdout),
    stderr: [...said(run.stderr), ...said(ending ?? "")],
    buildResult,
  };
}

function linesIn(listing: Buffer | string): Said[] {
  if (typeof listing === "string") return said(listing);
  return (JSON.parse(listing.toString()) as { asm: Said[] }).asm;
}

function jsonOf(listing: Buffer | string): Buffer {
  if (typeof listing !== "string") return listing;
  return Buffer.from([...explorerJson(said(listing), "")].join(""));
}

export function asJson(compilation: Compilation): Buffer {
  const { built, compilationOptions, execResult, asm, ir } = compilation;
  const { code, timedOut, stdout, stderr } = built;
  const fields = {
    code,
    timedOut,
    okToCache: !timedOut,
    stdout,
    stderr,
    compilationOptions,
    execResult,
  };
  const head = Buffer.from(`${JSON.stringify(fields).slice(0, -1)},"truncated":false,"tools":[],`);
  const irOutput =
    ir === undefined ? [] : [Buffer.from('"irOutput":'), jsonOf(ir), Buffer.from(",")];
  // The listing's members are the answer's last.
  return Buffer.concat([head, ...irOutput, jsonOf(asm).subarray(1)]);
}

function textOf(lines: readonly Said[]): string {
  return lines.map(({ text }) => `${text}\n`).join("");
}

function streams({ stdout, stderr }: Built): string {
  const stream = (title: string, lines: readonly Said[]): string =>
    lines.length > 0 ? `${title}\n${textOf(lines)}` : "";
  return stream("Standard out:", stdout) + stream("Standard error:", stderr);
}

export function asText({ built, asm, execResult }: Compilation, compilerName: string): string {
  // What only the linker finds is in the execution's own build.
  const failedLink =
    execResult?.buildResult.code && !built.code ? streams(execResult.buildResult) : "";
  return [
    `# Compilation provided by Kiln, with ${compilerName}\n`,
    textOf(linesIn(asm)),
    built.code === 0 ? "" : `# Compiler exited with result code ${built.code}\n`,
    streams(built),
    failedLink,
    execResult
      ? `\n# Execution result with exit code ${execResult.code}\n${streams(execResult)}`
      : "",
  ].join("");
}
