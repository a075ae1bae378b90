// Arrays on the wire: counted ones, and open ones with each of their endings.
//
// Invariant: memory grows only with input that is seen to be there.

import * as c from "../ir/compose.ts";
import { arithmetic, assume, boundsOf, compare, exactly, offset } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { ALIGNED, io, runtime, TRUNCATED } from "../ir/stream.ts";
import { BYTES, listOf, SIZE, U8 } from "../ir/types.ts";
import { mustHaveElements } from "../source/wording.ts";
import type { Body } from "./body.ts";
import { asBytes, asInteger, buildArray } from "./conversions.ts";
import type { ArrayType, Type } from "./model.ts";
import { orderFor } from "./order.ts";
import { checkFit, type Ending, readMagic, readStep, type Site, writeStep } from "./steps.ts";
import { storageOf, wireSizeOf } from "./types.ts";
import { exact, value } from "./values.ts";

type Expression = ir.Expression;
type Read = (body: Body, type: Type, site: Site) => Expression;
type Write = (body: Body, type: Type, code: Expression, site: Site) => void;

/** How many elements that take no input one decode may have. */
const MAX_IDLE_ELEMENTS = 2 ** 16;

const ZERO = exactly(0n);
const number = (value: number): Expression => exactly(BigInt(value));
const bitsLeft = c.call(runtime.bitsLeft);
const bitOffset = c.call(runtime.bitOffset);
const bytesAhead = offset(io.end, "-", io.position);

export function isOpen({ count, length }: ArrayType): boolean {
  return length === null && (!count || count.kind === "Range");
}

/** A count is left as it is if it is negative, since then it is as bad as when it wraps. */
export function countOf(
  body: Body,
  node: NonNullable<ArrayType["count"]>,
  role = "a count",
): Expression {
  const { code, type } = asInteger(body, body.value(node), node, role);
  const [low, high] = boundsOf(code);
  const isPlain = type.bits === 64 && low > -(2n ** 62n) && high < 2n ** 63n;
  const count = body.remember(isPlain ? code : exact(value(type, code)), "count");
  body.check(compare(">=", count, ZERO), "its size is negative");
  return count;
}

function declaredCount(body: Body, { length, count }: ArrayType): Expression {
  return length === null && count ? countOf(body, count) : c.integer(length ?? 0);
}

/** The elements up to the next boundary. */
function paddingOf(body: Body, { element }: ArrayType, boundary: Expression): Expression {
  body.check(compare(">", boundary, ZERO), "its alignment is not positive");
  if (boundary.kind === "IntLiteral" && boundary.value <= 0n) return ZERO;
  const over = arithmetic("%", bitOffset, boundary);
  const bits = body.keep(arithmetic("%", arithmetic("-", boundary, over), boundary), "gap");
  const each = wireSizeOf(element).least;
  if (each === 1) return bits;
  const isWhole = each === 8 && boundary.kind === "IntLiteral" && boundary.value % 8n === 0n;
  body.check(
    isWhole ? ALIGNED : compare("==", arithmetic("%", bits, number(each)), ZERO),
    "the padding is not whole elements",
  );
  return body.keep(arithmetic("/", bits, number(each)), "count");
}

/** Tells packing what is sure to hold after padding. */
function noteAlignment(body: Body, ending: Ending | undefined): void {
  if (
    ending?.kind === "alignment" &&
    ending.bits.kind === "IntLiteral" &&
    ending.bits.value % 8n === 0n
  ) {
    body.add(c.store(io.bit, c.zero(U8)));
  }
}

function checkRange(body: Body, { count }: ArrayType, code: Expression): void {
  if (count?.kind !== "Range") return;
  if (count.low)
    body.check(
      compare(">=", c.lengthOf(code), body.integer(count.low, "a bound")),
      "has too few elements",
    );
  if (count.high)
    body.check(
      compare("<=", c.lengthOf(code), body.integer(count.high, "a bound")),
      "has too many elements",
    );
}

export function readArray(body: Body, type: ArrayType, site: Site, read: Read): Expression {
  const { ending } = site;
  if (type.element.kind === "format") body.unit.layoutOf(type.element.format);
  const element = (index: Expression): Expression =>
    body.traced(index, () =>
      read(body, type.element, { at: site.at, name: "item", wireType: site.wireType }),
    );
  let code: Expression;
  if (!isOpen(type)) code = readCounted(body, type, declaredCount(body, type), site, element);
  else if (ending?.kind === "alignment")
    code = readCounted(body, type, paddingOf(body, type, ending.bits), site, element);
  else if (ending?.kind === "magic") code = readUntil(body, type, ending.bytes, site, element);
  else code = readRest(body, type, ending?.bits ?? ZERO, site, element);
  noteAlignment(body, ending);
  checkRange(body, type, code);
  return code;
}

function elementBits({ element }: ArrayType, { wireType }: Site): number {
  return wireSizeOf(element.kind === "enum" && wireType ? wireType : element).least;
}

function readCounted(
  body: Body,
  type: ArrayType,
  count: Expression,
  site: Site,
  element: (index: Expression) => Expression,
): Expression {
  const storage = storageOf(type);
  if (storage.kind === "BytesType") {
    // A size may have only 32 bits, so a larger count is checked before it becomes one.
    if (boundsOf(count)[1] >= 2n ** 32n) body.check(compare("<=", count, bytesAhead), TRUNCATED);
    return readStep(body, site.name, storage, assume(count, SIZE));
  }
  const least = elementBits(type, site);
  if (storage.kind === "ListType" && least > 0) {
    body.check(compare("<=", count, arithmetic("/", bitsLeft, number(least))), TRUNCATED);
  }
  const counted = (index: Expression): Expression => {
    const start = body.keep(bitOffset, "start");
    const item = element(index);
    const idle = [
      c.assert(
        compare("<", io.idle, number(MAX_IDLE_ELEMENTS)),
        body.field,
        "too many elements take no input",
      ),
      c.store(io.idle, offset(io.idle, "+", number(1))),
    ];
    body.add(c.when(compare("<=", bitOffset, start), idle));
    return item;
  };
  return buildArray(
    body,
    storage,
    count,
    least === 0 && storage.kind === "ListType" ? counted : element,
    site.name,
  );
}

/** Appends elements for as long as `goesOn`, which may add statements of its own, says so. */
function readWhile(
  body: Body,
  type: ArrayType,
  site: Site,
  goesOn: () => Expression,
  element: (index: Expression) => Expression,
): Expression {
  const list = body.fresh(c.zero(listOf(storageOf(type.element))), site.name);
  const condition = c.after(...body.stage(goesOn));
  const [steps] = body.stage(() => {
    const start = elementBits(type, site) === 0 && body.keep(bitOffset, "start");
    const item = element(c.lengthOf(list));
    if (start) body.check(compare(">", bitOffset, start), "an element takes no input");
    body.add(c.append(list, item));
  });
  body.add(c.loop(condition, steps));
  return storageOf(type).kind === "BytesType" ? asBytes(body, list) : list;
}

function readRest(
  body: Body,
  type: ArrayType,
  tail: Expression,
  site: Site,
  element: (index: Expression) => Expression,
): Expression {
  const hasTail = tail.kind !== "IntLiteral" || tail.value > 0n;
  if (storageOf(type).kind !== "BytesType") {
    const list = readWhile(body, type, site, () => compare(">", bitsLeft, tail), element);
    if (hasTail) body.check(compare("==", bitsLeft, tail), TRUNCATED);
    return list;
  }
  if (!hasTail) {
    body.check(ALIGNED, TRUNCATED);
    return readStep(body, site.name, BYTES, body.keep(bytesAhead, "count"));
  }
  body.check(compare(">=", bitsLeft, tail), TRUNCATED);
  const bits = body.keep(
    assume(arithmetic("-", bitsLeft, tail), bitsLeft.type as ir.IntType),
    "spare",
  );
  body.check(compare("==", arithmetic("&", bits, number(7)), ZERO), TRUNCATED);
  return readStep(
    body,
    site.name,
    BYTES,
    body.keep(assume(arithmetic(">>", bits, number(3)), SIZE), "count"),
  );
}

function readUntil(
  body: Body,
  type: ArrayType,
  magic: Uint8Array,
  site: Site,
  element: (index: Expression) => Expression,
): Expression {
  const oneByOne = (): Expression =>
    readWhile(body, type, site, () => c.not(body.excursion(() => readMagic(body, magic))), element);
  if (storageOf(type).kind !== "BytesType") return oneByOne();
  const result = body.keep(c.zero(BYTES), site.name);
  const [searched] = body.stage(() => {
    const count = body.keep(
      c.call(runtime.findBytes, [c.call(runtime.view, [io.position, bytesAhead]), c.bytes(magic)]),
      "count",
    );
    body.add(c.store(result, readStep(body, "found", BYTES, count)));
  });
  body.add(c.when(ALIGNED, searched, body.stage(() => body.add(c.store(result, oneByOne())))[0]));
  return result;
}

export function writeArray(
  body: Body,
  type: ArrayType,
  given: Expression,
  site: Site,
  write: Write,
): void {
  const { ending } = site;
  const code = body.remember(given, "items");
  const length = c.lengthOf(code);
  const each = (before?: () => void): void =>
    body.repeat(length, (index) => {
      before?.();
      const inner = {
        at: site.at,
        name: "item",
        wireType: site.wireType,
        isPut: site.isPut === true,
      };
      body.traced(index, () =>
        write(body, type.element, c.element(code, assume(index, SIZE)), inner),
      );
    });
  const all = (): void => (code.type.kind === "BytesType" ? writeStep(body, code) : each());

  if (code.type.kind === "ArrayType" && c.rootOf(code)) checkFit(body, code);
  if (!isOpen(type) && !site.isPut) {
    body.check(
      compare("==", length, declaredCount(body, type)),
      mustHaveElements(type.length ?? body.textOf(type.count ?? site.at)),
    );
  }
  checkRange(body, type, code);
  if (ending?.kind === "alignment") {
    const count = paddingOf(body, type, ending.bits);
    const zero = c.zero(storageOf(type.element));
    const [zeros] = body.stage(() =>
      body.repeat(count, () => write(body, type.element, zero, { at: site.at, name: "item" })),
    );
    body.add(c.when(compare("==", length, count), body.stage(all)[0], zeros));
    noteAlignment(body, ending);
  } else if (ending?.kind === "magic") writeUntil(body, code, ending.bytes, each);
  else all();
}

/** Writes the magic too, for a moment, to see that it occurs nowhere earlier. */
function writeUntil(
  body: Body,
  code: Expression,
  magic: Uint8Array,
  each: (before: () => void) => void,
): void {
  const message = "holds the bytes that end it";
  const [general] = body.stage(() => {
    const starts = body.fresh(c.zero(listOf(bitOffset.type)), "starts");
    each(() => body.add(c.append(starts, bitOffset)));
    body.excursion(() => {
      writeStep(body, c.bytes(magic));
      // An encoder's window may have no end, and reading back needs one.
      const end = body.keep(io.end, "outer_end");
      body.add(c.store(io.end, offset(io.position, "+", number(1))));
      body.repeat(c.lengthOf(starts), (index) => {
        const start = body.keep(c.element(starts, assume(index, SIZE)), "start");
        body.add(c.store(io.position, assume(arithmetic(">>", start, number(3)), SIZE)));
        body.add(c.store(io.bit, assume(arithmetic("&", start, number(7)), U8)));
        body.add(c.store(io.lsb, orderFor(body).lsb));
        body.check(c.not(readMagic(body, magic)), message);
      });
      body.add(c.store(io.end, end));
      return c.FALSE;
    });
  });
  if (code.type.kind !== "BytesType") return body.addAll(general);
  const [searched] = body.stage(() => {
    const start = body.keep(io.position, "start");
    writeStep(body, code);
    body.excursion(() => {
      writeStep(body, c.bytes(magic));
      const found = c.call(runtime.findBytes, [
        c.call(runtime.view, [start, offset(io.position, "-", start)]),
        c.bytes(magic),
      ]);
      body.check(compare("==", body.keep(found, "found"), c.lengthOf(code)), message);
      return c.FALSE;
    });
  });
  body.add(c.when(ALIGNED, searched, general));
}
