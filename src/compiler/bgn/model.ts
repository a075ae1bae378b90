// What the checker knows: types, values, and what names stand for.

import type * as ir from "../ir/nodes.ts";
import type { Reporter } from "../source/diagnostic.ts";
import type * as ast from "./ast.ts";
import type { Fault } from "./fault.ts";
import type { Scope } from "./scope.ts";

export interface NumberType {
  readonly kind: "int" | "float";
  readonly bits: number;
  readonly signed: boolean;
  /** Set by a name such as `ul16`. */
  readonly little: boolean | null;
}

export interface ArrayType {
  readonly kind: "array";
  readonly element: Type;
  /** Null unless it is constant. */
  readonly length: number | null;
  /** A count or a range, to be evaluated where the array is read or written. */
  readonly count: ast.Expression | null;
  /** Whether it is changed in place, so that bytes cannot be a view. */
  readonly changes: boolean;
}

export interface FormatType {
  readonly kind: "format";
  readonly format: Format;
}

export interface EnumType {
  readonly kind: "enum";
  readonly ir: ir.EnumType;
  readonly wire: NumberType | null;
  /** Null for a member too big for the wire type. */
  readonly members: ReadonlyMap<string, ir.EnumMember | null>;
}

export type Type =
  | NumberType
  | ArrayType
  | FormatType
  | EnumType
  | { readonly kind: "bool" }
  | { readonly kind: "void" }
  | { readonly kind: "magic"; readonly bytes: Uint8Array };

/** Its `code` has no effects, and may be used more than once. */
export interface Value {
  readonly kind: "value";
  readonly type: Type;
  /** An integer may have any IR type, and is yet to be wrapped into the range of `type`. */
  readonly code: ir.Expression;
  readonly isUntyped?: boolean;
  /** Whether `code` is a place that may be assigned. */
  readonly isMutable?: boolean;
}

export interface Range {
  readonly kind: "range";
  readonly low: Value | null;
  readonly high: Value | null;
  readonly inclusive: boolean;
  /** For a member of an enum. One with `low` above `high` matches nothing. */
  readonly of?: EnumType;
}

/** A field of a branch: the first of these that is present. */
export interface Merged {
  readonly kind: "merged";
  readonly name: string;
  readonly options: readonly { readonly present: ir.Expression; readonly value: Value }[];
  /** Its declarations, and what holds them if that is not the body's own format. */
  readonly origin?: { readonly members: readonly Member[]; readonly object: Value | undefined };
}

export type Operand =
  | Value
  | Range
  | Merged
  | { readonly kind: "type"; readonly type: Type }
  | { readonly kind: "module"; readonly module: Module }
  | { readonly kind: "function"; readonly definition: Fn; readonly receiver?: Value }
  | {
      readonly kind: "generic";
      readonly instantiate: (args: readonly Type[], at: ast.Type) => Type;
    };

/** How much an encoder knows: everything, only what a subrange tells it, or nothing. */
export type Knowledge = "always" | "in a subrange" | "never";

export type Binding =
  | {
      readonly kind: "operand";
      readonly operand: Operand;
      readonly knowledge?: Knowledge;
      /** It stands for an element of an array, which the loop over that may replace. */
      readonly isElement?: boolean;
    }
  | { readonly kind: "fields"; readonly members: readonly Member[] }
  /** A definition that is worked out when it is first needed. */
  | { readonly kind: "lazy"; readonly force: () => Binding }
  /** A top-level name that is not constant, and so is a function that is called where it is used. */
  | { readonly kind: "computed"; readonly definition: Fn }
  | { readonly kind: "state"; readonly type: Type; readonly place: () => ir.Expression }
  /** A local of a body around this one, which the caller passes in. */
  | { readonly kind: "outer" }
  | { readonly kind: "faulty"; readonly fault: Fault };

export interface Module {
  readonly reporter: Reporter;
  readonly statements: ast.Block;
  readonly scope: Scope;
  readonly imports: Map<ast.Expression, Module>;
  readonly isRoot: boolean;
}

/** The stored fields of a format, or of one arm of a branch. */
export interface Shape {
  readonly struct: ir.Struct;
  readonly format: Format;
  readonly parent: { readonly branch: Branch; readonly variant: ir.Variant } | null;
  /** What each name means from outside, which is its first declaration. */
  readonly names: Map<string, readonly Member[]>;
}

export interface Member {
  readonly node: ast.Field;
  readonly key: string;
  readonly shape: Shape;
  readonly type: Type;
  /** As on the wire, which differs for bits that are held as one number. */
  readonly written: Type;
  readonly field: ir.Field | null;
}

export interface Branch {
  readonly node: ast.Branch;
  readonly shape: Shape;
  readonly field: ir.Field;
  /** Null for an arm that stores nothing. */
  readonly arms: (Shape | null)[];
  /** Holds what the names in its conditions meant there. */
  readonly scope: Scope;
  /** The fields of its arms, by name. */
  readonly merged: Map<string, Member[]>;
  size: Size;
}

/** In bits. */
export interface Size {
  readonly least: number;
  readonly isExact: boolean;
}

export interface Layout {
  readonly shape: Shape;
  readonly members: Map<ast.Field, Member | Fault>;
  readonly branches: Map<ast.Branch, Branch>;
  /** The types and functions that each block defines. */
  readonly definitions: Map<ast.Block, Scope>;
  readonly methods: Map<string, Fn>;
  size: Size;
}

/** A format or a state, with its type arguments filled in. */
export interface Format {
  readonly node: ast.Format;
  readonly struct: ir.Struct;
  readonly scope: Scope;
  /** Whether it is written inside another body, whose names it may use. */
  readonly isNested: boolean;
  genericDepth?: number;
  /** How many formats deep it holds others. */
  height?: number;
  layout?: Layout;
  isLaidOut: boolean;
  readonly codecs: { decode?: Instance; encode?: Instance };
}

export interface Fn {
  readonly node: ast.Fn;
  readonly scope: Scope;
  readonly owner: Format | null;
  readonly instances: { [D in Direction]?: Instance };
  readonly definitions: Map<ast.Block, Scope>;
}

export type Direction = "decode" | "encode";

/** A function or a codec, lowered for one direction or for both. */
export interface Instance {
  readonly declared: ir.FunctionDeclaration & { result: ir.Type; name: string };
  readonly parameters: readonly Type[];
  /** Null until it is inferred. */
  result: Type | null;
  /** The names of a body around it that it reads, which follow its parameters. */
  readonly captures: Map<string, Value>;
  isLowered: boolean;
  /** Whether a call to it was made before it was lowered, so that it can capture no more. */
  isSealed: boolean;
  usesWire: boolean;
  /** Whether it may change anything but its own locals. */
  writes: boolean;
  /** Whether it is a method that changes its format. */
  changesSelf: boolean;
  knowledge: Knowledge;
}
