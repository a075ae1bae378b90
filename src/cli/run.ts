// `kiln run`.

import { buffer } from "node:stream/consumers";
import { type ProgramOptions, resolveProgram } from "../build/request.ts";
import type { RunOptions } from "../judge/judge.ts";
import { checkArguments, resolveLimits } from "../judge/limits.ts";
import { inWords } from "../judge/reports/sheet.ts";
import { fullMessageOf, type RunOutcome } from "../judge/results.ts";
import { asRunResult } from "../judge/run-result.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { readSettings } from "../settings.ts";
import { loadLanguages } from "../toolchain/language-table.ts";
import { statusOf } from "./failure.ts";
import { baseOf, readInputs, rebased, tell, writeDiagnostics } from "./files.ts";

export interface RunFlags {
  readonly optimize?: string;
  readonly flag?: string[];
  readonly language?: string;
  readonly cpuMs?: string;
  readonly wallMs?: string;
  readonly memoryMib?: string;
  readonly outputKib?: string;
  readonly processes?: string;
  readonly json?: boolean;
  readonly url?: string;
}

export async function runCommand(words: readonly string[], flags: RunFlags): Promise<void> {
  // Commander gives what follows `--` as more files.
  const args = process.argv.includes("--")
    ? process.argv.slice(process.argv.indexOf("--") + 1)
    : [];
  const paths = words.slice(0, words.length - args.length);
  const number = (text: string | undefined): number | undefined =>
    text === undefined ? undefined : Number(text);
  const [cpuMs, wallMs, memoryMiB, outputKiB, processes] = [
    flags.cpuMs,
    flags.wallMs,
    flags.memoryMib,
    flags.outputKib,
    flags.processes,
  ].map(number);
  const limits = resolveLimits({ cpuMs, wallMs, memoryMiB, outputKiB, processes });
  const base = baseOf(paths);
  const options = {
    language: flags.language,
    optimize: number(flags.optimize),
    flags: rebased(flags.flag, base),
  };
  const files = await readInputs(
    paths,
    base,
    flags.language,
    await loadLanguages(readSettings().languagesFile),
  );
  const stdin =
    process.stdin.isTTY || paths.includes("-") ? Buffer.alloc(0) : await buffer(process.stdin);
  const run = { stdin, args: checkArguments(args), limits };

  const outcome = await (flags.url
    ? runRemotely(flags.url, files, options, run)
    : runHere(files, options, run));
  const { verdict, stdout, stderr, diagnostics } = outcome;
  process.exitCode = statusOf(verdict);
  if (flags.json) {
    console.log(JSON.stringify(asRunResult(outcome, "utf8"), null, 2));
    return;
  }
  writeDiagnostics(diagnostics);
  process.stdout.write(stdout);
  tell(stderr);
  const reason = fullMessageOf(outcome);
  if (reason) console.error(`kiln: ${inWords(verdict)}: ${reason}`);
}

async function runHere(
  files: readonly InputFile[],
  options: ProgramOptions,
  run: RunOptions,
): Promise<RunOutcome> {
  const { locally } = await import("./local.ts");
  return locally(false, ({ judge, signal }) =>
    judge.run(resolveProgram(files, options, judge.languages), run, signal),
  );
}

async function runRemotely(
  url: string,
  files: readonly InputFile[],
  options: ProgramOptions,
  run: RunOptions,
): Promise<RunOutcome> {
  const { connect, encodeFiles } = await import("./remote.ts");
  const body = {
    files: encodeFiles(files),
    ...options,
    ...run,
    stdin: Buffer.from(run.stdin).toString("base64"),
    encoding: "base64" as const,
  };
  const result = await connect(url).run(body);
  return {
    ...result,
    stdout: Buffer.from(result.stdout, "base64"),
    stderr: Buffer.from(result.stderr, "base64"),
  };
}
