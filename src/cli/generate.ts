// `kiln compile --backend` and `--trace`, for those who write back ends. The generator runs in this
// process and uncached, since Kiln cannot know what a module's output depends on.

import { register } from "node:module";
import { pathToFileURL } from "node:url";
import { decode } from "../build/front-end-task.ts";
import { generateText } from "../build/generate-task.ts";
import type { BuildRequest } from "../build/request.ts";
import { BACKENDS } from "../compiler/backends/index.ts";
import type { AnyBackend, TraceEntry } from "../compiler/codegen/index.ts";
import * as codegen from "../compiler/codegen/index.ts";
import type { Result } from "../compiler/source/diagnostic.ts";
import { SourceFile } from "../compiler/source/source-file.ts";
import { installedFile } from "../toolchain/installation.ts";
import type { CompileFlags } from "./compile.ts";
import { usageError } from "./failure.ts";
import { tell } from "./files.ts";

export async function generateHere(
  request: BuildRequest,
  options: CompileFlags,
  flags: Readonly<Record<string, string>> | undefined,
): Promise<Result<Buffer>> {
  const { sources, language, emit, optimize, target, templates, generation } = request;
  const isOwn = language.id === "bgn" || (language.id === "mc" && sources.length === 1);
  const named = Object.entries(BACKENDS).find(([name]) => name === emit)?.[1];
  const usual = named ?? (emit === "ir" && language.id === "mc" ? codegen.llvm : undefined);
  const output =
    options.backend && emit === "ir"
      ? await loadBackend(options.backend)
      : options.backend
        ? undefined
        : usual;
  if (!isOwn || !output || optimize > 0 || target) {
    throw usageError(
      "--backend and --trace take one MC file or a .bgn file, and no --optimize or --target; --emit may name a language to trace",
    );
  }
  const { value: texts = [], diagnostics: undecodable } = decode(sources);
  const [text] = texts;
  if (!text) return { diagnostics: undecodable };

  const trace = options.trace ? tracer(new SourceFile(text.name, text.text)) : undefined;
  try {
    const { value, diagnostics } = generateText(
      texts,
      { ...generation, language: language.id, output },
      { flags, templates, trace },
    );
    return { ...(value !== undefined && { value: Buffer.from(value) }), diagnostics };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw usageError(
      `${error.message}; for a deeply nested source, run Kiln with node --stack-size=7000`,
    );
  }
}

/** The launcher's `import()`. */
declare const importModule: (url: string) => Promise<unknown>;

const asModule = (source: string): string => `data:text/javascript,${encodeURIComponent(source)}`;

/** Lets a back end import from `kiln/` in any folder, and get the very generator that runs it. */
function offerLibraries(): void {
  Object.assign(globalThis, { kilnCodegen: codegen });
  const own = asModule(`export const { ${Object.keys(codegen).join()} } = kilnCodegen;`);
  const parentURL = pathToFileURL(installedFile("package.json"));
  register(
    asModule(`export const resolve = (name, context, next) =>
      name === "kiln/codegen" ? next(${JSON.stringify(own)}, context)
      : next(name, name.startsWith("kiln/") ? { ...context, parentURL: ${JSON.stringify(parentURL)} } : context);`),
  );
}

async function loadBackend(path: string): Promise<AnyBackend> {
  offerLibraries();
  const module = await importModule(pathToFileURL(path).href).catch((error: Error) => {
    throw usageError(`cannot load ${path}: ${error.message}`);
  });
  const backend = (module as { default?: AnyBackend }).default;
  if (typeof backend?.name !== "string")
    throw usageError(`the default export of ${path} is not a back end`);
  return backend;
}

function tracer(source: SourceFile): (entry: TraceEntry) => void {
  return ({ depth, kind, tier, at, output }) => {
    const { line, column } = source.position(at.start);
    const shown = JSON.stringify(codegen.flat(output).slice(0, 60));
    tell(`${`${line}:${column}`.padEnd(8)}${" ".repeat(depth)}${kind} by ${tier}: ${shown}\n`);
  };
}
