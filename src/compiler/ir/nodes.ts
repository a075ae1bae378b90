// Kiln's typed IR: what every front end produces and every back end reads.
//
// Invariants:
// - Children run in the order of their fields, left to right.
// - Nothing is undefined. Integers wrap, and whatever can fail is wrapped in a Guard.
// - Length is not depth: runs of operators and of `else if` are lists.
// - A condition is an integer, true when it is not zero. A test yields all ones or zero.

import type { SourceFile, Span } from "../source/source-file.ts";

export interface IntType {
  readonly kind: "IntType";
  readonly bits: number;
  readonly signed: boolean;
}

export interface FloatType {
  readonly kind: "FloatType";
  readonly bits: 64;
}

export interface TextType {
  readonly kind: "TextType";
}

export interface ArrayType {
  readonly kind: "ArrayType";
  readonly element: Type;
  readonly length: number;
}

export type Type = IntType | FloatType | TextType | ArrayType;

export const I64: IntType = { kind: "IntType", bits: 64, signed: true };
export const F64: FloatType = { kind: "FloatType", bits: 64 };
export const TEXT: TextType = { kind: "TextType" };

/** Identity tells variables apart; names may repeat. */
export interface Variable {
  readonly name: string;
  readonly type: Type;
  /** A temporary is bound once, by Let. */
  readonly storage: "global" | "parameter" | "local" | "temporary";
  assigned: boolean;
  /** A local that may be read before its declaration has run, and must then be zero. */
  readonly startsAsZero: boolean;
}

interface Value<Kind extends string> extends Span {
  readonly kind: Kind;
  readonly type: Type;
}

export interface IntLiteral extends Value<"IntLiteral"> {
  readonly value: bigint;
}

export interface FloatLiteral extends Value<"FloatLiteral"> {
  readonly value: number;
}

export interface TextLiteral extends Value<"TextLiteral"> {
  readonly value: string;
}

export interface Read extends Value<"Read"> {
  readonly variable: Variable;
}

/** The index is within bounds. */
export interface Element extends Value<"Element"> {
  readonly array: Expression;
  readonly index: Expression;
}

/** Yields the value that it stores. */
export interface Assign extends Value<"Assign"> {
  readonly value: Expression;
  readonly target: Read | Element;
}

export type UnaryOperator = "-" | "!" | "~" | "sqrt";

export interface Unary extends Value<"Unary"> {
  readonly operator: UnaryOperator;
  readonly operand: Expression;
}

/** To a float it rounds to nearest; to an integer it truncates and saturates, NaN giving 0. */
export interface Cast extends Value<"Cast"> {
  readonly operand: Expression;
}

export type Comparison = "<" | "<=" | ">" | ">=" | "==" | "!=";
export type Arithmetic = "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<<" | ">>";
export type BinaryOperator = Comparison | Arithmetic;

/** An integer divisor is not zero. Shift counts are taken modulo the width. */
export interface Step {
  readonly operator: BinaryOperator;
  readonly operand: Expression;
}

/** Applies each step to the value so far. */
export interface Chain extends Value<"Chain"> {
  readonly first: Expression;
  readonly steps: readonly Step[];
}

/** Stops at the first operand that settles the answer. */
export interface Logical extends Value<"Logical"> {
  readonly operator: "&&" | "||";
  readonly operands: readonly Expression[];
}

/** Yields its operand, or ends the program with `failure`. */
export interface Guard extends Value<"Guard"> {
  readonly operand: Expression;
  /** The operand must lie in 0..below-1 or, when this is null, differ from zero. */
  readonly below: number | null;
  readonly failure: string;
}

export interface Call extends Value<"Call"> {
  readonly callee: FunctionDeclaration;
  readonly args: readonly Expression[];
}

export interface Arm {
  readonly form: "if" | "ternary";
  readonly condition: Expression;
  readonly value: Expression;
}

export interface Conditional extends Value<"Conditional"> {
  readonly arms: readonly Arm[];
  readonly otherwise: Expression;
}

export interface Block extends Value<"Block"> {
  readonly statements: readonly Statement[];
  readonly value: Expression;
}

export type Literal = IntLiteral | FloatLiteral;

export type Expression =
  | Literal
  | TextLiteral
  | Read
  | Element
  | Assign
  | Unary
  | Cast
  | Chain
  | Logical
  | Guard
  | Call
  | Conditional
  | Block;

export interface Evaluate extends Span {
  readonly kind: "Evaluate";
  readonly value: Expression;
}

export interface Let extends Span {
  readonly kind: "Let";
  readonly variable: Variable;
  readonly value: Expression;
}

/** Sets a variable, or every element of an array, to zero. */
export interface Clear extends Span {
  readonly kind: "Clear";
  readonly variable: Variable;
}

export interface Increment extends Span {
  readonly kind: "Increment";
  readonly amount: Expression;
  readonly variable: Variable;
}

export interface While extends Span {
  readonly kind: "While";
  readonly condition: Expression;
  readonly body: readonly Statement[];
}

/** Runs its body, then again for as long as the condition holds. */
export interface Repeat extends Span {
  readonly kind: "Repeat";
  readonly body: readonly Statement[];
  readonly condition: Expression;
}

export type Statement = Evaluate | Let | Clear | Increment | While | Repeat;

export interface Global extends Span {
  readonly kind: "Global";
  readonly variable: Variable;
  /** Null means zero. */
  readonly initial: Literal | null;
}

/**
 * Who defines a function and who may call it. A `builtin` is defined by the back end and a
 * `fallback` by its body; another linked file may replace either.
 */
export type Linkage = "exported" | "private" | "fallback" | "imported" | "builtin";

/** Its span is that of its name. */
export interface FunctionDeclaration extends Span {
  readonly kind: "Function";
  readonly name: string;
  /** The name that a linker sees. */
  symbol: string;
  linkage: Linkage;
  readonly parameters: readonly Variable[];
  readonly result: Type;
  readonly locals: Variable[];
  body: Expression | null;
}

export interface Program extends Span {
  readonly kind: "Program";
  readonly source: SourceFile;
  readonly globals: readonly Global[];
  readonly functions: FunctionDeclaration[];
}

export type Declaration = Global | FunctionDeclaration | Program;
export type Node = Type | Expression | Statement | Declaration;
export type Kind = Node["kind"];
export type NodeOf<K extends Kind> = Extract<Node, { kind: K }>;
