// Makes IR nodes, folding operations on constants on the way.

import type { SourceFile, Span } from "../source/source-file.ts";
import type * as ir from "./nodes.ts";
import { F64, I64 } from "./types.ts";

export const NO_EFFECTS: ir.Effects = {
  fails: false,
  allocates: false,
  usesStream: false,
  usesState: false,
  changesSelf: false,
};

const NONE: readonly ir.Variable[] = [];

export function emptyProgram(source: SourceFile): ir.Program {
  return {
    kind: "Program",
    start: 0,
    end: source.text.length,
    source,
    language: "mc",
    globals: [],
    functions: [],
    enums: [],
    structs: [],
    state: null,
    entry: null,
    isStructured: false,
  };
}

export function declareFunction(
  { name, start, end }: Span & { readonly name: string },
  linkage: ir.Linkage,
  parameters: readonly ir.Variable[],
  result: ir.Type,
  locals: ir.Variable[] = [],
): ir.FunctionDeclaration {
  return {
    kind: "Function",
    start,
    end,
    name,
    symbol: name,
    linkage,
    parameters,
    result,
    locals,
    body: null,
    statements: null,
    role: "function",
    owner: null,
    self: null,
    effects: NO_EFFECTS,
    unused: NONE,
  };
}

export function int(value: bigint, { start, end }: Span): ir.IntLiteral {
  return { kind: "IntLiteral", type: I64, start, end, value };
}

export function float(value: number, { start, end }: Span): ir.FloatLiteral {
  return { kind: "FloatLiteral", type: F64, start, end, value };
}

export function numberOf(type: ir.Type, value: number, at: Span): ir.Literal {
  return type.kind === "FloatType" ? float(value, at) : int(BigInt(value), at);
}

export function isLiteral(node: ir.Expression): node is ir.Literal {
  return node.kind === "IntLiteral" || node.kind === "FloatLiteral";
}

export function variable(
  name: string,
  type: ir.Type,
  storage: ir.Variable["storage"],
  startsAsZero = false,
): ir.Variable {
  return { name, type, storage, assigned: false, startsAsZero };
}

export function read(source: ir.Variable, { start, end }: Span): ir.Read {
  return { kind: "Read", type: source.type, start, end, variable: source };
}

export function assign(target: ir.Read | ir.Element, value: ir.Expression, at: Span): ir.Assign {
  if (target.kind === "Read") target.variable.assigned = true;
  return { kind: "Assign", type: target.type, start: at.start, end: at.end, value, target };
}

export function evaluate(value: ir.Expression): ir.Evaluate {
  return { kind: "Evaluate", start: value.start, end: value.end, value };
}

/** Computes a value now, by adding to `statements`, and gives an expression that recalls it. */
export function remember(
  name: string,
  value: ir.Expression,
  statements: ir.Statement[],
): ir.Expression {
  if (isLiteral(value)) return value;
  const temporary = variable(name, value.type, "temporary");
  statements.push({ kind: "Let", start: value.start, end: value.end, variable: temporary, value });
  return read(temporary, value);
}

export function block(all: readonly ir.Statement[], value: ir.Expression, at: Span): ir.Expression {
  const statements = all.some(doesNothing) ? all.filter((node) => !doesNothing(node)) : all;
  if (statements.length === 0) return value;
  return { kind: "Block", type: value.type, start: at.start, end: at.end, statements, value };
}

function doesNothing(node: ir.Statement): boolean {
  return node.kind === "Evaluate" && isLiteral(node.value);
}

export function guard(
  operand: ir.Expression,
  below: number | null,
  failure: string,
  { start, end }: Span,
): ir.Expression {
  if (operand.kind === "IntLiteral") {
    const { value } = operand;
    if (below === null ? value !== 0n : value >= 0n && value < below) return operand;
  }
  return { kind: "Guard", type: operand.type, start, end, operand, below, failure };
}

export function failureOf({ failure, start }: ir.Guard, source: SourceFile): string {
  const { line, column } = source.position(start);
  return `runtime error: ${failure} at ${line}:${column}`;
}

export function unary(operator: ir.UnaryOperator, operand: ir.Expression, at: Span): ir.Expression {
  if (operand.kind === "FloatLiteral" && operator === "-") return float(-operand.value, at);
  if (operand.kind === "IntLiteral") {
    const { value } = operand;
    if (operator === "!") return truth(value === 0n, at);
    return int(BigInt.asIntN(64, operator === "-" ? -value : ~value), at);
  }
  return { kind: "Unary", type: operand.type, start: at.start, end: at.end, operator, operand };
}

export function cast(type: ir.Type, operand: ir.Expression, { start, end }: Span): ir.Expression {
  if (operand.kind === "IntLiteral" && type === F64) {
    return float(Number(operand.value), { start, end });
  }
  return { kind: "Cast", type, start, end, operand };
}

export function chain(
  type: ir.Type,
  head: ir.Expression,
  all: readonly ir.Step[],
  at: Span,
): ir.Expression {
  let first = head;
  let folded = 0;
  for (const { operator, operand } of all) {
    const value = fold(first, operator, operand, at);
    if (!value) break;
    first = value;
    folded++;
  }
  if (folded === all.length) return first;
  const steps = folded === 0 ? all : all.slice(folded);
  return { kind: "Chain", type, start: at.start, end: at.end, first, steps };
}

export function logical(
  operator: ir.Logical["operator"],
  operands: readonly ir.Expression[],
  at: Span,
): ir.Expression {
  const settling = operator === "||";
  for (const operand of operands) {
    if (operand.kind !== "IntLiteral") {
      return { kind: "Logical", type: I64, start: at.start, end: at.end, operator, operands };
    }
    if ((operand.value !== 0n) === settling) return truth(settling, at);
  }
  return truth(!settling, at);
}

function truth(holds: boolean, at: Span): ir.IntLiteral {
  return int(holds ? -1n : 0n, at);
}

type Operation<T, R = T> = (a: T, b: T) => R;

export const COMPARISONS: Record<ir.Comparison, Operation<bigint | number, boolean>> = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

const COMPARISON_OPERATORS = new Set(Object.keys(COMPARISONS));

export const ON_INTEGERS: Record<ir.Arithmetic, Operation<bigint>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << (b & 63n),
  ">>": (a, b) => a >> (b & 63n),
};

const ON_FLOATS: Partial<Record<ir.Arithmetic, Operation<number>>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};

export function isComparison(operator: string): operator is ir.Comparison {
  return COMPARISON_OPERATORS.has(operator);
}

export function appliesToFloats(operator: string): boolean {
  return operator in ON_FLOATS || isComparison(operator);
}

function fold(
  left: ir.Expression,
  operator: ir.BinaryOperator,
  right: ir.Expression,
  at: Span,
): ir.Literal | undefined {
  if (!isLiteral(left) || !isLiteral(right)) return undefined;
  if (isComparison(operator)) return truth(COMPARISONS[operator](left.value, right.value), at);
  if (left.kind === "IntLiteral" && right.kind === "IntLiteral") {
    return int(BigInt.asIntN(64, ON_INTEGERS[operator](left.value, right.value)), at);
  }
  const value = ON_FLOATS[operator]?.(Number(left.value), Number(right.value));
  return value === undefined ? undefined : float(value, at);
}
