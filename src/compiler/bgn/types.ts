// The language's types: their names, their sizes on the wire, and how the IR stores them.

import type * as ir from "../ir/nodes.ts";
import * as irTypes from "../ir/types.ts";
import { quote } from "../source/wording.ts";
import type { ArrayType, NumberType, Size, Type } from "./model.ts";

export const BOOL: Type = { kind: "bool" };
export const VOID: Type = { kind: "void" };
export const BYTE = int(8);
export const U64 = int(64);
export const I64 = int(64, true);

export const MAX_INT_BITS = 4096;
export const MAX_STORED_BYTES = 2 ** 20;
/** A larger array is allocated, and only once the input is seen to hold it. */
const MAX_INLINE_BYTES = 4096;

export function int(bits: number, signed = false): NumberType {
  return { kind: "int", bits, signed, little: null };
}

export function arrayOf(element: Type, length: number | null): ArrayType {
  return { kind: "array", element, length, count: null, changes: false };
}

export function numberTypeNamed(name: string): NumberType | undefined {
  const [, letter, order, digits] = /^([uif])([bl]?)([1-9]\d*)$/.exec(name) ?? [];
  if (!letter) return undefined;
  const kind = letter === "f" ? "float" : "int";
  return {
    kind,
    bits: Number(digits),
    signed: letter === "i",
    little: order ? order === "l" : null,
  };
}

/** An integer that can be computed with. */
export function isInteger(type: Type): type is NumberType & { readonly kind: "int" } {
  return type.kind === "int" && type.bits <= 64;
}

export function isByte(type: Type): boolean {
  return type.kind === "int" && type.bits === 8 && !type.signed;
}

export function isBytes(type: Type): type is ArrayType & { readonly element: NumberType } {
  return type.kind === "array" && isByte(type.element);
}

export function nameOf(type: Type): string {
  switch (type.kind) {
    case "int":
    case "float": {
      const order = type.little === null ? "" : type.little ? "l" : "b";
      return `${type.kind === "float" ? "f" : type.signed ? "i" : "u"}${order}${type.bits}`;
    }
    case "array":
      return `[${type.length ?? ""}]${nameOf(type.element)}`;
    case "format":
      return type.format.struct.name;
    case "enum":
      return type.ir.declaration.name;
    default:
      return type.kind;
  }
}

export function shown(type: Type): string {
  return quote(nameOf(type));
}

/** Byte order and the lengths of arrays do not count. */
export function isAlike(a: Type, b: Type): boolean {
  if (a.kind === "array") return b.kind === "array" && isAlike(a.element, b.element);
  if (a.kind === "format") return b.kind === "format" && a.format === b.format;
  if (a.kind === "enum") return a === b;
  if (a.kind !== b.kind) return false;
  return !("bits" in a && "bits" in b) || (a.bits === b.bits && a.signed === b.signed);
}

/** Whether the two have a common type. */
export function isRelated(a: Type, b: Type): boolean {
  return isAlike(a, b) || (isInteger(a) && isInteger(b));
}

/** The type of `a | b`. */
export function wider(a: NumberType, b: NumberType): NumberType {
  return a.signed === b.signed ? int(Math.max(a.bits, b.bits), a.signed) : I64;
}

export function intStorage({ bits, signed }: NumberType): ir.IntType {
  return irTypes.intType(bits, signed);
}

const STORAGE = new WeakMap<Type, ir.Type>();

/** A format that is held by value must have been laid out, or at least begun. */
export function storageOf(type: Type): ir.Type {
  const stored = STORAGE.get(type) ?? chooseStorage(type);
  STORAGE.set(type, stored);
  return stored;
}

function chooseStorage(type: Type): ir.Type {
  switch (type.kind) {
    case "int":
      return type.bits > 64
        ? { kind: "BytesType", length: Math.ceil(type.bits / 8) }
        : intStorage(type);
    case "float":
      return { kind: "FloatType", bits: type.bits as 16 | 32 | 64, keepsBits: true };
    case "bool":
      return irTypes.BOOL;
    case "void":
      return irTypes.VOID;
    case "magic":
      return irTypes.BYTES;
    case "enum":
      return type.ir;
    case "format":
      return irTypes.structType(type.format.struct);
    case "array": {
      const { length } = type;
      if (isByte(type.element) && !type.changes) {
        return length && length <= MAX_STORED_BYTES ? { kind: "BytesType", length } : irTypes.BYTES;
      }
      const element = storageOf(type.element);
      const isOpen = type.element.kind === "format" && !type.element.format.isLaidOut;
      const isInline = length && !isOpen && length * footprintOf(element) <= MAX_INLINE_BYTES;
      return isInline ? { kind: "ArrayType", element, length } : irTypes.listOf(element);
    }
  }
}

const FOOTPRINTS = new WeakMap<object, number>();

/** Roughly the bytes that a value takes in C, apart from what it points to. */
export function footprintOf(type: ir.Type): number {
  if (type.kind === "IntType") return irTypes.storageBits(type) / 8;
  if (type.kind === "ArrayType") return type.length * footprintOf(type.element);
  if (type.kind !== "StructType" && type.kind !== "UnionType")
    return type.kind === "ListType" ? 24 : 8;
  const combine = type.kind === "UnionType" ? Math.max : (a: number, b: number) => a + b;
  const known = FOOTPRINTS.get(type.declaration);
  const bytes =
    known ?? irTypes.partsOf(type).reduce((all, part) => combine(all, footprintOf(part)), 1);
  FOOTPRINTS.set(type.declaration, bytes);
  return bytes;
}

export const NOTHING: Size = { least: 0, isExact: true };
export const ANY_SIZE: Size = { least: 0, isExact: false };

/** A format that is not yet laid out may have any size. */
export function wireSizeOf(type: Type): Size {
  switch (type.kind) {
    case "int":
    case "float":
      return { least: type.bits, isExact: true };
    case "magic":
      return { least: type.bytes.length * 8, isExact: true };
    case "enum":
      return type.wire ? wireSizeOf(type.wire) : ANY_SIZE;
    case "format":
      return (type.format.isLaidOut && type.format.layout?.size) || ANY_SIZE;
    case "array": {
      if (type.length === null) return ANY_SIZE;
      const { least, isExact } = wireSizeOf(type.element);
      return sized(least * type.length, isExact);
    }
    default:
      return type.kind === "void" ? NOTHING : ANY_SIZE;
  }
}

export function sized(bits: number, isExact: boolean): Size {
  const most = 2 ** 52;
  return { least: Math.min(bits, most), isExact: isExact && bits <= most };
}
