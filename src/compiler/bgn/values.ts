// Makes the checker's values, and gives their code in the type that a use needs.

import * as c from "../ir/compose.ts";
import { confine, convert, exactly } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import type { Merged, Operand, Type, Value } from "./model.ts";
import { arrayOf, BOOL, BYTE, I64, intStorage, isInteger, U64, VOID } from "./types.ts";

export function value(type: Type, code: ir.Expression): Value {
  return { kind: "value", type, code };
}

export function place(type: Type, code: ir.Expression): Value {
  return { kind: "value", type, code, isMutable: true };
}

export function untyped(number: bigint): Value {
  return { kind: "value", type: number < 0n ? I64 : U64, code: exactly(number), isUntyped: true };
}

export function bool(code: ir.Expression): Value {
  return value(BOOL, code);
}

export function text(bytes: Uint8Array): Value {
  return value(arrayOf(BYTE, bytes.length), c.bytes(bytes));
}

export const NO_VALUE = value(VOID, c.FALSE);

/** An integer's value within the range of its type, in whichever IR type is cheapest. */
export function exact({ type, code, isUntyped }: Value): ir.Expression {
  return isInteger(type) && !isUntyped ? confine(code, intStorage(type)) : code;
}

/** An integer in the IR type that stores it. */
export function stored({ type, code }: Value): ir.Expression {
  return isInteger(type) ? convert(code, intStorage(type)) : code;
}

/** The declarations that a field may stand for. One that is not merged is always present. */
export function optionsOf(field: Value | Merged): Merged["options"] {
  return field.kind === "merged" ? field.options : [{ present: c.TRUE, value: field }];
}

export function isConstant(operand: Operand): boolean {
  if (operand.kind === "value")
    return (
      c.isConstant(operand.code) ||
      (operand.code.kind === "Read" && operand.code.variable.storage === "global")
    );
  if (operand.kind === "range")
    return [operand.low, operand.high].every((end) => !end || isConstant(end));
  return operand.kind !== "merged";
}
