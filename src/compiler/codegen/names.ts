// The one place where names are made legal and kept apart.

import type * as ir from "../ir/nodes.ts";
import type { Named } from "./backend.ts";

export interface NamingRules {
  readonly reserved?: readonly string[];
  /** Whether locals may be spelt like globals and reserved words, as when they have a sigil. */
  readonly separateLocals?: boolean;
  /** Whether functions go by the symbols that a linker needs, whatever is reserved. */
  readonly linkerSymbols?: boolean;
  readonly longestLocal?: number;
}

/** A name that is taken gets a suffix from one counter, as in LLVM. */
class Scope {
  readonly #taken: Set<string>;
  readonly #outer: Scope | undefined;
  #suffix = 0;

  constructor(taken: readonly string[] = [], outer?: Scope) {
    this.#taken = new Set(taken);
    this.#outer = outer;
  }

  take(hint: string): string {
    let name = hint;
    while (this.#has(name)) name = hint + ++this.#suffix;
    this.#taken.add(name);
    return name;
  }

  #has(name: string): boolean {
    return this.#taken.has(name) || (this.#outer !== undefined && this.#outer.#has(name));
  }
}

export class Names {
  readonly #rules: NamingRules;
  readonly #inModule = new Map<Named, string>();
  #inFunction = new Map<Named, string>();
  readonly #module: Scope;
  #current: Scope;

  constructor({ functions, globals }: ir.Program, rules: NamingRules) {
    const fixed = rules.linkerSymbols ? functions.map(({ symbol }) => symbol) : [];
    this.#rules = rules;
    this.#module = new Scope([...(rules.reserved ?? []), ...fixed]);
    this.#current = this.#module;
    for (const each of functions) {
      this.#inModule.set(each, rules.linkerSymbols ? each.symbol : this.#module.take(each.name));
    }
    for (const { variable } of globals)
      this.#inModule.set(variable, this.#module.take(variable.name));
  }

  /** Parameters and locals are named first, so that they keep their spelling in every phase. */
  enterFunction({ parameters, locals }: ir.FunctionDeclaration): void {
    this.#inFunction = new Map();
    this.#current = new Scope([], this.#rules.separateLocals ? undefined : this.#module);
    for (const variable of parameters) this.#inFunction.set(variable, this.fresh(variable.name));
    for (const variable of locals) this.#inFunction.set(variable, this.fresh(variable.name));
  }

  leaveFunction(): void {
    this.#current = this.#module;
  }

  of(named: Named): string {
    let name = this.#inFunction.get(named) ?? this.#inModule.get(named);
    if (name === undefined) {
      name = this.fresh(named.name);
      this.#inFunction.set(named, name);
    }
    return name;
  }

  fresh(hint: string): string {
    const { longestLocal = Infinity } = this.#rules;
    return this.#current.take(hint.length > longestLocal ? hint.slice(0, longestLocal) : hint);
  }
}
