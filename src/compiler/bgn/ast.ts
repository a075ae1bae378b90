// The syntax tree of a .bgn file.

import { isComparison } from "../ir/build.ts";
import type { Span } from "../source/source-file.ts";

interface Node<Kind extends string> extends Span {
  readonly kind: Kind;
}

export interface Name extends Node<"Name"> {
  readonly name: string;
}

export interface Text extends Node<"String"> {
  readonly bytes: Uint8Array;
}

export interface Call extends Node<"Call"> {
  readonly callee: Expression;
  readonly args: readonly Expression[];
}

export interface Member extends Node<"Member"> {
  readonly object: Expression;
  readonly member: Name;
}

export interface Index extends Node<"Index"> {
  readonly array: Expression;
  readonly index: Expression;
}

/** Its span is that of its operator. */
export interface Operation extends Span {
  readonly operator: string;
  readonly operand: Expression;
}

/** A run of operators of one precedence. */
export interface Binary extends Node<"Binary"> {
  readonly first: Expression;
  readonly rest: readonly Operation[];
}

export interface Range extends Node<"Range"> {
  readonly low: Expression | null;
  readonly high: Expression | null;
  readonly inclusive: boolean;
}

export interface Assign extends Node<"Assign"> {
  readonly operator: string;
  readonly target: Expression;
  readonly value: Expression;
}

export interface Arm extends Span {
  /** Conditions, or the patterns of a subject. An `else` has none. */
  readonly tests: readonly Expression[];
  readonly body: Block;
}

/** An `if` or a `match`. */
export interface Branch extends Node<"Branch"> {
  readonly subject: Expression | null;
  readonly arms: readonly Arm[];
  readonly isTrial: boolean;
}

export interface Ternary extends Node<"Ternary"> {
  readonly arms: readonly { readonly condition: Expression; readonly value: Expression }[];
  readonly otherwise: Expression;
}

export type Expression =
  | Name
  | Text
  | Call
  | Member
  | Index
  | Binary
  | Range
  | Assign
  | Branch
  | Ternary
  | (Node<"Int"> & { readonly value: bigint })
  | (Node<"Bool"> & { readonly value: boolean })
  | Node<"Regex">
  | (Node<"Special"> & { readonly name: string })
  | (Node<"Parentheses"> & { readonly inner: Expression })
  | (Node<"TypeValue"> & { readonly type: Type })
  | (Node<"Unary"> & { readonly operator: string; readonly operand: Expression });

export interface NamedType extends Node<"NamedType"> {
  readonly module: Name | null;
  readonly name: Name;
  readonly args: readonly Type[];
}

export interface Format extends Node<"Format"> {
  readonly name: Name | null;
  readonly isState: boolean;
  readonly parameters: readonly Name[];
  readonly body: Block;
}

export type Type =
  | NamedType
  | Format
  | Text
  | Node<"Regex">
  | Node<"FunctionType">
  | (Node<"ArrayType"> & { readonly count: Expression | null; readonly element: Type });

export interface Field extends Node<"Field"> {
  readonly name: Name | null;
  readonly type: Type;
  readonly args: readonly Expression[];
}

export interface Enum extends Node<"Enum"> {
  readonly name: Name;
  readonly base: Type | null;
  readonly members: readonly { readonly name: Name; readonly values: readonly Expression[] }[];
}

export interface Parameter extends Span {
  readonly name: Name | null;
  readonly type: Type;
}

export interface Fn extends Node<"Fn"> {
  readonly name: Name;
  readonly parameters: readonly Parameter[];
  readonly result: Type | null;
  readonly body: Block;
}

export interface For extends Node<"For"> {
  readonly initial: Expression | null;
  readonly condition: Expression | null;
  readonly step: Expression | null;
  readonly body: Block;
}

export interface ForIn extends Node<"ForIn"> {
  readonly name: Name;
  readonly over: Expression;
  readonly body: Block;
}

export type Statement =
  | Expression
  | Field
  | Format
  | Enum
  | Fn
  | For
  | ForIn
  | (Node<"Return"> & { readonly value: Expression | null })
  | Node<"Break">
  | Node<"Continue">;

export type Block = readonly Statement[];

export type AnyNode = Statement | Type;

/** Whether `holds` is true of a node in the tree. It enters formats and functions only if told to. */
export function some(
  tree: unknown,
  holds: (node: AnyNode) => boolean,
  entersDefinitions = false,
): boolean {
  if (typeof tree !== "object" || tree === null || tree instanceof Uint8Array) return false;
  const node = tree as AnyNode;
  if (node.kind !== undefined && holds(node)) return true;
  if (!entersDefinitions && (node.kind === "Format" || node.kind === "Fn")) return false;
  // A member's name is not a use of that name.
  if (node.kind === "Member") return some(node.object, holds, entersDefinitions);
  return Object.values(tree).some((child) => some(child, holds, entersDefinitions));
}

/** Visits every node that `some` would ask about. */
export function each(
  tree: unknown,
  visit: (node: AnyNode) => void,
  entersDefinitions = false,
): void {
  const goOn = (node: AnyNode): boolean => {
    visit(node);
    return false;
  };
  some(tree, goOn, entersDefinitions);
}

/** The type itself, or that of an array's innermost elements. */
export function innermost(type: Type): Type {
  return type.kind === "ArrayType" ? innermost(type.element) : type;
}

export function bare(node: Expression): Expression {
  return node.kind === "Parentheses" ? bare(node.inner) : node;
}

/** `input.bit_order` and the like, as text. */
export function specialPath(node: Expression): string | undefined {
  if (node.kind === "Special") return node.name;
  const head = node.kind === "Member" ? specialPath(node.object) : undefined;
  return head && node.kind === "Member" ? `${head}.${node.member.name}` : undefined;
}

export function isWildcard(node: Expression): boolean {
  return node.kind === "Range" && !node.low && !node.high;
}

export function isDefinition(node: Statement): node is Assign & { readonly target: Name } {
  return node.kind === "Assign" && node.operator.endsWith(":=") && node.target.kind === "Name";
}

/** The name of a field, or the one that `:=` or `::=` defines. */
export function nameDeclaredBy(node: AnyNode): Name | null {
  if (node.kind === "Field") return node.name;
  return node.kind === "Assign" && isDefinition(node) ? node.target : null;
}

export function isAssertion(node: Statement): node is Binary {
  const operator = node.kind === "Binary" ? (node.rest[0]?.operator ?? "") : "";
  return isComparison(operator) || operator === "&&" || operator === "||";
}

export function isMetadata(node: Statement): boolean {
  const subject =
    node.kind === "Assign" ? node.target : node.kind === "Call" ? node.callee : undefined;
  const path = subject && specialPath(subject);
  return path !== undefined && path.startsWith("config.");
}
