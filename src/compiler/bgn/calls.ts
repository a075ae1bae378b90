// Calls: of functions, of types, and of the built-ins `error`, `available` and `sizeof`.

import * as c from "../ir/compose.ts";
import type * as ir from "../ir/nodes.ts";
import { isAggregate } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import { plural, quote } from "../source/wording.ts";
import * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { arrayLiteral, cast, converted, owned, zeroOf } from "./conversions.ts";
import { memberOf } from "./expressions.ts";
import { defer, reject } from "./fault.ts";
import { checkStillThere } from "./members.ts";
import { declaredAs, readMerged } from "./merging.ts";
import type { Fn, Instance, Operand, Type, Value } from "./model.ts";
import { isNamed, mutable, noteChange, withPlace } from "./places.ts";
import { specialCall } from "./specials.ts";
import { isAlike, shown, wireSizeOf } from "./types.ts";
import { bool, NO_VALUE, optionsOf, untyped, value } from "./values.ts";

export type Argument = readonly [Value, Span];

const BUILTINS = new Map([
  ["error", error],
  ["available", available],
  ["sizeof", sizeOf],
]);

export function callOf(body: Body, node: ast.Call): Operand {
  const { callee, args } = node;
  const path = ast.specialPath(callee);
  if (path === "config.import") {
    const module = body.scope.module.imports.get(node);
    return module
      ? { kind: "module", module }
      : reject("bad-import", "`config.import` takes one string", node);
  }
  if (path) return specialCall(body, path, node);
  if (
    callee.kind === "Member" &&
    body.unit.survey.changingMethods.has(callee.member.name) &&
    isNamed(callee.object)
  )
    return callInPlace(body, callee, node);
  const found = callee.kind === "Name" ? body.callable(callee) : body.evaluate(callee);
  const builtin = callee.kind === "Name" && !found ? BUILTINS.get(callee.name) : undefined;
  if (builtin) return builtin(body, node);
  const target = found ?? body.evaluate(callee);
  if (target.kind === "type") return construct(body, target.type, node);
  if (target.kind !== "function") return notCallable(callee);
  return invoke(body, target.definition, target.receiver, argumentsOf(body, args), node);
}

function notCallable(at: Span): never {
  return defer("not-callable", "this is not a function or a type", at);
}

/** A method that may change its format gets the declaration that is present, and not a copy. */
function callInPlace(body: Body, { object, member }: ast.Member, node: ast.Call): Value {
  const args = argumentsOf(body, node.args).map(
    ([given, at]): Argument => [body.mayAct(object) ? body.snapshot(given, "argument") : given, at],
  );
  return withPlace(body, object, (holder) => {
    const target = memberOf(body, holder, member);
    if (target.kind !== "function") return notCallable(node.callee);
    const { definition, receiver } = target;
    const result = invoke(body, definition, receiver, args, node);
    if (receiver && body.unit.instanceOf(definition, body.direction, body).changesSelf)
      mutable(body, receiver, object);
    return result;
  });
}

function argumentsOf(body: Body, args: readonly ast.Expression[]): Argument[] {
  const lastToAct = args.findLastIndex((arg) => body.mayAct(arg));
  return args.map((arg, index) => [
    index < lastToAct ? body.snapshot(body.value(arg), "argument") : body.value(arg),
    arg,
  ]);
}

export function invoke(
  body: Body,
  definition: Fn,
  receiver: Value | undefined,
  args: readonly Argument[],
  at: Span,
): Value {
  const { node, owner } = definition;
  const name = quote(node.name.name);
  if (args.length !== node.parameters.length) {
    reject(
      "wrong-argument-count",
      `${name} takes ${plural(node.parameters.length, "argument")}, not ${args.length}`,
      at,
    );
  }
  if (owner && !receiver && (owner !== body.format || !body.self))
    defer("no-receiver", `${name} is a method of another format`, at);
  const instance = body.unit.instanceOf(definition, body.direction, body);
  const result =
    instance.result ??
    defer(
      "unknown-result",
      `${name} is recursive, so its result needs a type`,
      at,
      "write `-> T` after its parameters",
    );
  body.invoked.push(instance);
  const mayWrite = instance.writes || !instance.isLowered;
  const codes = args.flatMap(([given, where], index) => {
    const type = instance.parameters[index] as Type;
    const code = converted(body, given, type, where, "this argument");
    if (type.kind === "void") return [];
    return mayWrite && isAggregate(code.type) ? owned(body, code) : code;
  });
  let self = owner ? (receiver?.code ?? c.use(body.self as ir.Variable)) : undefined;
  if (self && receiver && !receiver.isMutable && mayWrite) self = owned(body, self);
  else if (self && instance.changesSelf) noteChange(body, self);
  if (instance !== body.instance) {
    body.instance.writes ||= mayWrite;
    if (instance.usesWire || !instance.isLowered)
      body.useWire(instance.knowledge, node.name.name, true);
  }
  const call = c.call(instance.declared, [...codes, ...captured(body, instance, at)], self);
  let outcome = NO_VALUE;
  if (result.kind !== "void") {
    // A call that an encoder cannot evaluate is not made.
    const isSkipped =
      body.direction === "encode" && body.mayBeUnknown && instance.knowledge !== "always";
    outcome = value(
      result,
      body.fresh(
        isSkipped ? body.ifKnown(instance.knowledge, () => body.fresh(call, "result")) : call,
        "result",
      ),
    );
  } else body.add(c.run(call));
  // A method may pick another variant than the one whose arm is running.
  const innermost = [...body.openShapes.values()].at(-1);
  if (owner && !receiver && mayWrite && innermost) checkStillThere(body, innermost);
  return outcome;
}

/** What a nested format or a method reads of the bodies around it. */
export function captured(body: Body, instance: Instance, at: Span): ir.Expression[] {
  if (!instance.isLowered) instance.isSealed = true;
  return Array.from(instance.captures, ([name, { type }]) => {
    const given = body.settle(
      body.lookUp({ kind: "Name", start: at.start, end: at.end, name }),
      at,
    );
    return converted(body, given, type, at, quote(name));
  });
}

function construct(body: Body, type: Type, node: ast.Call): Value {
  const [first, second] = node.args;
  if (type.kind === "void") defer("no-conversion", "`void` has no values", node);
  if (!first) return value(type, zeroOf(body, type));
  if (second) {
    if (type.kind !== "array")
      reject("wrong-argument-count", `a cast to ${shown(type)} takes one value`, second);
    return arrayLiteral(body, type, argumentsOf(body, node.args), node);
  }
  const operand = body.evaluate(first);
  if (operand.kind === "merged")
    return readMerged(body, declaredAs(operand, type), node, (each) =>
      cast(body, each, type, node),
    );
  const given = body.settle(operand, first);
  const isElement =
    type.kind === "array" && (given.type.kind !== "array" || isAlike(given.type, type.element));
  return isElement
    ? arrayLiteral(body, type, [[given, first]], node)
    : cast(body, given, type, node);
}

function error(body: Body, node: ast.Call): Value {
  const [message, ...values] = node.args;
  if (message?.kind !== "String")
    reject("type-mismatch", "the first argument of `error` is a string", message ?? node);
  for (const each of values) body.stage(() => body.evaluate(each));
  body.check(c.FALSE, new TextDecoder().decode(message.bytes));
  return NO_VALUE;
}

function available(body: Body, node: ast.Call): Value {
  const [field, typeNode, extra] = node.args;
  if (!field || extra)
    reject("wrong-argument-count", "`available` takes a field, and perhaps a type", node);
  const found = body.evaluate(field);
  if (found.kind !== "merged" && found.kind !== "value")
    reject("type-mismatch", "expected a field", field);
  const wanted = typeNode && body.evaluate(typeNode);
  if (wanted && wanted.kind !== "type") reject("type-mismatch", "expected a type", typeNode);
  const fitting = optionsOf(found).filter(
    (option) => !wanted || isAlike(option.value.type, wanted.type),
  );
  return bool(
    body.pure(
      c.logical(
        "||",
        fitting.map(({ present }) => present),
      ),
    ),
  );
}

function sizeOf(body: Body, node: ast.Call): Value {
  const [subject, extra] = node.args;
  if (!subject || extra) reject("wrong-argument-count", "`sizeof` takes one type or value", node);
  const [, { type }] = body.stage(() => {
    const found = body.evaluate(subject);
    return found.kind === "type" ? found : body.settle(found, subject);
  });
  if (type.kind === "format") body.unit.layoutOf(type.format);
  const { least, isExact } = wireSizeOf(type);
  if (!isExact) defer("variable-size", `${shown(type)} has no constant size`, node);
  if (least % 8 !== 0)
    defer(
      "variable-size",
      `${shown(type)} has ${plural(least, "bit")}, which is not whole bytes`,
      node,
    );
  return untyped(BigInt(least / 8));
}
