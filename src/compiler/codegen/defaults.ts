// The last tier. It spells the IR in a plain, curly-brace notation in which blocks and conditionals
// yield values, and it owns the flows that back ends adjust through wrappers.

import { fail, not, when } from "../ir/compose.ts";
import type * as ir from "../ir/nodes.ts";
import type { Context, Hooks, WrapperHooks } from "./backend.ts";
import { braces, type Doc, doc, fitted, indent, join } from "./doc.ts";

function operand(node: ir.Expression, cx: Context): Doc {
  return node.kind === "Block" || node.kind === "Call" ? cx.emit(node) : cx.operand(node);
}

function list(nodes: readonly ir.Node[], cx: Context): Doc {
  return join(all(nodes, cx), ", ");
}

function block(statements: readonly ir.Statement[], cx: Context): Doc {
  return braces(cx.lines(statements));
}

/** `Name(operand, variant)`, for what has no usual notation. */
function asCall(node: ir.OfOperand<string> & { variant?: ir.Variant | null }, cx: Context): Doc {
  return doc`${node.kind.toLowerCase()}(${cx.emit(node.operand)}${node.variant ? `, ${cx.name(node.variant)}` : ""})`;
}

function transfer(
  verb: string,
  what: Doc,
  { count, little }: ir.Input | ir.Output,
  cx: Context,
): Doc {
  return doc`${verb} ${what} ${count ? doc`of ${cx.emit(count)} bytes` : doc`little ${cx.emit(little)}`};`;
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
  BoolType: () => "bool",
  VoidType: () => "void",
  BytesType: () => "bytes",
  ListType: ({ element }, cx) => doc`${cx.emit(element)}[]`,
  BoxType: ({ element }, cx) => doc`${cx.emit(element)}*`,
  OptionalType: ({ element }, cx) => doc`${cx.emit(element)}?`,
  StructType: ({ declaration }, cx) => cx.name(declaration),
  UnionType: ({ declaration }, cx) => cx.name(declaration),
  EnumType: ({ declaration }, cx) => cx.name(declaration),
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
  Call: ({ callee, receiver, args }, cx) =>
    doc`${receiver ? [operand(receiver, cx), "."] : ""}${cx.name(callee)}(${list(args, cx)})`,
  Conditional: ({ arms, otherwise }, cx) => [
    arms.map((arm) => doc`if (${cx.emit(arm.condition)}) ${braces(contents(arm.value, cx))} else `),
    braces(contents(otherwise, cx)),
  ],
  Block: (node, cx) => braces(contents(node, cx)),
  BoolLiteral: ({ value }) => String(value),
  BytesLiteral: ({ value }) => `[${value.join(", ")}]`,
  EnumLiteral: ({ type, member }, cx) => doc`${cx.emit(type)}.${cx.name(member)}`,
  ArrayLiteral: ({ elements }, cx) => fitted("[", all(elements, cx), "]"),
  StructLiteral: ({ type, fields }, cx) => [
    cx.emit(type),
    fitted(
      " {",
      fields.map(({ field, value }) => doc`${cx.name(field)}: ${cx.emit(value)}`),
      "}",
      " ",
    ),
  ],
  Zero: ({ type }, cx) => doc`${cx.emit(type)}()`,
  Member: ({ object, field }, cx) => doc`${operand(object, cx)}.${cx.name(field)}`,
  Binary: ({ left, operator, right }, cx) =>
    doc`${operand(left, cx)} ${operator} ${operand(right, cx)}`,
  Convert: (node, cx) => doc`${cx.emit(node.type)}(${cx.emit(node.operand)})`,
  Length: (node, cx) => doc`${operand(node.operand, cx)}.length`,
  Copy: asCall,
  Wrap: asCall,
  Unwrap: asCall,
  Holds: asCall,

  Evaluate: ({ value }, cx) => doc`${cx.emit(value)};`,
  Let: ({ variable, value }, cx) => doc`let ${cx.name(variable)} = ${cx.emit(value)};`,
  Clear: ({ variable }, cx) => doc`${cx.name(variable)} = 0;`,
  Increment: ({ variable, amount }, cx) => doc`${cx.name(variable)} += ${cx.emit(amount)};`,
  While: (node, cx) => doc`while (${cx.emit(node.condition)}) ${block(node.body, cx)}`,
  Repeat: (node, cx) => doc`do ${block(node.body, cx)} while (${cx.emit(node.condition)});`,
  Store: ({ target, value }, cx) => doc`${cx.emit(target)} = ${cx.emit(value)};`,
  Append: ({ target, value }, cx) => doc`${operand(target, cx)}.push(${cx.emit(value)});`,
  If: ({ arms, otherwise }, cx) => [
    join(
      arms.map((arm) => doc`if (${cx.emit(arm.condition)}) ${block(arm.body, cx)}`),
      " else ",
    ),
    otherwise.length > 0 ? [" else ", block(otherwise, cx)] : "",
  ],
  For({ variable, from, to, body }, cx) {
    const name = cx.name(variable);
    return doc`for (let ${name} = ${cx.emit(from)}; ${name} < ${operand(to, cx)}; ${name}++) ${block(body, cx)}`;
  },
  Break: () => "break;",
  Continue: () => "continue;",
  Return: ({ value }, cx) => (value ? doc`return ${cx.emit(value)};` : "return;"),
  Fail: ({ field, message }, cx) => `fail(${cx.quote(field)}, ${cx.quote(message)});`,
  Assert: ({ condition, field, message, back }, cx) =>
    cx.emit(when(not(condition), [fail(field, message, back)])),
  CheckFit: ({ value }, cx) => doc`checkFit(${cx.emit(value)});`,
  Attempt: ({ body, recovery }, cx) => doc`try ${block(body, cx)} catch ${block(recovery, cx)}`,
  Excursion: ({ body }, cx) => doc`peek ${block(body, cx)}`,
  Input: (node, cx) => transfer("read", declaration(node.variable, cx), node, cx),
  Output: (node, cx) => transfer("write", cx.emit(node.value), node, cx),

  Field: (node, cx) => doc`${cx.name(node)}: ${cx.emit(node.type)};`,
  Struct(node, cx) {
    const start = cx.wrap("structStart", node);
    const fields = node.fields.map((field) => ["\n", cx.emit(field)]);
    const methods = cx.methodPlacement === "apart" ? [] : all(cx.methodsOf(node), cx);
    const [inside, after] = cx.methodPlacement === "inside" ? [methods, []] : [[], methods];
    return [start, indent([fields, "\n", inside]), cx.wrap("structEnd", node), after];
  },
  Union: (node, cx) =>
    `\nunion ${cx.name(node)} = ${node.variants.map(({ struct }) => cx.name(struct)).join(" | ")};\n`,
  Enum: (node, cx) =>
    doc`\nenum ${cx.name(node)} ${braces(node.members.map((each) => `${cx.name(each)} = ${each.value},`))}\n`,
  Global: ({ variable, initial }, cx) =>
    doc`var ${declaration(variable, cx)}${initial ? doc` = ${cx.emit(initial)}` : ""};\n`,
  Function: (node, cx) => {
    const start = cx.wrap("functionStart", node);
    const locals = node.locals.map((local) => doc`var ${declaration(local, cx)};`);
    const lines = node.body
      ? [...locals, ...contents(node.body, cx)]
      : node.statements && cx.lines(node.statements);
    return [
      start,
      lines ? [" ", braces(lines)] : ";",
      cx.wrap("functionEnd", node),
      cx.wrap("functionWrapper", node),
    ];
  },
  Program: (node, cx) => [
    cx.wrap("programStart", node),
    all(node.enums, cx),
    all(node.structs, cx),
    all(node.globals, cx),
    all(
      node.functions.filter(({ owner }) => !owner || cx.methodPlacement === "apart"),
      cx,
    ),
    cx.wrap("programEnd", node),
  ],
};

export const defaultWrappers: Required<WrapperHooks<Context>> = {
  programStart: () => "",
  programEnd: () => "",
  structStart: (node, cx) => `\nstruct ${cx.name(node)} {`,
  structEnd: () => "}\n",
  functionWrapper: () => "",
  functionStart: (node, cx) => {
    const parameters = node.parameters.map((parameter) => declaration(parameter, cx));
    return doc`\nfn ${cx.name(node)}(${join(parameters, ", ")}): ${cx.emit(node.result)}`;
  },
  functionEnd: () => "\n",
};
