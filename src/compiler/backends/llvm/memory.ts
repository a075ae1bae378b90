// Variables. Whatever is assigned lives in memory; other parameters and temporaries are SSA values.

import type { Hooks } from "../../codegen/backend.ts";
import type * as ir from "../../ir/nodes.ts";
import { type Cx, compute, perform, runtime, spell } from "./state.ts";

function isInMemory({ storage, assigned }: ir.Variable): boolean {
  return storage === "global" || storage === "local" || assigned;
}

function operandOf(variable: ir.Variable, cx: Cx): string {
  if (variable.storage === "global") return `@${cx.name(variable)}`;
  return cx.state.operands.get(variable) ?? `%${cx.name(variable)}`;
}

function addressOf(place: ir.Read | ir.Element, cx: Cx): string {
  if (place.kind === "Read") return operandOf(place.variable, cx);
  const array = `${spell(place.array.type, cx)}, ptr ${spell(place.array, cx)}`;
  const indices = `i64 0, i64 ${spell(place.index, cx)}`;
  return compute("elementptr", `getelementptr inbounds ${array}, ${indices}`, cx);
}

function load(hint: string, type: ir.Type, address: string, cx: Cx): string {
  return compute(hint, `load ${spell(type, cx)}, ptr ${address}`, cx);
}

function store(type: ir.Type, value: string, address: string, cx: Cx): void {
  perform(`store ${spell(type, cx)} ${value}, ptr ${address}`, cx);
}

export function zeroOf(type: ir.Type): string {
  if (type.kind === "ArrayType") return "zeroinitializer";
  return type.kind === "FloatType" ? "0.0" : "0";
}

function clear(variable: ir.Variable, cx: Cx): void {
  const { type } = variable;
  const address = operandOf(variable, cx);
  if (type.kind === "ArrayType") {
    const args = `ptr align 8 ${address}, i8 0, i64 ${8 * type.length}, i1 false`;
    perform(`call void ${runtime("llvm.memset.p0.i64", cx)}(${args})`, cx);
  } else store(type, zeroOf(type), address, cx);
}

/** Writes the start of the entry block. */
export function allocateVariables({ parameters, locals }: ir.FunctionDeclaration, cx: Cx): void {
  cx.state.operands.clear();
  const copied = parameters.filter(isInMemory);
  for (const parameter of copied) {
    const address = compute(`${parameter.name}.addr`, `alloca ${spell(parameter.type, cx)}`, cx);
    cx.state.operands.set(parameter, address);
  }
  for (const local of locals) perform(`%${cx.name(local)} = alloca ${spell(local.type, cx)}`, cx);
  for (const each of copied) store(each.type, `%${cx.name(each)}`, operandOf(each, cx), cx);
  for (const local of locals) if (local.startsAsZero) clear(local, cx);
}

export const memory: Hooks<Cx> = {
  Read({ variable, type }, cx) {
    const operand = operandOf(variable, cx);
    const isValue = !isInMemory(variable) || type.kind === "ArrayType";
    return isValue ? operand : load(variable.name, type, operand, cx);
  },

  Element: (node, cx) => load("element", node.type, addressOf(node, cx), cx),

  Assign(node, cx) {
    const value = spell(node.value, cx);
    store(node.type, value, addressOf(node.target, cx), cx);
    return value;
  },

  Let({ variable, value }, cx) {
    cx.state.operands.set(variable, spell(value, cx));
    return "";
  },

  Clear({ variable }, cx) {
    clear(variable, cx);
    return "";
  },

  Increment({ variable, amount }, cx) {
    const { type } = variable;
    const step = spell(amount, cx);
    const address = operandOf(variable, cx);
    const add = `${type.kind === "FloatType" ? "fadd" : "add"} ${spell(type, cx)}`;
    const next = compute(
      "nextvar",
      `${add} ${load(variable.name, type, address, cx)}, ${step}`,
      cx,
    );
    store(type, next, address, cx);
    return "";
  },
};
