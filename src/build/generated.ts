// Builds what starts as generated source: anything of a .bgn file, and MC in another language.

import type { Places } from "../compiler/listing/listing.ts";
import { mostImportant, type Result } from "../compiler/source/diagnostic.ts";
import { asBuffer } from "../sandbox/staging.ts";
import { stemOf } from "../toolchain/languages.ts";
import type { FrontEnd } from "./front-end.ts";
import { type BuildRequest, isCompiled, resolveRequest } from "./request.ts";
import type { StepRecord } from "./steps.ts";

type Made = StepRecord & Result<Buffer>;

/** LLVM IR, assembly, objects and executables go by way of C, which `build` compiles. */
export async function buildGenerated(
  {
    language,
    sources,
    emit,
    optimize,
    flags,
    target,
    templates,
    listing,
    generation = {},
  }: BuildRequest,
  frontEnd: FrontEnd,
  build: (request: BuildRequest, places: Places | undefined) => Promise<Made>,
  signal: AbortSignal | undefined,
): Promise<Made> {
  const { entry, lenient, backendFlags, isInspector } = generation;
  const output = isInspector ? "inspector" : isCompiled(emit) ? "c" : emit;
  const task = {
    files: sources,
    flags: backendFlags,
    templates,
    map: listing !== undefined,
    generation: {
      language: language.id,
      output,
      entry,
      lenient,
      isListed: listing !== undefined && !isCompiled(emit),
    },
  } as const;
  const { value, diagnostics } = await frontEnd.run(task, signal);
  const [text] = value?.outputs ?? [];
  if (!text) return { diagnostics };
  const content = asBuffer(text);
  if (!isCompiled(emit)) return { value: content, diagnostics };
  const files = [{ name: `${stemOf(sources[0].name)}.c`, content }];
  const made = await build(
    resolveRequest(files, { emit, optimize, flags, target: target?.triple, listing }),
    listing && value?.places,
  );
  return { ...made, diagnostics: mostImportant([...diagnostics, ...made.diagnostics]) };
}
