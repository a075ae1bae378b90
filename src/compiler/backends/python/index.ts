// The Python 3.10 back end: dataclasses, and mostly templates. A hook stands only where there is
// something to compute.

import { type Context, defineBackend, pass } from "../../codegen/backend.ts";
import { type Doc, doc, fitted, flat, indent, join } from "../../codegen/doc.ts";
import * as c from "../../ir/compose.ts";
import { rangeOf } from "../../ir/integers.ts";
import type * as ir from "../../ir/nodes.ts";
import { runtime } from "../../ir/stream.ts";
import { isAggregate } from "../../ir/types.ts";
import { walk } from "../../ir/walk.ts";
import { banner, numeral, quoteBytes, sizeNote, snakeCase, words } from "../spelling.ts";
import {
  argumentsOf,
  clause,
  contextOf,
  helper,
  isPublicCodec,
  isReference,
  mainOf,
  misfit,
  requireDefined,
  structured,
} from "../structured.ts";
import { MODULES, RUNTIME } from "./runtime.ts";

const KEYWORDS = words(`
  False None True and as assert async await break class continue def del elif else except finally for
  from global if import in is lambda nonlocal not or pass raise return try while with yield
  dataclasses staticmethod mro`);
const BUILTINS = words(`
  CodecError OverflowError ValueError annotations bool bytearray bytes classmethod float getattr int
  isinstance len list map max min object print range setattr str super type`);

/** CPython's compiler refuses more. */
const MAX_LOOPS = 20;
const MAX_INDENTATION = 98;

const suite = (list: string): string =>
  `:{{#indent}}{{#each ${list}}}\n{{this}}{{/each}}{{#if ${list}}}{{else}}\npass{{/if}}{{/indent}}`;

export const python = defineBackend({
  name: "python",
  extends: structured,
  state: () => ({ loops: 0, isListHidden: false }),
  indentation: "    ",
  methods: "inside",
  naming: {
    reserved: KEYWORDS,
    library: [...BUILTINS, ...MODULES],
    members: "distinct",
    reservedMembers: ["decode", "encode"],
    builtin: (name) => `_${snakeCase(name)}`,
  },
  runtime: () => RUNTIME,

  templates: {
    IntType: "int",
    FloatType: "float",
    TextType: "str",
    VoidType: "None",
    ArrayType: "list[{{element}}]",
    ListType: "list[{{element}}]",
    BoxType: "{{element}} | None",
    OptionalType: "{{element}} | None",

    BoolLiteral: "{{#if value}}True{{else}}False{{/if}}",
    Unary: '{{#if operator == "!"}}not {{else}}{{operator}}{{/if}}{{(operand)}}',
    Conditional: "{{#each arms}}{{(value)}} if {{(condition)}} else {{/each}}{{(otherwise)}}",
    Convert:
      '{{#if type.kind == "EnumType"}}{{type}}({{operand}}){{else}}{{#if wraps}}_signed({{operand}}, {{type.bits}}){{else}}{{operand}}{{/if}}{{/if}}',
    Length: "len({{operand}})",
    Copy: "_clone({{operand}})",
    Wrap: "{{operand}}",
    Unwrap: "{{operand}}",
    Holds:
      "{{#if variant}}isinstance({{operand}}, {{variant.struct}}){{else}}{{operand}} is not None{{/if}}",

    Evaluate: "{{value}}",
    Let: "{{variable}} = {{value}}",
    Store: "{{target}} = {{value}}",
    Append: "{{(target)}}.append({{value}})",
    If: `{{#each arms "\\nel"}}if {{condition}}${suite("body")}{{/each}}{{#if otherwise}}\nelse${suite("otherwise")}{{/if}}`,
    While: `while {{condition}}${suite("body")}`,
    Break: "break",
    Continue: "continue",
    Return: "return{{#if value}} {{value}}{{/if}}",
    Fail: "raise _failure(io, {{field}}, {{message}}{{#if back}}, {{back}}{{/if}})",
    Attempt: `try${suite("body")}\nexcept CodecError${suite("recovery")}`,

    Enum: "\n\nclass {{name}}(_OpenEnum):{{#indent}}{{#each members}}\n{{name}} = {{value}}{{/each}}{{#if members}}{{else}}\nzero = 0{{/if}}{{/indent}}\n",
    Union: "\n\n{{name}} = {{#each variants}}{{struct}} | {{/each}}None\n",
  },

  hooks: {
    FloatLiteral: ({ value }) =>
      Number.isFinite(value)
        ? pass
        : Number.isNaN(value)
          ? "math.nan"
          : `${value < 0 ? "-" : ""}math.inf`,
    BytesLiteral: ({ value }) => `b${quoteBytes(value)}`,
    StructLiteral: ({ type, fields }, cx) => [
      cx.emit(type),
      fitted(
        "(",
        fields.map(({ value }) => cx.emit(value)),
        ")",
      ),
    ],
    Zero({ type }, cx) {
      if (type.kind === "BytesType") return type.length > 0 ? `b"\\0" * ${type.length}` : 'b""';
      if (type.kind !== "ArrayType")
        return type.kind === "StructType" ? pass : type.kind === "ListType" ? "[]" : "None";
      const item = cx.emit(c.zero(type.element));
      return isAggregate(type.element)
        ? doc`[${item} for _ in range(${type.length})]`
        : doc`[${item}] * ${type.length}`;
    },
    Logical: ({ operator, operands }, cx) =>
      join(
        operands.map((each) => clause(each, cx)),
        operator === "&&" ? " and " : " or ",
      ),
    Convert: ({ operand, type, wraps }, cx) =>
      wraps && type.kind === "IntType" && !type.signed
        ? doc`${cx.operand(operand)} & ${numeral(rangeOf(type)[1])}`
        : pass,
    Binary(node, cx) {
      const { left, operator, right, type, wraps } = node;
      if (type.kind !== "IntType")
        return operator === "/" ? cx.emit(helper("ratio", type, left, right)) : pass;
      let exact: Doc;
      if (type.signed && (operator === "/" || operator === "%"))
        exact = cx.emit(helper(operator === "/" ? "divide" : "modulo", type, left, right));
      else exact = cx.fallback(operator === "/" ? { ...node, operator: "//" as "/" } : node);
      return wraps
        ? type.signed
          ? doc`_signed(${exact})`
          : doc`(${exact}) & 0xffffffffffffffff`
        : exact;
    },
    Call(node, cx) {
      requireDefined(node, cx);
      const { callee, receiver, args } = node;
      const [first, second] = args as [ir.Expression, ir.Expression];
      if (callee === runtime.sameBytes) return doc`${cx.operand(first)} == ${cx.operand(second)}`;
      if (callee === runtime.toBytes) return doc`bytes(${cx.emit(first)})`;
      // A slice would copy all the input that is left.
      if (callee === runtime.findBytes) {
        const [at, length] = (first as ir.Call).args.map((arg) => cx.operand(arg)) as [Doc, Doc];
        return doc`_find(io.data, ${cx.emit(second)}, ${at}, ${at} + ${length})`;
      }
      const owner = receiver
        ? [cx.operand(receiver), "."]
        : callee.owner
          ? `${cx.name(callee.owner)}.`
          : "";
      return doc`${owner}${cx.name(callee)}(${join(argumentsOf(node, cx), ", ")})`;
    },
    Store: ({ target, value }, cx) =>
      isReference(target) ? doc`_assign(${cx.emit(target)}, ${cx.emit(value)})` : pass,
    For({ variable, from, to, body }, cx) {
      const start = from.kind === "IntLiteral" && from.value === 0n ? "" : [cx.emit(from), ", "];
      return doc`for ${cx.name(variable)} in range(${start}${cx.emit(to)})${indented(cx.lines(body))}`;
    },
    CheckFit(node, cx) {
      const { value } = node;
      const { type } = value;
      const [low, high] = type.kind === "IntType" ? rangeOf(type).map(numeral) : [];
      const isBad = low
        ? doc`not ${low} <= ${cx.emit(value)} <= ${high ?? ""}`
        : doc`len(${cx.emit(value)}) != ${(type as ir.ArrayType).length}`;
      return doc`if ${isBad}:${indent(["\n", cx.emit(misfit(node))])}`;
    },

    Struct({ fields }, cx) {
      cx.state.isListHidden = fields.some((field) => cx.name(field) === "list");
      return pass;
    },
    Field(node, cx) {
      const initial = flat(cx.emit(c.zero(node.type)));
      const isShared = !isAggregate(node.type) || initial === "None";
      const factory = initial === "[]" && !cx.state.isListHidden ? "list" : `lambda: ${initial}`;
      return doc`${cx.name(node)}: ${cx.emit(node.type)} = ${isShared ? initial : `dataclasses.field(default_factory=${factory})`}`;
    },
    Global: ({ variable, initial }, cx) =>
      doc`\n\n${cx.name(variable)} = ${cx.emit(initial ?? c.zero(variable.type))}\n`,
    Function(node, cx) {
      if (!node.statements) return "";
      const globals = new Set<string>();
      if (cx.program.language === "mc") {
        const Store = ({ target }: ir.Store): void => {
          if (target.kind === "Read" && target.variable.storage === "global")
            globals.add(cx.name(target.variable));
        };
        walk(node, { Store }, { skip: ["expressions", "types"] });
      }
      const lines = [
        ...(globals.size > 0 ? [`global ${[...globals].join(", ")}`] : []),
        ...cx.lines(node.statements),
      ];
      const body = block(lines);
      if (flat(body).includes(`\n${"  ".repeat(MAX_INDENTATION)}`))
        cx.fail("this is nested too deeply for Python");
      return [cx.wrap("functionStart", node), body, cx.wrap("functionWrapper", node)];
    },
  },

  before: { While: enterLoop, For: enterLoop, Attempt: enterLoop },
  after: { While: leaveLoop, For: leaveLoop, Attempt: leaveLoop },

  wrappers: {
    programStart: (node, cx) => [
      `"""${banner(node)}"""\n\nfrom __future__ import annotations\n`,
      cx.runtime,
    ],
    programEnd: mainCode,
    structStart: (node, cx) => {
      const note = sizeNote(node) ?? (node.fields.length === 0 ? "It holds nothing." : "");
      return `\n\n@dataclasses.dataclass(slots=True)\nclass ${cx.name(node)}:${note && `\n    """${note}"""${node.fields.length > 0 ? "\n" : ""}`}`;
    },
    structEnd: () => "",
    functionStart(node, cx) {
      const parameters = [...contextOf(node, cx.program), ...node.parameters].map(
        (each) => doc`${cx.name(each)}: ${cx.emit(each.type)}`,
      );
      const opening = node.owner ? (node.self ? "\n" : "\n@staticmethod\n") : "\n\n";
      return doc`${opening}def ${cx.name(node)}(${join([...(node.self ? ["self"] : []), ...parameters], ", ")}) -> ${cx.emit(node.result)}`;
    },
    functionWrapper: (node, cx) => (isPublicCodec(node) ? publicCodec(node, cx) : ""),
  },
});

type Cx = Context<{ loops: number }>;

function enterLoop(_node: ir.Statement, cx: Cx): typeof pass {
  return ++cx.state.loops > MAX_LOOPS
    ? cx.fail(`Python allows loops to nest only ${MAX_LOOPS} deep`)
    : pass;
}

function leaveLoop(_output: Doc, _node: ir.Statement, cx: Cx): typeof pass {
  cx.state.loops--;
  return pass;
}

function indented(lines: readonly Doc[]): Doc {
  return [":", indent((lines.length > 0 ? lines : ["pass"]).map((line) => ["\n", line]))];
}

function block(lines: readonly Doc[]): Doc {
  return [indented(lines), "\n"];
}

function publicCodec(node: ir.FunctionDeclaration, cx: Cx): Doc {
  const { state } = cx.program;
  const type = cx.name(node.owner as ir.Struct);
  const shared = state && node.effects.usesState ? state : undefined;
  const parameter = shared ? doc`, state: ${cx.emit(shared.variable.type)} | None = None` : "";
  const argument = shared ? doc`, state or ${cx.emit(shared.initial)}` : "";
  if (node.role === "decode") {
    return doc`\n@staticmethod\ndef decode(data: bytes${parameter}) -> ${type}${block([doc`return ${type}.${cx.name(node)}(Stream(data, len(data))${argument})`])}`;
  }
  const call = doc`${node.effects.changesSelf ? "_clone(self)" : "self"}.${cx.name(node)}(io${argument})`;
  return doc`\ndef encode(self${parameter}) -> bytes${block(["io = Stream(bytearray())", call, "return bytes(io.data)"])}`;
}

function mainCode(node: ir.Program, cx: Cx): string {
  const main = mainOf(node);
  const opening = '\n\nif __name__ == "__main__":';
  if (main)
    return `${opening}\n    sys.setrecursionlimit(1_000_000)\n    sys.exit(${cx.name(main)}() & 0xff)\n`;
  if (!node.entry) return "";
  return `${opening}
    try:
        sys.stdout.buffer.write(${cx.name(node.entry)}.decode(sys.stdin.buffer.read()).encode())
    except CodecError as _error:
        sys.exit(f"error: {_error}")
`;
}
