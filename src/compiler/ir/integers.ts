// Exact integer arithmetic in the cheapest type that holds it.
//
// Every expression has bounds. An operation runs in the first working type that holds its operands
// and its result, so it cannot overflow; only what may exceed 64 bits wraps. That keeps `length * 4`
// out of JavaScript's BigInt, and clear of C's undefined overflow.

import { COMPARISONS, ON_INTEGERS } from "./build.ts";
import { integer, logical, test, truth } from "./compose.ts";
import type * as ir from "./nodes.ts";
import { I64, intType, SIZE, storageBits, U32, U64 } from "./types.ts";

type Expression = ir.Expression;

const FOR_BITS = [intType(31), intType(32, true), U32, U64, I64];
/** A double holds 53 bits exactly, but JavaScript's bit operations only 32. */
const FOR_SUMS = FOR_BITS.toSpliced(3, 0, intType(53), intType(53, true));
const RANGES = new WeakMap<ir.IntType, ir.Bounds>();

export function rangeOf(type: ir.IntType): ir.Bounds {
  let range = RANGES.get(type);
  if (!range) {
    const size = 1n << BigInt(type.bits);
    range = type.signed ? [-size / 2n, size / 2n - 1n] : [0n, size - 1n];
    RANGES.set(type, range);
  }
  return range;
}

export function within([low, high]: ir.Bounds, type: ir.IntType): boolean {
  const [least, most] = rangeOf(type);
  return low >= least && high <= most;
}

export function hull(values: readonly bigint[]): ir.Bounds {
  return [values.reduce(min), values.reduce(max)];
}

const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const max = (a: bigint, b: bigint): bigint => (a > b ? a : b);

export function boundsOf(node: Expression): ir.Bounds {
  if (node.kind === "IntLiteral") return [node.value, node.value];
  const whole = rangeOf(node.type as ir.IntType);
  switch (node.kind) {
    case "Read":
      return node.variable.bounds ?? whole;
    case "Binary":
      return node.bounds ?? whole;
    case "Block":
      return boundsOf(node.value);
    case "Conditional":
      return hull([...node.arms.map((arm) => arm.value), node.otherwise].flatMap(boundsOf));
    case "Convert": {
      if (node.wraps || node.operand.type.kind !== "IntType") return whole;
      const [low, high] = boundsOf(node.operand);
      return [max(low, whole[0]), min(high, whole[1])];
    }
    default:
      return whole;
  }
}

export function workingType(bounds: ir.Bounds): ir.IntType | undefined {
  return FOR_SUMS.find((type) => within(bounds, type));
}

/** A literal of any size. One that exceeds 64 bits can only be folded or converted. */
export function exactly(value: bigint): ir.IntLiteral {
  return integer(value, workingType([value, value]) ?? U64);
}

/** Changes the type of a value that is known to fit. */
export function assume(node: Expression, type: ir.IntType): Expression {
  if (node.type === type) return node;
  if (node.kind === "IntLiteral") return convert(node, type);
  const isRetyped = node.kind === "Convert" && !node.wraps && node.operand.type.kind === "IntType";
  if (isRetyped) return assume(node.operand, type);
  return { kind: "Convert", type, start: 0, end: 0, operand: node, wraps: false };
}

/** Keeps the low bits. */
export function convert(node: Expression, type: ir.IntType): Expression {
  const { bits, signed } = type;
  if (node.kind === "IntLiteral") {
    const value = signed ? BigInt.asIntN(bits, node.value) : BigInt.asUintN(bits, node.value);
    return integer(value, type);
  }
  if (within(boundsOf(node), type)) return assume(node, type);
  if (storageBits(type) === bits) {
    return { kind: "Convert", type, start: 0, end: 0, operand: node, wraps: true };
  }
  const low = arithmetic("&", node, exactly((1n << BigInt(bits)) - 1n));
  if (!signed) return assume(low, type);
  const sign = exactly(1n << BigInt(bits - 1));
  return assume(arithmetic("-", arithmetic("^", low, sign), sign), type);
}

/** Wraps a value into the range of a type, but leaves it in its own type if it is there already. */
export function confine(node: Expression, type: ir.IntType): Expression {
  return within(boundsOf(node), type) ? node : convert(node, type);
}

function resultBounds(operator: ir.Arithmetic, a: ir.Bounds, b: ir.Bounds): ir.Bounds {
  const reach = ([low, high]: ir.Bounds): bigint => max(-low, high);
  const isNatural = a[0] >= 0n && b[0] >= 0n;
  switch (operator) {
    case "/":
      return isNatural ? [0n, a[1] / max(b[0], 1n)] : [-reach(a), reach(a)];
    case "%": {
      const most = min(reach(a), max(reach(b) - 1n, 0n));
      return [a[0] < 0n ? -most : 0n, most];
    }
    case "&":
    case "|":
    case "^": {
      const natural = [a, b].filter(([low]) => low >= 0n).map(([, high]) => high);
      if (operator === "&" && natural.length > 0) return [0n, natural.reduce(min)];
      const widest = [-a[0] - 1n, a[1], -b[0] - 1n, b[1]].reduce(max);
      const size = 1n << BigInt(widest.toString(2).length);
      return [isNatural ? 0n : -size, size - 1n];
    }
    default:
      return hull(a.flatMap((left) => b.map((right) => ON_INTEGERS[operator](left, right))));
  }
}

/**
 * The exact result if 64 bits hold it, and otherwise that wrapped to `overflow`. A divisor is not
 * zero, and a shift's count is below 64.
 */
export function arithmetic(
  operator: ir.Arithmetic,
  left: Expression,
  right: Expression,
  overflow: ir.IntType = U64,
): Expression {
  if (right.kind === "IntLiteral") {
    const { value } = right;
    if (left.kind === "IntLiteral") return exactly(ON_INTEGERS[operator](left.value, value));
    const identity = operator === "*" || operator === "/" ? 1n : 0n;
    if (value === identity && operator !== "&" && operator !== "%") return left;
  }
  const isShift = operator === "<<" || operator === ">>";
  const divides = operator === "/" || operator === "%";
  const a = boundsOf(left);
  const b = isShift ? boundsOf(assume(right, intType(6))) : boundsOf(right);
  const bounds = resultBounds(operator, a, b);
  const isSum = !isShift && !"&|^".includes(operator);
  const needed = hull([
    ...a,
    ...bounds,
    ...(isShift ? [1n << b[1]] : b),
    divides && b[0] < 0n ? -a[0] : 0n,
  ]);
  // C leaves the left shift of a negative number undefined.
  const candidates = operator === "<<" && a[0] < 0n ? [] : isSum ? FOR_SUMS : FOR_BITS;
  const exact = candidates.find((type) => within(needed, type));
  const type = exact ?? overflow;
  const node: ir.Binary = {
    kind: "Binary",
    type,
    start: 0,
    end: 0,
    operator,
    left: convert(left, type),
    right: isShift ? assume(right, intType(type.bits > 32 ? 6 : 5)) : convert(right, type),
    wraps: !exact && (isSum || operator === "<<"),
  };
  return within(bounds, type) && (exact || !node.wraps) ? { ...node, bounds } : node;
}

/** Adds or subtracts positions in memory, where the result is known to be one too. */
export function offset(left: Expression, operator: "+" | "-", amount: Expression): Expression {
  const right = assume(amount, SIZE);
  if (right.kind === "IntLiteral" && right.value === 0n) return left;
  return { kind: "Binary", type: SIZE, start: 0, end: 0, operator, left, right, wraps: false };
}

/** Compares mathematical values. */
export function compare(operator: ir.Comparison, left: Expression, right: Expression): Expression {
  const [a, b] = [boundsOf(left), boundsOf(right)];
  const holds = COMPARISONS[operator];
  const overlap = a[0] <= b[1] && b[0] <= a[1];
  const outcomes = [holds(a[0], b[1]), holds(a[1], b[0]), ...(overlap ? [holds(0, 0)] : [])];
  if (outcomes.every((outcome) => outcome === outcomes[0])) return truth(holds(a[0], b[1]));

  // Compilers warn of a mask that rules the other side out.
  const [masked, known] = right.kind === "IntLiteral" ? [left, right.value] : [right, a[0]];
  const mask =
    masked.kind === "Binary" &&
    masked.right.kind === "IntLiteral" &&
    (a[0] === a[1] || b[0] === b[1])
      ? masked.right.value
      : undefined;
  if (masked.kind === "Binary" && mask !== undefined && (operator === "==" || operator === "!=")) {
    const stray =
      masked.operator === "&" ? known & ~mask : masked.operator === "|" ? mask & ~known : 0n;
    if (stray !== 0n) return truth(operator === "!=");
  }

  const own = [left, right].flatMap(({ kind, type }) =>
    kind === "IntLiteral" ? [] : [type as ir.IntType],
  );
  const both = hull([...a, ...b]);
  // A size may have only 32 bits.
  const fits = (type: ir.IntType): boolean =>
    type === SIZE && own.length === 1
      ? within(own[0] === left.type ? b : a, U32)
      : within(both, type);
  const type =
    own.find(
      (each) =>
        fits(each) && (each !== SIZE || own.every((other) => other === SIZE || other.bits <= 32)),
    ) ?? workingType(both);
  if (type) return test(operator, assume(left, type), assume(right, type));

  // One may be negative, and the other above 2^63.
  const signed = a[0] < 0n ? left : right;
  const ifNegative = signed === left ? holds(0, 1) : holds(1, 0);
  const sign = compare(ifNegative ? "<" : ">=", signed, exactly(0n));
  const rest = test(operator, convert(left, U64), convert(right, U64));
  return logical(ifNegative ? "||" : "&&", [sign, rest]);
}
