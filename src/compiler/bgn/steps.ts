// The smallest moves on the wire: one number, or some bytes.

import * as c from "../ir/compose.ts";
import { compare } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { BYTES, intType } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import type { Body } from "./body.ts";
import type { NumberType } from "./model.ts";
import { sameBytes } from "./operators.ts";
import { orderFor } from "./order.ts";

/** What ends an open array, other than the end of the window. */
export type Ending =
  | { readonly kind: "alignment"; readonly bits: ir.Expression }
  | { readonly kind: "magic"; readonly bytes: Uint8Array }
  | { readonly kind: "tail"; readonly bits: ir.Expression };

export interface Site {
  readonly at: Span;
  /** For the variable that holds the value. */
  readonly name: string;
  readonly wireType?: NumberType | undefined;
  readonly ending?: Ending | undefined;
  /** `output.put` writes an array whatever its length. */
  readonly isPut?: boolean;
}

export function readStep(
  body: Body,
  name: string,
  type: ir.Type,
  count: ir.Expression | null,
  order = orderFor(body),
): ir.Expression {
  const variable = c.temporary(name, type);
  body.add({ kind: "Input", ...c.NOWHERE, field: body.field, ...order, count, variable });
  return c.use(variable);
}

export function writeStep(body: Body, value: ir.Expression, order = orderFor(body)): void {
  const count = value.type.kind === "BytesType" ? c.lengthOf(value) : null;
  body.add({ kind: "Output", ...c.NOWHERE, field: body.field, ...order, count, value });
}

/** Short magic is compared as a number, which needs no view and no call. */
export function magicNumber(bytes: Uint8Array, body: Body): ir.IntLiteral | undefined {
  const { lsb } = orderFor(body);
  if (bytes.length === 0 || bytes.length > 4 || lsb.kind !== "BoolLiteral") return undefined;
  const number = (lsb.value ? bytes.toReversed() : bytes).reduce(
    (sum, byte) => sum * 256 + byte,
    0,
  );
  return c.integer(number, intType(bytes.length * 8));
}

export function packedOrder(body: Body): Pick<ir.Input, "little" | "lsb"> {
  const { lsb } = orderFor(body);
  return { little: lsb, lsb };
}

export function readMagic(body: Body, bytes: Uint8Array): ir.Expression {
  const number = magicNumber(bytes, body);
  if (number)
    return compare("==", readStep(body, "magic", number.type, null, packedOrder(body)), number);
  return sameBytes(readStep(body, "magic", BYTES, c.integer(bytes.length)), c.bytes(bytes));
}

export function checkFit(body: Body, value: ir.Expression): void {
  body.add({ kind: "CheckFit", ...c.NOWHERE, value, field: body.field, back: 0 });
}
