// Subranges, and the other arguments that say where a field's bytes are.

import * as c from "../ir/compose.ts";
import { assume, compare, exactly, offset } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import {
  ALIGNED,
  checkpoint,
  io,
  MAX_OUTPUT_BYTES,
  runtime,
  TOO_LARGE,
  TRUNCATED,
} from "../ir/stream.ts";
import { SIZE, U8 } from "../ir/types.ts";
import { countOf } from "./arrays.ts";
import type * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { asBytes } from "./conversions.ts";
import { reject } from "./fault.ts";
import { advances, type FieldArguments } from "./field-arguments.ts";
import { noteInputSize } from "./retries.ts";
import { isBytes } from "./types.ts";

const UNALIGNED = "a subrange must start on a byte boundary";

/** Sets the window to run from the cursor for `size` bytes, and gives the way back. */
function narrow(
  body: Body,
  size: ir.Expression | null,
  extra: readonly ir.Member[] = [],
): readonly ir.Statement[] {
  const { save, restore } = checkpoint([io.start, io.end, ...extra]);
  body.addAll([...save, c.store(io.start, io.position)]);
  if (size) body.add(c.store(io.end, offset(io.position, "+", size)));
  return restore;
}

function moveTo(body: Body, position: ir.Expression): void {
  body.addAll([c.store(io.position, assume(position, SIZE)), c.store(io.bit, c.zero(U8))]);
}

export function decodeWithin(
  body: Body,
  args: FieldArguments,
  work: () => ir.Expression,
): ir.Expression {
  const { window, source } = args;
  if (advances(args)) return window ? decodeWindow(body, window.size, work) : work();
  const given = source && body.value(source);
  if (given && !isBytes(given.type))
    reject("type-mismatch", "`input` can be set to a subrange or to bytes", source);
  const bytes = given && body.keep(asBytes(body, given.code), "source");
  const at = window?.at && countOf(body, window.at, "an offset");
  return body.excursion(() => {
    if (!bytes && !at) return window ? decodeWindow(body, window.size, work) : work();
    const { save, restore } = checkpoint([io.start, io.end]);
    const input = body.keep(c.call(runtime.wholeInput), "whole");
    body.addAll(save);
    if (bytes) {
      noteInputSize(body);
      body.add(c.run(c.call(runtime.setInput, [bytes])));
    }
    if (at) body.check(compare("<=", at, c.lengthOf(input)), TRUNCATED);
    body.addAll([c.store(io.start, c.integer(0)), c.store(io.end, c.lengthOf(bytes ?? input))]);
    moveTo(body, at ?? c.integer(0));
    const code = bytes
      ? body.untraced(work)
      : decodeWindow(body, window?.size as ast.Expression, work);
    if (bytes) body.add(c.run(c.call(runtime.setInput, [input])));
    body.addAll(restore);
    return code;
  });
}

function decodeWindow(
  body: Body,
  sizeNode: ast.Expression,
  work: () => ir.Expression,
): ir.Expression {
  body.check(ALIGNED, UNALIGNED);
  const ahead = offset(io.end, "-", io.position);
  let size: ir.Expression | null = null;
  if (sizeNode.kind !== "Range") {
    size = countOf(body, sizeNode, "a size");
    body.check(compare("<=", size, ahead), TRUNCATED);
  } else if (sizeNode.high) {
    const most = countOf(body, sizeNode.high, "a size");
    size = c.choose([[compare("<", most, ahead), assume(most, SIZE)]], ahead);
  }
  const restore = narrow(body, size);
  const code = work();
  moveTo(body, io.end);
  body.addAll(restore);
  return code;
}

export function encodeWithin(body: Body, { window }: FieldArguments, work: () => unknown): void {
  if (!window) return void work();
  const limited = (node: ast.Expression, role: string): ir.Expression => {
    const number = countOf(body, node, role);
    body.check(compare("<=", number, exactly(BigInt(MAX_OUTPUT_BYTES))), TOO_LARGE);
    return number;
  };
  const fill = (): void => {
    body.check(ALIGNED, UNALIGNED);
    const { size } = window;
    if (size.kind === "Range") {
      const most = size.high && countOf(body, size.high, "a size");
      const restore = narrow(body, null);
      work();
      if (most)
        body.check(
          compare("<=", offset(io.position, "-", io.start), most),
          "overflows its subrange",
        );
      body.check(c.test("==", io.bit, c.zero(U8)), "does not fill its subrange");
      body.addAll([c.store(io.bit, c.zero(U8)), ...restore]);
      return;
    }
    const restore = narrow(body, limited(size, "a size"), [io.bounded]);
    body.add(c.store(io.bounded, c.TRUE));
    work();
    body.check(
      c.logical("&&", [compare("==", io.position, io.end), c.test("==", io.bit, c.zero(U8))]),
      "does not fill its subrange exactly",
    );
    body.addAll([c.store(io.bit, c.zero(U8)), ...restore]);
  };
  if (!window.at) return fill();
  const at = limited(window.at, "an offset");
  body.excursion(() => {
    moveTo(body, at);
    fill();
    return c.FALSE;
  });
}
