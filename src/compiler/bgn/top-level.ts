// The top level of a file: its constants, its shared variables, and its settings.

import * as c from "../ir/compose.ts";
import type * as ir from "../ir/nodes.ts";
import { quote } from "../source/wording.ts";
import * as ast from "./ast.ts";
import type { Compilation } from "./compilation.ts";
import { converted } from "./conversions.ts";
import { hoist } from "./definitions.ts";
import { attempt, defer, Fault, reject } from "./fault.ts";
import type { Binding, Module, Type } from "./model.ts";
import { orderSetBy } from "./order.ts";
import { resolveType } from "./resolve-type.ts";
import { bind, lazy, type Scope } from "./scope.ts";
import { storageOf } from "./types.ts";
import { isConstant } from "./values.ts";

export function declareTopLevel({ statements, scope }: Module, unit: Compilation): void {
  const hoisted = hoist(statements, scope, null, unit);
  for (const node of statements) {
    const name = ast.nameDeclaredBy(node);
    if (!name) continue;
    const work = (): Binding =>
      unit.deeper(name, () =>
        node.kind === "Field"
          ? sharedField(node, name, scope, unit)
          : definition(node as ast.Assign, name, scope, unit),
      );
    scope.define(
      name,
      lazy(name, work, (fault) => unit.report(fault, scope, true)),
    );
  }
  const settings = scope.bindings;
  for (const node of statements) {
    hoisted.reach(node);
    const order = orderSetBy(node);
    if (!order) continue;
    const known = attempt(
      () =>
        unit.constantOrder(order.value, scope) ??
        reject(
          "not-constant",
          `at the top level, ${quote(order.name)} must be constant`,
          order.value,
        ),
    );
    if (known instanceof Fault) unit.report(known, scope);
    else settings.set(order.name, bind(known));
  }
  // Each definition has taken the order in force where it stands, and must not see a later one.
  settings.delete("input.endian");
  settings.delete("input.bit_order");
}

function sharedField(
  node: ast.Field,
  { name }: ast.Name,
  scope: Scope,
  unit: Compilation,
): Binding {
  const type = resolveType(node.type, { unit, scope, holder: name });
  if (type.kind === "format") unit.layoutOf(type.format);
  return shared(name, type, unit, () => {
    if (type.kind === "void" || type.kind === "magic")
      defer("not-a-value", `${quote(name)} holds nothing`, node);
    return c.zero(storageOf(type));
  });
}

/** It joins the state when a format or a function first uses it. */
function shared(
  name: string,
  type: Type,
  unit: Compilation,
  initial: () => ir.Expression,
): Binding {
  let joined: ir.Expression | undefined;
  const place = (): ir.Expression => {
    if (unit.isOnlyChecking) return c.use(c.temporary(name, storageOf(type)));
    joined ??= unit.addToState(name, storageOf(type), initial());
    return joined;
  };
  return { kind: "state", type, place };
}

function definition(
  { operator, value: node }: ast.Assign,
  name: ast.Name,
  scope: Scope,
  unit: Compilation,
): Binding {
  const body = unit.scratch(scope);
  const found = unit.checking(() => body.evaluate(node));
  if (found.kind !== "value" && found.kind !== "merged") return bind(found);
  const given = body.settle(found, node);
  const isKnown = isConstant(given) || given.code.kind === "Zero";
  if (operator === "::=")
    return isKnown ? bind(unit.named(given, name.name)) : computed(name, node, scope);
  const type = unit.asHeldBy(name.name, given.type, given.code.kind === "BytesLiteral");
  return shared(name.name, type, unit, () => {
    const initial = converted(body, given, type, node, "the value");
    if (c.isConstant(initial) || initial.kind === "Zero") return initial;
    const message = `${quote(name.name)} is shared, so it must start as a constant`;
    return unit.reporting(scope, () => defer("not-constant", message, node));
  });
}

function computed(name: ast.Name, value: ast.Expression, scope: Scope): Binding {
  const at = { start: name.start, end: name.end };
  const node: ast.Fn = {
    kind: "Fn",
    ...at,
    name,
    parameters: [],
    result: null,
    body: [{ kind: "Return", ...at, value }],
  };
  return {
    kind: "computed",
    definition: { node, scope, owner: null, instances: {}, definitions: new Map() },
  };
}

/** The other statements never run, but are checked. */
export function checkTopLevel({ statements, scope }: Module, unit: Compilation): void {
  const body = unit.scratch(scope);
  unit.checking(() => {
    for (const node of statements) {
      if (node.kind === "Field" ? !node.name : !ast.isDefinition(node) && !orderSetBy(node))
        body.statement(node);
    }
  });
}
