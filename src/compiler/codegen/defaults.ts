// The last tier. It spells the IR in a plain, curly-brace notation in which blocks and conditionals
// yield values, and it owns the flows that back ends adjust through wrappers.

import type * as ir from "../ir/nodes.ts";
import type { Context, Hooks, WrapperHooks } from "./backend.ts";
import { braces, type Doc, doc, join } from "./doc.ts";

const SELF_DELIMITING = new Set<ir.Kind>(["Read", "Element", "Call", "Cast", "Guard", "Block"]);

function operand(node: ir.Expression, cx: Context): Doc {
  const isSimple = "value" in node && typeof node.value !== "object" && Number(node.value) >= 0;
  return isSimple || SELF_DELIMITING.has(node.kind) ? cx.emit(node) : doc`(${cx.emit(node)})`;
}

function all(nodes: readonly ir.Node[], cx: Context): Doc[] {
  return nodes.map((node) => cx.emit(node));
}

function declaration(variable: ir.Variable, cx: Context): Doc {
  return doc`${cx.name(variable)}: ${cx.emit(variable.type)}`;
}

function contents(node: ir.Expression, cx: Context): Doc[] {
  return all(node.kind === "Block" ? [...node.statements, node.value] : [node], cx);
}

export const defaultHooks: Required<Hooks<Context>> = {
  IntType: ({ signed, bits }) => `${signed ? "i" : "u"}${bits}`,
  FloatType: ({ bits }) => `f${bits}`,
  TextType: () => "string",
  ArrayType: ({ element, length }, cx) => doc`${cx.emit(element)}[${length}]`,

  IntLiteral: ({ value }) => String(value),
  FloatLiteral: ({ value }) =>
    (Object.is(value, -0) ? "-0" : String(value)).replace(/^-?\d+$/, "$&.0"),
  TextLiteral: ({ value }, cx) => cx.quote(value),
  Read: ({ variable }, cx) => cx.name(variable),
  Element: ({ array, index }, cx) => doc`${operand(array, cx)}[${cx.emit(index)}]`,
  Assign: ({ target, value }, cx) => doc`${cx.emit(target)} = ${cx.emit(value)}`,
  Unary: (node, cx) =>
    node.operator === "sqrt"
      ? doc`sqrt(${cx.emit(node.operand)})`
      : [node.operator, operand(node.operand, cx)],
  Cast: (node, cx) => doc`${cx.emit(node.type)}(${cx.emit(node.operand)})`,
  Chain: ({ first, steps }, cx) => [
    operand(first, cx),
    steps.map((step) => doc` ${step.operator} ${operand(step.operand, cx)}`),
  ],
  Logical: ({ operator, operands }, cx) =>
    join(
      operands.map((node) => operand(node, cx)),
      ` ${operator} `,
    ),
  Guard: (node, cx) => {
    const test = node.below === null ? "nonzero(" : `below(${node.below}, `;
    return doc`${test}${cx.emit(node.operand)}, ${cx.quote(cx.failureOf(node))})`;
  },
  Call: ({ callee, args }, cx) => doc`${cx.name(callee)}(${join(all(args, cx), ", ")})`,
  Conditional: ({ arms, otherwise }, cx) => [
    arms.map((arm) => doc`if (${cx.emit(arm.condition)}) ${braces(contents(arm.value, cx))} else `),
    braces(contents(otherwise, cx)),
  ],
  Block: (node, cx) => braces(contents(node, cx)),

  Evaluate: ({ value }, cx) => doc`${cx.emit(value)};`,
  Let: ({ variable, value }, cx) => doc`let ${cx.name(variable)} = ${cx.emit(value)};`,
  Clear: ({ variable }, cx) => doc`${cx.name(variable)} = 0;`,
  Increment: ({ variable, amount }, cx) => doc`${cx.name(variable)} += ${cx.emit(amount)};`,
  While: (node, cx) => doc`while (${cx.emit(node.condition)}) ${braces(all(node.body, cx))}`,
  Repeat: (node, cx) => doc`do ${braces(all(node.body, cx))} while (${cx.emit(node.condition)});`,

  Global: ({ variable, initial }, cx) =>
    doc`var ${declaration(variable, cx)}${initial ? doc` = ${cx.emit(initial)}` : ""};\n`,
  Function: (node, cx) => {
    const start = cx.wrap("functionStart", node);
    const locals = node.locals.map((local) => doc`var ${declaration(local, cx)};`);
    const body = node.body ? [" ", braces([...locals, ...contents(node.body, cx)])] : ";";
    return [start, body, cx.wrap("functionEnd", node)];
  },
  Program: (node, cx) => [
    cx.wrap("programStart", node),
    all(node.globals, cx),
    all(node.functions, cx),
    cx.wrap("programEnd", node),
  ],
};

export const defaultWrappers: Required<WrapperHooks<Context>> = {
  programStart: () => "",
  programEnd: () => "",
  functionStart: (node, cx) => {
    const parameters = node.parameters.map((parameter) => declaration(parameter, cx));
    return doc`\nfn ${cx.name(node)}(${join(parameters, ", ")}): ${cx.emit(node.result)}`;
  },
  functionEnd: () => "\n",
};
