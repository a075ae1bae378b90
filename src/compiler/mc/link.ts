// Joins MC files with each other and with foreign code: picks the entry point, binds externs to
// definitions, and decides what the linker may see.
//
// Invariant: a `def` never takes the place of a C library function that the built-ins rely on.

import * as make from "../ir/build.ts";
import type * as ir from "../ir/nodes.ts";
import { I64 } from "../ir/nodes.ts";
import { walk } from "../ir/walk.ts";
import { type Diagnostic, type Finding, locate, type Reporter } from "../source/diagnostic.ts";
import { didYouMean, quote } from "../source/wording.ts";
import { conflictingSignature } from "./errors.ts";
import { TOP_LEVEL, type Unit } from "./lower.ts";
import { BUILTIN_NAMES, declareFunction, isUndeclaredBuiltin, sameSignature } from "./types.ts";

/** What linking finds is reported apart, as it only counts if the files themselves are right. */
export interface Linkable {
  readonly unit: Unit;
  readonly program: ir.Program;
  readonly reporter: Reporter;
}

/** What the C, C++ and LLVM files of an executable define and need. */
export interface ForeignSymbols {
  readonly defined: readonly string[];
  readonly needed: readonly string[];
}

/** A function that the linker has to find, and what to say if it cannot. */
export interface Import {
  readonly symbol: string;
  readonly ifMissing: Diagnostic;
}

export interface LinkOptions {
  /** The symbols that the back end's runtime takes from the C library. */
  readonly runtimeSymbols: ReadonlySet<string>;
  /** Present when the result is an executable. */
  readonly foreign?: ForeignSymbols | undefined;
}

interface Definition extends Omit<Linkable, "unit"> {
  readonly declared: ir.FunctionDeclaration;
  /** Its declarations in other files. */
  readonly externs: ir.FunctionDeclaration[];
}

export function link(units: readonly Linkable[], { runtimeSymbols, foreign }: LinkOptions): void {
  const definitions = collectDefinitions(units, foreign);
  bindExterns(units, definitions);
  if (foreign) hideFromLibraries(definitions, foreign, runtimeSymbols);
  else protectRuntime(units, definitions, runtimeSymbols);
  chooseEntry(units, definitions.get("main"), foreign);
}

function collectDefinitions(
  units: readonly Linkable[],
  foreign: ForeignSymbols | undefined,
): Map<string, Definition> {
  const definitions = new Map<string, Definition>();
  const taken = new Set(foreign?.defined);
  for (const { program, reporter } of units) {
    for (const declared of program.functions) {
      const { name } = declared;
      if (declared.linkage !== "exported" || name === TOP_LEVEL) continue;
      const first = definitions.get(name);
      if (!first) definitions.set(name, { program, reporter, declared, externs: [] });
      if (!first && !taken.has(name)) continue;
      reporter.report({
        code: "duplicate-function",
        message: `the function ${quote(name)} is also defined in another file`,
        at: declared,
        ...(first && relatedTo(first)),
      });
    }
  }
  return definitions;
}

function relatedTo({ declared, program }: Definition): Pick<Finding, "related"> {
  return { related: { at: declared, label: "defined here", source: program.source } };
}

function bindExterns(
  units: readonly Linkable[],
  definitions: ReadonlyMap<string, Definition>,
): void {
  for (const { program, reporter } of units) {
    for (const declared of program.functions) {
      const isExtern = declared.linkage !== "exported" && !isUndeclaredBuiltin(declared);
      const definition = isExtern && definitions.get(declared.name);
      if (!definition) continue;
      if (!sameSignature(declared, definition.declared)) {
        const conflict = conflictingSignature(declared, definition.declared);
        reporter.report({ ...conflict, ...relatedTo(definition) });
      }
      declared.linkage = "imported";
      definition.externs.push(declared);
    }
  }
}

/** Gives a definition a symbol that no C program can spell. */
function rename({ declared, externs }: Definition): void {
  for (const each of [declared, ...externs]) each.symbol = `mc.${declared.name}`;
}

// A static C library calls its own functions by their public names, so in an executable a
// definition keeps its name only if foreign code asks for it.
function hideFromLibraries(
  definitions: ReadonlyMap<string, Definition>,
  foreign: ForeignSymbols,
  runtimeSymbols: ReadonlySet<string>,
): void {
  const needed = new Set(foreign.needed);
  for (const [name, definition] of definitions) {
    const meansTheLibrary = runtimeSymbols.has(name) || name === "exit" || name === "abort";
    if (name === "main" || (needed.has(name) && !meansTheLibrary)) continue;
    rename(definition);
    if (definition.externs.length === 0) definition.declared.linkage = "private";
  }
}

function protectRuntime(
  units: readonly Linkable[],
  definitions: ReadonlyMap<string, Definition>,
  runtimeSymbols: ReadonlySet<string>,
): void {
  const clashes = [...runtimeSymbols].flatMap((name) => definitions.get(name) ?? []);
  if (clashes.length === 0 || !units.some(({ unit }) => usesRuntime(unit))) return;
  for (const definition of clashes) {
    const { declared, reporter } = definition;
    rename(definition);
    reporter.report({
      severity: "warning",
      code: "renamed-symbol",
      message: `the built-ins need the C library's ${quote(declared.name)}, so this function's symbol is ${quote(declared.symbol)}`,
      at: declared,
      help: "to call it from C, give it another name",
    });
  }
}

function usesRuntime(unit: Unit): boolean {
  unit.lowerAll();
  const found = walk<true>(unit.program, {
    Guard: () => true,
    Element: () => true,
    Clear: ({ variable }) => variable.type.kind === "ArrayType" || undefined,
    Call: (node, { descend }) => node.callee.linkage === "builtin" || descend(node),
  });
  return found ?? false;
}

function chooseEntry(
  units: readonly Linkable[],
  main: Definition | undefined,
  foreign: ForeignSymbols | undefined,
): void {
  const hasMain = main !== undefined || foreign?.defined.includes("main");
  let calledByHarness = foreign?.needed.includes(TOP_LEVEL);
  let hasEntry = hasMain;
  let exported = false;
  for (const { program, reporter } of units) {
    const script = program.functions.find(({ name }) => name === TOP_LEVEL);
    if (!script) continue;
    if (exported) script.linkage = "private";
    exported = true;
    if (calledByHarness) calledByHarness = false;
    else if (hasMain) {
      const message = "top-level expressions are not run, because the program has a `main`";
      reporter.report({ severity: "warning", code: "top-level-not-run", message, at: script });
    } else if (hasEntry) {
      const message = "another file has top-level expressions too, so their order is unclear";
      reporter.report({
        code: "several-entry-points",
        message,
        at: script,
        help: "write a `main`",
      });
    } else if (!program.functions.some(({ name }) => name === "main")) {
      program.functions.push(mainCalling(script));
      hasEntry = true;
    }
  }
  if (!foreign) return;
  if (main && (main.declared.parameters.length > 0 || main.declared.result !== I64)) {
    const message = "`main` takes no parameters, and its result is `i64`";
    main.reporter.report({ code: "bad-main", message, at: main.declared });
  }
  if (hasEntry) return;
  units[0]?.reporter.report({
    code: "no-entry-point",
    message: "an executable needs a `main` or top-level expressions",
    at: { start: 0, end: 0 },
    help: "write `def main() ...`, or add a C or C++ file that has a `main`",
  });
}

function mainCalling(callee: ir.FunctionDeclaration): ir.FunctionDeclaration {
  const { start, end } = callee;
  const call: ir.Call = { kind: "Call", type: callee.result, start, end, callee, args: [] };
  return {
    ...declareFunction({ name: "main", start, end }, "fallback", [], I64),
    body: make.block([make.evaluate(call)], make.int(0n, call), call),
  };
}

/** The functions that are called but that no MC file defines. Every body must have been lowered. */
export function importsOf(units: readonly Unit[]): Import[] {
  const called = units.flatMap(({ program, firstCalls }) =>
    Array.from(firstCalls, ([callee, at]) => ({ source: program.source, callee, at })),
  );
  if (called.length === 0) return [];
  const functions = units.flatMap(({ program }) => program.functions);
  const defined = new Set(
    functions.flatMap(({ linkage, symbol }) => (linkage === "exported" ? symbol : [])),
  );
  return called
    .filter(({ callee }) => !defined.has(callee.symbol))
    .map(({ source, callee, at }) => ({
      symbol: callee.symbol,
      ifMissing: locate(source, {
        code: "undefined-symbol",
        message: `${quote(callee.name)} is called, but no file or library defines it`,
        at,
        related: { at: callee, label: "declared here" },
        help: didYouMean(callee.name, BUILTIN_NAMES) ?? "define it, or add the file that does",
      }),
    }));
}
