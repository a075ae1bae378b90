// `kiln grade`: one submission or a class, here or on a server.

import { appendFileSync } from "node:fs";
import pLimit from "p-limit";
import { languageCalled } from "../build/request.ts";
import { KilnError } from "../client/failures.ts";
import { fileError } from "../compiler/source/diagnostic.ts";
import { TreeError } from "../judge/packages/tree.ts";
import { FORMATS, type Format } from "../judge/reports/formats.ts";
import { REPORTS } from "../judge/reports/index.ts";
import type { Entry, Sheet } from "../judge/reports/sheet.ts";
import { stepSummary } from "../judge/reports/step-summary.ts";
import type { Grade } from "../judge/results.ts";
import { skipped, type Tally } from "../judge/scoring.ts";
import type { Submission } from "../judge/submission.ts";
import { PROBLEM_NAME } from "../store/problems.ts";
import { EXIT, isUsageError, statusOf, usageError } from "./failure.ts";
import { checkWritable, hasColor, refuseOverwriting, writeOutput } from "./files.ts";
import { locally } from "./local.ts";
import { describe, nameOf, openProblem } from "./problem-files.ts";
import { Progress } from "./progress.ts";
import { oneStudent, type Student, studentsIn } from "./students.ts";

export interface GradeFlags {
  readonly class?: string;
  readonly report?: string[];
  readonly output?: string;
  readonly language?: string;
  readonly stopOnFailure?: boolean;
  readonly reveal?: boolean;
  readonly url?: string;
}

interface Report {
  readonly format: Format;
  readonly file: string | undefined;
}

interface Grader {
  /** How many submissions to have under way. */
  readonly width: number;
  /** The result when nothing has run. */
  readonly blank: Tally;
  readonly signal?: AbortSignal;
  grade(submission: Submission): Promise<Grade>;
}

/** Students read these, so by default they say nothing of hidden tests. */
const FOR_STUDENTS: readonly Format[] = ["gradescope", "github"];
const REMOTE_WIDTH = 8;

export async function gradeCommand(
  problem: string,
  paths: readonly string[],
  flags: GradeFlags,
): Promise<void> {
  const isClass = flags.class !== undefined;
  if (isClass === paths.length > 0)
    throw usageError("name either a submission's files, or a folder with --class");
  const reports = reportsOf(flags, [problem, ...paths]);
  const students =
    flags.class === undefined ? [oneStudent(paths, flags.language)] : studentsIn(flags.class);
  const gradeAll = (grader: Grader): Promise<Entry[]> => gradeStudents(grader, students, flags);
  const reveals = flags.reveal ?? !reports.some(({ format }) => FOR_STUDENTS.includes(format));

  const entries = flags.url
    ? await gradeAll(await remoteGrader(flags.url, problem, flags))
    : await locally(students.length > 2, async (local) => {
        const { judge, signal } = local;
        languageCalled(flags.language, judge.languages);
        const opened = await openProblem(local, problem, "remembered", reveals);
        const options = { reveals, stopsOnFailure: flags.stopOnFailure, signal };
        const grade = (submission: Submission): Promise<Grade> =>
          judge.grade(opened, submission, options);
        return gradeAll({
          width: judge.executor.width + 1,
          blank: skipped(opened.root),
          signal,
          grade,
        });
      });

  write(reports, { problem: nameOf(problem), entries, isClass });
  const statuses = entries.map(({ grade }) => statusOf(grade.verdict));
  if (!isClass || statuses.includes(EXIT.kilnFailed)) process.exitCode = Math.max(...statuses);
}

function reportsOf(
  { report = [], output, class: folder }: GradeFlags,
  inputs: readonly string[],
): Report[] {
  const asked = (report.length > 0 ? report : ["table"]).map((text): Report => {
    const [, name = "", file = output] = /^([^=]*)(?:=(.+))?/s.exec(text) ?? [];
    const format = FORMATS.find((each) => each === name.toLowerCase());
    if (!format) throw usageError(`a report is one of ${FORMATS.join(", ")}`);
    if (format === "gradescope" && folder !== undefined)
      throw usageError("a gradescope report is of one submission, and not of a class");
    if (file === undefined || file === "-") return { format, file: undefined };
    refuseOverwriting(file, inputs);
    // Better now than after the whole class.
    checkWritable(file);
    return { format, file };
  });
  if (new Set(asked.map(({ file }) => file)).size < asked.length)
    throw usageError("give each report a file of its own, as in --report csv=grades.csv");
  return asked.some(({ file }) => file === undefined)
    ? asked
    : [...asked, { format: "table", file: undefined }];
}

async function remoteGrader(
  url: string,
  problem: string,
  { reveal, stopOnFailure }: GradeFlags,
): Promise<Grader> {
  if (!PROBLEM_NAME.test(problem)) {
    throw usageError(
      "with a server, name an uploaded problem (see `kiln problems add`); to grade here, unset KILN_URL",
    );
  }
  const { connect, encodeFiles } = await import("./remote.ts");
  const kiln = connect(url);
  const summary = await kiln.problem(problem);
  describe(problem, summary);
  return {
    width: REMOTE_WIDTH,
    blank: { verdict: "skipped", score: 0, maxScore: summary.maxScore, tests: [], groups: [] },
    grade: ({ files, language }) =>
      kiln.grade({ problem, files: encodeFiles(files), language, reveal, stopOnFailure }),
  };
}

async function gradeStudents(
  grader: Grader,
  students: readonly Student[],
  flags: GradeFlags,
): Promise<Entry[]> {
  const isClass = flags.class !== undefined;
  const progress = isClass ? new Progress(students.length) : undefined;
  let fatal: unknown;
  const gradeOne = async ({ name, read }: Student): Promise<Entry> => {
    try {
      if (fatal) throw fatal;
      const { files, folder } = await read();
      return { name, folder, grade: await grader.grade({ files, language: flags.language }) };
    } catch (error) {
      const { message } = error as Error;
      if (error instanceof TreeError || (error instanceof KilnError && error.status === 413)) {
        return {
          name,
          grade: {
            ...grader.blank,
            verdict: "compile_error",
            diagnostics: [fileError(name, "submission", message)],
          },
        };
      }
      // One submission does not stop the class, but a wrong key or Ctrl-C would fail them all.
      if (!isClass || grader.signal?.aborted || isUsageError(error)) fatal ??= error;
      return { name, grade: { ...grader.blank, verdict: "judge_error", message, diagnostics: [] } };
    } finally {
      if (!fatal) progress?.advance();
    }
  };
  const entries = await pLimit(grader.width).map(students, gradeOne);
  progress?.close();
  if (fatal) throw fatal;
  return entries;
}

function write(reports: readonly Report[], sheet: Sheet): void {
  for (const { format, file } of reports) {
    writeOutput(file, Buffer.from(REPORTS[format](sheet, file === undefined && hasColor())), false);
    const summary = process.env.GITHUB_STEP_SUMMARY;
    if (format === "github" && summary) appendFileSync(summary, stepSummary(sheet));
  }
}
