// From one type to another: what happens by itself, and what a cast adds.

import * as c from "../ir/compose.ts";
import { assume, boundsOf, compare, convert, exactly, within } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { floatFromBits, floatToBits, runtime } from "../ir/stream.ts";
import { intType, isAggregate, listOf, SIZE, sameType, U8 } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import type { Body } from "./body.ts";
import { defer, reject } from "./fault.ts";
import { membersOf } from "./members.ts";
import type { ArrayType, NumberType, Type, Value } from "./model.ts";
import {
  BOOL,
  int,
  intStorage,
  isAlike,
  isByte,
  isInteger,
  numberTypeNamed,
  shown,
  storageOf,
  wider,
} from "./types.ts";
import { exact, stored, value } from "./values.ts";

/** A format stands for a number through its conversion method, or its member `value`. */
export function unwrapped(body: Body, given: Value, at: Span, wanted?: Type): Value {
  if (given.type.kind !== "format") return given;
  const { methods, shape } = body.unit.layoutOf(given.type.format);
  const candidates = [...methods].filter(
    ([name, { node }]) =>
      node.parameters.length === 0 && (name === "bool" || numberTypeNamed(name)),
  );
  const typeOf = (name: string): Type => numberTypeNamed(name) ?? BOOL;
  const [, method] =
    candidates.find(([name]) => wanted && isAlike(typeOf(name), wanted)) ??
    candidates.find(([name]) => name !== "bool") ??
    candidates[0] ??
    [];
  if (method) return body.invoke(method, given, [], at);
  const members = shape.names.get("value");
  if (members?.every(({ type }) => isInteger(type)))
    return body.settle(membersOf(body, members, given), at);
  const help = "give it a method such as `fn u32() -> u32:`";
  return defer("no-conversion", `${shown(given.type)} cannot be used as a number`, at, help);
}

export function asInteger(
  body: Body,
  given: Value,
  at: Span,
  role: string,
): Value & { readonly type: NumberType } {
  const number = unwrapped(body, given, at);
  const { type } = number;
  if (isInteger(type)) return { ...number, type };
  if (type.kind === "int")
    defer(
      "wide-arithmetic",
      "an integer above 64 bits can only be stored and compared for equality",
      at,
    );
  const help = type.kind === "enum" || type.kind === "bool" ? "cast it, as in `u8(x)`" : undefined;
  return reject("type-mismatch", `${role} must be an integer, not ${shown(type)}`, at, help);
}

/** The type that all the arms of a conditional, or all the declarations of a field, can have. */
export function commonType(values: readonly Value[]): Type | undefined {
  const typed = values.filter(({ isUntyped }) => !isUntyped);
  let common = (typed[0] ?? values[0])?.type;
  for (const { type, code, isUntyped } of values) {
    if (!common) return undefined;
    if (isInteger(common) && isInteger(type)) {
      if (!isUntyped || !within(boundsOf(code), intStorage(common))) common = wider(common, type);
    } else if (!isAlike(common, type)) return undefined;
    else if (common.kind === "array" && type.kind === "array") common = commonArray(common, type);
  }
  return common;
}

function commonArray(a: ArrayType, b: ArrayType): ArrayType {
  const element =
    a.element.kind === "array" && b.element.kind === "array"
      ? commonArray(a.element, b.element)
      : a.element;
  return a.length === b.length && a.changes === b.changes && element === a.element
    ? a
    : { ...a, element, count: null, length: a.length === b.length ? a.length : null };
}

/** As in an assignment. The result has the IR type that stores `type`. */
export function implicitly(
  body: Body,
  given: Value,
  type: Type,
  at: Span,
): ir.Expression | undefined {
  const from = given.type;
  if (isInteger(type) && isInteger(from)) {
    return convert(type.bits <= from.bits ? given.code : exact(given), intStorage(type));
  }
  if (type.kind === "int" && isInteger(from) && given.code.kind === "IntLiteral")
    return wideLiteral(given.code.value, type);
  if (!isAlike(from, type)) return undefined;
  return from.kind === "array" && type.kind === "array"
    ? asArray(body, given, from, type, at)
    : given.code;
}

export function converted(
  body: Body,
  given: Value,
  type: Type,
  at: Span,
  role: string,
): ir.Expression {
  const message = `${role} must be ${shown(type)}, not ${shown(given.type)}`;
  const help = [type, given.type].some(({ kind }) => kind === "enum")
    ? "an enum and an integer convert by a cast"
    : undefined;
  return implicitly(body, given, type, at) ?? reject("type-mismatch", message, at, help);
}

export function wideLiteral(number: bigint, { bits }: NumberType): ir.Expression {
  const size = Math.ceil(bits / 8);
  const pattern = BigInt.asUintN(bits, number);
  return c.bytes(
    Uint8Array.from({ length: size }, (_, index) =>
      Number((pattern >> BigInt(8 * (size - 1 - index))) & 255n),
    ),
  );
}

/** What may be stored: an aggregate that something else holds is copied. */
export function owned(body: Body, code: ir.Expression): ir.Expression {
  if (!isAggregate(code.type) || code.kind === "Zero" || body.isFresh(code)) return code;
  return code.kind === "ArrayLiteral" ? code : body.fresh(c.copy(code), "copy");
}

function asArray(
  body: Body,
  given: Value,
  from: ArrayType,
  type: ArrayType,
  at: Span,
): ir.Expression {
  const target = storageOf(type);
  const { code } = given;
  if (type.length !== null && from.length !== type.length) {
    if (from.length !== null)
      reject("type-mismatch", `${shown(from)} does not have the length of ${shown(type)}`, at);
    body.check(
      compare("==", c.lengthOf(code), exactly(BigInt(type.length))),
      `needs ${type.length} elements`,
    );
  }
  if (sameType(code.type, target)) return code;
  if (target.kind === "BytesType") return asBytes(body, code);
  if (code.kind === "Zero" && code.type.kind === "ListType") return c.zero(target);
  const source = body.remember(code, "source");
  return buildArray(body, target, c.lengthOf(source), (index) =>
    owned(
      body,
      converted(
        body,
        value(from.element, c.element(source, index)),
        type.element,
        at,
        "an element",
      ),
    ),
  );
}

/** Bytes that will not change, from any array of `u8`. */
export function asBytes(body: Body, code: ir.Expression): ir.Expression {
  if (code.type.kind === "BytesType") return code;
  const source = body.remember(code, "source");
  const list =
    code.type.kind === "ListType"
      ? source
      : buildArray(body, listOf(U8), c.lengthOf(source), (index) => c.element(source, index));
  return body.keep(c.call(runtime.toBytes, [list]), "bytes");
}

export function buildArray(
  body: Body,
  type: ir.Type,
  length: ir.Expression,
  elementAt: (index: ir.Expression) => ir.Expression,
  name = "items",
): ir.Expression {
  const array = body.fresh(c.zero(type), name);
  body.repeat(length, (index) => {
    const element = elementAt(index);
    body.add(
      type.kind === "ListType"
        ? c.append(array, element)
        : c.store(c.element(array, assume(index, SIZE)), element),
    );
  });
  return array;
}

/** A fixed array that is too large to be stored in line has to be filled. */
export function zeroOf(body: Body, type: Type): ir.Expression {
  if (type.kind === "format") body.unit.layoutOf(type.format);
  const storage = storageOf(type);
  if (type.kind !== "array" || !type.length || storage.kind !== "ListType") return c.zero(storage);
  return buildArray(body, storage, c.integer(type.length), () => zeroOf(body, type.element));
}

export function cast(body: Body, original: Value, type: Type, at: Span): Value {
  const isNumber = type.kind !== "format" && type.kind !== "array";
  const given = isNumber ? unwrapped(body, original, at, type) : original;
  const from = given.type;
  const code = implicitly(body, given, type, at) ?? scalarCast(given, type);
  if (!code) defer("no-conversion", `${shown(from)} cannot be cast to ${shown(type)}`, at);
  return value(type, code);
}

function scalarCast(given: Value, type: Type): ir.Expression | undefined {
  const { type: from, code } = given;
  let number: ir.Expression;
  if (isInteger(from)) number = exact(given);
  else if (from.kind === "enum") number = c.numberOf(code);
  else if (from.kind === "bool")
    number = c.choose([[code, c.integer(1, intType(1))]], c.integer(0, intType(1)));
  else if (from.kind === "float" && isInteger(type))
    number = c.call(floatToBits(code.type as ir.FloatType), [code]);
  else return undefined;

  if (isInteger(type)) return convert(number, intStorage(type));
  if (type.kind === "enum") return c.enumOf(convert(number, type.ir.declaration.base), type.ir);
  if (type.kind === "bool") return compare("!=", number, exactly(0n));
  if (type.kind !== "float" || !isInteger(from)) return undefined;
  return c.call(floatFromBits(storageOf(type) as ir.FloatType), [
    stored(value(int(type.bits), number)),
  ]);
}

export function arrayLiteral(
  body: Body,
  type: ArrayType,
  given: readonly (readonly [Value, Span])[],
  at: Span,
): Value {
  if (type.length !== null && given.length !== type.length) {
    reject(
      "wrong-argument-count",
      `${shown(type)} takes ${type.length} elements, not ${given.length}`,
      at,
    );
  }
  const elements = given.map(([each, where]) =>
    owned(body, converted(body, each, type.element, where, "an element")),
  );
  const fixed = { ...type, length: elements.length, count: null };
  const known = elements.flatMap((each) => (each.kind === "IntLiteral" ? Number(each.value) : []));
  if (isByte(type.element) && known.length === elements.length)
    return value(fixed, c.bytes(Uint8Array.from(known)));
  const storage: ir.Type = {
    kind: "ArrayType",
    element: storageOf(type.element),
    length: elements.length,
  };
  return value(fixed, { kind: "ArrayLiteral", type: storage, ...c.NOWHERE, elements });
}
