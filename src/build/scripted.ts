// The steps of a language that the table describes with scripts.

import { deserialize } from "node:v8";
import type { Result } from "../compiler/source/diagnostic.ts";
import { SOURCES } from "../sandbox/policy.ts";
import { preamble } from "../sandbox/shell.ts";
import { type InputFile, type SharedFile, share } from "../sandbox/staging.ts";
import { ToolchainError } from "../toolchain/discover.ts";
import { type Installed, installationOf } from "../toolchain/installed.ts";
import type { Language } from "../toolchain/languages.ts";
import { scriptDiagnostics } from "../toolchain/script-messages.ts";
import { OUTPUT, PIPED } from "../toolchain/tools.ts";
import { entriesOf } from "./entry.ts";
import type { BuildRequest } from "./request.ts";
import { identify } from "./sources.ts";
import type { StepResult } from "./steps.ts";
import type { ToolSteps } from "./tool-steps.ts";

const PREPARED = "@prepared";
const PREPARE_SECONDS = 300;

/** The files of a step whose output is a folder. */
export function unpackFolder({ value, blob }: StepResult, prefix = ""): SharedFile[] {
  const files = value ? (deserialize(value) as InputFile[]) : [];
  return files.map(({ name, content }) => ({
    name: prefix + name,
    content: share(content, `${blob?.sha256} ${name}`),
  }));
}

function placesFor({ tool }: Installed): Record<string, string> {
  return { TOOL: tool, OUT: OUTPUT, PREPARED: `${SOURCES}/${PREPARED}` };
}

export async function runScript(
  steps: ToolSteps,
  request: BuildRequest,
  step: "build" | "check" | "asm" | "ir",
  signal: AbortSignal | undefined,
): Promise<StepResult> {
  const { language, sources, headers, optimize } = request;
  const installed = await installationOf(language);
  const [main] = entriesOf(request);
  const { nameOfStdin } = language;
  const piped = main.isHarness && nameOfStdin ? main.content : undefined;
  const variables = {
    ...placesFor(installed),
    MAIN: piped ? "-" : main.name,
    OPTIMIZE: `${optimize}`,
    LISTING: request.listing ? (request.listing.intel ? "intel" : "att") : "",
  };
  const names = sources.map(({ name }) => name);
  const script = `${preamble(variables, names)}${piped ? `exec <${PIPED}\n` : ""}${language[step]}`;
  const files = [...sources, ...headers];
  return steps.cached([step, installed.identity, script, identify(files)], signal, async () => {
    const prepared = step !== "check" ? await prepare(steps, language, installed, signal) : [];
    const staged = [...files.filter((file) => !piped || file !== main), ...prepared];
    const makesFolder = step === "check" || language.run !== undefined;
    const ended = await steps.tools.script(installed, script, staged, {
      signal,
      makesFolder,
      piped,
    });
    const result = {
      ...ended,
      log: piped && nameOfStdin ? ended.log.replaceAll(nameOfStdin, main.name) : ended.log,
    };
    const said = scriptDiagnostics(language, result.log, files);
    const isEmpty = result.kind === "succeeded" && !result.output;
    return steps.conclude(isEmpty ? { ...result, kind: "rejected" } : result, main.name, said);
  });
}

async function prepare(
  steps: ToolSteps,
  { prepare: script, title }: Language,
  installed: Installed,
  signal: AbortSignal | undefined,
): Promise<SharedFile[]> {
  if (!script) return [];
  const work = async (): Promise<Result<Buffer>> => {
    const text = preamble(placesFor(installed), []) + script;
    const options = { signal, makesFolder: true, cpuSeconds: PREPARE_SECONDS };
    const result = await steps.tools.script(installed, text, [], options);
    if (result.kind === "succeeded" && result.output)
      return { value: result.output, diagnostics: [] };
    throw new ToolchainError(
      `cannot prepare ${title}: ${result.log.slice(0, 2000) || result.kind}`,
    );
  };
  return unpackFolder(
    await steps.cachedAndHeld(["prepare", installed.identity], signal, work),
    `${PREPARED}/`,
  );
}
