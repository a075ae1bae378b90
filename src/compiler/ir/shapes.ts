// The fields of each kind of node, as data, in the order in which they run. The walker follows
// them, and templates are checked against them.

import type { Kind, NodeOf } from "./nodes.ts";

export type Shape =
  | "node"
  | "type"
  | "name" // something that is declared elsewhere
  | "own name" // that of the declaration which has this field
  | "data" // what only a hook can use
  | "text" // a string from the source
  | "plain" // a number, a flag or one of Kiln's own words
  | readonly [Shape]
  | Fields;

export interface Fields {
  readonly [field: string]: Shape;
}

type Described<K extends Kind> = Exclude<keyof NodeOf<K>, "kind" | "start" | "end" | "source">;

const FAILURE = { field: "text", back: "plain" } as const;
const TRANSFER = { field: "text", little: "node", lsb: "node", count: "node" } as const;
const OF_VARIANT = { type: "type", operand: "node", variant: "name" } as const;

export const SHAPES: { readonly [K in Kind]: Readonly<Record<Described<K>, Shape>> } = {
  IntType: { bits: "plain", signed: "plain" },
  FloatType: { bits: "plain", keepsBits: "plain" },
  BoolType: {},
  VoidType: {},
  BytesType: { length: "plain" },
  ListType: { element: "type" },
  BoxType: { element: "type" },
  OptionalType: { element: "type" },
  StructType: { declaration: "name" },
  UnionType: { declaration: "name" },
  EnumType: { declaration: "name" },
  TextType: {},
  ArrayType: { element: "type", length: "plain" },
  IntLiteral: { type: "type", value: "plain" },
  FloatLiteral: { type: "type", value: "plain" },
  TextLiteral: { type: "type", value: "text" },
  Read: { type: "type", variable: "name" },
  Element: { type: "type", array: "node", index: "node" },
  Assign: { type: "type", value: "node", target: "node" },
  Unary: { type: "type", operator: "plain", operand: "node" },
  Cast: { type: "type", operand: "node" },
  Chain: { type: "type", first: "node", steps: [{ operator: "plain", operand: "node" }] },
  Logical: { type: "type", operator: "plain", operands: ["node"] },
  Guard: { type: "type", operand: "node", below: "plain", failure: "text" },
  Call: { type: "type", callee: "name", receiver: "node", args: ["node"] },
  Conditional: {
    type: "type",
    arms: [{ form: "plain", condition: "node", value: "node" }],
    otherwise: "node",
  },
  Block: { type: "type", statements: ["node"], value: "node" },
  BoolLiteral: { type: "type", value: "plain" },
  BytesLiteral: { type: "type", value: "data" },
  EnumLiteral: { type: "type", member: "name" },
  ArrayLiteral: { type: "type", elements: ["node"] },
  StructLiteral: { type: "type", fields: [{ field: "name", value: "node" }] },
  Zero: { type: "type" },
  Member: { type: "type", object: "node", field: "name" },
  Binary: {
    type: "type",
    operator: "plain",
    left: "node",
    right: "node",
    wraps: "plain",
    bounds: "data",
  },
  Convert: { type: "type", operand: "node", wraps: "plain" },
  Length: { type: "type", operand: "node" },
  Copy: { type: "type", operand: "node" },
  Wrap: OF_VARIANT,
  Unwrap: OF_VARIANT,
  Holds: OF_VARIANT,
  Evaluate: { value: "node" },
  Let: { variable: "name", value: "node" },
  Clear: { variable: "name" },
  Increment: { amount: "node", variable: "name" },
  While: { condition: "node", body: ["node"] },
  Repeat: { body: ["node"], condition: "node" },
  Store: { value: "node", target: "node" },
  Append: { value: "node", target: "node" },
  If: { arms: [{ condition: "node", body: ["node"] }], otherwise: ["node"] },
  For: { variable: "name", from: "node", to: "node", body: ["node"] },
  Break: {},
  Continue: {},
  Return: { value: "node" },
  Fail: { ...FAILURE, message: "text" },
  Assert: { condition: "node", ...FAILURE, message: "text", stated: "text" },
  CheckFit: { value: "node", ...FAILURE },
  Attempt: { body: ["node"], recovery: ["node"] },
  Excursion: { body: ["node"] },
  Input: { ...TRANSFER, variable: "name" },
  Output: { ...TRANSFER, value: "node" },
  Field: { name: "own name", type: "type" },
  Struct: { name: "own name", role: "plain", fields: ["node"], wire: "data", bits: "plain" },
  Union: { name: "own name", variants: [{ name: "own name", struct: "name" }] },
  Enum: {
    name: "own name",
    base: "type",
    members: [{ name: "own name", value: "plain", last: "plain", label: "text" }],
  },
  Global: { variable: "name", initial: "node" },
  Function: {
    name: "own name",
    symbol: "plain",
    linkage: "plain",
    parameters: ["name"],
    result: "type",
    locals: ["name"],
    body: "node",
    statements: ["node"],
    role: "plain",
    owner: "name",
    self: "name",
    effects: {
      fails: "plain",
      allocates: "plain",
      usesStream: "plain",
      usesState: "plain",
      changesSelf: "plain",
    },
    unused: ["name"],
  },
  Program: {
    enums: ["node"],
    structs: ["node"],
    globals: ["node"],
    functions: ["node"],
    language: "plain",
    state: "data",
    entry: "name",
    isStructured: "plain",
  },
};

export function isKind(name: string): name is Kind {
  return Object.hasOwn(SHAPES, name);
}

export function isList(shape: Shape): shape is readonly [Shape] {
  return Array.isArray(shape);
}

/** Reads a field that a Shape has vouched for. */
export function fieldOf(owner: unknown, field: string): unknown {
  return (owner as Record<string, unknown>)[field];
}
