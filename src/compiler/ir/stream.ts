// What every back end's runtime provides to decoders and encoders: one stream, and these functions.

import { declareFunction, NO_EFFECTS, variable } from "./build.ts";
import { define, member, NOWHERE, store, temporary, use } from "./compose.ts";
import type * as ir from "./nodes.ts";
import { BOOL, BYTES, intType, listOf, SIZE, structType, TEXT, U8, U32, VOID } from "./types.ts";

const FIELDS = {
  /** The cursor: whole bytes, then the bits used of the next, and how those were packed. */
  position: SIZE,
  bit: U8,
  lsb: BOOL,
  /** The window. When encoding, its end is known only if it is `bounded`. */
  start: SIZE,
  end: SIZE,
  bounded: BOOL,
  /** The recursive calls in progress. */
  depth: SIZE,
  /** The array elements so far that took no input. */
  idle: SIZE,
  /** The trials so far that failed, and the size of the largest input that was noted for them. */
  retries: SIZE,
  largest: SIZE,
};

const STREAM_STRUCT: ir.Struct = {
  kind: "Struct",
  ...NOWHERE,
  name: "Stream",
  role: "state",
  fields: Object.entries(FIELDS).map(([name, type]) => ({ kind: "Field", ...NOWHERE, name, type })),
  wire: [],
};

export const STREAM = variable("io", structType(STREAM_STRUCT), "reference");

export const io = Object.fromEntries(
  STREAM_STRUCT.fields.map((field) => [field.name, member(use(STREAM), field)]),
) as Record<keyof typeof FIELDS, ir.Member>;

/** Statements that keep some fields of the stream, and those that put them back. */
export function checkpoint(
  places: readonly ir.Member[],
): Record<"save" | "restore", ir.Statement[]> {
  const kept = places.map((place) => ({
    place,
    variable: temporary(`outer_${place.field.name}`, place.type),
  }));
  return {
    save: kept.map(({ place, variable }) => define(variable, place)),
    restore: kept.map(({ place, variable }) => store(place, use(variable))),
  };
}

/** Packing knows this test by identity, and settles it wherever it can. */
export const ALIGNED: ir.Binary = {
  kind: "Binary",
  type: BOOL,
  ...NOWHERE,
  operator: "==",
  left: io.bit,
  right: { kind: "IntLiteral", type: U8, ...NOWHERE, value: 0n },
  wraps: false,
};

export const TRUNCATED = "the input ends too soon";
export const MIXED_PACKING = "the bit order changes inside a byte";
export const TOO_LARGE = "the output would be too large";
export const MAX_OUTPUT_BYTES = 2 ** 30;

export function builtin(
  name: string,
  parameters: readonly ir.Type[],
  result: ir.Type,
  effects: Partial<ir.Effects> = {},
): ir.FunctionDeclaration {
  const variables = parameters.map((type) => variable("x", type, "parameter"));
  const declared = declareFunction({ name, ...NOWHERE }, "builtin", variables, result);
  return { ...declared, effects: { ...NO_EFFECTS, ...effects } };
}

const LOOKS = { usesStream: true };
const READS = { usesStream: true, fails: true };
const WRITES = { ...READS, allocates: true };
const BIT_COUNT = intType(52);

export const runtime = {
  /** Moves past a run of fields and gives its position. The text is `Format.a:16 b:8`, in bits. */
  take: builtin("take", [SIZE, TEXT], SIZE, READS),
  /** Makes room to write, moves past it, and gives its position. */
  reserve: builtin("reserve", [SIZE, TEXT], SIZE, WRITES),
  /** Up to 32 bits. */
  readBits: builtin("readBits", [U8, BOOL, TEXT], U32, READS),
  writeBits: builtin("writeBits", [U32, U8, BOOL, TEXT], VOID, WRITES),
  writeBytes: builtin("writeBytes", [BYTES, TEXT], VOID, WRITES),
  /** Bytes of the stream, by position and length. */
  view: builtin("view", [SIZE, SIZE], BYTES, LOOKS),
  bitOffset: builtin("bitOffset", [], BIT_COUNT, LOOKS),
  bitsLeft: builtin("bitsLeft", [], BIT_COUNT, LOOKS),
  wholeInput: builtin("wholeInput", [], BYTES, LOOKS),
  /** Changes the bytes, and leaves the cursor and the window alone. */
  setInput: builtin("setInput", [BYTES], VOID, LOOKS),
  sameBytes: builtin("sameBytes", [BYTES, BYTES], BOOL),
  /** Where the second first occurs in the first, or else the first's length. */
  findBytes: builtin("findBytes", [BYTES, BYTES], SIZE),
  toBytes: builtin("toBytes", [listOf(U8)], BYTES, { allocates: true }),
};

/** These record where each field lies. Only the inspector has them. */
export const tracing = {
  enterField: builtin("enterField", [TEXT], VOID, LOOKS),
  enterElement: builtin("enterElement", [SIZE], VOID, LOOKS),
  leaveField: builtin("leaveField", [], VOID, LOOKS),
  markSpans: builtin("markSpans", [], SIZE, LOOKS),
  dropSpans: builtin("dropSpans", [SIZE], VOID, LOOKS),
};

const WORDS = new Map<string, ir.FunctionDeclaration>();

/** `load16be(at)`, `store32le(at, value)` and the like, on bytes that are known to be there. */
export function word(
  verb: "load" | "store",
  bits: number,
  little: boolean,
): ir.FunctionDeclaration {
  const name = `${verb}${bits}${bits === 8 ? "" : little ? "le" : "be"}`;
  const type = intType(bits);
  const declared =
    WORDS.get(name) ??
    (verb === "load"
      ? builtin(name, [SIZE], type, LOOKS)
      : builtin(name, [SIZE, type], VOID, LOOKS));
  WORDS.set(name, declared);
  return declared;
}

export function floatFromBits(type: ir.FloatType): ir.FunctionDeclaration {
  return builtin(`toFloat${type.bits}`, [intType(type.bits)], type);
}

export function floatToBits(type: ir.FloatType): ir.FunctionDeclaration {
  return builtin(`fromFloat${type.bits}`, [type], intType(type.bits));
}
