// The fields of each kind of node, as data, in the order in which they run. The walker follows
// them, and templates are checked against them.

import type { Kind, NodeOf } from "./nodes.ts";

export type Shape =
  | "node"
  | "type"
  | "name" // a variable or a function that is declared elsewhere
  | "own name" // that of the function which has this field
  | "text" // a string from the source
  | "plain" // a number, a flag or one of Kiln's own words
  | readonly [Shape]
  | Fields;

export interface Fields {
  readonly [field: string]: Shape;
}

type Described<K extends Kind> = Exclude<keyof NodeOf<K>, "kind" | "start" | "end" | "source">;

export const SHAPES: { readonly [K in Kind]: Readonly<Record<Described<K>, Shape>> } = {
  IntType: { bits: "plain", signed: "plain" },
  FloatType: { bits: "plain" },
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
  Call: { type: "type", callee: "name", args: ["node"] },
  Conditional: {
    type: "type",
    arms: [{ form: "plain", condition: "node", value: "node" }],
    otherwise: "node",
  },
  Block: { type: "type", statements: ["node"], value: "node" },
  Evaluate: { value: "node" },
  Let: { variable: "name", value: "node" },
  Clear: { variable: "name" },
  Increment: { amount: "node", variable: "name" },
  While: { condition: "node", body: ["node"] },
  Repeat: { body: ["node"], condition: "node" },
  Global: { variable: "name", initial: "node" },
  Function: {
    name: "own name",
    symbol: "plain",
    linkage: "plain",
    parameters: ["name"],
    result: "type",
    locals: ["name"],
    body: "node",
  },
  Program: { globals: ["node"], functions: ["node"] },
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
