// The one pipeline from a submission to its verdicts. A worker calls it for each job, and the
// command line calls it when no server is named.

import type { Builder } from "../build/builder.ts";
import { STATIC_DATA_TOO_LARGE } from "../build/linker-messages.ts";
import { buildProgram, type Program, viewOf } from "../build/program.ts";
import { RequestError } from "../build/refusal.ts";
import type { BuildRequest } from "../build/request.ts";
import { type Diagnostic, fileError } from "../compiler/source/diagnostic.ts";
import { Runner } from "../sandbox/runner.ts";
import { share } from "../sandbox/staging.ts";
import { NotInstalledError } from "../toolchain/installed.ts";
import type { Languages } from "../toolchain/languages.ts";
import { buildCheckers } from "./checkers.ts";
import { complainsOfSyntax, Executor } from "./executor.ts";
import { type Limits, resolveLimits } from "./limits.ts";
import { type Problem, ProblemError, testsOf } from "./problem.ts";
import { type Grade, notRun, type RunOutcome, type TestResult, type Verdict } from "./results.ts";
import { runTests, skipped } from "./scoring.ts";
import { requestFor, type Submission } from "./submission.ts";
import { type Checkers, type Sitting, tryTest } from "./trial.ts";

export interface RunOptions {
  readonly stdin: Uint8Array;
  readonly args: readonly string[];
  readonly limits: Limits;
}

export interface GradeOptions {
  /** The reader keeps the problem, and may see its hidden parts. */
  readonly reveals: boolean;
  readonly stopsOnFailure?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Hears of the tests in their order, each as the result will have it. */
  readonly onTest?: ((result: TestResult) => void) | undefined;
}

export class Judge {
  readonly builder: Builder;
  readonly languages: Languages;
  readonly executor: Executor;
  readonly #checkers = new WeakMap<object, Promise<Checkers>>();

  constructor(builder: Builder, languages: Languages, mayUseCgroups: boolean) {
    const { slots } = builder.tools;
    this.builder = builder;
    this.languages = languages;
    this.executor = new Executor(new Runner(slots.concurrency, mayUseCgroups), slots);
  }

  /** A fault of the program is a verdict. This throws only when cancelled, or when the fault is Kiln's. */
  async run(
    request: BuildRequest,
    { stdin, args, limits }: RunOptions,
    signal?: AbortSignal,
  ): Promise<RunOutcome> {
    const { value: program, diagnostics } = await this.build(request, signal);
    if (!program) return { ...notRun(verdictOfBuild(diagnostics)), diagnostics };
    const {
      kept: _kept,
      isPastWallTime: _isPast,
      ...execution
    } = await this.executor.execute({ program, limits, args, stdin: share(stdin) }, signal);
    const errors = complainsOfSyntax(execution) ? await program.findSyntaxErrors() : [];
    return errors.length > 0
      ? { ...notRun("compile_error"), diagnostics: errors }
      : { ...execution, diagnostics };
  }

  /** As `run`, except that a fault of the problem is a verdict too. */
  async grade(problem: Problem, submission: Submission, options: GradeOptions): Promise<Grade> {
    try {
      return await this.gradeOrThrow(problem, submission, options);
    } catch (error) {
      const { message } = error as Error;
      if (error instanceof RequestError) {
        return unjudged(problem, "compile_error", [
          fileError(submission.files[0]?.name ?? "", "submission", message),
        ]);
      }
      if (error instanceof NotInstalledError) return unjudged(problem, "judge_error", [], message);
      if (!(error instanceof ProblemError)) throw error;
      return unjudged(
        problem,
        "judge_error",
        [],
        options.reveals ? message : "the problem is faulty; tell whoever keeps it",
      );
    }
  }

  async gradeOrThrow(
    problem: Problem,
    submission: Submission,
    { reveals, signal, ...options }: GradeOptions,
  ): Promise<Grade> {
    const request = requestFor(problem, submission, this.languages);
    const [{ value: program, diagnostics }, checkers] = await Promise.all([
      this.build(request, signal),
      this.checkersOf(problem),
    ]);
    if (!program) return unjudged(problem, verdictOfBuild(diagnostics), diagnostics);

    const { executor } = this;
    let mayBeMalformed = false;
    const sitting: Sitting = {
      onRun: (run) => (mayBeMalformed ||= complainsOfSyntax(run)),
      executor,
      problem,
      program,
      reveals,
      limits: resolveLimits(problem.limits),
      ...checkers,
    };
    await executor.runner.prepare(program.view, testsOf(problem.root).length);
    const tally = await runTests(problem.root, {
      width: executor.width,
      stopsOnFailure: problem.stopsOnFailure || options.stopsOnFailure || false,
      signal,
      onTest: options.onTest,
      tryTest: (test, stop) => tryTest(sitting, test, stop),
    });
    const errors = mayBeMalformed ? await program.findSyntaxErrors() : [];
    return errors.length > 0
      ? unjudged(problem, "compile_error", errors)
      : { ...tally, diagnostics };
  }

  /** Throws a ProblemError if one does not build. */
  checkersOf(problem: Problem): Promise<Checkers> {
    const key = problem.checker ?? problem.interactor ?? problem;
    const built = this.#checkers.get(key) ?? buildCheckers(this.builder, this.languages, problem);
    this.#checkers.set(key, built);
    built.catch(() => this.#checkers.delete(key));
    return built;
  }

  /** The first sandbox for a run starts while the compiler works, and so after the compiler's own. */
  async build(
    request: BuildRequest,
    signal: AbortSignal | undefined,
  ): Promise<{ value?: Program; diagnostics: readonly Diagnostic[] }> {
    const [built] = await Promise.all([
      buildProgram(this.builder, request, signal),
      new Promise(setImmediate).then(async () =>
        this.executor.runner.prepare(await viewOf(request, this.builder), 1),
      ),
    ]);
    return built;
  }

  async close(): Promise<void> {
    await Promise.all([this.builder.close(), this.executor.runner.close()]);
  }
}

export function verdictOfBuild(diagnostics: readonly Diagnostic[]): Verdict {
  return diagnostics.some(({ code }) => code === STATIC_DATA_TOO_LARGE)
    ? "memory_limit"
    : "compile_error";
}

function unjudged(
  problem: Problem,
  verdict: Verdict,
  diagnostics: readonly Diagnostic[],
  message?: string,
): Grade {
  return { ...skipped(problem.root), verdict, message, diagnostics };
}
