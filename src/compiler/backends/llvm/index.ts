// The LLVM back end: unoptimised SSA in the shape, and with the names, of the MC course.

import { defineBackend } from "../../codegen/backend.ts";
import type { Doc } from "../../codegen/doc.ts";
import type * as ir from "../../ir/nodes.ts";
import { control } from "./control.ts";
import { allocateVariables, memory, zeroOf } from "./memory.ts";
import { operators } from "./operators.ts";
import { RUNTIME_NAMES, runtimeText } from "./runtime.ts";
import {
  type Cx,
  compute,
  freshState,
  label,
  open,
  perform,
  runtime,
  spell,
  stringConstant,
} from "./state.ts";

const LINKAGE: Partial<Record<ir.Linkage, string>> = { private: "internal ", fallback: "weak " };
const utf8 = new TextEncoder();

export const llvm = defineBackend({
  name: "llvm",
  state: freshState,
  flags: { triple: { description: "the target triple that the module names", default: "" } },
  // LLVM refuses a local name of more than 1,024 characters.
  naming: { reserved: RUNTIME_NAMES, separateLocals: true, linkerSymbols: true, longestLocal: 256 },
  quote,

  hooks: {
    ...operators,
    ...control,
    ...memory,

    // The common case needs no new string.
    IntType: ({ bits }) => (bits === 64 ? "i64" : `i${bits}`),
    FloatType: () => "double",
    TextType: () => "ptr",
    ArrayType: ({ length, element }, cx) => `[${length} x ${spell(element, cx)}]`,

    FloatLiteral: ({ value }) => floatConstant(value),
    TextLiteral: ({ value }, cx) =>
      `${stringConstant(value, cx)}, i64 ${utf8.encode(value).length}`,
    Evaluate({ value }, cx) {
      cx.emit(value);
      return "";
    },

    Call({ callee, args, type }, cx) {
      const list = args.map((arg) => `${spell(arg.type, cx)} ${spell(arg, cx)}`).join(", ");
      const target =
        callee.linkage === "builtin" ? runtime(callee.name, cx) : `@${cx.name(callee)}`;
      return compute("calltmp", `call ${spell(type, cx)} ${target}(${list})`, cx);
    },

    Global({ variable, initial }, cx) {
      const value = initial ? spell(initial, cx) : zeroOf(variable.type);
      return `@${cx.name(variable)} = internal global ${spell(variable.type, cx)} ${value}\n`;
    },

    Function(node, cx) {
      if (node.linkage === "builtin") return "";
      const start = cx.wrap("functionStart", node);
      cx.state.lines = [];
      if (node.body) {
        open(label("entry"), cx);
        allocateVariables(node, cx);
        perform(`ret ${spell(node.result, cx)} ${spell(node.body, cx)}`, cx);
      }
      return [start, cx.state.lines, cx.wrap("functionEnd", node)];
    },
  },

  wrappers: {
    programStart: ({ source, globals }, cx) => [
      `source_filename = ${quote(source.name)}\n`,
      cx.flags.triple && `target triple = ${quote(cx.flags.triple)}\n`,
      globals.length > 0 ? "\n" : "",
    ],
    programEnd,
    functionStart(node, cx) {
      const parameters = node.parameters.map((each) =>
        node.body ? `${spell(each.type, cx)} %${cx.name(each)}` : spell(each.type, cx),
      );
      const head = `${spell(node.result, cx)} @${cx.name(node)}(${parameters.join(", ")})${attributesOf(node)}`;
      return node.body ? `\ndefine ${LINKAGE[node.linkage] ?? ""}${head} {` : `\ndeclare ${head}`;
    },
    functionEnd: ({ body }) => (body ? "}\n" : "\n"),
  },
});

function programEnd({ functions }: ir.Program, { state, flags }: Cx): Doc {
  const strings = [...state.strings].map(([text, name]) => {
    const type = `[${utf8.encode(text).length + 1} x i8]`;
    return `${name} = private unnamed_addr constant ${type} c${quote(`${text}\0`)}\n`;
  });
  const own = functions.filter(({ linkage }) => linkage !== "builtin").map(({ symbol }) => symbol);
  const hasMain = functions.some(
    ({ symbol, linkage }) => symbol === "main" && linkage !== "imported",
  );
  if (hasMain && flags.triple.startsWith("wasm")) state.runtime.add("__main_void");
  const parts = runtimeText(state.runtime, new Set(own));
  return [
    strings.length > 0 ? ["\n", strings] : "",
    parts.length > 0 ? ["\n; Built-ins\n", parts.map((part) => `\n${part}\n`)] : "",
  ];
}

function attributesOf({ symbol, result, parameters, locals }: ir.FunctionDeclaration): string {
  // LLVM folds a call to what it takes for a C library function. With MC's types, only the
  // mathematical ones and these can match.
  const likeLibrary =
    result.kind === "FloatType" ||
    parameters.some(({ type }) => type.kind === "FloatType") ||
    symbol === "labs" ||
    symbol === "llabs";
  // A large frame must touch each page, or it could step over the end of the stack.
  const hasArray = locals.some(({ type }) => type.kind === "ArrayType");
  return (likeLibrary ? " nobuiltin" : "") + (hasArray ? ' "probe-stack"="inline-asm"' : "");
}

export function quote(text: string): string {
  const hex = (byte: number): string => `\\${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  return `"${text.replace(/[^ !#-[\]-~]+/g, (run) => Array.from(utf8.encode(run), hex).join(""))}"`;
}

function floatConstant(value: number): string {
  if (Number.isNaN(value)) return "0x7FF8000000000000";
  if (!Number.isFinite(value)) return value > 0 ? "0x7FF0000000000000" : "0xFFF0000000000000";
  // LLVM wants a point in every decimal constant.
  return Object.is(value, -0) ? "-0.0" : String(value).replace(/^-?\d+(?=e|$)/, "$&.0");
}
