// The TypeScript back end: plain objects, functions on them, and views of the input for bytes.
// An integer is a number up to 53 bits, and a bigint beyond.

import { type Context, defineBackend, pass, type Runtime } from "../../codegen/backend.ts";
import { braces, type Doc, doc, fitted, flat, join } from "../../codegen/doc.ts";
import * as c from "../../ir/compose.ts";
import { rangeOf } from "../../ir/integers.ts";
import type * as ir from "../../ir/nodes.ts";
import { BOOL, structType } from "../../ir/types.ts";
import { walk } from "../../ir/walk.ts";
import { joinWords } from "../../source/wording.ts";
import { banner, commentText, numeral, sizeNote, words } from "../spelling.ts";
import {
  argumentsOf,
  contextOf,
  helper,
  isPublicCodec,
  isReference,
  mainOf,
  misfit,
  requireDefined,
  structured,
} from "../structured.ts";
import { RUNTIME } from "./runtime.ts";

export interface State {
  readonly hasTypes: boolean;
  /** Byte strings, by their contents, so that each is made once. */
  readonly constants: Map<string, string>;
  readonly definitions: Doc[];
  /** The `if` that each comparison is part of, and the first that tested each subject. */
  readonly chains: Map<ir.Expression | string, ir.If>;
  tags: Map<ir.Struct, ir.Variant> | undefined;
}

type Cx = Context<State>;

const RESERVED = words(`
  arguments await break case catch class const continue debugger default delete do else enum eval
  export extends false finally for function if implements import in instanceof interface let new null
  package private protected public return static super switch this throw true try typeof undefined
  var void while with yield`);
const TYPE_WORDS = words(`
  abstract any as async bigint boolean declare infer keyof never number object readonly string symbol
  type unique unknown`);
const GLOBALS = words(`
  Array ArrayBuffer ArrayBufferLike BigInt BigInt64Array DataView Error Float64Array Infinity JSON
  Math NaN Number Object Promise String Uint8Array consumed error exports pending process require thread threads unread`);

export const typescript = defineBackend({
  name: "typescript",
  extends: structured,
  state: (): State => ({
    hasTypes: true,
    constants: new Map(),
    definitions: [],
    chains: new Map(),
    tags: undefined,
  }),
  methods: "after",
  naming: {
    library: [...RESERVED, ...GLOBALS, ...Object.keys(RUNTIME)],
    notAtTopLevel: TYPE_WORDS,
    publicNames: (owner) => ["decode", "encode", "new"].map((verb) => prefixed(verb, owner)),
    method(owner, name) {
      const [, verb = name, rest = ""] = /^([gs]et)_(.*)/.exec(name) ?? [];
      return joinWords(prefixed(verb, owner), rest);
    },
  },
  runtime: ({ state }) => runtimeOf(state.hasTypes),

  templates: {
    BoolType: "boolean",
    BytesType: "Uint8Array",
    ArrayType: "{{element}}[]",
    BoxType: "{{element}} | null",
    OptionalType: "{{element}} | undefined",
    Wrap: "{{operand}}",
    Copy: "clone({{operand}})",
  },

  hooks: {
    IntType: (type) => (isBig(type) ? "bigint" : "number"),
    FloatType: ({ keepsBits }) => (keepsBits ? "Float" : "number"),
    IntLiteral: ({ value, type }) => (isBig(type) ? `${numeral(value)}n` : pass),
    BytesLiteral({ value }, cx) {
      const { constants, definitions } = cx.state;
      const known = constants.get(value.join());
      if (known) return known;
      const name = cx.topLevelName(`BYTES_${constants.size + 1}`);
      constants.set(value.join(), name);
      definitions.push(
        doc`\nconst ${name}${typed(": Uint8Array", cx)} = ${fitted("new Uint8Array([", Array.from(value, String), "])")};\n`,
      );
      return name;
    },
    StructLiteral({ type, fields }, cx) {
      const variant = variantOf((type as ir.StructType).declaration, cx);
      const members = fields.map(({ field, value }) => {
        const text = flat(cx.emit(value));
        return text === cx.name(field) ? text : `${cx.name(field)}: ${text}`;
      });
      return fitted(
        "{",
        [...(variant ? [`$kind: "${cx.name(variant)}"`] : []), ...members],
        "}",
        " ",
      );
    },
    Zero({ type }, cx) {
      switch (type.kind) {
        case "BytesType":
          return type.length > 0 ? `new Uint8Array(${type.length})` : "NO_BYTES";
        case "ArrayType": {
          const item = cx.emit(c.zero(type.element));
          if ("bits" in type.element)
            return doc`new Array${typed(["<", cx.emit(type.element), ">"], cx)}(${type.length}).fill(${item})`;
          return doc`Array.from({ length: ${type.length} }, () => ${item})`;
        }
        case "StructType":
          return `${factoryOf(type.declaration, cx)}()`;
        default:
          return { ListType: "[]", OptionalType: "undefined" }[type.kind as string] ?? "null";
      }
    },
    Element: (node, cx) => [cx.fallback(node), typed("!", cx)],
    Unwrap: ({ operand, variant }, cx) =>
      variant
        ? [cx.emit(operand), typed(` as ${cx.name(variant.struct)}`, cx)]
        : [cx.operand(operand), typed("!", cx)],
    // Without the assertion, the compiler would narrow the place that this is stored in.
    Wrap: ({ operand, type, variant }, cx) =>
      variant ? [cx.emit(operand), typed([" as ", cx.emit(type)], cx)] : pass,
    Holds: ({ operand, variant }, cx) =>
      variant
        ? doc`holds(${cx.emit(operand)}, "${cx.name(variant)}")`
        : doc`${cx.operand(operand)} !== null`,
    Convert({ operand, type, wraps }, cx) {
      const [from, to] = [isBig(operand.type), isBig(type)];
      const value = cx.emit(operand);
      if (!wraps) return from === to ? value : doc`${to ? "BigInt" : "Number"}(${value})`;
      const { bits, signed } = type as ir.IntType;
      if (from || to) {
        const low = doc`BigInt.as${signed ? "Int" : "Uint"}N(${bits}, ${from ? value : doc`BigInt(${value})`})`;
        return to ? low : doc`Number(${low})`;
      }
      if (bits === 32) return doc`${cx.operand(operand)} ${signed ? "|" : ">>>"} 0`;
      return signed
        ? doc`(${cx.operand(operand)} << ${32 - bits}) >> ${32 - bits}`
        : doc`${cx.operand(operand)} & ${numeral(2n ** BigInt(bits) - 1n)}`;
    },
    Binary(node, cx) {
      const { left, operator, right, type, wraps } = node;
      if (type.kind === "BoolType") {
        const side = (each: ir.Expression): ir.Expression =>
          each.type.kind === "FloatType" && each.type.keepsBits
            ? helper("Number", BOOL, each)
            : each;
        const strict = (
          operator === "==" || operator === "!=" ? `${operator}=` : operator
        ) as ir.Comparison;
        // In `a < (b > (c))`, TypeScript would see a type argument.
        if (
          operator === "<" &&
          walk(right, {
            Binary: (inner, { descend }) => inner.operator.startsWith(">") || descend(inner),
          })
        )
          return cx.emit(c.test(">", right, left));
        const widened = [left, right].map(
          (each) => strict !== operator && isNarrowed(each, node, cx),
        );
        if (widened.includes(true)) {
          const sides = [left, right].map((each, index) =>
            widened[index] ? doc`(${cx.operand(each)} as ${cx.emit(each.type)})` : cx.operand(each),
          );
          return join(sides, ` ${strict} `);
        }
        return cx.fallback({ ...node, operator: strict, left: side(left), right: side(right) });
      }
      if (type.kind !== "IntType") return pass;
      if (isBig(type)) {
        const count =
          right.kind === "IntLiteral"
            ? { ...right, type }
            : isBig(right.type)
              ? right
              : ({ ...node, kind: "Convert", operand: right, wraps: false } as const);
        const exact = cx.fallback({ ...node, right: count });
        return wraps ? doc`BigInt.as${type.signed ? "Int" : "Uint"}N(64, ${exact})` : exact;
      }
      if (operator === "/") return doc`Math.trunc(${cx.fallback(node)})`;
      // JavaScript's bit operations give signed numbers.
      if (type.bits !== 32 || type.signed || "+-*%".includes(operator)) return pass;
      if (operator === ">>") return doc`${cx.operand(left)} >>> ${cx.operand(right)}`;
      return (node.bounds?.[1] ?? 2n ** 31n) < 2n ** 31n ? pass : doc`(${cx.fallback(node)}) >>> 0`;
    },
    Call(node, cx) {
      requireDefined(node, cx);
      const { callee, receiver, args } = node;
      const [, verb, bits, order] =
        (callee.linkage === "builtin" && /^(load|store)(\d+)(le|be)?$/.exec(callee.name)) || [];
      if (!verb)
        return doc`${cx.name(callee)}(${join([...(receiver ? [cx.emit(receiver)] : []), ...argumentsOf(node, cx)], ", ")})`;
      const list = [...args.map((arg) => cx.emit(arg)), ...(order === "le" ? ["true"] : [])];
      return doc`io.words.${verb === "load" ? "get" : "set"}${bits === "64" ? "Big" : ""}Uint${bits ?? ""}(${join(list, ", ")})`;
    },

    Let({ variable, value }, cx) {
      // A declared type would be narrowed to the value that it starts as.
      const isOpen =
        c.isConstant(value) ||
        value.kind === "Zero" ||
        value.kind === "Conditional" ||
        value.kind.endsWith("Literal") ||
        value.kind === "Wrap";
      return doc`${variable.assigned ? "let" : "const"} ${cx.name(variable)} = ${isOpen && cx.state.hasTypes ? [cx.operand(value), " as ", cx.emit(variable.type)] : cx.emit(value)};`;
    },
    Store: ({ target, value }, cx) =>
      isReference(target)
        ? doc`Object.assign(${cx.emit(target)}, ${cx.emit(value)});`
        : doc`${flat(cx.emit(target)).replace(/!$/, "")} = ${cx.emit(value)};`,
    Fail: ({ field, message, back }, cx) =>
      `throw failure(io, ${cx.quote(field)}, ${cx.quote(message)}${back ? `, ${back}` : ""});`,
    CheckFit(node, cx) {
      const { value } = node;
      const { type } = value;
      const [low, high] =
        type.kind === "IntType" ? rangeOf(type).map((end) => c.integer(end, type)) : [];
      let isBad: ir.Expression;
      if (!low || !high)
        isBad = c.test(
          "!=",
          { kind: "Length", type: c.integer(0).type, ...c.NOWHERE, operand: value },
          c.lengthOf(value),
        );
      else
        isBad = isBig(type)
          ? c.logical("||", [c.test("<", value, low), c.test(">", value, high)])
          : c.not(helper("fits", BOOL, value, low, high));
      return cx.emit(c.when(isBad, [misfit(node)]));
    },
    Attempt: ({ body, recovery }, cx) =>
      doc`try ${braces(cx.lines(body))} catch (error) ${braces(["if (!(error instanceof CodecError)) throw error;", ...cx.lines(recovery)])}`,

    Enum(node, cx) {
      const members = node.members.map(
        (each) =>
          doc`${cx.name(each)}: ${cx.emit(c.integer(each.value, node.base))},${each.last > each.value ? ` // to ${each.last}` : each.label ? ` // ${commentText(each.label)}` : ""}`,
      );
      const name = cx.name(node);
      const type = typed(
        doc`\n/** It may also be a number that is not listed. */\nexport type ${name} = ${cx.emit(node.base)};`,
        cx,
      );
      return doc`${type}\nexport const ${name} = ${braces(members)};\n`;
    },
    Union: (node, cx) =>
      typed(
        `\nexport type ${cx.name(node)} =${[...node.variants.map(({ struct }) => cx.name(struct)), "null"].map((each) => `\n  | ${each}`).join("")};\n`,
        cx,
      ),
    Struct: (node, cx) =>
      cx.state.hasTypes
        ? pass
        : [factory(node, cx), cx.methodsOf(node).map((each) => cx.emit(each))],
    Global: ({ variable, initial }, cx) =>
      doc`\n${variable.type.kind === "ArrayType" && initial ? "const" : "let"} ${cx.name(variable)}${typed([": ", cx.emit(variable.type)], cx)} = ${cx.emit(initial ?? c.zero(variable.type))};\n`,
  },

  before: {
    Function(_node, { state }) {
      state.chains.clear();
      return pass;
    },
    If(node, { state }) {
      for (const { condition } of node.arms) {
        for (const test of condition.kind === "Logical" && condition.operator === "||"
          ? condition.operands
          : [condition])
          state.chains.set(test, node);
      }
      return pass;
    },
  },

  wrappers: {
    programStart: (node, cx) => [`// ${banner(node)}\n`, cx.runtime, cx.state.definitions],
    programEnd: mainCode,
    structStart(node, cx) {
      const variant = variantOf(node, cx);
      return `\n${sizeNote(node) ? `/** ${sizeNote(node)} */\n` : ""}export interface ${cx.name(node)} {${variant ? `\n  $kind: "${cx.name(variant)}";` : ""}`;
    },
    structEnd: (node, cx) => ["}\n", factory(node, cx)],
    functionStart(node, cx) {
      const parameters = [
        ...(node.self ? [node.self] : []),
        ...contextOf(node, cx.program),
        ...node.parameters,
      ];
      const list = parameters.map((each) => [cx.name(each), typed([": ", cx.emit(each.type)], cx)]);
      return doc`\nexport function ${cx.name(node)}(${join(list, ", ")})${typed([": ", cx.emit(node.result)], cx)}`;
    },
    functionWrapper: (node, cx) => (isPublicCodec(node) ? publicCodec(node, cx) : ""),
  },
});

/** The same code without its types, which Node runs as it is. */
export const javascript = defineBackend({
  name: "javascript",
  extends: typescript,
  state: () => ({ hasTypes: false }),
});

export function isBig(type: ir.Type): boolean {
  const number = type.kind === "EnumType" ? type.declaration.base : type;
  return number.kind === "IntType" && number.bits > 53;
}

/** After `x === 1` the compiler may take x to be 1, and then refuses `x === 2`. */
function isNarrowed(side: ir.Expression, test: ir.Binary, cx: Cx): boolean {
  const { chains, hasTypes } = cx.state;
  let inner = side;
  while (inner.kind === "Convert") inner = inner.operand;
  if (!hasTypes || side.type.kind === "FloatType") return false;
  if (!c.rootOf(inner))
    return inner.kind === "Conditional" || (c.isConstant(test.left) && c.isConstant(test.right));
  const subject = flat(cx.emit(side));
  const [own, first] = [chains.get(test), chains.get(subject)];
  if (!first) chains.set(subject, own ?? c.branch([]));
  return first !== undefined && first !== own;
}

function typed(annotation: Doc, { state }: Cx): Doc {
  return state.hasTypes ? annotation : "";
}

export function runtimeOf(hasTypes: boolean): Runtime {
  return Object.fromEntries(
    Object.entries(RUNTIME).map(([name, text]) => [
      name,
      text.replace(/«([^»]*)»/g, hasTypes ? "$1" : ""),
    ]),
  );
}

function variantOf(struct: ir.Struct, { state, program }: Cx): ir.Variant | undefined {
  state.tags ??= new Map(
    program.structs.flatMap((each) =>
      each.kind === "Union"
        ? each.variants.map((variant) => [variant.struct, variant] as const)
        : [],
    ),
  );
  return state.tags.get(struct);
}

export function publicName(
  verb: string,
  struct: ir.Struct,
  cx: Pick<Cx, "name" | "topLevelName">,
): string {
  return cx.topLevelName(prefixed(verb, cx.name(struct)));
}

/** Changing the case would give `point` and `Point` one name. */
function prefixed(verb: string, name: string): string {
  return /^[A-Z]/.test(name) ? verb + name : `${verb}_${name}`;
}

function factoryOf(struct: ir.Struct, cx: Cx): string {
  return publicName("new", struct, cx);
}

function factory(struct: ir.Struct, cx: Cx): Doc {
  const value = cx.emit(c.structOf(struct, ({ type }) => c.zero(type)));
  return doc`\nexport function ${factoryOf(struct, cx)}()${typed([": ", cx.emit(structType(struct))], cx)} ${braces([doc`return ${value};`])}\n`;
}

function publicCodec(node: ir.FunctionDeclaration, cx: Cx): Doc {
  const { state } = cx.program;
  const owner = node.owner as ir.Struct;
  const shared =
    state && node.effects.usesState
      ? doc`, state${typed([": ", cx.emit(state.variable.type)], cx)} = ${cx.emit(state.initial)}`
      : "";
  const [type, bytes] = [typed(`: ${cx.name(owner)}`, cx), typed(": Uint8Array", cx)];
  const head = `\nexport function ${publicName(node.role, owner, cx)}`;
  const rest = shared && ", state";
  if (node.role === "decode")
    return doc`${head}(input${bytes}${shared})${type} ${braces([doc`return ${cx.name(node)}(new Stream(input)${rest});`])}\n`;
  const call = doc`${cx.name(node)}(${node.effects.changesSelf ? "clone(value)" : "value"}, io${rest});`;
  return doc`${head}(value${type}${shared})${bytes} ${braces(["const io = new Stream();", call, "return io.data.slice(0, io.size);"])}\n`;
}

function mainCode(node: ir.Program, cx: Cx): Doc {
  const main = mainOf(node);
  if (main) {
    return `
// Only a thread can have a stack as deep as a native program's.
const threads = host.getBuiltinModule("node:worker_threads");
if (threads.isMainThread && /\\.m?js$/.test(host.argv[1])) {
  const thread = new threads.Worker(host.argv[1], { resourceLimits: { stackSizeMb: 64 } });
  thread.on("exit", (status${flat(typed(": number", cx))}) => (host.exitCode = status));
} else {
  try {
    host.exitCode = Number(${cx.name(main)}() & 0xffn);
  } finally {
    flush();
  }
}
`;
  }
  if (!node.entry)
    return node.structs.length + node.enums.length + node.functions.length === 0
      ? "\nexport {};\n"
      : "";
  return `
try {
  send(1, ${publicName("encode", node.entry, cx)}(${publicName("decode", node.entry, cx)}(files.readFileSync(0))));
} catch (error) {
  if (!(error instanceof CodecError)) throw error;
  report(\`error: \${error.message}\`);
  host.exitCode = 1;
}
`;
}
