// What each name means in a block.

import type { Span } from "../source/source-file.ts";
import { didYouMean, quote } from "../source/wording.ts";
import type * as ast from "./ast.ts";
import { attempt, defer, Fault } from "./fault.ts";
import type { Binding, Module, Operand } from "./model.ts";
import { isConstant } from "./values.ts";

/** The byte order and the packing in force are bound like names, which no source can spell. */
export const ORDERS = ["input.endian", "input.bit_order"] as const;
export type Order = (typeof ORDERS)[number];

export class Scope {
  readonly module: Module;
  readonly bindings = new Map<string, Binding>();
  readonly #parent: Scope | undefined;
  readonly #places = new Map<string, Span>();

  constructor(parent: Scope | Module) {
    this.#parent = parent instanceof Scope ? parent : undefined;
    this.module = parent instanceof Scope ? parent.module : parent;
  }

  find(name: string): Binding | undefined {
    return this.bindings.get(name) ?? this.#parent?.find(name);
  }

  /** Looks past fields and variables, and past functions unless they are wanted. */
  findDefinition(name: string, wantsFunction = false): Binding | undefined {
    const own = this.bindings.get(name);
    const kind = own?.kind === "operand" ? own.operand.kind : own?.kind;
    const isDefinition =
      kind === "function"
        ? wantsFunction
        : ["lazy", "type", "module", "generic"].includes(kind ?? "");
    return isDefinition ? own : this.#parent?.findDefinition(name, wantsFunction);
  }

  /** A scope inside this one in which its variables are those of an outer body. */
  detached(inner = new Scope(this)): Scope {
    if (!this.#parent) return inner;
    this.#parent.detached(inner);
    for (const [name, binding] of this.bindings) {
      inner.bindings.set(
        name,
        binding.kind === "operand" && !isConstant(binding.operand) ? { kind: "outer" } : binding,
      );
    }
    return inner;
  }

  /** A merged field may hide a field of this block, and so does not come through here. */
  define(name: ast.Name, binding: Binding): void {
    const first = this.#places.get(name.name);
    if (first && first !== name) {
      const message = `${quote(name.name)} is defined twice in this block`;
      const related = { at: first, label: "first defined here" };
      this.module.reporter.report({ code: "duplicate-name", message, at: name, related });
    }
    this.reserve(name);
    this.bindings.set(name.name, binding);
  }

  reserve(name: ast.Name): void {
    if (!this.#places.has(name.name)) this.#places.set(name.name, name);
  }

  /** Takes on the definitions of a block, which are made once and serve every pass over it. */
  include(other: Scope): void {
    for (const [name, binding] of other.bindings) this.bindings.set(name, binding);
    for (const [name, place] of other.#places) this.#places.set(name, place);
  }

  /** A scope inside this one, in which these names go on meaning what they do now. */
  pin(names: Iterable<string>, inner = new Scope(this)): Scope {
    for (const name of names) {
      const binding = this.find(name);
      if (binding) inner.bindings.set(name, binding);
    }
    return inner;
  }

  unknown(name: ast.Name, what = "name"): never {
    const candidates = (): string[] => [...this.#names(), "u8", "u16", "u32", "u64"];
    const help = (): string | undefined => didYouMean(name.name, candidates());
    return defer(`unknown-${what}`, `unknown ${what} ${quote(name.name)}`, name, help);
  }

  #names(): string[] {
    return [...this.bindings.keys(), ...(this.#parent ? this.#parent.#names() : [])];
  }
}

export function bind(operand: Operand): Binding {
  return { kind: "operand", operand };
}

export function forced(binding: Binding | undefined): Binding | undefined {
  return binding?.kind === "lazy" ? binding.force() : binding;
}

/** Runs `work` once. `report` gets its fault, if it has one. */
export function lazy(name: ast.Name, work: () => Binding, report: (fault: Fault) => void): Binding {
  let result: Binding | undefined;
  let isRunning = false;
  const force = (): Binding => {
    if (result) return result;
    const made = attempt(() => {
      if (isRunning)
        defer("cyclic-definition", `${quote(name.name)} is defined in terms of itself`, name);
      isRunning = true;
      return work();
    });
    if (made instanceof Fault) report(made);
    result = made instanceof Fault ? { kind: "faulty", fault: made } : made;
    return result;
  };
  return { kind: "lazy", force };
}
