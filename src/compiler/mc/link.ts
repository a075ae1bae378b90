// Joins MC files with each other and with foreign code, by deciding which symbol each name means.
//
// Invariants: a `def` never takes the place of anything that the built-ins rely on, and an
// executable behaves as its objects would if they were linked by hand.

import type * as ir from "../ir/nodes.ts";
import { walk } from "../ir/walk.ts";
import { type Diagnostic, type Finding, locate } from "../source/diagnostic.ts";
import { didYouMean, quote } from "../source/wording.ts";
import { chooseEntry } from "./entry.ts";
import { conflictingSignature } from "./errors.ts";
import { type ForeignSymbols, type Linkable, TOP_LEVEL, type Unit } from "./lower.ts";
import { BUILTIN_NAMES, isUndeclaredBuiltin, sameSignature } from "./types.ts";

/** A function that the linker has to find, and what to say if it cannot. */
export interface Import {
  readonly symbol: string;
  readonly ifMissing: Diagnostic;
}

export interface LinkOptions {
  /** The symbols that the back end's runtime takes from the C library. */
  readonly librarySymbols: ReadonlySet<string>;
  /** Present when the result is an executable. */
  readonly foreign?: ForeignSymbols | undefined;
}

interface Definition extends Omit<Linkable, "unit"> {
  readonly declared: ir.FunctionDeclaration;
  /** Its declarations in other files. */
  readonly externs: ir.FunctionDeclaration[];
}

/** Gives the new symbol for each name in the foreign objects that means an MC function. */
export function link(
  files: readonly Linkable[],
  { librarySymbols, foreign }: LinkOptions,
): Map<string, string> {
  const definitions = collectDefinitions(files, foreign);
  bindExterns(files, definitions);
  const clashes = clashesWithRuntime(files, definitions, librarySymbols);
  const needed = new Set(foreign?.needed);
  const aliases = new Map<string, string>();
  for (const [name, definition] of definitions) {
    const { declared, externs, reporter } = definition;
    const isWanted = !foreign || needed.has(name);
    // A static C library calls its own functions by their public names, and would get these.
    if (clashes.has(name) || (foreign && name !== "main")) rename(definition);
    if (isWanted && clashes.has(name)) reporter.report(renamedSymbol(definition));
    else if (needed.has(name)) aliases.set(name, declared.symbol);
    else if (foreign && name !== "main" && externs.length === 0) declared.linkage = "private";
  }
  chooseEntry(files, foreign);
  return aliases;
}

function collectDefinitions(
  files: readonly Linkable[],
  foreign: ForeignSymbols | undefined,
): Map<string, Definition> {
  const definitions = new Map<string, Definition>();
  const taken = new Set(foreign?.defined);
  for (const { program, reporter } of files) {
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
  files: readonly Linkable[],
  definitions: ReadonlyMap<string, Definition>,
): void {
  for (const { program, reporter } of files) {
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

/** The definitions whose plain names the built-ins need for themselves. */
function clashesWithRuntime(
  files: readonly Linkable[],
  definitions: ReadonlyMap<string, Definition>,
  librarySymbols: ReadonlySet<string>,
): Set<string> {
  // Within one file, a `def` hides the built-in of its name.
  const builtins = files.length > 1 ? BUILTIN_NAMES : [];
  const suspects = [...librarySymbols, ...builtins].filter((name) => definitions.has(name));
  if (suspects.length === 0) return new Set();
  const used = new Set<string>();
  const usesLibrary = (): void => librarySymbols.forEach((name) => used.add(name));
  for (const { unit } of files) {
    unit.lowerAll();
    walk(unit.program, {
      Guard: (node, { descend }) => descend(node) ?? usesLibrary(),
      ArrayType: usesLibrary,
      Call(node, { descend }) {
        if (node.callee.linkage === "builtin") {
          used.add(node.callee.name);
          usesLibrary();
        }
        descend(node);
      },
      Clear: ({ variable }, { visit }) => visit(variable.type),
    });
  }
  return new Set(suspects.filter((name) => used.has(name)));
}

function renamedSymbol({ declared }: Definition): Finding {
  return {
    severity: "warning",
    code: "renamed-symbol",
    message: `the built-ins need the name ${quote(declared.name)}, so this function's symbol is ${quote(declared.symbol)}`,
    at: declared,
    help: "to call it from C, give it another name",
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
