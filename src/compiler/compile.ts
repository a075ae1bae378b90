// MC source in, text out. Nothing here does any I/O, and broken source is ordinary input.

import { programToJson, syntaxToJson } from "./backends/json.ts";
import { llvm } from "./backends/llvm/index.ts";
import { LIBRARY_SYMBOLS } from "./backends/llvm/runtime.ts";
import type { AnyBackend } from "./codegen/backend.ts";
import { type GenerateOptions, generate } from "./codegen/generate.ts";
import type { Program } from "./ir/nodes.ts";
import { type Places, placesOf } from "./listing/listing.ts";
import type { File } from "./mc/ast.ts";
import { type Import, importsOf, link } from "./mc/link.ts";
import { type ForeignSymbols, type Linkable, Unit } from "./mc/lower.ts";
import { parse } from "./mc/parser.ts";
import { mostImportant, Reporter, type Result } from "./source/diagnostic.ts";
import { SourceFile, type SourceText } from "./source/source-file.ts";

export type { SourceText };

export interface CompileOptions extends GenerateOptions {
  /** A dump, or a back end; LLVM IR by default. */
  readonly output?: "ast" | "json" | AnyBackend | undefined;
  /** Present when the files are for an executable. */
  readonly foreign?: ForeignSymbols | undefined;
}

export interface Compiled {
  /** One text for each source. */
  readonly outputs: readonly string[];
  /** For each text, where its lines came from, if `map` asks for that. */
  readonly places: readonly Places[];
  readonly imports: readonly Import[];
  /** The symbols that foreign objects must use to reach the functions that they name. */
  readonly aliases: ReadonlyMap<string, string>;
}

/** Parses and checks files that belong together, and gives their IR. */
export function check(sources: readonly SourceText[]): Result<Program[]> {
  const { files } = open(sources, undefined);
  return conclude(
    files,
    files.map(({ program }) => program),
  );
}

export function compile(
  sources: readonly SourceText[],
  options: CompileOptions = {},
): Result<Compiled> {
  const { files, aliases } = open(sources, options.foreign);
  const results = files.map((file) => render(file, options));
  const { value, diagnostics } = conclude(
    files,
    results.flatMap((result) => result.value ?? []),
  );
  if (!value) return { diagnostics };
  const failure = results.find((result) => result.value === undefined);
  if (failure) return { diagnostics: failure.diagnostics };
  const imports = options.foreign ? importsOf(files.map(({ unit }) => unit)) : [];
  const [outputs, places] = [value.map(({ text }) => text), value.map((each) => each.places ?? [])];
  return { value: { outputs, places, imports, aliases }, diagnostics };
}

interface OpenFile extends Linkable {
  readonly tree: File;
}

function open(
  sources: readonly SourceText[],
  foreign: ForeignSymbols | undefined,
): Pick<Compiled, "aliases"> & { files: OpenFile[] } {
  const files = sources.map(({ name, text }) => {
    const source = new SourceFile(name, text);
    const reporter = new Reporter(source);
    const tree = parse(reporter);
    const unit = new Unit(tree, reporter);
    return { tree, unit, program: unit.program, reporter: new Reporter(source) };
  });
  return { files, aliases: link(files, { librarySymbols: LIBRARY_SYMBOLS, foreign }) };
}

function render(
  { tree, unit, program }: OpenFile,
  { output, ...options }: CompileOptions,
): Result<{ readonly text: string; readonly places?: Places }> {
  const isStreamed = !output && !options.templates;
  if (!isStreamed) unit.lowerAll();
  if (unit.reporter.failed) return { diagnostics: [] };
  if (output === "json") return { value: { text: programToJson(program) }, diagnostics: [] };
  if (output === "ast")
    return { value: { text: syntaxToJson(tree.items, program.source) }, diagnostics: [] };
  const { value, diagnostics } = generate(program, output ?? llvm, {
    ...options,
    // The LLVM back end looks at one function at a time. Lowering each just before, and dropping it
    // just after, halves the time for a large program, most of which would go to the collector.
    ...(isStreamed && {
      aroundFunction(declared, emit) {
        unit.lowerBody(declared);
        const text = unit.reporter.failed ? "" : emit();
        declared.body = null;
        declared.locals.length = 0;
        return text;
      },
    }),
  });
  return {
    ...(value && { value: { text: value.text, places: placesOf(value, program.source) } }),
    diagnostics,
  };
}

function conclude<T>(files: readonly OpenFile[], value: T): Result<T> {
  for (const { unit } of files) unit.lowerAll();
  const reporters = files.map(({ unit }) => unit.reporter);
  if (!reporters.some(({ failed }) => failed))
    reporters.push(...files.map(({ reporter }) => reporter));
  const diagnostics = mostImportant(reporters.flatMap((reporter) => reporter.diagnostics()));
  return reporters.some(({ failed }) => failed) ? { diagnostics } : { value, diagnostics };
}
