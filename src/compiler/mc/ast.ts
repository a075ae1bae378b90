// MC's syntax tree. Runs of operators, of `else if` and of `var ... in` are lists, so a long
// program is not a deep one.

import type { BinaryOperator } from "../ir/nodes.ts";
import type { Span } from "../source/source-file.ts";

interface Node<Kind extends string> extends Span {
  readonly kind: Kind;
}

export interface Int extends Node<"Int"> {
  readonly value: bigint;
}

export interface Float extends Node<"Float"> {
  readonly value: number;
}

export interface Text extends Node<"String"> {
  readonly value: string;
}

export interface Name extends Node<"Name"> {
  readonly name: string;
}

export interface Call extends Node<"Call"> {
  readonly callee: Name;
  readonly args: readonly Expression[];
}

export interface Index extends Node<"Index"> {
  readonly array: Name;
  readonly bracket: Span;
  readonly index: Expression;
}

export interface Unary extends Node<"Unary"> {
  readonly operator: "-" | "!" | "~";
  readonly operand: Expression;
}

export type Operator = BinaryOperator | "&&" | "||";

/** Its span is that of the operator. */
export interface Operation extends Span {
  readonly operator: Operator;
  readonly operand: Expression;
}

/** Operators of one precedence, grouped to the left. */
export interface Binary extends Node<"Binary"> {
  readonly first: Expression;
  readonly rest: readonly Operation[];
}

export interface Assign extends Node<"Assign"> {
  readonly target: Expression;
  readonly equals: Span;
  readonly value: Expression;
}

export interface Parentheses extends Node<"Parentheses"> {
  readonly inner: Expression;
}

export interface Block extends Node<"Block"> {
  readonly items: readonly Expression[];
  readonly last: Expression;
}

/** Its span is that of the `if` or the `?`. */
export interface Arm extends Span {
  readonly form: "if" | "ternary";
  readonly condition: Expression;
  readonly value: Expression;
}

export interface If extends Node<"If"> {
  readonly arms: readonly Arm[];
  readonly otherwise: Expression;
}

export interface For extends Node<"For"> {
  readonly variable: Name;
  readonly initial: Expression;
  readonly condition: Expression;
  readonly step: Expression | null;
  readonly body: Expression;
}

export interface While extends Node<"While"> {
  readonly condition: Expression;
  readonly body: Expression;
}

export interface Binding {
  readonly name: Name;
  readonly type: Name | null;
  readonly length: Int | null;
  readonly initial: Expression | null;
}

export interface Var extends Node<"Var"> {
  readonly bindings: readonly Binding[];
  readonly body: Expression;
}

export type Expression =
  | Int
  | Float
  | Text
  | Name
  | Call
  | Index
  | Unary
  | Binary
  | Assign
  | Parentheses
  | Block
  | If
  | For
  | While
  | Var;

export interface Parameter {
  readonly name: Name;
  readonly type: Name | null;
}

export interface Prototype extends Node<"Def" | "Extern"> {
  readonly name: Name;
  readonly parameters: readonly Parameter[];
  readonly result: Name | null;
  /** Null for an extern, and for a body with a syntax error. */
  body: (() => Expression) | null;
}

export interface Globals extends Node<"Globals"> {
  readonly bindings: readonly Binding[];
}

export type Item = Prototype | Globals | Expression;

export interface File {
  readonly items: readonly Item[];
  /** Names in text that had a syntax error. They may be declared there, so none is "unknown". */
  readonly unparsedNames: ReadonlySet<string>;
}
