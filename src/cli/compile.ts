// `kiln compile`: in this process, on a server, or with a back end of the user's own.

import { Builder } from "../build/builder.ts";
import {
  type BuildOptions,
  type BuildRequest,
  type Emit,
  isTextual,
  resolveRequest,
} from "../build/request.ts";
import type { Result } from "../compiler/source/diagnostic.ts";
import { readSettings } from "../settings.ts";
import { Cache } from "../store/cache.ts";
import { openDataFolder } from "../store/data-folder.ts";
import { keepAnswersIn } from "../toolchain/asking.ts";
import { findToolchain } from "../toolchain/discover.ts";
import { loadLanguages } from "../toolchain/language-table.ts";
import { EXIT, usageError } from "./failure.ts";
import {
  baseOf,
  readInputs,
  readUserFile,
  rebased,
  refuseOverwriting,
  writeDiagnostics,
  writeOutput,
} from "./files.ts";

export interface CompileFlags {
  readonly emit: Emit;
  readonly output?: string;
  readonly optimize: string;
  readonly target?: string;
  readonly flag?: string[];
  readonly language?: string;
  readonly templates?: string;
  readonly entry?: string;
  readonly lenient?: boolean;
  readonly backend?: string;
  readonly backendFlag?: string[];
  readonly trace?: boolean;
  readonly url?: string;
}

export async function compileCommand(named: readonly string[], flags: CompileFlags): Promise<void> {
  const { emit, output, language, target, entry, lenient } = flags;
  const hasFormats = language === "bgn" || named.some((path) => /\.bgn$/i.test(path));
  const paths = hasFormats ? (await import("./imports.ts")).withImports(named) : named;
  const backendFlags = flags.backendFlag && Object.fromEntries(flags.backendFlag.map(splitFlag));
  const isHere = flags.backend !== undefined || flags.trace;
  if (output !== undefined) refuseOverwriting(output, paths);
  else if (!isTextual(emit) && process.stdout.isTTY)
    throw usageError(`name a file for the ${emit} with -o`);
  const templates = flags.templates === undefined ? undefined : readTemplates(flags.templates);
  const base = baseOf(paths);
  const options = {
    emit,
    language,
    target,
    templates,
    entry,
    lenient,
    backendFlags: isHere ? undefined : backendFlags,
    optimize: Number(flags.optimize),
    flags: rebased(flags.flag, base),
  };
  const languages = await loadLanguages(readSettings().languagesFile);
  const request = resolveRequest(
    await readInputs(paths, base, language, languages),
    options,
    languages,
  );

  const { value, diagnostics } = await (isHere
    ? (await import("./generate.ts")).generateHere(request, flags, backendFlags)
    : build(request, options, flags));
  writeDiagnostics(diagnostics);
  if (value) writeOutput(output, value, emit === "executable");
  else process.exitCode = EXIT.programFailed;
}

async function build(
  request: BuildRequest,
  options: BuildOptions,
  flags: CompileFlags,
): Promise<Result<Uint8Array>> {
  if (flags.url) return (await import("./remote.ts")).compileRemotely(flags.url, request, options);

  const settings = readSettings();
  const cache = new Cache(openDataFolder(settings.dataDir).cache, settings.cacheBytes);
  keepAnswersIn(cache);
  const tools = { slots: settings.slots, startAhead: false, cpuSeconds: settings.compileSeconds };
  const builder = new Builder(findToolchain(settings.llvmDir, cache), cache, tools);
  try {
    return await builder.build(request);
  } finally {
    await builder.close();
  }
}

function splitFlag(flag: string): [string, string] {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(flag) ?? [];
  if (name === undefined || value === undefined)
    throw usageError(`write --backend-flag ${flag}=VALUE`);
  return [name, value];
}

function readTemplates(path: string): Record<string, string> {
  const text = new TextDecoder().decode(readUserFile(path));
  let templates: unknown;
  try {
    templates = JSON.parse(text);
  } catch (error) {
    throw usageError(`${path} is not JSON: ${(error as Error).message}`);
  }
  const isTable =
    templates instanceof Object &&
    Object.values(templates).every((each) => typeof each === "string");
  if (!isTable) throw usageError(`${path} must hold an object whose values are strings`);
  return templates as Record<string, string>;
}
