// Checks expressions and lowers them. Whatever has an effect, or can fail, becomes a statement of
// the body at once, so the code that is returned is always free of both.

import { isComparison } from "../ir/build.ts";
import * as c from "../ir/compose.ts";
import { assume, compare, exactly } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { SIZE } from "../ir/types.ts";
import { didYouMean, quote } from "../source/wording.ts";
import * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { asInteger, commonType } from "./conversions.ts";
import { defer, reject } from "./fault.ts";
import { checkStillThere, membersOf } from "./members.ts";
import { type Outcome, select } from "./merging.ts";
import type { EnumType, Merged, Operand, Value } from "./model.ts";
import { binary, comparison, unary } from "./operators.ts";
import { resolveType } from "./resolve-type.ts";
import { specialValue } from "./specials.ts";
import { isAlike, shown, U64 } from "./types.ts";
import { bool, exact, optionsOf, text, untyped, value } from "./values.ts";

/** A longer run of operators is cut, so that its length is not depth. */
const MAX_RUN = 8;

export function evaluate(body: Body, node: ast.Expression): Operand {
  switch (node.kind) {
    case "Int":
      return untyped(node.value);
    case "Bool":
      return bool(c.truth(node.value));
    case "String":
      return text(node.bytes);
    case "Regex":
      return defer("regex", "a regex cannot be used as a value", node);
    case "Name":
      return body.lookUp(node);
    case "Special":
      return specialValue(body, node.name, node);
    case "Parentheses":
      return evaluate(body, node.inner);
    case "TypeValue":
      return { kind: "type", type: resolveType(node.type, body) };
    case "Member": {
      const path = ast.specialPath(node);
      return path
        ? specialValue(body, path, node)
        : memberOf(body, evaluate(body, node.object), node.member);
    }
    case "Index":
      return elementOf(body, body.value(node.array), node);
    case "Call":
      return body.call(node);
    case "Unary":
      return unary(body, node.operator, body.value(node.operand), node);
    case "Binary":
      return chain(body, node);
    case "Range": {
      const [low, high] = [node.low, node.high].map((end) => end && body.value(end));
      return { kind: "range", low: low ?? null, high: high ?? null, inclusive: node.inclusive };
    }
    case "Ternary":
      return ternary(body, node);
    case "Branch":
      return body.branch(node, true);
    case "Assign":
      body.statement(node);
      return body.evaluate(node.target);
  }
}

function chain(body: Body, { first, rest }: ast.Binary): Value {
  const lead = rest[0] as ast.Operation;
  if (lead.operator === "&&" || lead.operator === "||") {
    const operands = [
      body.condition(first),
      ...rest.map(({ operand }) => body.guarded(() => body.condition(operand))),
    ];
    return bool(body.pure(c.logical(lead.operator, operands)));
  }
  if (isComparison(lead.operator)) {
    const left = body.before(lead.operand, body.evaluate(first));
    return bool(comparison(body, lead.operator, left, body.evaluate(lead.operand), lead));
  }
  return rest.reduce((sum, operation, index) => {
    const left =
      index % MAX_RUN === MAX_RUN - 1
        ? body.snapshot(sum, "partial")
        : body.before(operation.operand, sum);
    return binary(
      body,
      operation.operator as ir.Arithmetic,
      left,
      body.value(operation.operand),
      operation,
    );
  }, body.value(first));
}

function ternary(body: Body, node: ast.Ternary): Value {
  const conditions = node.arms.map(({ condition }, index) =>
    index === 0 ? body.condition(condition) : body.guarded(() => body.condition(condition)),
  );
  const outcomes = [...node.arms.map((arm) => arm.value), node.otherwise].map(
    (arm): Outcome =>
      body.recover(() => {
        const given = body.value(arm);
        return given.type.kind === "void" ? null : given;
      }),
  );
  return select(body, conditions, outcomes, typeOfArms(outcomes, node), node);
}

export function typeOfArms(outcomes: readonly Outcome[], at: ast.Expression): Value["type"] {
  const values = outcomes.flatMap(([, each]) => each ?? []);
  if (values.length === 0) defer("no-value", "none of the arms has a value", at);
  const names = [...new Set(values.map(({ type }) => shown(type)))].join(" and ");
  return (
    commonType(values) ?? reject("type-mismatch", `the arms have unrelated types: ${names}`, at)
  );
}

export function elementOf(body: Body, array: Value, node: ast.Index): Value {
  const { type } = array;
  if (type.kind !== "array") reject("type-mismatch", `${shown(type)} is not an array`, node.array);
  const code = c.rootOf(array.code) ? array.code : body.keep(array.code, "array");
  const index = checkedIndex(body, code, indexInto(body, code, node.index));
  return { ...array, type: type.element, code: c.element(code, index) };
}

export function indexInto(body: Body, array: ir.Expression, node: ast.Expression): ir.Expression {
  const index = body.remember(body.integer(node, "an index"), "index");
  if (body.mayAct(node)) checkStillThere(body, array);
  return index;
}

export function checkedIndex(
  body: Body,
  array: ir.Expression,
  given: ir.Expression,
): ir.Expression {
  const index = body.remember(given, "index");
  body.check(
    c.logical("&&", [compare(">=", index, exactly(0n)), compare("<", index, c.lengthOf(array))]),
    "index out of bounds",
  );
  return assume(index, SIZE);
}

export function memberOf(body: Body, object: Operand, name: ast.Name): Operand {
  if (object.kind === "module") return body.lookUp(name, object.module.scope);
  if (object.kind === "type" && object.type.kind === "enum") return enumMember(object.type, name);
  if (object.kind === "merged") {
    const inner = throughMerged(body, object, name);
    if (inner) return inner;
  }
  if (object.kind === "type")
    defer(
      "unknown-member",
      `the type ${shown(object.type)} has no member ${quote(name.name)}`,
      name,
    );
  const given = body.settle(object, name);
  const { type, code } = given;
  if (type.kind === "array" && name.name === "length") return value(U64, c.lengthOf(code));
  if (type.kind === "enum" && name.name === "is_defined") return bool(isDefined(body, type, code));
  const layout = type.kind === "format" ? body.unit.layoutOf(type.format) : undefined;
  const members = layout?.shape.names.get(name.name);
  const definition = layout?.methods.get(name.name);
  const holder = layout && !c.rootOf(code) ? { ...given, code: body.keep(code, "object") } : given;
  if (members) return membersOf(body, members, holder);
  if (definition) return { kind: "function", definition, receiver: holder };
  const known = layout
    ? [...layout.shape.names.keys(), ...layout.methods.keys()]
    : ["length", "is_defined"];
  return defer(
    "unknown-member",
    `${shown(type)} has no member ${quote(name.name)}`,
    name,
    didYouMean(name.name, known),
  );
}

/** A field of a merged field is merged too, so that `available` can follow a path. */
function throughMerged(body: Body, { options }: Merged, name: ast.Name): Merged | undefined {
  const type = options[0]?.value.type;
  if (type?.kind !== "format" || !options.every((option) => isAlike(option.value.type, type)))
    return undefined;
  const members = body.unit.layoutOf(type.format).shape.names.get(name.name);
  if (!members) return undefined;
  const inner = options.flatMap((outer) => {
    const found = membersOf(body, members, outer.value);
    return optionsOf(found).map((option) => ({
      ...option,
      present: c.logical("&&", [outer.present, option.present]),
    }));
  });
  return { kind: "merged", name: name.name, options: inner };
}

function enumMember(type: EnumType, name: ast.Name): Operand {
  const member = type.members.get(name.name);
  if (member === undefined) {
    defer(
      "unknown-member",
      `${shown(type)} has no member ${quote(name.name)}`,
      name,
      didYouMean(name.name, type.members.keys()),
    );
  }
  if (member?.last === member?.value && member)
    return value(type, { kind: "EnumLiteral", type: type.ir, ...c.NOWHERE, member });
  const beyond = 2n ** 64n;
  return {
    kind: "range",
    low: untyped(member?.value ?? beyond),
    high: untyped(member?.last ?? 0n),
    inclusive: true,
    of: type,
  };
}

function isDefined(body: Body, type: EnumType, code: ir.Expression): ir.Expression {
  const number = body.remember(c.numberOf(code), "number");
  const runs: [bigint, bigint][] = [];
  for (const { value: low, last } of type.ir.declaration.members.toSorted((a, b) =>
    Number(a.value - b.value),
  )) {
    const open = runs.at(-1);
    if (!open || low > open[1] + 1n) runs.push([low, last]);
    else if (last > open[1]) open[1] = last;
  }
  const tests = runs.map(([low, high]) =>
    low === high
      ? compare("==", number, exactly(low))
      : c.logical("&&", [
          compare(">=", number, exactly(low)),
          compare("<=", number, exactly(high)),
        ]),
  );
  return body.pure(c.logical("||", tests));
}

export function integerOf(body: Body, node: ast.Expression, role: string): ir.Expression {
  const number = asInteger(body, body.value(node), node, role);
  return exact({ ...number, isUntyped: false });
}
