// Runs a built program under limits, and names the true cause of its end.

import { availableParallelism } from "node:os";
import pLimit, { type LimitFunction } from "p-limit";
import type { Program } from "../build/program.ts";
import { SCRATCH_MIB } from "../sandbox/lane-policy.ts";
import { RUN_FILES, type RunResult, type RunSpec } from "../sandbox/run.ts";
import type { Runner } from "../sandbox/runner.ts";
import { preamble } from "../sandbox/shell.ts";
import type { Shared, SharedFile } from "../sandbox/staging.ts";
import { timed } from "../timing.ts";
import type { Limits, Terms } from "./limits.ts";
import { type Execution, notRun, type Verdict } from "./results.ts";

export interface Invocation extends Terms {
  readonly program: Program;
  readonly limits: Limits;
  readonly stdin?: Shared | undefined;
  readonly args?: readonly string[] | undefined;
  /** Read-only, at `attachmentPath`. */
  readonly attachments?: readonly SharedFile[];
  /** Copied to the working folder. */
  readonly workFiles?: readonly SharedFile[] | undefined;
  readonly forbidsFiles?: boolean | undefined;
  /** A folder that is made in the working folder, and whose files are wanted afterwards. */
  readonly keep?: string;
}

export interface Executed extends Execution, Pick<RunResult, "kept" | "interleaved"> {
  /** Tells the two limits on time apart. */
  readonly isPastWallTime?: boolean;
}

export interface Dialogue extends Executed {
  readonly interactor: Executed;
  readonly didInteractorEndFirst: boolean;
}

/** A run is stopped only this far past its limit, so that a narrow miss can be told from a wide one. */
const GRACE = { share: 0.25, leastMs: 50 };
const SANITIZED = { timeMultiplier: 3, memoryMultiplier: 3, extraMemoryMiB: 256, extraThreads: 4 };
/** With less, the shell that starts the program could not run. */
const LEAST_STACK_KIB = 256;
const MIB = 2 ** 20;

/** No user's file can have a name that starts like this. */
export function attachmentPath(name: string): string {
  return `${RUN_FILES}/@attached/${name}`;
}

export function timeMultiplierOf({
  language,
  isSanitized,
}: Pick<Program, "language" | "isSanitized">): number {
  return (language.timeMultiplier ?? 1) * (isSanitized ? SANITIZED.timeMultiplier : 1);
}

export class Executor {
  readonly runner: Runner;
  /** How many runs there are at once. */
  readonly width: number;
  readonly #slots: LimitFunction;
  readonly #cores: LimitFunction;

  /** `slots` are shared with the compilers. */
  constructor(runner: Runner, slots: LimitFunction) {
    this.runner = runner;
    this.width = Math.min(slots.concurrency, availableParallelism());
    this.#slots = slots;
    this.#cores = pLimit(this.width);
  }

  async execute(invocation: Invocation, signal?: AbortSignal): Promise<Executed> {
    const run = async (): Promise<Executed> =>
      classify(await timed("run", () => this.runner.run(specOf(invocation), signal)), invocation);
    return tooLargeToLoad(invocation) ?? this.#attempt(run, invocation, signal);
  }

  /** `rejects` says whether the interactor's end has settled the verdict. */
  async converse(
    submission: Invocation,
    interactor: Invocation,
    rejects: (ended: Executed) => boolean,
    signal?: AbortSignal,
  ): Promise<Dialogue> {
    const talk = async (): Promise<Dialogue> => {
      const specs = [specOf(submission), specOf(interactor)] as const;
      const settles = (index: number, result: RunResult): boolean =>
        index === 1 && rejects(classify(result, interactor));
      const { results, first } = await timed("run", () =>
        this.runner.converse(specs, settles, signal),
      );
      return {
        ...classify(results[0], submission),
        interactor: classify(results[1], interactor),
        didInteractorEndFirst: first === 1,
      };
    };
    const refused = tooLargeToLoad(submission);
    return refused
      ? { ...refused, interactor: refused, didInteractorEndFirst: false }
      : this.#attempt(talk, submission, signal);
  }

  /** Neighbours slow a program down through the caches, so a narrow miss runs again without any. */
  #attempt<T extends Executed>(
    run: () => Promise<T>,
    invocation: Invocation,
    signal: AbortSignal | undefined,
  ): Promise<T> {
    const unlessCancelled = (): Promise<T> => {
      signal?.throwIfAborted();
      return run();
    };
    return this.#cores(async () => {
      const first = await this.#slots(unlessCancelled);
      const isNarrowMiss =
        first.verdict === "time_limit" &&
        first.signal !== "SIGKILL" &&
        first.cpuMs <= withGrace(cpuLimitOf(invocation));
      return isNarrowMiss ? this.#alone(unlessCancelled) : first;
    });
  }

  // The slots go to those who asked first, so two of these cannot each hold a part of them.
  #alone<T>(work: () => Promise<T>): Promise<T> {
    let missing = this.#slots.concurrency;
    let begin = (): void => {};
    const done = new Promise<void>((resolve) => (begin = resolve)).then(work);
    for (let count = missing; count > 0; count--) {
      void this.#slots(() => {
        if (--missing === 0) begin();
        return done.catch(() => {});
      });
    }
    return done;
  }
}

function cpuLimitOf({ program, limits }: Invocation): number {
  return Math.round(limits.cpuMs * timeMultiplierOf(program));
}

function withGrace(cpuMs: number, graceMs = Math.max(GRACE.share * cpuMs, GRACE.leastMs)): number {
  return cpuMs + graceMs;
}

function fileLimitOf({ limits, fileKiB = limits.outputKiB, forbidsFiles }: Invocation): number {
  return forbidsFiles ? 0 : fileKiB;
}

function stackLimitOf({ program, limits, stackKiB }: Invocation): number | undefined {
  // A stack that ends gives the sanitizer something to report.
  if (stackKiB === undefined) return program.isSanitized ? 1024 * limits.memoryMiB : undefined;
  return Math.max(stackKiB, program.language.leastStackKiB ?? LEAST_STACK_KIB);
}

function memoryLimitOf({ program, limits }: Invocation): number {
  return program.isSanitized
    ? SANITIZED.memoryMultiplier * limits.memoryMiB + SANITIZED.extraMemoryMiB
    : limits.memoryMiB + (program.language.extraMemoryMiB ?? 0);
}

function specOf(invocation: Invocation): RunSpec {
  const { program, limits, stdin, args = [], attachments = [], workFiles = [], keep } = invocation;
  const within = (folder: string, files: readonly SharedFile[]): SharedFile[] =>
    files.map(({ name, content }) => ({ name: `${folder}/${name}`, content }));
  const workMiB = workFiles.reduce((sum, { content }) => sum + content.size, 0) / MIB;
  const extraThreads = program.isSanitized
    ? SANITIZED.extraThreads
    : (program.language.extraThreads ?? 0);
  const setUp = [
    preamble({ ...program.variables, MEMORY_MIB: `${limits.memoryMiB}` }, args),
    keep === undefined ? "" : `mkdir ${keep}`,
    program.data.length === 0 ? "" : `cp -Rs ${RUN_FILES}/@data/. .`,
    workFiles.length === 0 ? "" : `cp -R --remove-destination ${RUN_FILES}/@work/. .`,
  ];
  return {
    view: program.view,
    files: [
      ...program.files,
      ...within("@data", program.data),
      ...within("@work", workFiles),
      ...within("@attached", attachments),
    ],
    setUp: setUp.join("\n"),
    script: program.script,
    streams: invocation.streams ?? "apart",
    stdin,
    keep,
    mapsFreely: program.isSanitized,
    limits: {
      cpuMs: withGrace(cpuLimitOf(invocation), invocation.graceMs),
      wallMs: limits.wallMs * timeMultiplierOf(program),
      memoryMiB: memoryLimitOf(invocation) + workMiB,
      outputKiB: limits.outputKiB,
      isOutputForEach: invocation.isOutputForEach,
      fileKiB: fileLimitOf(invocation),
      processes: limits.processes + extraThreads,
      stackKiB: stackLimitOf(invocation),
    },
  };
}

function tooLargeToLoad(invocation: Invocation): Executed | undefined {
  const staticMiB = Math.ceil(invocation.program.staticBytes / MIB);
  if (staticMiB <= memoryLimitOf(invocation)) return undefined;
  const message = `its static arrays take ${staticMiB} MiB, and the limit is ${invocation.limits.memoryMiB} MiB`;
  return { ...notRun("memory_limit", message), kept: [] };
}

function classify({ exceeded, ...result }: RunResult, invocation: Invocation): Executed {
  const [verdict, message] = causeOf({ exceeded, ...result }, invocation);
  // The signal that ends a huge allocation is Kiln's means, and not the program's doing.
  return {
    ...result,
    verdict,
    message,
    isPastWallTime: exceeded === "wall",
    signal: result.signal === "SIGSYS" ? "SIGKILL" : result.signal,
  };
}

const SIGNALS: Readonly<Record<string, string>> = {
  SIGSEGV: "it used memory that is not its own",
  SIGBUS: "it used memory that is not its own",
  SIGFPE: "it divided by zero, or a division overflowed",
  SIGABRT: "an assertion failed, or an exception was not caught",
  SIGILL: "it reached code with undefined behaviour, such as a missing return",
  SIGTRAP: "it reached code with undefined behaviour, such as a missing return",
};

const NATIVE_OUT_OF_MEMORY =
  /^ +what\(\): +std::bad_alloc$|^SUMMARY: AddressSanitizer: (allocation-size-too-big|out-of-memory)/m;
/** Runtimes ignore SIGXFSZ, and report the error instead. */
const OUT_OF_SPACE = /\b(file too large|no space left on device)\b/i;

function lastWords({ stderr }: Pick<Execution, "stderr">): string {
  return stderr.subarray(-16_384).toString();
}

export function complainsOfSyntax(run: Execution): boolean {
  return (
    run.verdict === "runtime_error" && /(syntax|indentation|tab|parse) ?error/i.test(lastWords(run))
  );
}

function causeOf(
  { exceeded, exitCode, signal, cpuMs, stdout, stderr }: RunResult,
  invocation: Invocation,
): [Verdict, string?] {
  const { program, limits, forbidsFiles, streams } = invocation;
  const said =
    !exceeded && exitCode !== 0
      ? lastWords({ stderr: streams === "merged" ? stdout : stderr })
      : "";
  if (exceeded === "memory" || (program.language.outOfMemory ?? NATIVE_OUT_OF_MEMORY).test(said)) {
    return ["memory_limit", `it needed more than ${limits.memoryMiB} MiB of memory`];
  }
  if (exceeded === "output")
    return ["output_limit", `it printed more than ${limits.outputKiB} KiB`];
  if (exceeded === "file" || OUT_OF_SPACE.test(said)) {
    return forbidsFiles
      ? ["runtime_error", "it wrote to a file, which this problem does not allow"]
      : [
          "output_limit",
          `it wrote more than ${fileLimitOf(invocation)} KiB to a file, or ${SCRATCH_MIB} MiB to all, or left too many files`,
        ];
  }
  if (cpuMs > cpuLimitOf(invocation) || exceeded === "cpu")
    return ["time_limit", `it used more than ${cpuLimitOf(invocation)} ms of CPU time`];
  if (exceeded === "wall") {
    return [
      "time_limit",
      `it was still asleep or waiting after ${Math.round(limits.wallMs * timeMultiplierOf(program))} ms`,
    ];
  }
  if (signal)
    return [
      "runtime_error",
      `it was ended by ${signal}${SIGNALS[signal] ? `: ${SIGNALS[signal]}` : ""}`,
    ];
  return exitCode === 0 ? ["accepted"] : ["runtime_error", "it exited with a status other than 0"];
}
