// Works out what a format stores, and how large it is on the wire, before any code is made for it.

import type * as ir from "../ir/nodes.ts";
import { structType } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import { joinWords, quote } from "../source/wording.ts";
import * as ast from "./ast.ts";
import type { Compilation } from "./compilation.ts";
import { hoist } from "./definitions.ts";
import { attempt, chainTooLong, Fault, MAX_CHAIN } from "./fault.ts";
import { advances, argumentsOf, type FieldArguments } from "./field-arguments.ts";
import type { Branch, Format, Layout, Member, Shape, Size, Type } from "./model.ts";
import { orderSetBy } from "./order.ts";
import { namesIn } from "./reach.ts";
import { resolveType } from "./resolve-type.ts";
import { bind, Scope } from "./scope.ts";
import {
  ANY_SIZE,
  footprintOf,
  intStorage,
  isInteger,
  MAX_STORED_BYTES,
  NOTHING,
  sized,
  storageOf,
  wireSizeOf,
} from "./types.ts";

const MOVES_CURSOR = new Set(["input.get", "input.backward", "output.put"]);
const UNKNOWN_TO_ENCODER = new Set([
  "input.get",
  "input.peek",
  "input.remain",
  "input.scope_length",
]);

function mentions(tree: unknown, paths: ReadonlySet<string>): boolean {
  return ast.some(tree, (node) => node.kind === "Member" && paths.has(ast.specialPath(node) ?? ""));
}

/** Whether a block declares members, itself or in its branches. */
export function hasFields(block: ast.Block): boolean {
  return block.some(
    (node) => node.kind === "Field" || branchIn(node)?.arms.some((arm) => hasFields(arm.body)),
  );
}

/** The branch that a statement is, or whose value it takes. */
export function branchIn(node: ast.Statement): ast.Branch | undefined {
  if (node.kind === "Assign") return branchIn(node.value);
  if (node.kind === "Parentheses") return branchIn(node.inner);
  return node.kind === "Branch" ? node : undefined;
}

export function layOut(format: Format, unit: Compilation): Layout {
  const shape: Shape = { struct: format.struct, format, parent: null, names: new Map() };
  const layout: Layout = {
    shape,
    members: new Map(),
    branches: new Map(),
    definitions: new Map(),
    methods: new Map(),
    size: ANY_SIZE,
  };
  format.layout = layout;
  const { body } = format.node;
  const size = new Planner(layout, unit, mentions(body, UNKNOWN_TO_ENCODER)).block(
    body,
    new Scope(format.scope),
    shape,
  ).size;
  const calls = ast.some(
    body,
    (node) =>
      node.kind === "Call" &&
      node.callee.kind === "Name" &&
      unit.survey.movingFunctions.has(node.callee.name),
  );
  const isIrregular =
    calls ||
    layout.methods.has("decode") ||
    mentions(body, MOVES_CURSOR) ||
    ast.some(body, ({ kind }) => kind === "Return");
  layout.size = isIrregular ? ANY_SIZE : size;
  if (layout.size.isExact && !format.node.isState) format.struct.bits = layout.size.least;
  format.isLaidOut = true;
  if (footprintOf(structType(format.struct)) > MAX_STORED_BYTES) {
    const message = `${quote(format.struct.name)} would take more than 1 MiB to store`;
    format.scope.module.reporter.report({
      code: "too-large",
      message,
      at: format.node,
      help: "put its large parts in arrays",
    });
  }
  return layout;
}

/** The size of a field on the wire, given its arguments. */
export function fieldSize(type: Type, args: FieldArguments, scope: Scope, unit: Compilation): Size {
  if (!advances(args)) return NOTHING;
  if (args.window) {
    const known = unit.constant(args.window.size, scope);
    return known?.kind === "value" && known.code.kind === "IntLiteral"
      ? sized(Number(known.code.value) * 8, true)
      : ANY_SIZE;
  }
  return wireSizeOf(onWire(type, args));
}

/** Applies `config.type` to an enum, or to the enums of an array. */
export function onWire(type: Type, { wireType }: FieldArguments): Type {
  if (!wireType) return type;
  if (type.kind === "enum") return wireType;
  return type.kind === "array"
    ? { ...type, element: onWire(type.element, { wireType, values: [], assignments: [] }) }
    : type;
}

/** `[n]u1(uN)` is held as one number. */
export function heldAs(type: Type, { wireType }: FieldArguments): Type {
  const isBits = type.kind === "array" && type.element.kind === "int" && type.element.bits === 1;
  return isBits && wireType ? wireType : type;
}

interface Planned {
  readonly size: Size;
  /** What each name means at the end of the block, latest first. */
  readonly latest: Map<string, Member[]>;
}

class Planner {
  readonly #layout: Layout;
  readonly #unit: Compilation;
  /** An encoder may then have to follow the stored variant, so every arm needs one. */
  readonly #looksAhead: boolean;

  /** The keys in use on the way here. The arms of one branch may share theirs. */
  readonly #keys = new Set<string>();
  readonly #claimed: string[] = [];

  constructor(layout: Layout, unit: Compilation, looksAhead: boolean) {
    this.#layout = layout;
    this.#unit = unit;
    this.#looksAhead = looksAhead;
  }

  block(block: ast.Block, scope: Scope, shape: Shape): Planned {
    const hoisted = hoist(block, scope, shape.format, this.#unit);
    this.#layout.definitions.set(block, hoisted.names);
    for (const method of hoisted.functions)
      if (!shape.parent) this.#layout.methods.set(method.node.name.name, method);
    const latest = new Map<string, Member[]>();
    let total = NOTHING;
    const declare = (name: string, members: Member[]): void => {
      if (!shape.names.has(name)) shape.names.set(name, members);
      latest.set(name, [...members, ...(latest.get(name) ?? [])]);
      scope.bindings.set(name, { kind: "fields", members });
    };
    for (const node of block) {
      hoisted.reach(node);
      const branch = branchIn(node);
      let size = NOTHING;
      if (node.kind === "Field") {
        const made = attempt(() => this.#field(node, scope, shape));
        this.#layout.members.set(node, made instanceof Fault ? made : made.member);
        if (made instanceof Fault) this.#unit.report(made, scope);
        if (node.name && made instanceof Fault)
          scope.bindings.set(node.name.name, { kind: "faulty", fault: made });
        else if (node.name && !(made instanceof Fault)) declare(node.name.name, [made.member]);
        size = made instanceof Fault ? ANY_SIZE : made.size;
      } else if (branch) {
        size = this.#branch(branch, scope, shape);
        for (const [name, members] of this.#layout.branches.get(branch)?.merged ?? [])
          declare(name, members);
      } else if (
        (node.kind === "For" || node.kind === "ForIn") &&
        ast.some(node, ({ kind }) => kind === "Field")
      ) {
        size = ANY_SIZE;
      }
      this.#local(node, scope);
      total = sized(total.least + size.least, total.isExact && size.isExact);
    }
    return { size: total, latest };
  }

  #claim(key: string): void {
    this.#keys.add(key);
    this.#claimed.push(key);
  }

  #local(node: ast.Statement, scope: Scope): void {
    const order = orderSetBy(node);
    if (order) {
      const known = attempt(() => this.#unit.constantOrder(order.value, scope));
      scope.bindings.set(
        order.name,
        known && !(known instanceof Fault) ? bind(known) : { kind: "outer" },
      );
    } else if (ast.isDefinition(node)) {
      const known = node.operator === "::=" ? this.#unit.constant(node.value, scope) : undefined;
      scope.bindings.set(node.target.name, known ? bind(known) : { kind: "outer" });
    } else if (node.kind !== "Field") {
      ast.each(node, (inner) => {
        const nested = orderSetBy(inner);
        if (nested) scope.bindings.set(nested.name, { kind: "outer" });
      });
    }
  }

  #field(node: ast.Field, scope: Scope, shape: Shape): { member: Member; size: Size } {
    const unit = this.#unit;
    const { struct } = shape;
    const args = argumentsOf(node);
    const name = node.name?.name ?? "";
    const written = resolveType(node.type, {
      unit,
      scope,
      holder: name,
      hint: joinWords(struct.name, name || "unnamed"),
    });
    const type = heldAs(written, args);
    if (type.kind === "format") unit.layoutOf(type.format);
    let field: ir.Field | null = null;
    const [only, other] = name || type !== written || !isInteger(type) ? [] : args.values;
    const isImplied = only && !other && unit.constant(only, scope)?.kind === "value";
    if (type.kind !== "magic" && type.kind !== "void" && !isImplied) {
      const isRecursive = type.kind === "format" && !type.format.isLaidOut;
      const stored: ir.Type = isRecursive
        ? { kind: "BoxType", element: storageOf(type) }
        : storageOf(type);
      field = { kind: "Field", ...unit.spanOf(node, scope), name: name || "unnamed", type: stored };
      struct.fields.push(field);
    }
    const size = fieldSize(written, args, scope, unit);
    let inner = type;
    while (inner.kind === "array") inner = inner.element;
    let key = name;
    for (let count = name ? 2 : this.#keys.size + 1; !key || this.#keys.has(key); count++)
      key = `$${name}${count}`;
    this.#claim(key);
    if (inner.kind === "format") {
      const height = (inner.format.height ?? 0) + 1;
      if (height > MAX_CHAIN) chainTooLong(node);
      shape.format.height = Math.max(shape.format.height ?? 0, height);
    }
    struct.wire.push({
      name,
      key,
      field,
      type: this.#text({ start: node.type.start, end: node.end }, scope),
      bits: size.isExact ? size.least : null,
      advances: advances(args),
      magic: type.kind === "magic" ? type.bytes : null,
      wide: inner.kind === "int" && inner.bits > 64 ? intStorage(inner) : null,
    });
    return { member: { node, key, shape, type, field, written }, size };
  }

  #branch(node: ast.Branch, scope: Scope, shape: Shape): Size {
    const stores = node.arms.map((arm) => this.#looksAhead || node.isTrial || hasFields(arm.body));
    if (!stores.includes(true)) return NOTHING;
    const { struct, format } = shape;
    const count = struct.wire.filter((item) => "arms" in item).length;
    const suffix = count === 0 ? "" : count + 1;
    const at = this.#unit.spanOf(node, scope);
    const union: ir.Union = {
      kind: "Union",
      ...at,
      name: `${struct.name}Variant${suffix}`,
      variants: [],
    };
    const field: ir.Field = {
      kind: "Field",
      ...at,
      name: `variant${suffix}`,
      type: { kind: "UnionType", declaration: union },
    };
    const used = namesIn([node.subject, node.arms.map((arm) => arm.tests)]);
    const branch: Branch = {
      node,
      shape,
      field,
      arms: [],
      scope: scope.pin(used),
      merged: new Map(),
      size: ANY_SIZE,
    };
    this.#layout.branches.set(node, branch);

    const taken = new Set(["none"]);
    const keys = new Set<string>();
    const sizes = node.arms.map((arm, index) => {
      if (!stores[index]) {
        branch.arms.push(null);
        return NOTHING;
      }
      const hint = variantName(arm, node);
      const name = taken.has(hint) ? `${hint}_${index + 1}` : hint;
      taken.add(name);
      const variant: ir.Variant = {
        name,
        struct: {
          kind: "Struct",
          ...this.#unit.spanOf(arm, scope),
          name: joinWords(struct.name, name),
          role: "variant",
          fields: [],
          wire: [],
        },
      };
      const inner: Shape = {
        struct: variant.struct,
        format,
        parent: { branch, variant },
        names: new Map(),
      };
      union.variants.push(variant);
      branch.arms.push(inner);
      const before = this.#claimed.length;
      const { size, latest } = this.block(arm.body, new Scope(scope), inner);
      for (const key of this.#claimed.splice(before)) if (this.#keys.delete(key)) keys.add(key);
      for (const [each, members] of latest) {
        const all = branch.merged.get(each) ?? [];
        branch.merged.set(each, all);
        for (const member of members) all.push(member);
      }
      return size;
    });
    let key = "$variant";
    for (let number = 2; keys.has(key) || this.#keys.has(key); number++) key = `$variant${number}`;
    for (const each of [...keys, key]) this.#claim(each);
    struct.fields.push(field);
    struct.wire.push({
      key,
      field,
      arms: node.arms.map((arm, index) => ({
        when: this.#when(arm, node, scope),
        variant: branch.arms[index]?.parent?.variant ?? null,
      })),
    });
    if (!node.arms.some(isDefault)) sizes.push(NOTHING);
    const least = sizes.reduce((fewest, size) => Math.min(fewest, size.least), Infinity);
    branch.size = { least, isExact: sizes.every((size) => size.isExact && size.least === least) };
    return branch.size;
  }

  #when(arm: ast.Arm, { subject, isTrial }: ast.Branch, scope: Scope): string {
    if (isDefault(arm)) return isTrial ? "if it decodes" : "otherwise";
    const tests = arm.tests.map((test) => this.#text(test, scope)).join(" or ");
    return `if ${subject ? `${this.#text(subject, scope)} is ` : ""}${tests}`;
  }

  #text(at: Span, scope: Scope): string {
    return this.#unit.textOf(at, scope);
  }
}

export function isDefault({ tests }: ast.Arm): boolean {
  return tests.length === 0 || tests.some(ast.isWildcard);
}

/** After the enum member that selects it, or else its first field. */
function variantName({ tests, body }: ast.Arm, { subject }: ast.Branch): string {
  const [test] = tests;
  const pattern =
    !subject && test?.kind === "Binary" && test.rest[0]?.operator === "=="
      ? test.rest[0].operand
      : subject && test;
  if (pattern?.kind === "Member") return pattern.member.name;
  const first = body.find((node): node is ast.Field => node.kind === "Field" && node.name !== null);
  const name = first?.name?.name ?? "arm";
  return subject && pattern?.kind === "Int" ? `${name}_${pattern.value}` : name;
}
