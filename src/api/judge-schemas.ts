// The messages of running, grading and problems.

import Type, { type Static } from "typebox";
import { COMPARISONS } from "../judge/compare.ts";
import {
  ARGUMENTS,
  LIMIT_NAMES,
  MAX_TESTS,
  RANGES,
  type Limits as Resolved,
} from "../judge/limits.ts";
import { PROTOCOLS } from "../judge/problem.ts";
import { FORMATS } from "../judge/reports/formats.ts";
import { VERDICTS } from "../judge/results.ts";
import { PROBLEM_NAME } from "../store/problems.ts";
import { CALLBACK, closed, Diagnostic, Files, oneOf, PROGRAM, PROGRAM_QUERY } from "./schemas.ts";

const forEachLimit = <Schema>(make: (name: keyof Resolved) => Schema) =>
  Object.fromEntries(LIMIT_NAMES.map((name) => [name, make(name)])) as Record<
    keyof Resolved,
    Schema
  >;

const Limits = Type.Object(
  forEachLimit((name) =>
    Type.Optional(Type.Integer({ minimum: RANGES[name].least, maximum: RANGES[name].most })),
  ),
  {
    ...closed,
    description:
      "If absent: 2000 ms of CPU, three times that plus 1000 ms of wall time, 256 MiB, 8192 KiB of output and 64 processes.",
  },
);
const args = Type.Array(Type.String({ maxLength: ARGUMENTS.length }), {
  maxItems: ARGUMENTS.count,
});
const encoding = oneOf(["utf8", "base64"]);
const switchInQuery = oneOf(["true", "false"]);
const verdict = oneOf(VERDICTS);
const problemName = Type.String({ pattern: PROBLEM_NAME.source });

export const RunBody = Type.Object(
  {
    ...PROGRAM,
    ...CALLBACK,
    stdin: Type.Optional(Type.String()),
    args: Type.Optional(args),
    limits: Type.Optional(Limits),
    encoding: Type.Optional(
      oneOf(["utf8", "base64"], { description: "Of `stdin`, `stdout` and `stderr`." }),
    ),
  },
  {
    ...closed,
    examples: [{ language: "mc", source: "def main() printdln(readd() * 2)", stdin: "21" }],
  },
);

export const RunQuery = Type.Object(
  {
    ...PROGRAM_QUERY,
    ...CALLBACK,
    stdin: Type.Optional(Type.String()),
    args: Type.Optional(args),
    encoding: Type.Optional(encoding),
    ...forEachLimit(() => Type.Optional(Type.String({ pattern: "^[0-9]{1,9}$" }))),
  },
  closed,
);

const measured = {
  cpuMs: Type.Integer(),
  wallMs: Type.Integer(),
  memoryKiB: Type.Integer({ description: "The peak." }),
};
const exitCode = Type.Union([Type.Integer(), Type.Null()]);
const signal = Type.Union([Type.String({ description: "A name such as `SIGSEGV`." }), Type.Null()]);
const exactly = Type.Optional(
  Type.String({ description: "The exact bytes, if they are not UTF-8." }),
);

export const RunResult = Type.Object({
  id: Type.String(),
  verdict,
  message: Type.Optional(Type.String()),
  stdout: Type.String(),
  stderr: Type.String(),
  stdoutBase64: exactly,
  stderrBase64: exactly,
  exitCode,
  signal,
  ...measured,
  diagnostics: Type.Array(Diagnostic),
});

const ownProgram = { files: Type.Optional(Files), args: Type.Optional(args) };

export const GradeBody = Type.Object(
  {
    ...PROGRAM,
    ...CALLBACK,
    problem: Type.Optional(problemName),
    tests: Type.Optional(
      Type.Array(
        Type.Object(
          {
            name: Type.Optional(Type.String({ minLength: 1, maxLength: 255 })),
            group: Type.Optional(Type.String({ maxLength: 255 })),
            input: Type.Optional(Type.String()),
            expected: Type.Optional(
              Type.String({ description: "Needed unless a program checks." }),
            ),
            args: Type.Optional(args),
            points: Type.Optional(
              Type.Number({ minimum: 0, maximum: 1e9, description: "1 if absent." }),
            ),
          },
          closed,
        ),
        { minItems: 1, maxItems: MAX_TESTS },
      ),
    ),
    checker: Type.Optional(
      Type.Object(
        {
          type: Type.Optional(
            oneOf([...COMPARISONS, ...PROTOCOLS], { description: "`tokens` if absent." }),
          ),
          caseSensitive: Type.Optional(Type.Boolean({ description: "True if absent." })),
          tolerance: Type.Optional(
            Type.Number({ minimum: 0, description: "Absolute or relative." }),
          ),
          ...ownProgram,
        },
        closed,
      ),
    ),
    interactor: Type.Optional(Type.Object({ type: oneOf(PROTOCOLS), ...ownProgram }, closed)),
    limits: Type.Optional(Limits),
    encoding: Type.Optional(
      oneOf(["utf8", "base64"], { description: "Of each `input` and `expected`." }),
    ),
    stopOnFailure: Type.Optional(Type.Boolean()),
    reveal: Type.Optional(
      Type.Boolean({ description: "Explains hidden tests too. For an admin." }),
    ),
  },
  {
    ...closed,
    examples: [
      {
        language: "mc",
        source: "def main() printdln(readd() * 2)",
        tests: [{ input: "21", expected: "42" }],
      },
    ],
  },
);

export const GradeQuery = Type.Object(
  {
    ...PROGRAM_QUERY,
    ...CALLBACK,
    problem: Type.Optional(problemName),
    stopOnFailure: Type.Optional(switchInQuery),
    reveal: Type.Optional(switchInQuery),
    report: Type.Optional(oneOf(FORMATS, { description: "Answers with this report instead." })),
  },
  closed,
);

const scored = { verdict, score: Type.Number(), maxScore: Type.Number() };

export const GradeResult = Type.Object({
  id: Type.String(),
  ...scored,
  message: Type.Optional(Type.String({ description: "Why nothing could be judged." })),
  diagnostics: Type.Array(Diagnostic),
  tests: Type.Array(
    Type.Object({
      name: Type.String(),
      group: Type.String(),
      ...scored,
      ...measured,
      hidden: Type.Boolean(),
      message: Type.Optional(Type.String()),
      stdin: Type.Optional(
        Type.String({ description: "Its start, for a failed test that is not hidden." }),
      ),
      stdout: Type.Optional(Type.String()),
      stderr: Type.Optional(Type.String()),
      exitCode: Type.Optional(exitCode),
      signal: Type.Optional(signal),
    }),
  ),
  groups: Type.Array(Type.Object({ name: Type.String(), ...scored })),
});

export const ProblemParams = Type.Object({ name: problemName });

export const ProblemSummary = Type.Object({
  name: Type.String(),
  revision: Type.String(),
  uploadedAt: Type.String(),
  title: Type.Optional(Type.String()),
  format: oneOf(["plain", "legacy", "2025-09"]),
  tests: Type.Integer(),
  hiddenTests: Type.Integer(),
  maxScore: Type.Number(),
  limits: Limits,
  checker: Type.String(),
  interactive: Type.Boolean(),
  languages: Type.Optional(Type.Array(Type.String())),
  notes: Type.Optional(
    Type.Array(Type.String(), { description: "What was skipped. For an admin." }),
  ),
});

export type RunBody = Static<typeof RunBody>;
export type RunQuery = Static<typeof RunQuery>;
export type GradeBody = Static<typeof GradeBody>;
export type GradeQuery = Static<typeof GradeQuery>;
export type RunResult = Static<typeof RunResult>;
export type GradeResult = Static<typeof GradeResult>;
export type TestResult = GradeResult["tests"][number];
export type ProblemSummary = Static<typeof ProblemSummary>;
