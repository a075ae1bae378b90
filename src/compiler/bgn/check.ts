// .bgn source in, IR out.

import type * as ir from "../ir/nodes.ts";
import {
  type Diagnostic,
  fileError,
  mostImportant,
  Reporter,
  type Result,
} from "../source/diagnostic.ts";
import { SourceFile, type SourceText } from "../source/source-file.ts";
import { didYouMean, quote } from "../source/wording.ts";
import type * as ast from "./ast.ts";
import { Compilation, type Options } from "./compilation.ts";
import type { Module } from "./model.ts";
import { importsIn, loadModules, resolvePath } from "./modules.ts";
import { parse } from "./parser.ts";

export interface CheckOptions {
  /** The format that a whole program decodes and encodes: `Name`, or `module.Name`. */
  readonly entry?: string | undefined;
  /** Makes a deferred construct a warning, and a failure if it is reached. */
  readonly lenient?: boolean | undefined;
}

/** The paths of the files that a file imports, for a caller who has to fetch them. */
export function importsOf({ name, text }: SourceText): string[] {
  if (!text.includes("import")) return [];
  return importsIn(parse(new Reporter(new SourceFile(name, text))), resolvePath("", name)).map(
    ({ path }) => path,
  );
}

/** The main file is the first that no other imports. */
function load(files: readonly SourceText[]): Module[] {
  const texts = new Map(files.map(({ name, text }) => [resolvePath("", name), text]));
  const imported = new Set(files.length > 1 ? files.flatMap(importsOf) : []);
  const names = [...texts.keys()];
  return loadModules(names.find((name) => !imported.has(name)) ?? names[0] ?? "", texts);
}

function unusedFiles(files: readonly SourceText[], modules: readonly Module[]): Diagnostic[] {
  const loaded = modules.map(({ reporter }) => reporter.source.name);
  const message = `this file is ignored, as the main file ${quote(loaded.at(-1) ?? "")} does not import it`;
  return files
    .filter(({ name }) => !loaded.includes(resolvePath("", name)))
    .map(({ name }) => fileError(name, "unused-file", message, "warning"));
}

function conclude<T>(
  files: readonly SourceText[],
  modules: readonly Module[],
  make: () => T,
): Result<T> {
  const hasFailed = (): boolean => modules.some(({ reporter }) => reporter.failed);
  const value = hasFailed() ? undefined : make();
  const diagnostics = mostImportant([
    ...modules.toReversed().flatMap(({ reporter }) => reporter.diagnostics()),
    ...unusedFiles(files, modules),
  ]);
  return value === undefined || hasFailed() ? { diagnostics } : { value, diagnostics };
}

export function parseFormats(
  files: readonly SourceText[],
): Result<{ source: SourceFile; statements: ast.Block }> {
  const modules = load(files);
  const { reporter, statements } = modules.at(-1) as Module;
  return conclude(files, modules, () => ({ source: reporter.source, statements }));
}

export function checkFormats(
  files: readonly SourceText[],
  options: CheckOptions & Partial<Pick<Options, "isTraced">> = {},
): Result<ir.Program> {
  const { entry, lenient = false, isTraced = false } = options;
  const modules = load(files);
  const { reporter, statements } = modules.at(-1) as Module;
  const checked = conclude(files, modules, () => {
    const unit = new Compilation(modules, { lenient, isTraced });
    const format = entry === undefined ? undefined : unit.formatNamed(entry);
    unit.lower();
    return { unit, format };
  });
  if (!checked.value) return { diagnostics: checked.diagnostics };
  const { unit, format } = checked.value;
  if (entry === undefined || format) return conclude(files, modules, () => unit.program(format));
  const names = statements.flatMap((node) =>
    node.kind === "Format" && !node.isState && node.parameters.length === 0
      ? (node.name?.name ?? [])
      : [],
  );
  const hint = didYouMean(entry, names) ?? `it has ${names.slice(0, 20).join(", ") || "none"}`;
  return {
    diagnostics: [
      fileError(
        reporter.source.name,
        "unknown-entry",
        `the file has no format ${quote(entry)}; ${hint}`,
      ),
      ...unusedFiles(files, modules),
    ],
  };
}
