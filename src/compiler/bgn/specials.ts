// `input`, `output` and `config`.

import * as c from "../ir/compose.ts";
import { arithmetic, boundsOf, compare, exactly, offset, within } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { io, runtime } from "../ir/stream.ts";
import type { Span } from "../source/source-file.ts";
import { didYouMean, quote } from "../source/wording.ts";
import type * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { defer, reject } from "./fault.ts";
import type { Type, Value } from "./model.ts";
import { ORDER_CONSTANTS } from "./order.ts";
import { arrayOf, BYTE, int, intStorage, shown, storageOf, U64 } from "./types.ts";
import { NO_VALUE, stored, untyped, value } from "./values.ts";
import { read, write } from "./wire.ts";

const NAMES = [
  "get",
  "peek",
  "backward",
  "offset",
  "bit_offset",
  "remain",
  "scope_length",
  "endian",
  "bit_order",
];

function bytesLeft(): ir.Expression {
  return arithmetic(">>", c.call(runtime.bitsLeft), exactly(3n));
}

export function specialValue(body: Body, path: string, at: Span): Value {
  const constant = ORDER_CONSTANTS[path];
  if (constant !== undefined) return untyped(constant);
  const current = (code: ir.Expression, needsWindow = false): Value => {
    body.useWire(needsWindow ? "in a subrange" : "always", path);
    return value(U64, body.keep(code, path.slice("input.".length)));
  };
  switch (path) {
    case "input.offset":
      return current(io.position);
    case "input.bit_offset":
      return current(c.call(runtime.bitOffset));
    case "input.remain":
      return current(bytesLeft(), true);
    case "input.scope_length":
      // Outside a subrange, an encoder's end is 0.
      return current(
        body.direction === "encode"
          ? c.choose([[io.bounded, offset(io.end, "-", io.start)]], c.integer(0))
          : offset(io.end, "-", io.start),
        true,
      );
    default:
      return unknownSpecial(path, at);
  }
}

export function unknownSpecial(path: string, at: Span): never {
  const known = [
    ...NAMES.map((name) => `input.${name}`),
    "output.put",
    ...Object.keys(ORDER_CONSTANTS),
  ];
  const message = path.startsWith("config")
    ? `${quote(path)} is metadata, and has no value`
    : `${quote(path)} has no meaning here`;
  return defer("unknown-builtin", message, at, didYouMean(path, known));
}

export function specialCall(body: Body, path: string, node: ast.Call): Value {
  const [first, second] = node.args;
  const allow = (most: number): void => {
    if (node.args.length > most)
      reject(
        "wrong-argument-count",
        `too many arguments for ${quote(path)}`,
        node.args[most] ?? node,
      );
  };
  switch (path) {
    case "input.get":
    case "input.peek":
      allow(2);
      return get(body, path, typeToGet(body, first, second), node);
    case "output.put": {
      allow(1);
      const given = body.value(
        first ?? reject("wrong-argument-count", "`output.put` takes a value", node),
      );
      body.useWire("always", path);
      if (body.direction === "decode") body.check(c.FALSE, "output.put cannot run while decoding");
      else put(body, given, node);
      return NO_VALUE;
    }
    case "input.backward": {
      allow(1);
      const count = first
        ? body.remember(body.integer(first, "a distance"), "distance")
        : exactly(1n);
      body.useWire("always", path);
      const isInside = [
        compare(">=", count, exactly(0n)),
        compare("<=", count, offset(io.position, "-", io.start)),
      ];
      body.check(c.logical("&&", isInside), "input.backward leaves the window");
      body.add(c.store(io.position, offset(io.position, "-", count)));
      return NO_VALUE;
    }
    default:
      return unknownSpecial(path, node.callee);
  }
}

function typeToGet(
  body: Body,
  typeNode: ast.Expression | undefined,
  count: ast.Expression | undefined,
): Type {
  const given = typeNode && body.evaluate(typeNode);
  if (given && given.kind !== "type")
    reject(
      "type-mismatch",
      "expected a type",
      typeNode,
      "write a compound type between `<` and `>`",
    );
  const type = given?.type ?? BYTE;
  const isOpen = type.kind === "array" && !type.count;
  if (!count || (count.kind === "Int" && count.value === 1n && !isOpen)) return type;
  return { ...arrayOf(isOpen ? type.element : type, null), count };
}

function get(body: Body, path: string, type: Type, at: Span): Value {
  if (type.kind === "format") body.unit.layoutOf(type.format);
  body.useWire("never", path);
  if (body.direction === "encode") {
    if (path === "input.get" && !body.mayBeUnknown)
      body.check(c.FALSE, "input.get cannot run while encoding");
    return value(type, body.keep(c.zero(storageOf(type)), "unknown"));
  }
  const site = { at, name: type.kind === "format" ? "item" : "next" };
  const take = (): ir.Expression => body.untraced(() => read(body, type, site));
  const code = path === "input.get" ? take() : body.excursion(take);
  return type.kind === "magic" ? value(arrayOf(BYTE, type.bytes.length), code) : value(type, code);
}

function put(body: Body, given: Value, at: Span): void {
  let { type } = given;
  if (given.isUntyped) {
    const bounds = boundsOf(given.code);
    type =
      [8, 16, 32]
        .map((bits) => int(bits, bounds[0] < 0n))
        .find((each) => within(bounds, intStorage(each))) ?? type;
  }
  if (type.kind === "void") reject("type-mismatch", `${shown(type)} cannot be written`, at);
  const whole = (each: Type): Type =>
    each.kind === "array" ? { ...each, element: whole(each.element), count: null } : each;
  const code = stored({ ...given, type });
  // An encoder may change what it is given, or the state that holds it.
  const root = c.rootOf(code);
  const isSafe = type.kind !== "format" || (root && root === body.self);
  const operand = isSafe ? body.remember(code, "value") : body.fresh(c.copy(code), "copy");
  body.untraced(() => write(body, whole(type), operand, { at, name: "value", isPut: true }));
}
