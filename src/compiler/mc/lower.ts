// Checks an MC file and lowers it to IR. Declarations come first, as any may be used above itself;
// function bodies are lowered on request, so that a large program need not be in memory at once.

import * as make from "../ir/build.ts";
import type * as ir from "../ir/nodes.ts";
import type { Reporter } from "../source/diagnostic.ts";
import type { Span } from "../source/source-file.ts";
import type * as ast from "./ast.ts";
import { lowerGlobals } from "./globals.ts";
import { BodyLowering } from "./lower-body.ts";
import { ModuleScope } from "./module-scope.ts";

/** The function that holds a file's top-level expressions. */
export const TOP_LEVEL = "__anon_expr";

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

/** One file. Its program is meaningful only if every body is lowered and nothing is reported. */
export class Unit {
  readonly reporter: Reporter;
  readonly program: ir.Program;
  readonly #module: ModuleScope;
  readonly #pending = new Map<ir.FunctionDeclaration, () => ast.Expression>();

  constructor(file: ast.File, reporter: Reporter) {
    this.reporter = reporter;
    this.#module = new ModuleScope(reporter, file.unparsedNames);
    const bindings: (readonly ast.Binding[])[] = [];
    const topLevel: ast.Expression[] = [];
    for (const item of file.items) {
      switch (item.kind) {
        case "Def":
        case "Extern": {
          const declared = this.#module.declare(item);
          if (item.body) this.#pending.set(declared, item.body);
          break;
        }
        case "Globals":
          bindings.push(item.bindings);
          break;
        default:
          topLevel.push(item);
      }
    }
    const globals = lowerGlobals(bindings.flat(), this.#module);
    const functions = [...this.#module.functions.values(), ...this.#lowerTopLevel(topLevel)];
    this.program = { ...make.emptyProgram(reporter.source), globals, functions };
  }

  /** Where each imported function is first called, in the bodies lowered so far. */
  get firstCalls(): ReadonlyMap<ir.FunctionDeclaration, Span> {
    return this.#module.firstCalls;
  }

  /** Fills in a function's body and locals, if that is still to do. */
  lowerBody(declared: ir.FunctionDeclaration): void {
    const body = this.#pending.get(declared);
    if (!body) return;
    this.#pending.delete(declared);
    const lowering = new BodyLowering(this.#module, declared.parameters, declared.locals);
    declared.body = lowering.lowerAs(declared.result, body(), "the function's result");
  }

  lowerAll(): void {
    for (const declared of this.#pending.keys()) this.lowerBody(declared);
    this.program.functions.push(...this.#module.takeNewBuiltins());
  }

  #lowerTopLevel(items: readonly ast.Expression[]): ir.FunctionDeclaration[] {
    const locals: ir.Variable[] = [];
    const values = items.map((item) => new BodyLowering(this.#module, [], locals).lower(item));
    const [first] = items;
    const last = values.pop();
    if (!first || !last) return [];
    const name = { name: TOP_LEVEL, start: first.start, end: first.end };
    const body = make.block(values.map(make.evaluate), last, name);
    return [{ ...make.declareFunction(name, "exported", [], last.type, locals), body }];
  }
}
