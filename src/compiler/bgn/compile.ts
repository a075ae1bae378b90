// .bgn source in, text out.

import { BACKENDS, type BackendName } from "../backends/index.ts";
import { inspector } from "../backends/inspector/index.ts";
import { programToJson, syntaxToJson } from "../backends/json.ts";
import type { AnyBackend } from "../codegen/backend.ts";
import { type GenerateOptions, generate } from "../codegen/generate.ts";
import { type Places, placesOf } from "../listing/listing.ts";
import type { Result } from "../source/diagnostic.ts";
import type { SourceText } from "../source/source-file.ts";
import { type CheckOptions, checkFormats, parseFormats } from "./check.ts";

export interface FormatOptions extends CheckOptions, GenerateOptions {
  /** `inspector` is a program for Node that turns bytes into JSON and back; it needs `entry`. */
  readonly output: "ast" | "json" | "inspector" | BackendName | AnyBackend;
}

/** Imports are resolved among `files`. The main one is the first that no other imports. */
export function compileFormats(
  files: readonly SourceText[],
  options: FormatOptions,
): Result<string> {
  const { value, diagnostics } = compileFormatsWithPlaces(files, options);
  return { ...(value && { value: value.text }), diagnostics };
}

export interface PlacedText {
  readonly text: string;
  /** Filled in if `map` asks for that. Only lines that come from the main file have a place. */
  readonly places?: Places | undefined;
}

export function compileFormatsWithPlaces(
  files: readonly SourceText[],
  { output, entry, lenient, ...options }: FormatOptions,
): Result<PlacedText> {
  if (output === "ast") {
    const { value, diagnostics } = parseFormats(files);
    return {
      ...(value && { value: { text: syntaxToJson(value.statements, value.source) } }),
      diagnostics,
    };
  }
  const isOnlyShown = output === "json" || output === "ascii";
  const { value: program, diagnostics } = checkFormats(files, {
    entry,
    lenient: isOnlyShown || lenient,
    isTraced: output === "inspector",
  });
  if (!program) return { diagnostics };
  if (output === "json") return { value: { text: programToJson(program) }, diagnostics };
  const backend =
    typeof output === "object" ? output : output === "inspector" ? inspector : BACKENDS[output];
  const generated = generate(program, backend, options);
  return generated.value
    ? {
        value: { text: generated.value.text, places: placesOf(generated.value, program.source) },
        diagnostics,
      }
    : { diagnostics: generated.diagnostics };
}
