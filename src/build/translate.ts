// The steps that turn one file into LLVM IR, assembly or an object.

import { dirname } from "node:path";
import type { Diagnostic, Result } from "../compiler/source/diagnostic.ts";
import { commandLine } from "../sandbox/shell.ts";
import { type CodegenOptions, clangArguments, gccArguments } from "../toolchain/clang-arguments.ts";
import { clangDiagnostics } from "../toolchain/clang-messages.ts";
import type { Toolchain } from "../toolchain/discover.ts";
import type { Installed } from "../toolchain/installed.ts";
import { ARCHITECTURES, isNative } from "../toolchain/targets.ts";
import { OUTPUT, PIPED } from "../toolchain/tools.ts";
import { preludeFor } from "./prelude.ts";
import { OUTPUTS } from "./request.ts";
import { type HashedFile, identify } from "./sources.ts";
import type { StepResult } from "./steps.ts";
import { PLACEHOLDER, type ToolSteps } from "./tool-steps.ts";

export interface COptions extends CodegenOptions {
  /** Compiles in clang's place. */
  readonly gcc?: Installed | undefined;
  /** A prelude can change the order of the code, so it is only for what nobody downloads. */
  readonly mayUsePrelude?: boolean;
}

/** A source sees the headers but not the other sources, so a shared harness compiles once. */
export function translateC(
  steps: ToolSteps,
  language: "c" | "cpp",
  files: readonly [source: HashedFile, ...headers: HashedFile[]],
  options: COptions,
  signal: AbortSignal | undefined,
): Promise<StepResult> {
  const [source, ...headers] = files;
  const { gcc, mayUsePrelude } = options;
  const args = (gcc ? gccArguments : clangArguments)(language, options);
  // If the harness were a file there, the submitter's header could embed it.
  const isPiped = source.isHarness && headers.some(({ isHarness }) => !isHarness);
  const inputs = ["c", gcc?.identity, args, identify(files), mayUsePrelude, isPiped];
  return steps.cached(inputs, signal, async () => {
    const prelude =
      mayUsePrelude && !gcc ? await preludeFor(steps, source, args, signal) : undefined;
    const input = isPiped ? ["-iquote", dirname(source.name), PIPED] : [source.name];
    const words = [...(prelude?.args ?? []), ...args, ...input, "-o", OUTPUT];
    const staged = [...(isPiped ? headers : files), ...(prelude?.files ?? [])];
    const label = Buffer.from(`#line 1 ${JSON.stringify(source.name)}\n`);
    const call = { signal, piped: isPiped ? Buffer.concat([label, source.content]) : undefined };
    const result = await (gcc
      ? steps.tools.script(gcc, `exec ${commandLine([gcc.tool, ...words])}`, staged, call)
      : steps.tools.clang(words, staged, call));
    const said = clangDiagnostics(prelude?.restore(result.log) ?? result.log, files).map((each) =>
      withHeaderHelp(each, language, options, steps.tools.toolchain),
    );
    return steps.conclude(result, source.name, said);
  });
}

function withHeaderHelp(
  diagnostic: Diagnostic,
  language: "c" | "cpp",
  { target }: CodegenOptions,
  { llvmVersion }: Toolchain,
): Diagnostic {
  if (!diagnostic.message.endsWith("file not found")) return diagnostic;
  const library = ARCHITECTURES[target.architecture].packages[language].replace(
    "LLVM_VERSION",
    `${llvmVersion}`,
  );
  const help = isNative(target)
    ? "Kiln sees only system headers and the headers that are given with the source"
    : `give your own headers with the source; the system's for this target come with the package ${library}`;
  return { ...diagnostic, help, rendered: `${diagnostic.rendered}\n  help: ${help}` };
}

/** Only a module that Kiln's own front end wrote, unchanged by any request, is `own`. */
export async function translateIr(
  steps: ToolSteps,
  module: HashedFile,
  origin: "own" | "foreign",
  options: CodegenOptions,
  signal: AbortSignal | undefined,
): Promise<Result<Buffer>> {
  const plan = await steps.plan([...clangArguments("llvm", options), PLACEHOLDER], module.name);
  if (!plan.value) return { diagnostics: plan.diagnostics };
  // The plan ends with `-o OUTPUT -x ir INPUT`. One process for many modules has to free memory.
  const unwanted = ["-disable-free", origin === "foreign" && "-disable-llvm-verifier"];
  const cc1 = [...plan.value.slice(0, -5).filter((word) => !unwanted.includes(word)), "-x", "ir"];

  const finish = (output: Buffer): Buffer =>
    options.stage === "ir" ? withoutModuleId(output) : output;
  return steps.cached(["cc1", cc1, identify([module])], signal, async () => {
    const { extension } = OUTPUTS[options.stage];
    const shared = origin === "own" && (await steps.tools.shared(cc1, module.content, extension));
    if (shared) return { value: finish(shared), diagnostics: [] };
    const result = await steps.tools.clang([...cc1, module.name, "-o", OUTPUT], [module], {
      signal,
    });
    const { value, diagnostics } = steps.conclude(
      result,
      module.name,
      clangDiagnostics(result.log, [module]),
    );
    return { ...(value && { value: finish(value) }), diagnostics };
  });
}

/** The first line names the file that clang read, which depends on how the module reached it. */
function withoutModuleId(ir: Buffer): Buffer {
  return ir.toString("latin1", 0, 10) === "; ModuleID" ? ir.subarray(ir.indexOf("\n") + 1) : ir;
}
