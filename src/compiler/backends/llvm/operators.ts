// Arithmetic, with the value names that the MC course uses.

import type { Hooks } from "../../codegen/backend.ts";
import { isComparison } from "../../ir/build.ts";
import type * as ir from "../../ir/nodes.ts";
import { type Cx, compute, runtime, spell } from "./state.ts";

type Spelling = readonly [name: string, onIntegers: string, onFloats?: string];

const OPERATORS: Record<ir.BinaryOperator, Spelling> = {
  "+": ["addtmp", "add", "fadd"],
  "-": ["subtmp", "sub", "fsub"],
  "*": ["multmp", "mul", "fmul"],
  "/": ["divtmp", "sdiv", "fdiv"],
  "%": ["remtmp", "srem"],
  "&": ["andtmp", "and"],
  "|": ["ortmp", "or"],
  "^": ["xortmp", "xor"],
  "<<": ["shltmp", "shl"],
  ">>": ["shrtmp", "ashr"],
  "<": ["slttmp", "icmp slt", "fcmp olt"],
  "<=": ["sletmp", "icmp sle", "fcmp ole"],
  ">": ["sgttmp", "icmp sgt", "fcmp ogt"],
  ">=": ["sgetmp", "icmp sge", "fcmp oge"],
  "==": ["eqtmp", "icmp eq", "fcmp oeq"],
  "!=": ["netmp", "icmp ne", "fcmp une"],
};

export function widenTruth(test: string, cx: Cx): string {
  return compute("cast_i1_to_i64", `sext i1 ${test} to i64`, cx);
}

function apply(left: string, { operator, operand }: ir.Step, cx: Cx): string {
  const [name, onIntegers, onFloats] = OPERATORS[operator];
  const isFloat = operand.type.kind === "FloatType";
  const known = operand.kind === "IntLiteral" ? operand.value : undefined;
  let right = spell(operand, cx);
  let isMinusOne: string | undefined;

  if (operator === "<<" || operator === ">>") {
    right = known === undefined ? compute("count", `and i64 ${right}, 63`, cx) : `${known & 63n}`;
  } else if (!isFloat && (operator === "/" || operator === "%") && (known ?? -1n) === -1n) {
    // MIN / -1 is undefined in LLVM, so divide by 1 and negate instead.
    isMinusOne = compute("isminusone", `icmp eq i64 ${right}, -1`, cx);
    right = compute("divisor", `select i1 ${isMinusOne}, i64 1, i64 ${right}`, cx);
  }
  const opcode = isFloat ? onFloats : onIntegers;
  const result = compute(name, `${opcode} ${spell(operand.type, cx)} ${left}, ${right}`, cx);
  if (isMinusOne && operator === "/") {
    const negated = compute("negtmp", `sub i64 0, ${result}`, cx);
    return compute("quotient", `select i1 ${isMinusOne}, i64 ${negated}, i64 ${result}`, cx);
  }
  return isComparison(operator) ? widenTruth(result, cx) : result;
}

export const operators: Hooks<Cx> = {
  Chain(node, cx) {
    let value = spell(node.first, cx);
    for (const step of node.steps) value = apply(value, step, cx);
    return value;
  },

  Unary({ operator, operand, type }, cx) {
    const value = spell(operand, cx);
    switch (operator) {
      case "-": {
        const negation = type.kind === "FloatType" ? "fneg double" : "sub i64 0,";
        return compute("negtmp", `${negation} ${value}`, cx);
      }
      case "~":
        return compute("nottmp", `xor i64 ${value}, -1`, cx);
      case "!":
        return widenTruth(compute("iszero", `icmp eq i64 ${value}, 0`, cx), cx);
      case "sqrt":
        return compute(
          "sqrttmp",
          `call double ${runtime("llvm.sqrt.f64", cx)}(double ${value})`,
          cx,
        );
    }
  },

  Cast({ type, operand }, cx) {
    const value = spell(operand, cx);
    if (type.kind === "FloatType") return compute("tofloat", `sitofp i64 ${value} to double`, cx);
    const saturate = runtime("llvm.fptosi.sat.i64.f64", cx);
    return compute("toint", `call i64 ${saturate}(double ${value})`, cx);
  },
};
