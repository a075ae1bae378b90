// An LLVM hook adds instructions to the function being written, and returns the operand that
// holds its node's value. These are the means to do so.

import type { Context } from "../../codegen/backend.ts";
import { type Doc, flat } from "../../codegen/doc.ts";
import type * as ir from "../../ir/nodes.ts";

export interface State {
  /** The lines of the current function so far. */
  lines: Doc[];
  label: string;
  /** The address of each variable in memory, and the value of each that is not. */
  readonly operands: Map<ir.Variable, string>;
  /** The name of the constant that holds each string. */
  readonly strings: Map<string, string>;
  /** The parts of the runtime that the module uses. */
  readonly runtime: Set<string>;
}

export type Cx = Context<State, "triple">;

export function freshState(): State {
  return {
    lines: [],
    label: "",
    operands: new Map(),
    strings: new Map(),
    runtime: new Set(),
  };
}

export function spell(node: ir.Node, cx: Cx): string {
  return flat(cx.emit(node));
}

export function perform(instruction: string, cx: Cx): void {
  cx.state.lines.push(cx.located(`  ${instruction}\n`));
}

export function compute(hint: string, instruction: string, cx: Cx): string {
  const result = `%${cx.fresh(hint)}`;
  perform(`${result} = ${instruction}`, cx);
  return result;
}

/**
 * A block is named when it is opened, as with LLVM's own builder, which gives the course's
 * numbering. Until then a branch holds this one-element Doc, which `open` fills in.
 */
export type Label = [name: string];

export function label(hint: string): Label {
  return [hint];
}

export function open(block: Label, cx: Cx): void {
  const { state } = cx;
  block[0] = cx.fresh(block[0]);
  state.label = block[0];
  state.lines.push(`\n${block[0]}:\n`);
}

export function jump(target: Label, cx: Cx): void {
  cx.state.lines.push(cx.located(["  br label %", target, "\n"]));
}

export function branch(test: string, yes: Label, no: Label, cx: Cx): void {
  cx.state.lines.push(cx.located([`  br i1 ${test}, label %`, yes, ", label %", no, "\n"]));
}

/** Gives an `i1` that is true when the integer condition is not zero. */
export function truthOf(condition: ir.Expression, hint: string, cx: Cx): string {
  if (condition.kind === "IntLiteral") return String(condition.value !== 0n);
  return compute(hint, `icmp ne ${spell(condition.type, cx)} ${spell(condition, cx)}, 0`, cx);
}

export function stringConstant(text: string, cx: Cx): string {
  const { strings } = cx.state;
  const name = strings.get(text) ?? `@.str.${strings.size}`;
  strings.set(text, name);
  return name;
}

/** Names a part of the runtime, which is then added to the module. */
export function runtime(name: string, cx: Cx): string {
  cx.state.runtime.add(name);
  return `@${name}`;
}
