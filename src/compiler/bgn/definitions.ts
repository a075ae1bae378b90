// The types and functions that a block defines, which are visible throughout it.

import * as c from "../ir/compose.ts";
import { hull, within } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { joinWords, quote } from "../source/wording.ts";
import * as ast from "./ast.ts";
import type { Compilation } from "./compilation.ts";
import { attempt, defer, Fault, reject } from "./fault.ts";
import type { Binding, EnumType, Fn, Format, NumberType, Operand, Type } from "./model.ts";
import { resolveType, wrongArguments } from "./resolve-type.ts";
import { bind, lazy, ORDERS, Scope } from "./scope.ts";
import { int, intStorage, isInteger, nameOf, shown } from "./types.ts";
import { untyped } from "./values.ts";

const MAX_GENERIC_DEPTH = 16;
const MAX_GENERIC_NAME = 200;
const MAX_INSTANCES = 2000;

export interface Hoisted {
  /** Holds the definitions alone. */
  readonly names: Scope;
  readonly functions: readonly Fn[];
  /** Call it on reaching a statement: what that defines takes the byte order then in force. */
  reach(statement: ast.Statement): void;
}

/** `owner` is the format whose body this is. */
export function hoist(
  block: ast.Block,
  scope: Scope,
  owner: Format | null,
  unit: Compilation,
): Hoisted {
  const names = new Scope(scope);
  const homes = new Map<ast.Statement, Scope>();
  const functions: Fn[] = [];
  const isNested = scope !== scope.module.scope;
  for (const statement of block) {
    const node = definitionIn(statement);
    if (!node) continue;
    const home = new Scope(scope);
    homes.set(statement, home);
    let binding: Binding;
    if (node.kind === "Fn") {
      const definition: Fn = { node, scope: home, owner, instances: {}, definitions: new Map() };
      functions.push(definition);
      binding = bind({ kind: "function", definition });
    } else {
      const work = (): Binding =>
        bind(
          node.kind === "Enum"
            ? { kind: "type", type: defineEnum(node, home, unit) }
            : defineFormat(node, home, isNested, unit),
        );
      binding = lazy(node.name, work, (fault) => unit.report(fault, scope));
    }
    names.define(node.name, binding);
  }
  scope.include(names);
  const reach = (statement: ast.Statement): void => {
    const home = homes.get(statement);
    if (home) scope.pin(ORDERS, home);
  };
  return { names, functions, reach };
}

export function definesAnything(block: ast.Block): boolean {
  return block.some((statement) => definitionIn(statement) !== undefined);
}

function definitionIn(
  statement: ast.Statement,
): ((ast.Format | ast.Enum | ast.Fn) & { readonly name: ast.Name }) | undefined {
  const node = statement.kind === "Field" ? ast.innermost(statement.type) : statement;
  const isDefinition = node.kind === "Format" || node.kind === "Enum" || node.kind === "Fn";
  return isDefinition && node.name
    ? (node as typeof node & { readonly name: ast.Name })
    : undefined;
}

function defineFormat(
  node: ast.Format,
  scope: Scope,
  isNested: boolean,
  unit: Compilation,
): Operand {
  const name = node.name?.name ?? "";
  if (node.parameters.length === 0)
    return { kind: "type", type: unit.addFormat(node, name, scope, isNested) };
  const instances = new Map<string, Type>();
  const instantiate = (args: readonly Type[], at: ast.Type): Type => {
    if (args.length !== node.parameters.length) wrongArguments(name, node.parameters.length, at);
    const key = args.map((arg) => keyOf(arg, at, unit)).join();
    const known = instances.get(key);
    if (known) return known;
    const fullName = joinWords(
      name,
      args.map((arg) => nameOf(arg).replace(/\[(\d*)\]/g, "array$1_")).join("_"),
    );
    const depth = 1 + Math.max(...args.map(genericDepthOf));
    if (depth > MAX_GENERIC_DEPTH || instances.size === MAX_INSTANCES) {
      reject("too-deep", `${quote(name)} is used with ever more type arguments`, at);
    }
    const inner = new Scope(scope);
    node.parameters.forEach((parameter, index) =>
      inner.define(parameter, bind({ kind: "type", type: args[index] as Type })),
    );
    const type = unit.addFormat(node, fullName.slice(0, MAX_GENERIC_NAME), inner, isNested);
    type.format.genericDepth = depth;
    instances.set(key, type);
    return type;
  };
  return { kind: "generic", instantiate };
}

function genericDepthOf(type: Type): number {
  if (type.kind === "array") return 1 + genericDepthOf(type.element);
  return (type.kind === "format" && type.format.genericDepth) || 0;
}

function keyOf(type: Type, at: ast.Type, unit: Compilation): string {
  if (type.kind === "format") return `#${unit.identify(type.format)}`;
  if (type.kind === "enum") return `#${unit.identify(type)}`;
  if (type.kind === "magic") return `"${type.bytes.join(" ")}"`;
  if (type.kind !== "array") return nameOf(type);
  const { length, count } = type;
  if (length === null && count && (count.kind !== "Range" || count.low || count.high)) {
    defer(
      "variable-type-argument",
      "the length of an array in a type argument must be constant",
      at,
    );
  }
  return `[${length}]${keyOf(type.element, at, unit)}`;
}

function defineEnum(node: ast.Enum, outer: Scope, unit: Compilation): EnumType {
  const declared = node.base && resolveType(node.base, { unit, scope: outer });
  if (declared && !isInteger(declared)) {
    reject(
      "type-mismatch",
      `an enum's wire type is an integer of up to 64 bits, not ${shown(declared)}`,
      node.base ?? node,
    );
  }
  const scope = new Scope(outer);
  const listed: (ir.EnumMember & { readonly at: ast.Name })[] = [];
  for (const { name, values } of node.members) {
    const next = (listed.at(-1)?.last ?? -1n) + 1n;
    const given = values.find((value) => value.kind !== "String");
    const label = values.find((value) => value.kind === "String");
    const bounds = given ? attempt(() => valuesOf(given, scope, unit)) : ([next, next] as const);
    if (bounds instanceof Fault) unit.report(bounds, scope);
    const [value, last] = bounds instanceof Fault ? [next, next] : bounds;
    listed.push({
      at: name,
      name: name.name,
      value,
      last,
      label: label ? new TextDecoder().decode(label.bytes) : null,
    });
    scope.define(name, bind(untyped(value)));
  }

  const uses = unit.survey.enumWireTypes.get(node.name.name) ?? [];
  const base = intStorage(holding(declared ? [declared, ...uses] : [...uses, naturalBase(listed)]));
  const members = new Map<string, ir.EnumMember | null>();
  const declaration: ir.Enum = {
    kind: "Enum",
    ...unit.spanOf(node, scope),
    name: node.name.name,
    base,
    members: [],
  };
  for (const { at, ...member } of listed) {
    const fits = within([member.value, member.last], base);
    members.set(member.name, fits ? member : null);
    if (fits) declaration.members.push(member);
    else
      unit.warn(
        "enum-value-too-big",
        `${member.last} does not fit the enum's wire type, so ${quote(member.name)} never matches`,
        at,
        scope,
      );
  }
  unit.enums.push(declaration);
  return { kind: "enum", ir: { kind: "EnumType", declaration }, wire: declared, members };
}

function valuesOf(node: ast.Expression, scope: Scope, unit: Compilation): ir.Bounds {
  const found = unit.evaluateAlone(node, scope);
  const ends = found.kind === "range" ? [found.low, found.high] : [found, found];
  const [low, high] = ends.map((end) => {
    const code = end?.kind === "value" ? c.numberOf(end.code) : undefined;
    return code?.kind === "IntLiteral"
      ? code.value
      : reject(
          "not-constant",
          "an enum's member is a constant integer, or a range between two",
          node,
        );
  });
  return [low ?? 0n, high ?? 0n];
}

function naturalBase(members: readonly ir.EnumMember[]): NumberType {
  const bounds = hull([0n, ...members.flatMap(({ value, last }) => [value, last])]);
  const narrow = int(32, bounds[0] < 0n);
  return within(bounds, intStorage(narrow)) ? narrow : int(64, narrow.signed);
}

/** A type that holds every value of each of these, as far as 64 bits can. */
function holding(types: readonly NumberType[]): NumberType {
  const signed = types.some((type) => type.signed);
  const bits = types.reduce(
    (most, type) => Math.max(most, type.bits + Number(signed && !type.signed)),
    1,
  );
  return int(Math.min(bits, 64), signed);
}
