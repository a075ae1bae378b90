// Arithmetic and comparison, with the language's rules for the types of results.

import { ON_INTEGERS } from "../ir/build.ts";
import * as c from "../ir/compose.ts";
import {
  arithmetic,
  assume,
  boundsOf,
  compare,
  convert,
  exactly,
  rangeOf,
  within,
} from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { runtime } from "../ir/stream.ts";
import { intType } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import type { Body } from "./body.ts";
import { asBytes, asInteger, unwrapped, wideLiteral } from "./conversions.ts";
import { attempt, defer, Fault, orThrow, reject } from "./fault.ts";
import type { NumberType, Operand, Range, Type, Value } from "./model.ts";
import {
  I64,
  int,
  intStorage,
  isAlike,
  isBytes,
  isInteger,
  MAX_INT_BITS,
  shown,
  U64,
  wider,
} from "./types.ts";
import { bool, exact, untyped, value } from "./values.ts";

type Integer = Value & { readonly type: NumberType };

const ZERO = exactly(0n);

export function unary(body: Body, operator: string, given: Value, at: Span): Value {
  if (operator === "!" && given.type.kind === "bool") return bool(c.not(given.code));
  const operand = asInteger(body, given, at, `the operand of \`${operator}\``);
  const { type } = operand;
  if (operator === "!") {
    return value(
      type,
      arithmetic(
        "^",
        exact(operand),
        exactly(type.signed ? -1n : rangeOf(intStorage(type))[1]),
        intStorage(type),
      ),
    );
  }
  if (operand.isUntyped) return untyped(-boundsOf(operand.code)[0]);
  return value(I64, arithmetic("-", ZERO, operand.code, intStorage(I64)));
}

/** An untyped constant takes the type of the other operand if it fits. */
function typedLike(own: Integer, other: Integer): Integer {
  if (!own.isUntyped) return own;
  const type =
    !other.isUntyped && within(boundsOf(own.code), intStorage(other.type)) ? other.type : own.type;
  return { kind: "value", type, code: own.code };
}

function resultType(operator: ir.Arithmetic, a: NumberType, b: NumberType): NumberType {
  if ("+-*".includes(operator)) return a.signed || b.signed ? I64 : U64;
  if (operator === "<<") return int(64, a.signed);
  if (operator === ">>") return a;
  return operator === "&" && !a.signed && !b.signed ? int(Math.min(a.bits, b.bits)) : wider(a, b);
}

export function binary(
  body: Body,
  operator: ir.Arithmetic,
  first: Value,
  second: Value,
  at: Span,
): Value {
  if (first.type.kind === "bool" && second.type.kind === "bool" && "&|^".includes(operator)) {
    return bool(
      operator === "^"
        ? c.test("!=", first.code, second.code)
        : c.logical(operator === "&" ? "&&" : "||", [first.code, second.code]),
    );
  }
  const role = `an operand of \`${operator}\``;
  const [a, b] = [asInteger(body, first, at, role), asInteger(body, second, at, role)];
  const divides = operator === "/" || operator === "%";
  if (divides && b.code.kind === "IntLiteral" && b.code.value === 0n) {
    body.check(c.FALSE, "division by zero");
    return value(a.type, ZERO);
  }
  if (a.isUntyped && b.isUntyped)
    return fold(operator, boundsOf(a.code)[0], boundsOf(b.code)[0], at);
  const [left, right] = [typedLike(a, b), typedLike(b, a)];
  const type = resultType(operator, left.type, right.type);
  const overflow = intType(64, type.signed);
  // These agree with wrapping at 64 bits whether that comes before or after.
  if ("+-*".includes(operator)) {
    const [x, y] = [left, right].map((each) =>
      each.type.bits === 64 && each.code.kind !== "IntLiteral" ? each.code : exact(each),
    );
    return value(type, arithmetic(operator, x as ir.Expression, y as ir.Expression, overflow));
  }
  if (operator === "<<" || operator === ">>")
    return value(type, shift(body, operator, exact(left), exact(right), overflow));
  const [x, y] = [left, right].map((each) => exact(value(int(64, type.signed), exact(each)))) as [
    ir.Expression,
    ir.Expression,
  ];
  const divisor = divides ? body.remember(y, "divisor") : y;
  if (divides) body.check(compare("!=", divisor, ZERO), "division by zero");
  return value(type, arithmetic(operator, x, divisor, overflow));
}

function fold(operator: ir.Arithmetic, a: bigint, b: bigint, at: Span): Value {
  const limit = BigInt(MAX_INT_BITS);
  const count = b < 0n || b > limit ? limit + 1n : b;
  const result =
    operator === "<<" ? a << count : operator === ">>" ? a >> count : ON_INTEGERS[operator](a, b);
  if (BigInt.asIntN(MAX_INT_BITS + 1, result) !== result)
    reject("too-large", `a constant may have ${MAX_INT_BITS} bits`, at);
  return untyped(result);
}

/** A count of 64 or more shifts everything out, and so does a negative one. */
function shift(
  body: Body,
  operator: "<<" | ">>",
  operand: ir.Expression,
  by: ir.Expression,
  overflow: ir.IntType,
): ir.Expression {
  if (within(boundsOf(by), intType(6))) return arithmetic(operator, operand, by, overflow);
  const number = body.remember(operand, "shifted");
  const count = body.remember(by, "count");
  const isSmall = c.logical("&&", [compare(">=", count, ZERO), compare("<", count, exactly(64n))]);
  const emptied =
    operator === ">>" && overflow.signed ? arithmetic(">>", number, exactly(63n), overflow) : ZERO;
  if (isSmall === c.FALSE) return emptied;
  const shifted = arithmetic(operator, number, assume(count, intType(6)), overflow);
  const type = shifted.kind === "IntLiteral" ? overflow : (shifted.type as ir.IntType);
  return c.choose([[isSmall, convert(shifted, type)]], convert(emptied, type));
}

/** Whether it is a merged field whose values no one integer type can hold. */
export function isComparedByDeclaration(operand: Operand): boolean {
  if (operand.kind !== "merged") return false;
  const types = operand.options.map((option) => option.value.type);
  if (!types.every(isInteger)) return true;
  return types.some(({ signed }) => signed) && types.some((type) => isAlike(type, U64));
}

/** Any comparison, and so also a pattern or a fixed value. */
export function comparison(
  body: Body,
  operator: ir.Comparison,
  left: Operand,
  right: Operand,
  at: Span,
): ir.Expression {
  const merged = [left, right].find(isComparedByDeclaration);
  if (merged?.kind === "merged") {
    // A declaration of another type is simply not equal.
    body.check(
      c.logical(
        "||",
        merged.options.map(({ present }) => present),
      ),
      `${merged.name} is absent`,
    );
    const results = merged.options.map((option) =>
      attempt(() =>
        body.stage(() =>
          merged === left
            ? comparison(body, operator, option.value, right, at)
            : comparison(body, operator, left, option.value, at),
        ),
      ),
    );
    if (results.every((result) => result instanceof Fault)) orThrow(results[0]);
    const answers = results.map((result) =>
      result instanceof Fault ? c.truth(operator === "!=") : c.after(...result),
    );
    const arms = merged.options
      .slice(0, -1)
      .map(({ present }, index) => [present, answers[index] as ir.Expression] as const);
    return body.pure(c.choose(arms, answers.at(-1) as ir.Expression));
  }
  const isEquality = operator === "==" || operator === "!=";
  const range = right.kind === "range" ? right : left.kind === "range" ? left : undefined;
  if (range && isEquality) {
    const inside = contains(body, range, body.settle(range === right ? left : right, at), at);
    return operator === "==" ? inside : c.not(inside);
  }
  return compareValues(body, operator, body.settle(left, at), body.settle(right, at), at);
}

/** In a test, a range includes both of its ends. */
function contains(body: Body, { low, high, of }: Range, given: Value, at: Span): ir.Expression {
  const number = unwrapped(body, given, at);
  if (of && number.type !== of) mismatch(number.type, of, at);
  if (
    low?.code.kind === "IntLiteral" &&
    high?.code.kind === "IntLiteral" &&
    low.code.value > high.code.value
  )
    return c.FALSE;
  const code = of ? c.numberOf(number.code) : exact(number);
  const subject = value(
    of ? int(64, of.ir.declaration.base.signed) : number.type,
    low && high ? body.remember(code, "subject") : code,
  );
  const tests = [
    low && compareValues(body, ">=", subject, low, at),
    high && compareValues(body, "<=", subject, high, at),
  ];
  return c.logical(
    "&&",
    tests.filter((test) => test !== null),
  );
}

function compareValues(
  body: Body,
  operator: ir.Comparison,
  first: Value,
  second: Value,
  at: Span,
): ir.Expression {
  const [left, right] = [
    unwrapped(body, first, at, second.type),
    unwrapped(body, second, at, first.type),
  ];
  const [a, b] = [left.type, right.type];
  if (isInteger(a) && isInteger(b)) return compare(operator, exact(left), exact(right));
  // A format's conversion gives a number, which may be compared with a member of an enum.
  const isConverted =
    (left !== first || right !== second) &&
    [a, b].every((type) => isInteger(type) || type.kind === "enum");
  if (isConverted) return compare(operator, c.numberOf(exact(left)), c.numberOf(exact(right)));
  const isEquality = operator === "==" || operator === "!=";
  const signed = (same: ir.Expression): ir.Expression => (operator === "==" ? same : c.not(same));
  if (a.kind === "int" && b.kind === "int" && isEquality)
    return signed(sameWide(body, left, right, at));
  if (isBytes(a) && isBytes(b) && isEquality)
    return signed(sameBytes(asBytes(body, left.code), asBytes(body, right.code)));
  if (!isAlike(a, b)) mismatch(a, b, at);
  if (a.kind === "float") return c.test(operator, left.code, right.code);
  if (a.kind === "enum") {
    const byNumber = compare(operator, c.numberOf(left.code), c.numberOf(right.code));
    return isEquality && byNumber.kind !== "BoolLiteral"
      ? c.test(operator, left.code, right.code)
      : byNumber;
  }
  if (a.kind !== "bool" || !isEquality)
    defer("no-comparison", `\`${operator}\` does not apply to ${shown(a)}`, at);
  const [known, other] =
    left.code.kind === "BoolLiteral" ? [left.code, right.code] : [right.code, left.code];
  return known.kind === "BoolLiteral"
    ? signed(known.value ? other : c.not(other))
    : c.test(operator, left.code, right.code);
}

export function sameBytes(a: ir.Expression, b: ir.Expression): ir.Expression {
  if (a.kind === "BytesLiteral" && b.kind === "BytesLiteral")
    return c.truth(a.value.join() === b.value.join());
  return c.call(runtime.sameBytes, [a, b]);
}

function sameWide(body: Body, left: Value, right: Value, at: Span): ir.Expression {
  const [wide, other] = isInteger(left.type) ? [right, left] : [left, right];
  const type = wide.type as NumberType;
  if (isAlike(type, other.type)) return sameBytes(wide.code, other.code);
  if (other.code.kind !== "IntLiteral") return asInteger(body, wide, at, "this").code;
  if (!within(boundsOf(other.code), intStorage(type))) return c.FALSE;
  return sameBytes(wide.code, wideLiteral(other.code.value, type));
}

function mismatch(a: Type, b: Type, at: Span): never {
  const isEnumAndInteger = [a, b].some(({ kind }) => kind === "enum") && [a, b].some(isInteger);
  const help = isEnumAndInteger
    ? "an enum and an integer convert by a cast, as in `u8(x)`"
    : undefined;
  return reject("type-mismatch", `${shown(a)} cannot be compared with ${shown(b)}`, at, help);
}
