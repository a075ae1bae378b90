// One request to compile, as up to three of Kiln's jobs: two listings and a run.

import { randomUUID } from "node:crypto";
import type { FastifyReply } from "fastify";
import { RequestError } from "../../../build/refusal.ts";
import { type Emit, emitsOf, resolveProgram } from "../../../build/request.ts";
import { checkArguments, resolveLimits } from "../../../judge/limits.ts";
import type { RunResult } from "../../../judge/run-result.ts";
import type { InputFile } from "../../../sandbox/staging.ts";
import { extensionOf, HEADER_EXTENSIONS } from "../../../toolchain/languages.ts";
import { isNative, NATIVE, parseTarget } from "../../../toolchain/targets.ts";
import type { Dependencies } from "../../dependencies.ts";
import { HttpError } from "../../errors.ts";
import { build, enqueue, resultOf } from "../../submitting.ts";
import { wordsOf } from "../command-line.ts";
import {
  type Built,
  builtOf,
  type Compilation,
  type Execution,
  executionOf,
  notRun,
  refused,
  said,
} from "./answer.ts";
import { type Compiler, canRun } from "./catalog.ts";
import {
  type Arguments,
  type Asked,
  argumentsOf,
  assemblyListing,
  type ListingChoice,
} from "./request.ts";

/** Each line of these becomes an object, in the server's own thread. */
const LIMITS = resolveLimits({ outputKiB: 256 });
const MAX_LISTING_MIB = 16;
const FAILED = "<Compilation failed>";

/** The languages that do not link go by the name `main` to find where a program starts. */
export function mainFileOf(
  { language: { dialect, extensions, stemOf } }: Compiler,
  { source }: Asked,
): InputFile {
  const stem = dialect ? "example" : (stemOf?.(source.toString()) ?? "main");
  return { name: stem + extensions[0], content: source };
}

export interface Job {
  readonly dependencies: Dependencies;
  readonly reply: FastifyReply;
  readonly compiler: Compiler;
  readonly asked: Asked;
  readonly main: InputFile;
}

/** Options that Kiln refuses are answered as a compiler would, since that is what editors show. */
export async function compile(job: Job): Promise<Compilation> {
  const { asked } = job;
  const runs = asked.onlyRuns || asked.filters.has("execute");
  try {
    return await perform(job, argumentsOf(asked), runs);
  } catch (error) {
    const isRefusal =
      error instanceof RequestError
        ? !error.isTooLarge
        : error instanceof HttpError && error.status === 400;
    if (!isRefusal) throw error;
    const built = refused((error as Error).message);
    return {
      built,
      compilationOptions: [],
      asm: FAILED,
      execResult: runs ? notRun(built) : undefined,
    };
  }
}

async function perform(job: Job, given: Arguments, runs: boolean): Promise<Compilation> {
  const { filters, onlyRuns, skipAsm, ignored = [] } = job.asked;
  // Only a program that is run can have the sanitizers.
  const flags = given.flags.filter((flag) => !(runs && flag.startsWith("-fsanitize=")));
  const shown = { ...given, flags };
  const isBinary = filters.has("binary") || filters.has("binaryObject");
  const emit = given.wantsIr ? "ir" : isBinary ? "object" : "asm";
  const [asm, ir, execResult] = await Promise.all([
    onlyRuns ? undefined : list(job, shown, emit, assemblyListing(filters), job.reply.request.id),
    job.asked.ir && !onlyRuns ? list(job, shown, "ir", job.asked.ir, randomUUID()) : undefined,
    runs ? run(job, given) : undefined,
  ]);
  const built = asm?.built ?? execResult?.buildResult ?? builtOf([], "");
  const notes = ignored.flatMap((name) =>
    said(`warning: Kiln has no ${name}; those of the request are ignored`),
  );
  const noted = notes.length > 0 ? { ...built, stderr: [...notes, ...built.stderr] } : built;
  return {
    built: noted,
    compilationOptions: given.words,
    asm: skipAsm ? "" : (asm?.listing ?? ""),
    ir: ir?.listing,
    execResult: onlyRuns && execResult ? { ...execResult, buildResult: noted } : execResult,
  };
}

async function list(
  { dependencies, reply, compiler: { language, architecture }, asked, main }: Job,
  { optimize, flags, target }: Arguments,
  emit: Emit,
  listing: ListingChoice,
  id: string,
): Promise<{ built?: Built; listing: Buffer | string }> {
  if (!emitsOf(language).includes(emit))
    return { listing: `<Kiln has no such output for ${language.title}>` };
  // As in a C compiler, other sources are no part of one's output. Other languages import theirs.
  const beside = asked.files.filter(({ name }) =>
    (language.dialect ? HEADER_EXTENSIONS : language.extensions).includes(extensionOf(name)),
  );
  const options = {
    language: language.id,
    emit,
    optimize,
    flags,
    target: target ?? (architecture === NATIVE.architecture ? undefined : architecture),
    listing: Object.assign({ explorerMain: main.name }, listing),
  };
  const { ticket, content } = await build(dependencies, reply, [main, ...beside], options, id);
  const built = builtOf(ticket.outcome.diagnostics, main.name);
  if (content && content.length > MAX_LISTING_MIB * 2 ** 20)
    return { built, listing: `<The listing is over ${MAX_LISTING_MIB} MiB; /v1/compile has it>` };
  return { built, listing: content ?? FAILED };
}

async function run(
  { dependencies, reply, compiler, asked, main }: Job,
  { optimize, flags, target }: Arguments,
): Promise<Execution> {
  const named = target === undefined ? undefined : parseTarget(target);
  if (!canRun(compiler) || (target !== undefined && !(named && isNative(named))))
    return notRun(builtOf([], ""), "This compiler's output cannot be run here");
  const { args = [], stdin = "" } = asked;
  const files = [main, ...asked.files];
  const options = { language: compiler.language.id, optimize, flags };
  const { language } = resolveProgram(files, options, dependencies.languages);
  const task = {
    kind: "run",
    files,
    options,
    stdin: Buffer.from(stdin),
    args: checkArguments(typeof args === "string" ? wordsOf(args) : args),
    limits: LIMITS,
    encoding: "utf8",
  } as const;
  const ticket = await enqueue(dependencies, reply.request, task, [language.id], randomUUID());
  const json = await resultOf(dependencies, ticket, reply);
  return executionOf(JSON.parse(json.toString()) as RunResult, main.name);
}
