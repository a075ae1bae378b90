// MC source in, text out. Nothing here does any I/O, and broken source is ordinary input.

import { programToJson, treeToJson } from "./backends/json.ts";
import { llvm } from "./backends/llvm/index.ts";
import { LIBRARY_SYMBOLS } from "./backends/llvm/runtime.ts";
import type { AnyBackend } from "./codegen/backend.ts";
import { type GenerateOptions, generate } from "./codegen/generate.ts";
import type { Program } from "./ir/nodes.ts";
import type { File } from "./mc/ast.ts";
import { type ForeignSymbols, type Import, link } from "./mc/link.ts";
import { lower } from "./mc/lower.ts";
import { parse } from "./mc/parser.ts";
import { mostImportant, Reporter, type Result } from "./source/diagnostic.ts";
import { SourceFile } from "./source/source-file.ts";

export interface SourceText {
  readonly name: string;
  readonly text: string;
}

export interface CompileOptions extends GenerateOptions {
  /** A dump, or a back end; LLVM IR by default. */
  readonly output?: "ast" | "json" | AnyBackend | undefined;
  /** Present when the files are for an executable. */
  readonly foreign?: ForeignSymbols | undefined;
}

export interface Compiled {
  /** One text for each source. */
  readonly outputs: readonly string[];
  readonly imports: readonly Import[];
}

export interface Checked {
  readonly units: readonly { readonly tree: File; readonly program: Program }[];
  readonly imports: readonly Import[];
}

/** Parses and checks files that belong together, and lowers them to IR. */
export function check(sources: readonly SourceText[], foreign?: ForeignSymbols): Result<Checked> {
  const units = sources.map(({ name, text }) => {
    const reporter = new Reporter(new SourceFile(name, text));
    const tree = parse(reporter);
    return { reporter, tree, program: lower(tree, reporter) };
  });
  const failed = (): boolean => units.some(({ reporter }) => reporter.failed);
  const imports = failed() ? [] : link(units, { runtimeSymbols: LIBRARY_SYMBOLS, foreign });
  const diagnostics = mostImportant(units.flatMap(({ reporter }) => reporter.diagnostics()));
  return failed() ? { diagnostics } : { value: { units, imports }, diagnostics };
}

export function compile(
  sources: readonly SourceText[],
  options: CompileOptions = {},
): Result<Compiled> {
  const { output = llvm, foreign } = options;
  const { value: checked, diagnostics } = check(sources, foreign);
  if (!checked) return { diagnostics };
  const outputs: string[] = [];
  for (const { tree, program } of checked.units) {
    const { source } = program;
    if (output === "ast") {
      outputs.push(treeToJson({ kind: "File", file: source.name, items: tree.items }, source));
    } else if (output === "json") outputs.push(programToJson(program));
    else {
      const generated = generate(program, output, options);
      if (!generated.value) return { diagnostics: generated.diagnostics };
      outputs.push(generated.value.text);
    }
  }
  return { value: { outputs, imports: checked.imports }, diagnostics };
}
