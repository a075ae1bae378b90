// Source text from a .bgn or an MC file. Only the compiler's thread loads this, and only when asked.

import { BACKENDS, type BackendName } from "../compiler/backends/index.ts";
import { compileFormats } from "../compiler/bgn/compile.ts";
import type { AnyBackend } from "../compiler/codegen/backend.ts";
import type { GenerateOptions } from "../compiler/codegen/generate.ts";
import { compile, type SourceText } from "../compiler/compile.ts";
import { fileError, type Result } from "../compiler/source/diagnostic.ts";
import {
  decode,
  type FrontEndResult,
  type FrontEndTask,
  type Generation,
} from "./front-end-task.ts";

export function generateText(
  sources: readonly SourceText[],
  {
    language,
    output,
    entry,
    lenient,
  }: Omit<Generation, "output"> & { readonly output: Generation["output"] | AnyBackend },
  options: GenerateOptions,
): Result<string> {
  if (language === "bgn") return compileFormats(sources, { ...options, output, entry, lenient });
  const backend = typeof output === "object" ? output : BACKENDS[output as BackendName];
  const { value, diagnostics } = compile(sources, { ...options, output: backend });
  return { ...(value && { value: value.outputs.join("") }), diagnostics };
}

export function runGeneration(
  { files, flags, templates }: FrontEndTask,
  generation: Generation,
): FrontEndResult {
  const sources = decode(files);
  if (!sources.value) return { diagnostics: sources.diagnostics };
  try {
    const { value, diagnostics } = generateText(sources.value, generation, { flags, templates });
    if (value === undefined) return { diagnostics };
    return {
      value: { outputs: [Buffer.from(value)], imports: [], aliases: new Map() },
      diagnostics,
    };
  } catch (error) {
    if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
    return {
      diagnostics: [fileError(files[0]?.name ?? "", "too-deep", "this is nested too deeply")],
    };
  }
}
