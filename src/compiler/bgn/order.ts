// Byte order and bit packing.

import * as c from "../ir/compose.ts";
import { compare, exactly } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { reject } from "./fault.ts";
import type { NumberType, Value } from "./model.ts";
import { ORDERS, type Order } from "./scope.ts";
import { isInteger, shown } from "./types.ts";
import { bool, exact } from "./values.ts";

export const ORDER_CONSTANTS: Readonly<Record<string, bigint>> = {
  "config.endian.big": 0n,
  "config.endian.little": 1n,
  "config.endian.native": 2n,
  "config.bit_order.msb": 0n,
  "config.bit_order.lsb": 1n,
};

export function orderSetBy(node: ast.AnyNode): { name: Order; value: ast.Expression } | undefined {
  if (node.kind !== "Assign" || node.operator !== "=") return undefined;
  const path = ast.specialPath(node.target);
  const name = ORDERS.find((order) => order === path);
  return name && { name, value: node.value };
}

/** True for little-endian or lsb. Native is little-endian, as are all of Kiln's targets. */
export function asOrder(setting: Value, at: ast.Expression): Value {
  const { type, code } = setting;
  if (type.kind === "bool") return setting;
  if (!isInteger(type) && type.kind !== "enum") {
    reject(
      "type-mismatch",
      `an order cannot be ${shown(type)}`,
      at,
      "write `config.endian.little`, for example",
    );
  }
  if (code.kind === "IntLiteral" && (code.value < 0n || code.value > 2n)) {
    reject(
      "bad-order",
      `${code.value} is not an order`,
      at,
      "0 is big-endian, 1 little-endian and 2 native",
    );
  }
  const isLittle = (number: ir.Expression): ir.Expression => compare("!=", number, exactly(0n));
  const [arm, other] = code.kind === "Conditional" ? code.arms : [];
  if (code.kind === "Conditional" && arm && !other && type.kind !== "enum") {
    const [yes, no] = [isLittle(arm.value), isLittle(code.otherwise)];
    if (yes.kind === "BoolLiteral" && no === c.not(yes))
      return bool(yes.value ? arm.condition : c.not(arm.condition));
  }
  return bool(isLittle(c.numberOf(exact(setting))));
}

export function orderFor(body: Body, type?: NumberType): Pick<ir.Input, "little" | "lsb"> {
  const [endian, packing] = ORDERS.map((name) =>
    body.scope.find(name) ? body.setting(name) : undefined,
  );
  const little = typeof type?.little === "boolean" ? c.truth(type.little) : (endian ?? c.FALSE);
  if (!packing) return { little, lsb: little };
  // A packing that is set only on some paths is a number: 0 is msb, 1 is lsb, and 2 is not set.
  if (packing.type.kind === "BoolType") return { little, lsb: packing };
  const is = (number: bigint): ir.Expression => compare("==", packing, exactly(number));
  return { little, lsb: c.logical("||", [is(1n), c.logical("&&", [is(2n), little])]) };
}
