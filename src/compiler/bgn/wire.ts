// Reads and writes one value of any type. The two directions stand side by side, as they must agree.

import * as c from "../ir/compose.ts";
import {
  arithmetic,
  assume,
  boundsOf,
  compare,
  confine,
  convert,
  exactly,
  within,
} from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { ALIGNED, floatFromBits, floatToBits } from "../ir/stream.ts";
import { intType, listOf, SIZE, U8, U64 } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import { describeBytes } from "../source/wording.ts";
import { readArray, writeArray } from "./arrays.ts";
import type { Body } from "./body.ts";
import { asBytes } from "./conversions.ts";
import { defer } from "./fault.ts";
import type { ArrayType, EnumType, NumberType, Type } from "./model.ts";
import { orderFor } from "./order.ts";
import {
  checkFit,
  magicNumber,
  packedOrder,
  readMagic,
  readStep,
  type Site,
  writeStep,
} from "./steps.ts";
import { int, intStorage, shown, storageOf } from "./types.ts";

function wireTypeOf(type: EnumType, { wireType, at }: Site): NumberType {
  const help = "start the enum with a line such as `:u8`, or give this field `(u8)`";
  return (
    wireType ?? type.wire ?? defer("no-wire-type", `${shown(type)} has no wire type`, at, help)
  );
}

export function read(body: Body, type: Type, site: Site): ir.Expression {
  switch (type.kind) {
    case "int":
      return type.bits > 64
        ? readWide(body, type)
        : readStep(body, site.name, intStorage(type), null, orderFor(body, type));
    case "float": {
      const bits = readStep(body, "bits", intType(type.bits), null, orderFor(body, type));
      return body.keep(c.call(floatFromBits(storageOf(type) as ir.FloatType), [bits]), site.name);
    }
    case "enum": {
      const number = read(body, wireTypeOf(type, site), { ...site, name: `${site.name}_number` });
      return body.keep(c.enumOf(convert(number, type.ir.declaration.base), type.ir), site.name);
    }
    case "magic":
      body.check(
        readMagic(body, type.bytes),
        `the magic bytes must be ${describeBytes(type.bytes)}`,
        type.bytes.length * 8,
      );
      return c.bytes(type.bytes);
    case "format":
      return body.fresh(body.codecCall(type.format, site.at), site.name);
    case "array":
      return readArray(body, type, site, read);
    case "void":
      return c.FALSE;
    case "bool":
      return noWireForm(site.at);
  }
}

export function write(body: Body, type: Type, code: ir.Expression, site: Site): void {
  switch (type.kind) {
    case "int":
      if (type.bits > 64) return writeWide(body, type, code);
      if (c.rootOf(code)) checkFit(body, code);
      return writeStep(body, code, orderFor(body, type));
    case "float":
      return writeStep(
        body,
        body.keep(c.call(floatToBits(code.type as ir.FloatType), [code]), "bits"),
        orderFor(body, type),
      );
    case "enum": {
      const wire = wireTypeOf(type, site);
      const number = c.numberOf(code);
      if (c.rootOf(code)) checkFit(body, number);
      if (wire.bits < 64) requireWithin(body, number, intStorage(wire));
      return writeStep(body, convert(number, intStorage(wire)), orderFor(body, wire));
    }
    case "magic": {
      const number = magicNumber(type.bytes, body);
      return writeStep(body, number ?? c.bytes(type.bytes), packedOrder(body));
    }
    case "format":
      return body.add(c.run(body.codecCall(type.format, site.at, code)));
    case "array":
      return writeArray(body, type, code, site, write);
    case "void":
      return;
    case "bool":
      return noWireForm(site.at);
  }
}

function requireWithin(body: Body, number: ir.Expression, type: ir.IntType): void {
  if (within(boundsOf(number), type)) return;
  body.check(compare("==", number, confine(number, type)), `does not fit in ${type.bits} bits`);
}

function noWireForm(at: Span): never {
  return defer(
    "no-wire-type",
    "`bool` has no form on the wire",
    at,
    "use `u1` or `u8`, and compare it with 1",
  );
}

/**
 * Moves a number in pieces: `piece` is told whether the least significant comes first. That is so
 * for a little-endian number of whole bytes at a boundary, and otherwise when the packing is lsb.
 */
function inPieces(
  body: Body,
  isWholeBytes: ir.Expression,
  type: NumberType | undefined,
  piece: (order: Pick<ir.Input, "little" | "lsb">, isLowFirst: boolean) => void,
): void {
  const { little, lsb } = orderFor(body, type);
  const lowFirst =
    little === lsb
      ? lsb
      : c.choose([[c.logical("&&", [isWholeBytes, { ...ALIGNED }]), little]], lsb);
  const pieces = (answer: boolean): ir.Statement[] =>
    lowFirst === c.truth(!answer)
      ? []
      : body.stage(() => piece({ little: c.truth(answer), lsb: c.truth(answer) }, answer))[0];
  body.add(c.when(lowFirst, pieces(true), pieces(false)));
}

/** Visits the bytes of a wide number in wire order; the top one may have fewer than 8 bits. */
function eachWideByte(
  body: Body,
  type: NumberType,
  move: (index: ir.Expression, width: ir.IntType, order: Pick<ir.Input, "little" | "lsb">) => void,
): void {
  const last = Math.ceil(type.bits / 8) - 1;
  inPieces(body, c.truth(type.bits % 8 === 0), type, (order, isLowFirst) => {
    const top = (): void => move(c.integer(0), intType(type.bits - last * 8), order);
    if (!isLowFirst) top();
    body.repeat(c.integer(last), (index) => {
      const position = isLowFirst
        ? arithmetic("-", exactly(BigInt(last)), index)
        : arithmetic("+", index, exactly(1n));
      move(assume(position, SIZE), U8, order);
    });
    if (isLowFirst) top();
  });
}

function readWide(body: Body, type: NumberType): ir.Expression {
  const list = body.fresh(c.zero(listOf(U8)), "digits");
  body.repeat(c.integer(Math.ceil(type.bits / 8)), () => body.add(c.append(list, c.zero(U8))));
  eachWideByte(body, type, (index, width, order) =>
    body.add(
      c.store(c.element(list, index), assume(readStep(body, "digit", width, null, order), U8)),
    ),
  );
  return asBytes(body, list);
}

function writeWide(body: Body, type: NumberType, given: ir.Expression): void {
  const code = body.remember(given, "digits");
  body.check(
    compare("==", c.lengthOf(code), c.integer(Math.ceil(type.bits / 8))),
    `does not fit in ${type.bits} bits`,
  );
  eachWideByte(body, type, (index, width, order) => {
    requireWithin(body, c.element(code, index), width);
    writeStep(body, assume(c.element(code, index), width), order);
  });
}

/** `[n]u1(uN)`: n bits that form one number. With `given` it is written, and otherwise read. */
export function moveBitsAsNumber(
  body: Body,
  { count }: ArrayType,
  type: NumberType,
  at: Span,
  given?: ir.Expression,
): ir.Expression {
  if (!count || count.kind === "Range")
    defer("open-array", "bits that form one number need a count", at);
  const asked = body.remember(body.integer(count, "a count"), "width");
  body.check(
    c.logical("&&", [
      compare(">=", asked, exactly(0n)),
      compare("<=", asked, exactly(BigInt(type.bits))),
    ]),
    `more than ${type.bits} bits`,
  );
  const width = assume(asked, intType(7));
  const number = body.keep(
    given ? convert(convert(given, intType(type.bits)), U64) : c.zero(U64),
    "number",
  );
  if (given) {
    checkFit(body, given);
    const spare = arithmetic(
      ">>",
      number,
      assume(arithmetic("&", width, exactly(63n)), intType(6)),
    );
    body.check(
      c.logical("||", [compare("==", width, exactly(64n)), compare("==", spare, exactly(0n))]),
      "does not fit in its bits",
    );
  }
  inPieces(body, c.FALSE, int(1), (order, isLowFirst) =>
    body.repeat(width, (index) => {
      const place = assume(
        isLowFirst ? index : arithmetic("-", arithmetic("-", width, exactly(1n)), index),
        intType(6),
      );
      if (given)
        return writeStep(body, convert(arithmetic(">>", number, place), intType(1)), order);
      const bit = arithmetic("<<", readStep(body, "bit", intType(1), null, order), place);
      body.add(c.store(number, convert(arithmetic("|", number, bit), U64)));
    }),
  );
  return convert(number, intStorage(type));
}
