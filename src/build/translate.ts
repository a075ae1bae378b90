// The steps that turn one file into LLVM IR, assembly or an object.

import type { Diagnostic, Result } from "../compiler/source/diagnostic.ts";
import { type CodegenOptions, clangArguments } from "../toolchain/clang-arguments.ts";
import { clangDiagnostics } from "../toolchain/clang-messages.ts";
import type { Toolchain } from "../toolchain/discover.ts";
import { ARCHITECTURES, isNative } from "../toolchain/targets.ts";
import { OUTPUT } from "../toolchain/tools.ts";
import { type HashedFile, identify, OUTPUTS } from "./request.ts";
import type { StepResult } from "./steps.ts";
import { PLACEHOLDER, type ToolSteps } from "./tool-steps.ts";

/** A source sees the headers but not the other sources, so a shared harness compiles once. */
export function translateC(
  steps: ToolSteps,
  language: "c" | "cpp",
  files: readonly [source: HashedFile, ...headers: HashedFile[]],
  options: CodegenOptions,
  signal: AbortSignal | undefined,
): Promise<StepResult> {
  const [{ name }] = files;
  const args = [...clangArguments(language, options), name, "-o", OUTPUT];
  return steps.cached(["clang", args, identify(files)], signal, async () => {
    const result = await steps.tools.clang(args, files, signal);
    const said = clangDiagnostics(result.log, files).map((each) =>
      withHeaderHelp(each, language, options, steps.tools.toolchain),
    );
    return steps.conclude(result, name, said);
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
    const result = await steps.tools.clang([...cc1, module.name, "-o", OUTPUT], [module], signal);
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
