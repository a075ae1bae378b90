// Kiln's typed IR: what every front end produces and every back end reads.
//
// Invariants:
// - Children run in the order of their fields, left to right.
// - Nothing is undefined. Integers wrap, and whatever can fail is wrapped in a Guard.
// - Length is not depth: runs of operators and of `else if` are lists.
// - In MC's IR a condition is an integer, true when it is not zero, and a test yields all ones or
//   zero. In a structured program (see passes/structure.ts) both are of BoolType.
// - An aggregate has one owner: what is stored in a place is either fresh or a Copy.

import type { SourceFile, Span } from "../source/source-file.ts";
import type { Enum, EnumMember, Field, Struct, Type, Union, Variant } from "./types.ts";

export type * from "./types.ts";

/** Both ends are included. */
export type Bounds = readonly [low: bigint, high: bigint];

/** Identity tells variables apart; names may repeat. */
export interface Variable {
  readonly name: string;
  readonly type: Type;
  /** A temporary is declared by Let or For. A reference stands for a value of the caller's. */
  readonly storage: "global" | "parameter" | "local" | "temporary" | "reference";
  assigned: boolean;
  /** A local that may be read before its declaration has run, and must then be zero. */
  readonly startsAsZero: boolean;
  /** What is known of an integer beyond its type. */
  readonly bounds?: Bounds;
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
  /** The place that a method works on. */
  readonly receiver?: Expression | undefined;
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

export interface BoolLiteral extends Value<"BoolLiteral"> {
  readonly value: boolean;
}

export interface BytesLiteral extends Value<"BytesLiteral"> {
  readonly value: Uint8Array;
}

export interface EnumLiteral extends Value<"EnumLiteral"> {
  readonly member: EnumMember;
}

export interface ArrayLiteral extends Value<"ArrayLiteral"> {
  readonly elements: readonly Expression[];
}

/** Gives every field, in order. */
export interface StructLiteral extends Value<"StructLiteral"> {
  readonly fields: readonly { readonly field: Field; readonly value: Expression }[];
}

export interface Member extends Value<"Member"> {
  readonly object: Expression;
  readonly field: Field;
}

/** Both operands have one type, except that a shift's count is less than the left one's width. */
export interface Binary extends Value<"Binary"> {
  readonly operator: BinaryOperator;
  readonly left: Expression;
  readonly right: Expression;
  /** Only then may the result overflow, and the type has 64 bits. */
  readonly wraps: boolean;
  readonly bounds?: Bounds;
}

export interface OfOperand<Kind extends string> extends Value<Kind> {
  readonly operand: Expression;
}

/** Between integers, or between an enum and its base. */
export interface Convert extends OfOperand<"Convert"> {
  /** If so it keeps the low 8, 16, 32 or 64 bits; otherwise the value is known to fit. */
  readonly wraps: boolean;
}

/**
 * Wrap puts a value in a union, a box or an optional; Unwrap is the place of one that is known to be
 * there; Holds tests for that variant, or with none for any value.
 */
export interface OfVariant<Kind extends string> extends OfOperand<Kind> {
  readonly variant: Variant | null;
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
  | Block
  | BoolLiteral
  | BytesLiteral
  | EnumLiteral
  | ArrayLiteral
  | StructLiteral
  | Value<"Zero">
  | Member
  | Binary
  | Convert
  | OfOperand<"Length">
  | OfOperand<"Copy">
  | OfVariant<"Wrap">
  | OfVariant<"Unwrap">
  | OfVariant<"Holds">;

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

export interface Store<Kind extends string = "Store"> extends Span {
  readonly kind: Kind;
  readonly value: Expression;
  readonly target: Expression;
}

export interface If extends Span {
  readonly kind: "If";
  readonly arms: readonly { readonly condition: Expression; readonly body: readonly Statement[] }[];
  readonly otherwise: readonly Statement[];
}

/** Counts up to just below `to`, which the body does not change. */
export interface For extends Span {
  readonly kind: "For";
  readonly variable: Variable;
  readonly from: Expression;
  readonly to: Expression;
  readonly body: readonly Statement[];
}

export interface Return extends Span {
  readonly kind: "Return";
  readonly value: Expression | null;
}

/** Ends the decode or encode in progress, or the innermost Attempt. */
export interface Fail extends Span {
  readonly kind: "Fail";
  readonly field: string;
  readonly message: string;
  /** How many bits before the cursor the fault lies. */
  readonly back: number;
}

export interface Assert extends Omit<Fail, "kind"> {
  readonly kind: "Assert";
  readonly condition: Expression;
  /** The constraint in the source's words, if the source states it. */
  readonly stated: string | null;
}

/** Fails if a number exceeds its width, or an array its length, in a language that allows that. */
export interface CheckFit extends Omit<Fail, "kind" | "message"> {
  readonly kind: "CheckFit";
  readonly value: Expression;
}

/** Runs `recovery` if `body` fails, with the cursor back where it was. */
export interface Attempt extends Span {
  readonly kind: "Attempt";
  readonly body: readonly Statement[];
  readonly recovery: readonly Statement[];
}

/** Puts the cursor back afterwards. Like Input and Output, it is gone once a program is packed. */
export interface Excursion extends Span {
  readonly kind: "Excursion";
  readonly body: readonly Statement[];
}

interface Transfer extends Span {
  readonly field: string;
  /** The order of a whole-byte number at a byte boundary. */
  readonly little: Expression;
  /** The packing of every other. */
  readonly lsb: Expression;
  /** For bytes, how many; a number has the width of its type. */
  readonly count: Expression | null;
}

/** Declares a variable, and reads an integer or bytes into it. */
export interface Input extends Transfer {
  readonly kind: "Input";
  readonly variable: Variable;
}

export interface Output extends Transfer {
  readonly kind: "Output";
  readonly value: Expression;
}

export type Statement =
  | Evaluate
  | Let
  | Clear
  | Increment
  | While
  | Repeat
  | Store
  | Store<"Append">
  | If
  | For
  | (Span & { readonly kind: "Break" })
  | (Span & { readonly kind: "Continue" })
  | Return
  | Fail
  | Assert
  | CheckFit
  | Attempt
  | Excursion
  | Input
  | Output;

export interface Global extends Span {
  readonly kind: "Global";
  readonly variable: Variable;
  /** A constant. Null means zero. */
  readonly initial: Expression | null;
}

/** What a function may do, itself or through those that it calls. */
export interface Effects {
  readonly fails: boolean;
  readonly allocates: boolean;
  readonly usesStream: boolean;
  readonly usesState: boolean;
  readonly changesSelf: boolean;
}

export type Role = "function" | "decode" | "encode" | "getter" | "setter";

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
  /** MC's form, which yields the result. */
  body: Expression | null;
  /** The structured form, which has Return. */
  statements: readonly Statement[] | null;
  readonly role: Role;
  readonly owner: Struct | null;
  readonly self: Variable | null;
  effects: Effects;
  /** The parameters, `self` and the stream among them, that it does not use. */
  unused: readonly Variable[];
}

export interface Program extends Span {
  readonly kind: "Program";
  readonly source: SourceFile;
  readonly language: "mc" | "bgn";
  readonly globals: readonly Global[];
  readonly functions: FunctionDeclaration[];
  readonly enums: readonly Enum[];
  /** In dependency order. */
  readonly structs: readonly (Struct | Union)[];
  /** What all formats share during one decode or encode, and what it starts as. */
  readonly state: { readonly variable: Variable; readonly initial: Expression } | null;
  /** The format that a whole program decodes and encodes. */
  readonly entry: Struct | null;
  readonly isStructured: boolean;
}

export type Declaration = Global | FunctionDeclaration | Field | Struct | Union | Enum | Program;
export type Node = Type | Expression | Statement | Declaration;
export type Kind = Node["kind"];
export type NodeOf<K extends Kind> = Extract<Node, { kind: K }>;
