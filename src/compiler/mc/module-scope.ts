// The functions and globals of one file, by name.

import { declareFunction, variable } from "../ir/build.ts";
import type * as ir from "../ir/nodes.ts";
import { I64 } from "../ir/types.ts";
import type { Reporter } from "../source/diagnostic.ts";
import { countBelow, type Span } from "../source/source-file.ts";
import type * as ast from "./ast.ts";
import * as errors from "./errors.ts";
import { BUILTIN_NAMES, declareBuiltin, SCALARS, sameSignature, UNKNOWN } from "./types.ts";

const MAX_ARRAY_LENGTH = { global: 2 ** 24, local: 2 ** 16 };

export class ModuleScope {
  readonly reporter: Reporter;
  readonly functions = new Map<string, ir.FunctionDeclaration>();
  readonly firstCalls = new Map<ir.FunctionDeclaration, Span>();
  /** Built-ins that are used without an `extern`. */
  readonly #builtins = new Map<string, ir.FunctionDeclaration>();
  /** The declarations of each name, in the order of the text. */
  readonly #globals = new Map<string, { starts: number[]; variables: ir.Variable[] }>();
  readonly #unparsedNames: ReadonlySet<string>;

  constructor(reporter: Reporter, unparsedNames: ReadonlySet<string>) {
    this.reporter = reporter;
    this.#unparsedNames = unparsedNames;
  }

  /** Gives this prototype's own declaration, even when it conflicts, so that its body is checked. */
  declare(node: ast.Prototype): ir.FunctionDeclaration {
    const linkage = node.kind === "Def" ? "exported" : "imported";
    const parameters = this.#parameters(node);
    const declared = declareFunction(node.name, linkage, parameters, this.scalar(node.result));
    const builtin = linkage === "imported" && declareBuiltin(declared.name);
    if (builtin && sameSignature(builtin, declared)) declared.linkage = "builtin";

    const earlier = this.functions.get(declared.name);
    if (earlier?.linkage === "exported" && linkage === "exported") {
      this.reporter.report(errors.repeated("function", node.name, earlier));
      return declared;
    }
    if (earlier && !sameSignature(earlier, declared)) {
      this.reporter.report(errors.conflictingSignature(declared, earlier));
    }
    if (!earlier || linkage === "exported") this.functions.set(declared.name, declared);
    return declared;
  }

  #parameters(node: ast.Prototype): ir.Variable[] {
    const seen = new Map<string, ast.Name>();
    return node.parameters.map(({ name, type }) => {
      const first = seen.get(name.name);
      if (first) this.reporter.report(errors.repeated("parameter", name, first));
      else seen.set(name.name, name);
      return variable(name.name, this.scalar(type), "parameter");
    });
  }

  function(node: ast.Name): ir.FunctionDeclaration | undefined {
    const { name } = node;
    const known = this.functions.get(name) ?? this.#builtins.get(name);
    if (known?.linkage === "imported" && !this.firstCalls.has(known))
      this.firstCalls.set(known, node);
    if (known || this.#unparsedNames.has(name)) return known;
    const builtin = declareBuiltin(name);
    if (builtin) this.#builtins.set(name, builtin);
    else {
      const candidates = (): string[] => [...this.functions.keys(), ...BUILTIN_NAMES];
      this.reporter.report(errors.unknownName("function", node, candidates));
    }
    return builtin;
  }

  takeNewBuiltins(): ir.FunctionDeclaration[] {
    const used = [...this.#builtins.values()];
    this.#builtins.clear();
    return used;
  }

  declareGlobal({ start, variable }: ir.Global): void {
    const known = this.#globals.get(variable.name) ?? { starts: [], variables: [] };
    known.starts.push(start);
    known.variables.push(variable);
    this.#globals.set(variable.name, known);
  }

  /** A name means the latest declaration above it, or else the first one below. */
  global(node: ast.Name, locals: ReadonlyMap<string, ir.Variable>): ir.Variable | undefined {
    const { name } = node;
    const known = this.#globals.get(name);
    if (known) return known.variables[Math.max(0, countBelow(known.starts, node.start) - 1)];
    if (this.#unparsedNames.has(name)) return undefined;
    const candidates = (): string[] => [...locals.keys(), ...this.#globals.keys()];
    const isFunction = this.functions.has(name) || BUILTIN_NAMES.includes(name);
    const hint = isFunction ? "there is a function of this name; a call needs `(...)`" : undefined;
    this.reporter.report(errors.unknownName("variable", node, candidates, hint));
    return undefined;
  }

  scalar(node: ast.Name | null): ir.Type {
    if (!node) return I64;
    const type = SCALARS.get(node.name);
    if (type) return type;
    this.reporter.report(
      errors.unknownName("type", node, () => [], "the types are `i64` and `f64`"),
    );
    return UNKNOWN;
  }

  /** The type that a binding states, or `i64`. */
  declaredType({ type, length }: ast.Binding, storage: "global" | "local"): ir.Type {
    const element = this.scalar(type);
    if (!length) return element;
    const most = MAX_ARRAY_LENGTH[storage];
    const inRange = length.value >= 1 && length.value <= most;
    if (!inRange) this.reporter.report(errors.badArrayLength(length, storage, most));
    return { kind: "ArrayType", element, length: inRange ? Number(length.value) : 1 };
  }
}
