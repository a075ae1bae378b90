// What C and C++ have in common: numbers, and the conversions that each makes by itself.

import { type Context, defineBackend, pass } from "../../codegen/backend.ts";
import { braces, type Doc, doc } from "../../codegen/doc.ts";
import * as compose from "../../ir/compose.ts";
import { rangeOf } from "../../ir/integers.ts";
import type * as ir from "../../ir/nodes.ts";
import { SIZE, storageBits } from "../../ir/types.ts";
import { numeral, quoteUtf8 } from "../spelling.ts";
import { helper, misfit, structured } from "../structured.ts";
import { KEYWORDS, MACRO_PATTERN, MACROS } from "./words.ts";

const WRAPPING: Partial<Record<ir.BinaryOperator, string>> = {
  "+": "add",
  "-": "subtract",
  "*": "multiply",
  "/": "divide",
  "%": "modulo",
  "<<": "shiftLeft",
};

const utf8 = new TextEncoder();

export const octal = (byte: number): string => `\\${byte.toString(8).padStart(3, "0")}`;

function castTo(operand: ir.Expression, type: ir.Type): ir.Expression {
  return { kind: "Convert", type, start: 0, end: 0, operand, wraps: true };
}

/** The operand of a conversion that loses nothing, if `isNeedless` says so of its type. */
function uncast(node: ir.Expression, isNeedless: (source: ir.IntType) => boolean): ir.Expression {
  if (
    node.kind !== "Convert" ||
    node.wraps ||
    node.operand.type.kind !== "IntType" ||
    node.type.kind !== "IntType"
  )
    return node;
  return isNeedless(node.operand.type) ? node.operand : node;
}

/** Arithmetic of 31 bits may have run as `int`, and compilers warn when that meets `unsigned`. */
function definite(node: ir.Expression, other: ir.Expression): ir.Expression {
  const mayBeInt = node.kind === "Binary" && node.type.kind === "IntType" && node.type.bits === 31;
  return mayBeInt && other.kind !== "IntLiteral" ? castTo(node, node.type) : node;
}

const isPromoted = (source: ir.IntType): boolean => source.bits <= 16;

function operandsOf({ operator, left, right, type }: ir.Binary): [ir.Expression, ir.Expression] {
  const working = left.type as ir.IntType;
  if (type.kind === "BoolType") {
    const isSafe = (source: ir.IntType): boolean =>
      source.signed === working.signed || (isPromoted(source) && !source.signed);
    const [a, b] = [uncast(left, isSafe), uncast(right, isSafe)];
    return [definite(a, b), definite(b, a)];
  }
  const fitsInt = working.bits === 31 || (working.bits === 32 && working.signed);
  const first = fitsInt ? uncast(left, isPromoted) : left;
  if (operator === "<<" || operator === ">>") {
    return [
      first.kind === "IntLiteral" && !fitsInt ? castTo(first, type) : first,
      uncast(right, () => true),
    ];
  }
  const follows = (source: ir.IntType): boolean =>
    isPromoted(source) && (fitsInt || (left.kind !== "IntLiteral" && !source.signed));
  return [first, uncast(right, follows)];
}

/** An argument or a value that is stored is converted without being told. */
export function implicit(node: ir.Expression, cx: Context): Doc {
  const target = node.type as ir.IntType;
  return cx.emit(
    uncast(
      node,
      (source) =>
        source !== SIZE &&
        !source.signed &&
        source.bits < target.bits &&
        storageBits(source) <= storageBits(target),
    ),
  );
}

/** A call's own arguments. A string may hold a NUL, so `prints` is also given its length. */
export function argumentsIn({ callee, args }: ir.Call, cx: Context): Doc[] {
  const [first] = args;
  const list = args.map((arg) => implicit(arg, cx));
  if (callee.name === "prints" && first?.kind === "TextLiteral")
    list.push(String(utf8.encode(first.value).length));
  return list;
}

/** What another file defines keeps its symbol, whatever it has to be called here. */
export function symbolOf({ linkage, symbol }: ir.FunctionDeclaration, cx: Context): string {
  return linkage === "imported" ? ` __asm__(${cx.quote(symbol)})` : "";
}

export const cFamily = defineBackend({
  name: "c-family",
  extends: structured,
  indentation: "    ",
  naming: { reserved: [...KEYWORDS, ...MACROS], reservedPattern: MACRO_PATTERN },
  quote: (text) => quoteUtf8(text, octal),
  hooks: {
    IntType: (type) =>
      type === SIZE ? "size_t" : `${type.signed ? "" : "u"}int${storageBits(type)}_t`,
    FloatType: ({ bits }) => (bits === 64 ? "double" : "float"),
    IntLiteral({ value, type }) {
      if (value === -(2n ** 63n)) return "INT64_MIN";
      if (value >= -(2n ** 31n - 1n) && value < 2n ** 31n) return pass;
      const { signed, bits } = type as ir.IntType;
      return bits <= 32 && !signed
        ? `${numeral(value)}u`
        : `${signed ? "" : "U"}INT64_C(${numeral(value)})`;
    },
    FloatLiteral({ value }) {
      if (Number.isFinite(value)) return pass;
      return Number.isNaN(value) ? "(0.0 / 0.0)" : `(${Math.sign(value)}.0 / 0.0)`;
    },
    Binary(node, cx) {
      const { left, operator, type } = node;
      if (left.type.kind !== "IntType") return pass;
      const name = node.wraps && (type as ir.IntType).signed && WRAPPING[operator];
      if (name) return cx.emit(helper(name, type, left, node.right));
      const [first, second] = operandsOf(node);
      return cx.fallback({ ...node, left: first, right: second, wraps: false });
    },
    Conditional(node, cx) {
      if (node.type.kind !== "IntType") return pass;
      // Arms that are all small literals would make an `int`.
      const isWide = node.type.bits >= 32 && !(node.type.bits === 32 && node.type.signed);
      const arms = node.arms.map((arm) => ({ ...arm, value: definite(arm.value, node.otherwise) }));
      const otherwise =
        isWide && node.otherwise.kind === "IntLiteral"
          ? castTo(node.otherwise, node.type)
          : definite(node.otherwise, node);
      return cx.fallback({ ...node, arms, otherwise });
    },
    For({ variable, from, to, body }, cx) {
      const name = cx.name(variable);
      const test = cx.emit(compose.test("<", compose.use(variable), to));
      return doc`for (${cx.emit(variable.type)} ${name} = ${implicit(from, cx)}; ${test}; ${name}++) ${braces(cx.lines(body))}`;
    },
    CheckFit(node, cx) {
      const { value } = node;
      const { type } = value;
      if (type.kind !== "IntType" || storageBits(type) === type.bits) return "";
      const [low, high] = rangeOf(type).map((end) => compose.integer(end, type)) as [
        ir.IntLiteral,
        ir.IntLiteral,
      ];
      const tests = [
        compose.test(">", value, high),
        ...(type.signed ? [compose.test("<", value, low)] : []),
      ];
      return cx.emit(compose.when(compose.logical("||", tests), [misfit(node)]));
    },
  },
});
