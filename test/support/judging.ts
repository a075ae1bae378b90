// The real judge, in the test's own process.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { Builder } from "../../src/build/builder.ts";
import { type ProgramOptions, resolveProgram } from "../../src/build/request.ts";
import { Judge } from "../../src/judge/judge.ts";
import { type GivenLimits, resolveLimits } from "../../src/judge/limits.ts";
import { readProblem } from "../../src/judge/packages/read-problem.ts";
import type { Problem } from "../../src/judge/problem.ts";
import { share } from "../../src/sandbox/staging.ts";
import { Cache } from "../../src/store/cache.ts";
import { BUILT_IN } from "../../src/toolchain/language-table.ts";
import { type Files, toolchain } from "./building.ts";
import { temporaryFolder } from "./kiln.ts";

function inputsOf(files: Files) {
  return Object.entries(files).map(([name, text]) => ({ name, content: Buffer.from(text) }));
}

export function problemOf(files: Files): Problem {
  const entries = inputsOf(files).map(({ name, content }) => [name, share(content)] as const);
  return readProblem({ files: new Map(entries), strayLinks: [] });
}

export function writeTree(files: Files, folder = temporaryFolder()): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** A C program with the usual headers. */
export function c(body: string, before = ""): Files {
  const headers = [
    "stdio",
    "stdlib",
    "string",
    "signal",
    "unistd",
    "fcntl",
    "time",
    "sys/mman",
    "sys/stat",
    "sys/wait",
  ];
  const includes = headers.map((name) => `#include <${name}.h>\n`).join("");
  return { "main.c": `${includes}${before}\nint main(int argc, char **argv) { ${body} }` };
}

/** Uses this much CPU time, however busy the machine is. */
export function burn(ms: number): string {
  return `while (clock() < ${ms} * (CLOCKS_PER_SEC / 1000));`;
}

interface Running extends ProgramOptions {
  stdin?: string | Buffer;
  args?: string[];
  limits?: GivenLimits;
  signal?: AbortSignal;
}

/** Call this outside a test: the judge closes when the enclosing suite ends. */
export function useJudge({ mayUseCgroups = true, languages = BUILT_IN, slots = 2 } = {}) {
  const cache = new Cache(temporaryFolder(), 2 ** 31);
  const builder = new Builder(toolchain, cache, { slots, startAhead: true, cpuSeconds: 60 });
  const judge = new Judge(builder, languages, mayUseCgroups);
  afterAll(() => judge.close());

  async function run(
    files: Files,
    { stdin = "", args = [], limits, signal, ...options }: Running = {},
  ) {
    const request = resolveProgram(inputsOf(files), options, languages);
    const given = { stdin: Buffer.from(stdin), args, limits: resolveLimits(limits) };
    const outcome = await judge.run(request, given, signal);
    return {
      ...outcome,
      bytes: outcome.stdout,
      stdout: outcome.stdout.toString(),
      stderr: outcome.stderr.toString(),
    };
  }
  const grade = (
    problem: Problem,
    files: Files,
    {
      reveals = false,
      stopsOnFailure = undefined as boolean | undefined,
      language = undefined as string | undefined,
    } = {},
  ) => judge.grade(problem, { files: inputsOf(files), language }, { reveals, stopsOnFailure });
  return { judge, run, grade };
}

export function verdictsOf({ tests }: { tests: readonly { verdict: string }[] }): string[] {
  return tests.map(({ verdict }) => verdict);
}

export const NEW = "problem_format_version: 2025-09\n";
/** A package's tests, each with the input 1 and the answer 1. */
export const data = (...names: string[]): Files =>
  Object.fromEntries(
    names.flatMap((name) => [
      [`data/${name}.in`, "1\n"],
      [`data/${name}.ans`, "1\n"],
    ]),
  );
