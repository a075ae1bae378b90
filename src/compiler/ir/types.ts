// The IR's types, and the declarations that give names to some of them.

import type { Span } from "../source/source-file.ts";

export interface IntType {
  readonly kind: "IntType";
  readonly bits: number;
  readonly signed: boolean;
}

export interface FloatType {
  readonly kind: "FloatType";
  readonly bits: 16 | 32 | 64;
  /** Whether a NaN's sign and payload must survive. */
  readonly keepsBits: boolean;
}

export interface Plain<Kind extends string> {
  readonly kind: Kind;
}

export interface Holder<Kind extends string> {
  readonly kind: Kind;
  readonly element: Type;
}

export interface ArrayType extends Holder<"ArrayType"> {
  readonly length: number;
}

/** Bytes that never change, and so may be a view of the input. */
export interface BytesType {
  readonly kind: "BytesType";
  /** The length of the zero value. */
  readonly length: number;
}

export interface Declared<Kind extends string, Declaration> {
  readonly kind: Kind;
  readonly declaration: Declaration;
}

export type TextType = Plain<"TextType">;
export type ListType = Holder<"ListType">;
/** A pointer that owns its value or is null. It is how a struct holds itself. */
export type BoxType = Holder<"BoxType">;
export type StructType = Declared<"StructType", Struct>;
export type UnionType = Declared<"UnionType", Union>;
export type EnumType = Declared<"EnumType", Enum>;

export type Type =
  | IntType
  | FloatType
  | TextType
  | Plain<"BoolType">
  | Plain<"VoidType">
  | BytesType
  | ArrayType
  | ListType
  | BoxType
  | Holder<"OptionalType">
  | StructType
  | UnionType
  | EnumType;

export interface Field extends Span {
  readonly kind: "Field";
  readonly name: string;
  readonly type: Type;
}

/** What a format puts on the wire, in the source's words. */
export type WireItem = WireField | WireBranch;

export interface WireField {
  /** Empty if it has none. */
  readonly name: string;
  /** Its name in JSON, which starts with `$` if the source gives it none of its own. */
  readonly key: string;
  /** Null for what needs no storage, such as magic bytes. */
  readonly field: Field | null;
  readonly type: string;
  /** Null if the size varies. */
  readonly bits: number | null;
  /** Whether the cursor moves past it, which it does not if it is peeked or positioned. */
  readonly advances: boolean;
  readonly magic: Uint8Array | null;
  /** Set if its numbers are wider than 64 bits, and so are held as big-endian bytes. */
  readonly wide: IntType | null;
}

export interface WireBranch {
  readonly key: string;
  readonly field: Field;
  readonly arms: readonly { readonly when: string; readonly variant: Variant | null }[];
}

export interface Struct extends Span {
  readonly kind: "Struct";
  readonly name: string;
  readonly role: "format" | "state" | "variant";
  readonly fields: Field[];
  readonly wire: WireItem[];
  /** Its size on the wire, if that is constant. */
  bits?: number;
}

export interface Variant {
  readonly name: string;
  readonly struct: Struct;
}

/** Holds one of its variants, or nothing. */
export interface Union extends Span {
  readonly kind: "Union";
  readonly name: string;
  readonly variants: Variant[];
}

export interface EnumMember {
  readonly name: string;
  readonly value: bigint;
  /** Above `value` if the member is a range. */
  readonly last: bigint;
  readonly label: string | null;
}

/** Open: it may hold any number of its base type. */
export interface Enum extends Span {
  readonly kind: "Enum";
  readonly name: string;
  readonly base: IntType;
  readonly members: EnumMember[];
}

const INT_TYPES = new Map<number, IntType>();

/** Equal arguments give the same object. */
export function intType(bits: number, signed = false): IntType {
  const key = signed ? -bits : bits;
  const type = INT_TYPES.get(key) ?? { kind: "IntType", bits, signed };
  if (bits <= 64) INT_TYPES.set(key, type);
  return type;
}

export const U8 = intType(8);
export const U32 = intType(32);
export const U64 = intType(64);
export const I64 = intType(64, true);
/** A length or a position in memory. A back end knows it by identity, and may spell it `size_t`. */
export const SIZE: IntType = { kind: "IntType", bits: 48, signed: false };
export const F64: FloatType = { kind: "FloatType", bits: 64, keepsBits: false };
export const TEXT: TextType = { kind: "TextType" };
export const BOOL: Type = { kind: "BoolType" };
export const VOID: Type = { kind: "VoidType" };
export const BYTES: BytesType = { kind: "BytesType", length: 0 };

export function listOf(element: Type): ListType {
  return { kind: "ListType", element };
}

export function structType(declaration: Struct): StructType {
  return { kind: "StructType", declaration };
}

/** The narrowest of 8, 16, 32 and 64 bits that holds the type. */
export function storageBits({ bits }: IntType): number {
  return bits <= 8 ? 8 : 2 ** Math.ceil(Math.log2(bits));
}

/** Whether a value has parts that can be changed in place. */
export function isAggregate(type: Type): boolean {
  return "element" in type || type.kind === "StructType" || type.kind === "UnionType";
}

/** The types that a value holds in its own memory. */
export function partsOf(type: Type): Type[] {
  switch (type.kind) {
    case "ArrayType":
    case "OptionalType":
      return [type.element];
    case "StructType":
      return type.declaration.fields.map((field) => field.type);
    case "UnionType":
      return type.declaration.variants.map(({ struct }) => structType(struct));
    default:
      return [];
  }
}

/** Makes a test of whether a type, or any part of it, satisfies `holds`. */
export function anyPart(holds: (type: Type) => boolean): (type: Type) => boolean {
  const known = new WeakMap<object, boolean>();
  const test = (type: Type): boolean => {
    const key = "declaration" in type ? type.declaration : type;
    const answer = known.get(key) ?? (holds(type) || partsOf(type).some(test));
    known.set(key, answer);
    return answer;
  };
  return test;
}

/** Whether a copy needs memory of its own. */
export const ownsMemory = anyPart(({ kind }) => kind === "ListType" || kind === "BoxType");

export function sameType(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (a.kind !== b.kind || a.kind === "IntType") return false;
  if (a.kind === "ArrayType" && a.length !== (b as ArrayType).length) return false;
  if ("element" in a) return sameType(a.element, (b as typeof a).element);
  if ("declaration" in a) return a.declaration === (b as typeof a).declaration;
  return a.kind !== "FloatType" || a.bits === (b as FloatType).bits;
}
