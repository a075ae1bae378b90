// Source text from a .bgn or an MC file. It is loaded only when a task needs it.

import { BACKENDS, type BackendName } from "../compiler/backends/index.ts";
import { compileFormatsWithPlaces, type PlacedText } from "../compiler/bgn/compile.ts";
import type { AnyBackend } from "../compiler/codegen/backend.ts";
import type { GenerateOptions } from "../compiler/codegen/generate.ts";
import { compile, type SourceText } from "../compiler/compile.ts";
import { listGenerated } from "../compiler/listing/listing.ts";
import type { Result } from "../compiler/source/diagnostic.ts";
import {
  decode,
  type FrontEndResult,
  type FrontEndTask,
  type Generation,
  listed,
  single,
} from "./front-end-task.ts";

type Wanted = Omit<Generation, "output"> & { readonly output: Generation["output"] | AnyBackend };

export function generateText(
  sources: readonly SourceText[],
  wanted: Wanted,
  options: GenerateOptions,
): Result<string> {
  const { value, diagnostics } = generatePlaced(sources, wanted, options);
  return { ...(value && { value: value.text }), diagnostics };
}

function generatePlaced(
  sources: readonly SourceText[],
  { language, output, entry, lenient }: Wanted,
  options: GenerateOptions,
): Result<PlacedText> {
  if (language === "bgn")
    return compileFormatsWithPlaces(sources, { ...options, output, entry, lenient });
  const backend = typeof output === "object" ? output : BACKENDS[output as BackendName];
  const { value, diagnostics } = compile(sources, { ...options, output: backend });
  return {
    ...(value && { value: { text: value.outputs.join(""), places: value.places[0] } }),
    diagnostics,
  };
}

export function runGeneration(
  { files, flags, templates, map = false }: FrontEndTask,
  generation: Generation,
): FrontEndResult {
  const sources = decode(files);
  if (!sources.value) return { diagnostics: sources.diagnostics };
  const options = { flags, templates, map };
  const { value, diagnostics } = generatePlaced(sources.value, generation, options);
  if (value === undefined) return { diagnostics };
  const { text, places = [] } = value;
  if (generation.isListed) return { value: listed(listGenerated(text, places)), diagnostics };
  return { value: { ...single(text), places }, diagnostics };
}
