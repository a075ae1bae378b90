// One program, built once and run on several inputs, each on its own terms. Unlike a grade, a batch
// gives every run's whole output, and leaves a script's syntax error as the crash that it is.

import pLimit from "p-limit";
import { type Program, shared } from "../build/program.ts";
import { type BuildRequest, type ProgramOptions, resolveProgram } from "../build/request.ts";
import { checkDistinct, type HashedFile, sortFiles } from "../build/sources.ts";
import { renderDiagnostics } from "../compiler/source/diagnostic.ts";
import { asBuffer, type InputFile, type SharedFile, share } from "../sandbox/staging.ts";
import { Languages } from "../toolchain/languages.ts";
import { compare, withoutPadding } from "./compare.ts";
import type { Executed, Invocation } from "./executor.ts";
import { type Judge, verdictOfBuild } from "./judge.ts";
import {
  checkArguments,
  checkLimit,
  checkTerms,
  type GivenLimits,
  MAX_TESTS,
  resolveLimits,
  type Terms,
} from "./limits.ts";
import { buildProject, PROJECT_LANGUAGE, scriptsOf } from "./project.ts";
import { type Execution, type Measured, notRun, type Verdict } from "./results.ts";

export interface BatchProgram {
  /** With none, the program is a project, and its scripts are among the other files. */
  readonly sources: readonly InputFile[];
  /** Not compiled, but there to be included or imported. Each run gets its own copy. */
  readonly beside: readonly InputFile[];
  readonly options: ProgramOptions;
}

export interface BatchRun {
  readonly stdin: Uint8Array;
  readonly args: readonly string[];
  readonly limits: GivenLimits;
  readonly terms: Terms;
  /** Compared line by line. */
  readonly expected?: Uint8Array | undefined;
  /** They stop at the first that is not accepted, and their measurements are averaged. */
  readonly repeats?: number;
}

export interface BatchRequest extends BatchProgram {
  readonly runs: readonly BatchRun[];
}

/** The streams are in base64. */
export interface BatchRunResult extends Omit<Execution, "stdout" | "stderr"> {
  readonly isPastWallTime?: boolean | undefined;
  readonly stdout: string;
  readonly stderr: string;
  readonly interleaved?: string | undefined;
}

export interface Compilation {
  readonly verdict: Verdict;
  readonly isPastTime: boolean;
  /** The errors and warnings. */
  readonly log: string;
  readonly wallMs: number;
}

export interface BatchResult {
  /** That of the first run that was not accepted. */
  readonly verdict: Verdict;
  readonly finishedAt: string;
  readonly compilation: Compilation;
  readonly runs: readonly BatchRunResult[];
}

interface Resolved {
  /** The id of the language that a worker needs for it. */
  readonly language: string;
  /** Absent for a project. */
  readonly request?: BuildRequest;
  readonly beside: readonly HashedFile[];
}

interface Built extends Omit<Compilation, "wallMs"> {
  readonly program: Program | undefined;
  readonly workFiles: readonly SharedFile[];
}

const NO_LANGUAGES = new Languages([]);
const REPEATS = { least: 1, most: 20 };

/** Throws a RequestError for what is no program. A source wins over another file of its name. */
export function resolveBatch(
  { sources, beside: given, options }: BatchProgram,
  languages: Languages,
): Resolved {
  const { headers, data } = sortFiles(given, undefined, NO_LANGUAGES, "as data");
  const others = [...headers, ...data];
  if (sources.length === 0) {
    scriptsOf(others);
    return { language: PROJECT_LANGUAGE, beside: others };
  }
  const request = resolveProgram(sources, options, languages);
  const own = [...request.sources, ...request.headers, ...request.data];
  const beside = others.filter(({ name }) => !own.some((file) => file.name === name));
  checkDistinct([...own, ...beside]);
  return {
    language: request.language.id,
    request: { ...request, headers: [...request.headers, ...beside] },
    beside,
  };
}

export async function runBatch(
  judge: Judge,
  batch: BatchRequest,
  signal?: AbortSignal,
): Promise<BatchResult> {
  const { executor } = judge;
  checkLimit("runs", batch.runs.length, { least: 1, most: MAX_TESTS });
  const start = performance.now();
  const { program, workFiles, ...compilation } = await build(judge, batch, signal);
  const wallMs = Math.round(performance.now() - start);

  if (program && batch.runs.length > 1)
    await executor.runner.prepare(program.view, batch.runs.length);
  // No more than the executor can take are asked for at once, so other jobs' runs get their turns.
  const runs = await pLimit(executor.width).map(batch.runs, async (run) =>
    asResult(
      program
        ? await repeat(judge, { program, workFiles }, run, signal)
        : { ...notRun(compilation.verdict), kept: [] },
    ),
  );
  return {
    verdict: runs.find(({ verdict }) => verdict !== "accepted")?.verdict ?? "accepted",
    finishedAt: new Date().toISOString(),
    compilation: { ...compilation, wallMs },
    runs,
  };
}

async function build(
  judge: Judge,
  batch: BatchProgram,
  signal: AbortSignal | undefined,
): Promise<Built> {
  const { request, beside } = resolveBatch(batch, judge.languages);
  if (request) {
    const { value: program, diagnostics } = await judge.build(request, signal);
    return {
      // Judge0 and Piston count only the part of a static array that is touched.
      program: program && { ...program, staticBytes: 0 },
      workFiles: beside.map(shared),
      verdict: program ? "accepted" : verdictOfBuild(diagnostics),
      isPastTime: diagnostics.some(({ code }) => code === "time-limit"),
      log: renderDiagnostics(diagnostics),
    };
  }
  const {
    program,
    workFiles,
    compilation = notRun("accepted"),
  } = await buildProject(judge, beside, signal);
  const { verdict, stdout, message } = compilation;
  const isExplained = verdict === "accepted" || (verdict === "runtime_error" && stdout.length > 0);
  return {
    program: verdict === "accepted" ? program : undefined,
    workFiles,
    verdict: verdict === "accepted" ? verdict : "compile_error",
    isPastTime: verdict === "time_limit",
    log: stdout.toString() + (isExplained ? "" : `compile: ${message}\n`),
  };
}

async function repeat(
  { executor }: Judge,
  built: Pick<Invocation, "program" | "workFiles">,
  { stdin, args, limits, terms, expected, repeats = 1 }: BatchRun,
  signal: AbortSignal | undefined,
): Promise<Executed> {
  checkLimit("repeats", repeats, REPEATS);
  const invocation: Invocation = {
    ...checkTerms(terms),
    ...built,
    stdin: share(stdin),
    args: checkArguments(args),
    limits: resolveLimits(limits),
  };
  const answer = expected && withoutPadding(asBuffer(expected));
  const sums = { cpuMs: 0, wallMs: 0, memoryKiB: 0 };
  const names = Object.keys(sums) as (keyof Measured)[];
  for (let count = 1; ; count++) {
    const run = await executor.execute(invocation, signal);
    const difference =
      answer &&
      run.verdict === "accepted" &&
      compare(withoutPadding(run.stdout), answer, { type: "lines" });
    const verdict = difference ? "wrong_answer" : run.verdict;
    for (const name of names) sums[name] += run[name];
    if (verdict === "accepted" && count < repeats) continue;
    for (const name of names) sums[name] = Math.round(sums[name] / count);
    return { ...run, ...sums, verdict };
  }
}

function asResult({ kept: _kept, stdout, stderr, interleaved, ...rest }: Executed): BatchRunResult {
  return {
    ...rest,
    stdout: stdout.toString("base64"),
    stderr: stderr.toString("base64"),
    interleaved: interleaved?.toString("base64"),
  };
}
