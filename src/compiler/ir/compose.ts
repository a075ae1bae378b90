// Makes the nodes of structured programs. They have no position until `placed` gives them one.

import type { Span } from "../source/source-file.ts";
import type * as ir from "./nodes.ts";
import { BOOL, BYTES, SIZE, sameType, structType, TEXT, U8 } from "./types.ts";

export const NOWHERE: Span = { start: 0, end: 0 };

type Body = readonly ir.Statement[];
type Expression = ir.Expression;

export function placed<T extends Span>(node: T, { start, end }: Span): T {
  return node.end > 0 ? node : { ...node, start, end };
}

export function integer(value: bigint | number, type: ir.Type = SIZE): ir.IntLiteral {
  return { kind: "IntLiteral", type, start: 0, end: 0, value: BigInt(value) };
}

export const TRUE: Expression = { kind: "BoolLiteral", type: BOOL, ...NOWHERE, value: true };
export const FALSE: Expression = { kind: "BoolLiteral", type: BOOL, ...NOWHERE, value: false };

export function truth(value: boolean): Expression {
  return value ? TRUE : FALSE;
}

export function bytes(value: Uint8Array): ir.BytesLiteral {
  return { kind: "BytesLiteral", type: BYTES, start: 0, end: 0, value };
}

export function text(value: string): Expression {
  return { kind: "TextLiteral", type: TEXT, start: 0, end: 0, value };
}

export function zero(type: ir.Type): Expression {
  if (type.kind === "IntType") return integer(0, type);
  if (type.kind === "FloatType") return { kind: "FloatLiteral", type, ...NOWHERE, value: 0 };
  if (type.kind === "EnumType") return enumOf(integer(0, type.declaration.base), type);
  return type.kind === "BoolType" ? FALSE : { kind: "Zero", type, start: 0, end: 0 };
}

/** `operand` has the enum's base type. */
export function enumOf(operand: Expression, type: ir.EnumType): Expression {
  const known = operand.kind === "IntLiteral" ? operand.value : undefined;
  const member = type.declaration.members.find(({ value }) => value === known);
  if (member) return { kind: "EnumLiteral", type, start: 0, end: 0, member };
  return { kind: "Convert", type, start: 0, end: 0, operand, wraps: false };
}

export function numberOf(operand: Expression): Expression {
  if (operand.type.kind !== "EnumType") return operand;
  const type = operand.type.declaration.base;
  if (operand.kind === "EnumLiteral") return integer(operand.member.value, type);
  if (operand.kind === "Convert") return operand.operand;
  return { kind: "Convert", type, start: 0, end: 0, operand, wraps: false };
}

export function structOf(struct: ir.Struct, valueOf: (field: ir.Field) => Expression): Expression {
  const fields = struct.fields.map((field) => ({ field, value: valueOf(field) }));
  return { kind: "StructLiteral", type: structType(struct), start: 0, end: 0, fields };
}

export function temporary(name: string, type: ir.Type): ir.Variable {
  return { name, type, storage: "temporary", assigned: false, startsAsZero: false };
}

export function use(variable: ir.Variable): ir.Read {
  return { kind: "Read", type: variable.type, start: 0, end: 0, variable };
}

export function member(object: Expression, field: ir.Field): ir.Member {
  return { kind: "Member", type: field.type, start: 0, end: 0, object, field };
}

export function element(array: Expression, index: Expression): ir.Element {
  const type = "element" in array.type ? array.type.element : U8;
  return { kind: "Element", type, start: 0, end: 0, array, index };
}

export function lengthOf(operand: Expression): Expression {
  if (operand.type.kind === "ArrayType") return integer(operand.type.length);
  if (operand.kind === "BytesLiteral") return integer(operand.value.length);
  return { kind: "Length", type: SIZE, start: 0, end: 0, operand };
}

export function copy(operand: Expression): Expression {
  return { kind: "Copy", type: operand.type, start: 0, end: 0, operand };
}

export function wrap(operand: Expression, type: ir.Type, variant: ir.Variant | null): Expression {
  return { kind: "Wrap", type, start: 0, end: 0, operand, variant };
}

export function unwrap(operand: Expression, variant: ir.Variant | null): Expression {
  const type = variant ? structType(variant.struct) : (operand.type as ir.BoxType).element;
  return { kind: "Unwrap", type, start: 0, end: 0, operand, variant };
}

export function holds(operand: Expression, variant: ir.Variant | null): Expression {
  return { kind: "Holds", type: BOOL, start: 0, end: 0, operand, variant };
}

export function call(
  callee: ir.FunctionDeclaration,
  args: readonly Expression[] = [],
  receiver?: Expression,
): ir.Call {
  return { kind: "Call", type: callee.result, start: 0, end: 0, callee, receiver, args };
}

export function test(operator: ir.Comparison, left: Expression, right: Expression): Expression {
  // C compilers warn of `x == x`, unless it may be a NaN.
  if (left.type.kind !== "FloatType" && isSame(left, right))
    return truth(operator === "==" || operator === "<=" || operator === ">=");
  return { kind: "Binary", type: BOOL, start: 0, end: 0, operator, left, right, wraps: false };
}

const OPPOSITES = { "<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==" } as const;

export function not(operand: Expression): Expression {
  if (operand.kind === "BoolLiteral") return truth(!operand.value);
  if (operand.kind === "Unary") return operand.operand;
  // With a NaN, neither `a < b` nor `a >= b` holds.
  if (operand.kind === "Binary" && operand.left.type.kind !== "FloatType") {
    return { ...operand, operator: OPPOSITES[operand.operator as ir.Comparison] };
  }
  return { kind: "Unary", type: BOOL, start: 0, end: 0, operator: "!", operand };
}

export function logical(operator: "&&" | "||", all: readonly Expression[]): Expression {
  const settling = operator === "||";
  const operands: Expression[] = [];
  for (const operand of all) {
    if (operand.kind !== "BoolLiteral") operands.push(operand);
    else if (operand.value === settling) {
      if (!operands.some(({ kind }) => kind === "Block")) return operand;
      operands.push(operand);
      break;
    }
  }
  if (operands.length < 2) return operands[0] ?? truth(!settling);
  return { kind: "Logical", type: BOOL, start: 0, end: 0, operator, operands };
}

export function choose(
  all: readonly (readonly [condition: Expression, value: Expression])[],
  last: Expression,
): Expression {
  const certain = all.findIndex(([condition]) => condition === TRUE);
  const otherwise = all[certain]?.[1] ?? last;
  const arms = (certain < 0 ? all : all.slice(0, certain))
    .filter(([condition]) => condition !== FALSE)
    .map(([condition, value]): ir.Arm => ({ form: "ternary", condition, value }));
  if (arms.length === 0) return otherwise;
  return { kind: "Conditional", type: otherwise.type, start: 0, end: 0, arms, otherwise };
}

export function after(statements: Body, value: Expression): Expression {
  if (statements.length === 0) return value;
  return { kind: "Block", type: value.type, start: 0, end: 0, statements, value };
}

export function define(variable: ir.Variable, value: Expression): ir.Let {
  return { kind: "Let", start: 0, end: 0, variable, value };
}

export function run(value: Expression): ir.Evaluate {
  return { kind: "Evaluate", start: 0, end: 0, value };
}

export function store(target: Expression, value: Expression): ir.Store {
  return { kind: "Store", start: 0, end: 0, value, target };
}

export function append(target: Expression, value: Expression): ir.Statement {
  return { kind: "Append", start: 0, end: 0, value, target };
}

export function branch(arms: ir.If["arms"], otherwise: Body = []): ir.If {
  return { kind: "If", start: 0, end: 0, arms, otherwise };
}

export function when(condition: Expression, body: Body, otherwise: Body = []): ir.If {
  return branch([{ condition, body }], otherwise);
}

export function loop(condition: Expression, body: Body): ir.While {
  return { kind: "While", start: 0, end: 0, condition, body };
}

export function count(variable: ir.Variable, from: Expression, to: Expression, body: Body): ir.For {
  return { kind: "For", start: 0, end: 0, variable, from, to, body };
}

export const BREAK: ir.Statement = { kind: "Break", ...NOWHERE };
export const CONTINUE: ir.Statement = { kind: "Continue", ...NOWHERE };

export function leave(value: Expression | null = null): ir.Return {
  return { kind: "Return", start: 0, end: 0, value };
}

export function fail(field: string, message: string, back = 0): ir.Fail {
  return { kind: "Fail", start: 0, end: 0, field, message, back };
}

export function assert(condition: Expression, field: string, wording: string): ir.Assert {
  // A NUL would end the message in C.
  const message = wording.replaceAll("\0", "\\0");
  return { kind: "Assert", start: 0, end: 0, condition, field, message, back: 0, stated: null };
}

/** The variable that a place is part of, if the expression is a place. */
export function rootOf(node: Expression): ir.Variable | undefined {
  switch (node.kind) {
    case "Read":
      return node.variable;
    case "Member":
      return rootOf(node.object);
    case "Element":
      return rootOf(node.array);
    case "Unwrap":
      return rootOf(node.operand);
    default:
      return undefined;
  }
}

export function isConstant(node: Expression): boolean {
  if (node.kind === "ArrayLiteral") return node.elements.every(isConstant);
  if (node.kind === "Convert") return isConstant(node.operand);
  return node.kind !== "StructLiteral" && node.kind.endsWith("Literal");
}

/** Whether both are sure to have one value and no effects, as they are spelt alike. */
export function isSame(a: Expression, b: Expression | undefined): boolean {
  switch (a.kind) {
    case "IntLiteral":
      return b?.kind === a.kind && a.value === b.value;
    case "Read":
      return b?.kind === a.kind && a.variable === b.variable;
    case "Member":
      return b?.kind === a.kind && a.field === b.field && isSame(a.object, b.object);
    case "Element":
      return b?.kind === a.kind && isSame(a.array, b.array) && isSame(a.index, b.index);
    case "Length":
      return b?.kind === a.kind && isSame(a.operand, b.operand);
    case "Convert":
      return b?.kind === a.kind && sameType(a.type, b.type) && isSame(a.operand, b.operand);
    case "Holds":
    case "Unwrap":
      return b?.kind === a.kind && a.variant === b.variant && isSame(a.operand, b.operand);
    case "Binary":
      return (
        b?.kind === a.kind &&
        a.operator === b.operator &&
        sameType(a.type, b.type) &&
        isSame(a.left, b.left) &&
        isSame(a.right, b.right)
      );
    case "Logical":
      return (
        b?.kind === a.kind &&
        a.operator === b.operator &&
        a.operands.length === b.operands.length &&
        a.operands.every((each, index) => isSame(each, b.operands[index]))
      );
    default:
      return false;
  }
}

/** Rebuilds a statement with each list of statements in it replaced. */
export function mapBodies(node: ir.Statement, map: (body: Body) => Body): ir.Statement {
  switch (node.kind) {
    case "If": {
      const arms = node.arms.map(({ condition, body }) => ({ condition, body: map(body) }));
      return { ...node, arms, otherwise: map(node.otherwise) };
    }
    case "Attempt":
      return { ...node, body: map(node.body), recovery: map(node.recovery) };
    default:
      return "body" in node ? { ...node, body: map(node.body) } : node;
  }
}
