// What a back end is: a table of the ways in which it differs from the defaults.

import type * as ir from "../ir/nodes.ts";
import type { Span } from "../source/source-file.ts";
import type { Doc } from "./doc.ts";
import type { Named, NamingRules } from "./names.ts";

/** Returned by a hook that leaves its node to the next tier. */
export const pass: unique symbol = Symbol.for("kiln.pass");

export interface FlagDeclaration {
  readonly description: string;
  readonly default: string;
  /** What a value must match, as it may come from a request and go into code. */
  readonly pattern?: RegExp;
  /** For what a pattern cannot well say, such as that a name is not reserved. */
  readonly accepts?: (value: string) => boolean;
}

export interface Context<State = unknown, Flag extends string = string> {
  readonly program: ir.Program;
  readonly state: State;
  readonly flags: Readonly<Record<Flag, string>>;
  /** The current one of the back end's `phases`. */
  readonly phase: string;
  /** Where the back end's `runtime` goes. It is filled in at the end, with the parts that are used. */
  readonly runtime: Doc;
  readonly methodPlacement: MethodPlacement;
  emit(node: ir.Node): Doc;
  /** Emits an expression, in parentheses unless it cannot be torn apart. */
  operand(node: ir.Expression): Doc;
  /** Emits statements, and leaves out those that come to nothing. */
  lines(statements: readonly ir.Statement[]): Doc[];
  /** Properties, then the encoder and the decoder, then the source's own. */
  methodsOf(struct: ir.Struct): readonly ir.FunctionDeclaration[];
  /** What the tiers below the running hook make of a node of its kind. */
  fallback(node: ir.Node): Doc;
  /** The text that opens or closes the default flow for a program, a struct or a function. */
  wrap<W extends keyof Wrappers>(part: W, node: Wrappers[W]): Doc;
  /** A name that is legal in the output, and that nothing else in its scope has. */
  name(named: Named): string;
  /** Takes a name for something that the IR does not have, such as a label. */
  fresh(hint: string): string;
  /** Likewise at the top level, where equal arguments give the same name. */
  topLevelName(hint: string, purpose?: string): string;
  /** A string literal that holds `text`. */
  quote(text: string): string;
  /** Marks output that does not pass through the current node's result as coming from that node. */
  located(output: Doc): Doc;
  /** What a Guard says when it fails, with its position. */
  failureOf(guard: ir.Guard): string;
  /** Ends the run with an error at the node, or else at the nearest one that has a position. */
  fail(message: string, at?: Span): never;
}

export type Hook<K extends ir.Kind, C> = (node: ir.NodeOf<K>, cx: C) => Doc | typeof pass;
export type Hooks<C> = { readonly [K in ir.Kind]?: Hook<K, C> };

/** Template text for each kind of node; see template.ts. */
export type Templates = { readonly [K in ir.Kind]?: string };

export interface Wrappers {
  readonly programStart: ir.Program;
  readonly programEnd: ir.Program;
  readonly structStart: ir.Struct;
  readonly structEnd: ir.Struct;
  readonly functionStart: ir.FunctionDeclaration;
  readonly functionEnd: ir.FunctionDeclaration;
  /** A second function that follows the first, such as the public face of a decoder. */
  readonly functionWrapper: ir.FunctionDeclaration;
}

/** Within a struct's closing text, just after it, or with the program's other functions. */
export type MethodPlacement = "inside" | "after" | "apart";

/** Helper code by the name that it defines. A part comes after those that it uses. */
export type Runtime = Readonly<Record<string, string>>;

export type WrapperHooks<C> = {
  readonly [W in keyof Wrappers]?: (node: Wrappers[W], cx: C) => Doc | typeof pass;
};

export interface Backend<State = unknown, Flag extends string = string, C = Context<State, Flag>> {
  readonly name: string;
  readonly extends?: AnyBackend;
  /** Called once for each run. The result is laid over that of the back end that it extends. */
  readonly state?: () => State;
  readonly flags?: Readonly<Record<Flag, FlagDeclaration>>;
  /** The program is emitted once for each. */
  readonly phases?: readonly string[];
  readonly indentation?: string;
  /** Rewrites the program first, as `structure` does for languages that have statements. */
  readonly prepare?: (program: ir.Program) => ir.Program;
  readonly methods?: MethodPlacement;
  /** Only the parts that the output names, or that those name, go where `cx.runtime` stands. */
  readonly runtime?: (cx: C) => Runtime;
  readonly naming?: NamingRules | ((flags: Readonly<Record<Flag, string>>) => NamingRules);
  readonly quote?: (text: string) => string;
  readonly hooks?: Hooks<C>;
  readonly templates?: Templates;
  readonly wrappers?: WrapperHooks<C>;
  /** Runs ahead of the tiers, and takes the node over unless it passes. `run` is the whole run. */
  readonly before?: Hooks<C> & { readonly run?: Hook<"Program", C> };
  /** Reworks what the tiers made. */
  readonly after?: {
    readonly [K in ir.Kind]?: (output: Doc, node: ir.NodeOf<K>, cx: C) => Doc | typeof pass;
  } & { readonly run?: (output: Doc, node: ir.Program, cx: C) => Doc | typeof pass };
}

/** A back end whose state and flags are its own business. */
export type AnyBackend = Backend<unknown, string, never>;

/** Infers the types of `cx.state` and `cx.flags` for the hooks. */
export function defineBackend<State = unknown, Flag extends string = never>(
  backend: Backend<State, Flag>,
): Backend<State, Flag> {
  return backend;
}

/** A back end, then the one that it extends, and so on. */
export function lineageOf(backend: AnyBackend): AnyBackend[] {
  return backend.extends ? [backend, ...lineageOf(backend.extends)] : [backend];
}
