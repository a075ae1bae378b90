// The one place where names are made legal and kept apart.

import type * as ir from "../ir/nodes.ts";

export type Named =
  | ir.Variable
  | ir.FunctionDeclaration
  | ir.Struct
  | ir.Union
  | ir.Enum
  | ir.Field
  | ir.Variant
  | ir.EnumMember;

export interface NamingRules {
  /** Words that nothing may be called. */
  readonly reserved?: readonly string[];
  readonly reservedPattern?: RegExp;
  /** Names that the output itself uses, which only a member may have. */
  readonly library?: readonly string[];
  readonly libraryPattern?: RegExp;
  /** Names that anything may have but a declaration at the top level, or a method. */
  readonly notAtTopLevel?: readonly string[];
  /** Tried on a name that is taken, before any number is. */
  readonly escape?: string;
  /** A member may have any name, or any but a reserved one, or must also differ from the types. */
  readonly members?: "free" | "unreserved" | "distinct";
  readonly reservedMembers?: readonly string[];
  /** Goes before each name at the top level. */
  readonly prefix?: string;
  /** With this, methods are at the top level, under the names that it gives. */
  readonly method?: (owner: string, name: string, role: ir.Role) => string;
  /** Likewise for the members of enums. */
  readonly enumMember?: (owner: string, name: string) => string;
  /** What callers know each format by, such as its decoder's name, which no function may take. */
  readonly publicNames?: (owner: string) => readonly string[];
  readonly builtin?: (name: string) => string;
  /** Whether locals may be spelt like globals and reserved words, as when they have a sigil. */
  readonly separateLocals?: boolean;
  /** Whether functions go by the symbols that a linker needs, whatever is reserved. */
  readonly linkerSymbols?: boolean;
  readonly longestLocal?: number;
}

type Test = (name: string) => boolean;

/** A name that is taken gets a number: its own after an escape, or else from one counter, as in LLVM. */
class Scope {
  readonly #taken: Set<string>;
  readonly #isTakenOutside: Test | undefined;
  #suffix = 0;
  #counts: Map<string, number> | undefined;

  constructor(taken: readonly string[] = [], isTakenOutside?: Test) {
    this.#taken = new Set(taken);
    this.#isTakenOutside = isTakenOutside;
  }

  take(hint: string, escape?: string): string {
    let name = hint;
    if (escape) name = this.#escaped(hint, escape);
    else while (this.has(name)) name = hint + ++this.#suffix;
    this.#taken.add(name);
    return name;
  }

  #escaped(hint: string, escape: string): string {
    this.#counts ??= new Map();
    let name = !this.#taken.has(hint) && this.has(hint) ? hint + escape : hint;
    while (this.has(name)) {
      const count = (this.#counts.get(hint) ?? 1) + 1;
      this.#counts.set(hint, count);
      name = hint + escape + count;
      // No suffix helps if it is the start of the name that is reserved.
      if (this.#isTakenOutside?.(`${name}_0_0`)) name = `x${name}`;
    }
    return name;
  }

  has(name: string): boolean {
    return (
      this.#taken.has(name) || (this.#isTakenOutside !== undefined && this.#isTakenOutside(name))
    );
  }
}

/** ASCII, and with no leading underscore, to which C, Python and Zig each give a meaning. */
function legal(name: string): string {
  if (/^[A-Za-z]\w{0,199}$/.test(name)) return name;
  const ascii = name
    .slice(0, 200)
    .replace(/\W/gu, (character) => `u${character.codePointAt(0)?.toString(16).toUpperCase()}`);
  return ascii.replace(/^_+(.*)/, "$1_").replace(/^[\d_]/, "x$&");
}

export class Names {
  readonly #rules: NamingRules;
  readonly #inModule = new Map<Named | string, string>();
  #inFunction = new Map<Named, string>();
  readonly #module: Scope;
  readonly #methodNames = new Map<ir.Struct | null, Set<string>>();
  #current: Scope;

  constructor({ functions, globals, enums, structs }: ir.Program, rules: NamingRules) {
    const { linkerSymbols, prefix = "", method, enumMember, escape } = rules;
    const fixed = linkerSymbols ? functions.map(({ symbol }) => symbol) : [];
    const words = new Set(rules.reserved);
    const isReserved: Test = (name) =>
      words.has(name) || (rules.reservedPattern?.test(name) ?? false);
    const declared = new Set<string>();
    this.#rules = rules;
    this.#module = new Scope(
      [...(rules.library ?? []), ...fixed],
      (name) => isReserved(name) || (rules.libraryPattern?.test(name) ?? false),
    );
    this.#current = this.#module;
    const library = new Set([...(rules.library ?? []), ...(rules.notAtTopLevel ?? [])]);
    const put = (named: Named, hint: string, scope = this.#module): string => {
      const spelt = linkerSymbols ? hint : legal(hint);
      const name = scope.take(
        (scope === this.#module || "role" in named) &&
          (library.has(spelt) || rules.libraryPattern?.test(spelt))
          ? spelt + (escape ?? "")
          : spelt,
        escape,
      );
      this.#inModule.set(named, name);
      return name;
    };
    const isForbidden: Test | undefined = {
      free: undefined,
      unreserved: isReserved,
      distinct: (name: string) => isReserved(name) || declared.has(name),
    }[rules.members ?? "free"];

    // The source's own types go first, so that they keep their names.
    const isOwn = (type: ir.Struct | ir.Union | ir.Enum): number =>
      Number(type.end > 0 && type.kind !== "Union" && !("role" in type && type.role === "variant"));
    for (const type of [...enums, ...structs].sort((a, b) => isOwn(b) - isOwn(a)))
      declared.add(put(type, prefix + type.name));
    for (const type of structs) {
      if (type.kind !== "Struct" || type.role === "variant") continue;
      for (const name of rules.publicNames?.(this.of(type)) ?? []) this.topLevel(name, "");
    }
    for (const each of functions) {
      if (linkerSymbols) this.#inModule.set(each, each.symbol);
      else if (!each.owner) declared.add(put(each, prefix + each.name));
    }
    for (const { variable } of globals) declared.add(put(variable, prefix + variable.name));

    const members = new Map<ir.Struct, Scope>();
    for (const type of [...enums, ...structs]) {
      const scope = new Scope(
        type.kind === "Struct" ? rules.reservedMembers : [],
        type.kind === "Enum" && isForbidden ? isReserved : isForbidden,
      );
      if (type.kind === "Struct") members.set(type, scope);
      for (const each of type.kind === "Enum"
        ? type.members
        : type.kind === "Union"
          ? type.variants
          : type.fields) {
        if (type.kind === "Enum" && enumMember)
          put(each, enumMember(this.of(type), legal(each.name)));
        else put(each, each.name, scope);
      }
    }
    for (const each of structs.length > 0 ? functions : []) {
      const { owner, name, role } = each;
      if (!owner) continue;
      if (method) put(each, method(this.of(owner), legal(name), role));
      else
        this.#methodNames.set(
          owner,
          (this.#methodNames.get(owner) ?? new Set<string>()).add(
            put(each, name, members.get(owner)),
          ),
        );
    }
  }

  /** Parameters and locals are named first, so that they keep their spelling in every phase. */
  enterFunction({ parameters, locals, owner }: ir.FunctionDeclaration): void {
    const methods = this.#methodNames.get(owner);
    const isTaken: Test = (name) => this.#module.has(name) || (methods?.has(name) ?? false);
    this.#inFunction = new Map();
    this.#current = new Scope([], this.#rules.separateLocals ? undefined : isTaken);
    for (const variable of parameters) this.#inFunction.set(variable, this.fresh(variable.name));
    for (const variable of locals) this.#inFunction.set(variable, this.fresh(variable.name));
  }

  leaveFunction(): void {
    this.#current = this.#module;
  }

  of(named: Named): string {
    const known = this.#inFunction.get(named) ?? this.#inModule.get(named);
    if (known !== undefined) return known;
    if ("linkage" in named) return this.#rules.builtin?.(named.name) ?? named.name;
    // What is left is the runtime's own, unless it is a temporary.
    if (!("storage" in named) || named.storage === "reference") return named.name;
    const name = this.fresh(named.name);
    this.#inFunction.set(named, name);
    return name;
  }

  fresh(hint: string): string {
    const { longestLocal = Infinity, linkerSymbols, escape } = this.#rules;
    const short = hint.length > longestLocal ? hint.slice(0, longestLocal) : hint;
    return this.#current.take(linkerSymbols ? short : legal(short), escape);
  }

  topLevel(hint: string, purpose: string): string {
    const key = `${purpose} ${hint}`;
    const name = this.#inModule.get(key) ?? this.#module.take(hint, this.#rules.escape);
    this.#inModule.set(key, name);
    return name;
  }
}
