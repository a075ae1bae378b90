// The C11 back end: types, then prototypes, then bodies.
//
// A function that can fail returns `bool`, and gives its result through its last parameter.

import { defineBackend, pass } from "../../codegen/backend.ts";
import { braces, type Doc, doc, fitted, flat, join } from "../../codegen/doc.ts";
import type * as ir from "../../ir/nodes.ts";
import { stops } from "../../ir/passes/reachable.ts";
import { runtime, STREAM } from "../../ir/stream.ts";
import { ownsMemory } from "../../ir/types.ts";
import { walk } from "../../ir/walk.ts";
import { banner, commentText, numeral, quoteBytes, sizeNote } from "../spelling.ts";
import { hasFixedBytes, isPublicCodec } from "../structured.ts";
import { helperName } from "./common-runtime.ts";
import {
  type Cx,
  container,
  declare,
  detacher,
  freshState,
  pusher,
  spell,
  tagOf,
  typeHelpers,
  zeroFunction,
  zeroOf,
} from "./containers.ts";
import { mainFunction, publicCodec } from "./entry-points.ts";
import { argumentsIn, cFamily, implicit, octal, symbolOf } from "./family.ts";
import { PUBLIC_TYPES, RUNTIME } from "./runtime.ts";
import { LIBRARY } from "./words.ts";

export const c = defineBackend({
  name: "c",
  extends: cFamily,
  state: freshState,
  flags: {
    prefix: {
      description: "an identifier to put before every public name",
      default: "",
      pattern: /^(?:[A-Za-z]\w{0,63})?$/,
    },
    part: {
      description: "`all`, or `header` for the types and prototypes alone",
      default: "all",
      pattern: /^(?:all|header)$/,
    },
  },
  phases: ["prototypes", "bodies"],
  methods: "apart",
  naming: ({ prefix }) => ({
    prefix,
    library: [...LIBRARY, "out"],
    members: "unreserved",
    method: (owner, name) => `${owner}_${name}`,
    publicNames: (owner) => [`${owner}_decode`, `${owner}_encode`],
    enumMember: (owner, name) => `${owner}_${name}`,
    builtin: (name) => `kiln_${helperName(name)}`,
  }),
  runtime: ({ state }) => ({
    kiln_zeros: `static uint8_t kiln_zeros[${state.zeros}];`,
    ...RUNTIME,
  }),

  templates: {
    BytesType: "kiln_bytes",
    BoxType: "{{element}} *",
    EnumLiteral: "{{member}}",
    Element: "{{(array)}}.items[{{index}}]",
    Convert: "({{type}}){{(operand)}}",
  },

  hooks: {
    ArrayType: (type, cx) =>
      container(
        type,
        `array${type.length}`,
        () => [declare(type.element, `items[${type.length}]`, cx)],
        cx,
      ),
    ListType: (type, cx) =>
      container(
        type,
        "list",
        () => [declare(type.element, "*items", cx), "size_t length, capacity"],
        cx,
      ),
    OptionalType: (type, cx) =>
      container(type, "optional", () => ["bool present", declare(type.element, "value", cx)], cx),

    BytesLiteral: ({ value }) => `KILN_BYTES(${quoteBytes(value, octal)})`,
    ArrayLiteral: (node, cx) => doc`(${cx.emit(node.type)})${initialiser(node, cx)}`,
    StructLiteral({ type, fields }, cx) {
      const given = fields.filter(
        ({ value }) => value.kind !== "Zero" || hasFixedBytes(value.type),
      );
      const members = given.map(
        ({ field, value }) => doc`.${cx.name(field)} = ${nested(value, cx)}`,
      );
      return fitted(`(${spell(type, cx)}){`, members.length > 0 ? members : ["0"], "}");
    },
    Zero: ({ type }, cx) => zeroOf(type, cx),
    Read: ({ variable }) => (variable.storage === "reference" ? `*${variable.name}` : pass),
    Member({ object, field }, cx) {
      const text = flat(cx.emit(object));
      return text.startsWith("*") ? `${text.slice(1)}->${cx.name(field)}` : pass;
    },
    Convert: ({ operand, type }, cx) =>
      type.kind === "EnumType" || operand.type.kind === "EnumType" ? cx.emit(operand) : pass,
    Copy: ({ operand }, cx) => cx.emit(operand),
    Wrap({ type, operand, variant }, cx) {
      const members =
        type.kind === "UnionType" && variant
          ? [
              `.tag = ${tagOf(type.declaration, variant, cx)}`,
              doc`.as.${cx.name(variant)} = ${nested(operand, cx)}`,
            ]
          : ["true", implicit(operand, cx)];
      return fitted(`(${spell(type, cx)}){`, members, "}");
    },
    Unwrap: ({ operand, variant }, cx) =>
      variant ? doc`${cx.operand(operand)}.as.${cx.name(variant)}` : doc`*${cx.operand(operand)}`,
    Holds({ operand, variant }, cx) {
      if (operand.type.kind !== "UnionType") return doc`${cx.operand(operand)} != NULL`;
      return doc`${cx.operand(operand)}.tag ${variant ? "==" : "!="} ${tagOf(operand.type.declaration, variant, cx)}`;
    },
    Unary: ({ operand }, cx) =>
      operand.kind === "Holds"
        ? flat(cx.emit(operand)).replace(/[=!](?== \w+$)/, (sign) => (sign === "=" ? "!" : "="))
        : pass,
    Call: (node, cx) => invocation(node, cx),

    Let({ variable, value }, cx) {
      const name = cx.name(variable);
      const declared = declare(variable.type, name, cx);
      if (value.kind === "Call" && value.callee === runtime.toBytes) {
        const list = cx.operand(value.args[0] as ir.Expression);
        return doc`${declared} = {kiln_duplicate(io, ${list}.items, ${list}.length), ${list}.length};\n${orFail(`${name}.items`, cx)}`;
      }
      if (value.kind === "Call" && canFail(value.callee))
        return doc`${declared};\n${orFail(invocation(value, cx, `&${name}`), cx)}`;
      if (value.kind === "Wrap" && value.type.kind === "BoxType") {
        return doc`${declared} = kiln_duplicate(io, ${addressOf(value.operand, cx)}, sizeof *${name});\n${orFail(name, cx)}`;
      }
      const isDeep = value.kind === "Copy" && ownsMemory(value.type);
      const isConstant = !variable.assigned && !isDeep && value.type.kind !== "BoxType";
      const initial =
        value.kind === "Zero"
          ? zeroOf(value.type, cx).replace(/^\(\w+\)/, "")
          : implicit(value, cx);
      return doc`${isConstant ? "const " : ""}${declared} = ${initial};${isDeep ? ["\n", orFail(`${detacher(value.type, cx)}(io, &${name})`, cx)] : ""}`;
    },
    Evaluate({ value }, cx) {
      if (value.kind !== "Call" || !canFail(value.callee)) return pass;
      if (value.callee === runtime.toBytes) return "";
      return orFail(
        invocation(
          value,
          cx,
          value.type.kind === "VoidType" ? undefined : `&(${spell(value.type, cx)}){0}`,
        ),
        cx,
      );
    },
    Store({ target, value }, cx) {
      const isLarge =
        value.kind === "Zero" &&
        value.type.kind === "ArrayType" &&
        value.type.length > 512 &&
        value.type.element.kind !== "BytesType";
      if (isLarge && value.type.element.kind !== "StructType")
        return doc`memset(${addressOf(target, cx)}, 0, sizeof ${cx.operand(target)});`;
      return doc`${cx.emit(target)} = ${implicit(value, cx)};`;
    },
    Append({ target, value }, cx) {
      const type = target.type as ir.ListType;
      const slot = cx.fresh("slot");
      // The value may be an element of this very list, which is about to move.
      const early = value.kind === "Read" || value.kind === "IntLiteral" ? "" : cx.fresh("item");
      return [
        early && doc`const ${declare(type.element, early, cx)} = ${implicit(value, cx)};\n`,
        doc`${declare(type.element, `*${slot}`, cx)} = ${pusher(type, cx)}(io, ${addressOf(target, cx)});\n`,
        doc`${orFail(slot, cx)}\n*${slot} = ${early || cx.emit(value)};`,
      ];
    },
    Return({ value }, cx) {
      if (!canFail(cx.state.function as ir.FunctionDeclaration))
        return value ? doc`return ${implicit(value, cx)};` : pass;
      return [value ? doc`*out = ${implicit(value, cx)};\n` : "", "return true;"];
    },
    Fail: ({ field, message, back }, cx) =>
      cx.state.recovery
        ? giveUp(cx)
        : `return kiln_fail(io, ${cx.quote(field)}, ${cx.quote(message)}, ${back});`,
    Attempt({ body, recovery }, cx) {
      const outer = cx.state.recovery;
      const own = { label: cx.fresh("failed"), isUsed: false };
      cx.state.recovery = own;
      const tried = braces(cx.lines(body));
      cx.state.recovery = outer;
      const check = "if (io->exhausted) return false;";
      const rescue = braces(
        [own.isUsed ? `${own.label}:` : "", check, ...cx.lines(recovery)].filter(Boolean),
      );
      return doc`${tried}\nif (false) ${rescue}`;
    },

    Enum(node, cx) {
      const name = cx.name(node);
      const isSmall = node.members.every(
        ({ value, last }) => value >= -(2n ** 31n) && last < 2n ** 31n,
      );
      const note = ({ value, last, label }: ir.EnumMember): string =>
        label || last > value
          ? ` /* ${last > value ? `to ${last}` : commentText(label ?? "")} */`
          : "";
      const members = isSmall
        ? doc`enum ${braces(node.members.map((each) => `${cx.name(each)} = ${numeral(each.value)},${note(each)}`))};\n`
        : node.members.map(
            (each) =>
              doc`#define ${cx.name(each)} ((${name})${cx.operand({ kind: "IntLiteral", type: node.base, start: 0, end: 0, value: each.value })})\n`,
          );
      return doc`\ntypedef ${cx.emit(node.base)} ${name};\n${node.members.length > 0 ? members : ""}`;
    },
    Field: (node, cx) => `${declare(node.type, cx.name(node), cx)};`,
    Union(node, cx) {
      const tags = [null, ...node.variants].map((variant) => `${tagOf(node, variant, cx)},`);
      const members = node.variants.map(
        (variant) => `${cx.name(variant.struct)} ${cx.name(variant)};`,
      );
      return doc`\nenum ${braces(tags)};\n\nstruct ${cx.name(node)} ${braces(["unsigned tag;", doc`union ${braces(members)} as;`])};\n`;
    },
    Global: ({ variable, initial }, cx) =>
      doc`\nstatic ${initial?.kind === "ArrayLiteral" ? "const " : ""}${declare(variable.type, cx.name(variable), cx)}${initial ? [" = ", initialiser(initial, cx)] : ""};\n`,
    Function(node, cx) {
      if (cx.phase === "prototypes")
        return [
          cx.wrap("functionStart", node),
          symbolOf(node, cx),
          ";\n",
          cx.wrap("functionWrapper", node),
        ];
      if (!node.statements) return "";
      cx.state.function = node;
      const unused = node.unused.map((each) => `(void)${cx.name(each)};`);
      const returns = walk(node, { Return: () => true }, { skip: ["expressions", "types"] });
      if (!returns && canFail(node) && node.result.kind !== "VoidType") unused.push("(void)out;");
      const last = canFail(node) && !stops(node.statements.at(-1)) ? ["return true;"] : [];
      return [
        "\n",
        cx.wrap("functionStart", node),
        " ",
        braces([...unused, ...cx.lines(node.statements), ...last]),
        "\n",
        cx.wrap("functionWrapper", node),
      ];
    },
    Program: (node, cx) =>
      cx.phase === "prototypes"
        ? declarations(node, cx)
        : cx.flags.part === "all"
          ? bodies(node, cx)
          : "",
  },

  wrappers: {
    structStart: (node, cx) =>
      `\n${sizeNote(node) ? `/* ${sizeNote(node)} */\n` : ""}struct ${cx.name(node)} {${node.fields.length === 0 ? "\n    char empty;" : ""}`,
    structEnd: () => "};\n",
    functionStart(node, cx) {
      const { self, parameters, result, effects } = node;
      const list = [
        ...(self ? [`${effects.changesSelf ? "" : "const "}${spell(self.type, cx)} *self`] : []),
        ...contextOf(node, cx).map(
          (each) => `${each === STREAM ? "kiln_stream" : spell(each.type, cx)} *${each.name}`,
        ),
        ...parameters.map((each) => declare(each.type, cx.name(each), cx)),
        ...(canFail(node) && result.kind !== "VoidType" ? [declare(result, "*out", cx)] : []),
      ];
      return `${canFail(node) ? `bool ${cx.name(node)}` : declare(result, cx.name(node), cx)}(${list.join(", ") || "void"})`;
    },
    functionWrapper: (node, cx) => (isPublicCodec(node) ? publicCodec(node, cx) : ""),
    programStart: (node) => `/* ${banner(node)} */\n\n`,
    programEnd: mainFunction,
  },
});

function canFail({ effects }: ir.FunctionDeclaration): boolean {
  return effects.fails || effects.allocates;
}

/** The arena is in the stream, so what allocates needs that too. */
function contextOf(declared: ir.FunctionDeclaration, { program }: Cx): ir.Variable[] {
  const { usesStream, allocates, usesState } = declared.effects;
  return [
    ...(usesStream || allocates ? [STREAM] : []),
    ...(usesState && program.state ? [program.state.variable] : []),
  ];
}

/** GCC warns of a `{0}` inside other braces. */
function nested(node: ir.Expression, cx: Cx): Doc {
  const { type } = node;
  const isBlank =
    node.kind === "Zero" ||
    (node.kind === "StructLiteral" && node.fields.every(({ value }) => value.kind === "Zero"));
  return isBlank && type.kind === "StructType" ? zeroFunction(type, cx) : implicit(node, cx);
}

function giveUp({ state: { recovery } }: Cx): string {
  if (recovery) recovery.isUsed = true;
  return recovery ? `goto ${recovery.label};` : "return false;";
}

function orFail(test: Doc, cx: Cx): Doc {
  return doc`if (!${test}) ${giveUp(cx)}`;
}

function addressOf(place: ir.Expression, cx: Cx): string {
  const text = flat(cx.emit(place));
  return text.startsWith("*") ? text.slice(1) : `&${text}`;
}

function invocation(node: ir.Call, cx: Cx, out?: string): Doc {
  const { callee, receiver } = node;
  const list = [
    ...(receiver ? [addressOf(receiver, cx)] : []),
    ...contextOf(callee, cx).map(({ name }) => name),
    ...argumentsIn(node, cx),
    ...(out ? [out] : []),
  ];
  return doc`${cx.name(callee)}(${join(list, ", ")})`;
}

/** A static variable cannot start as a compound literal. */
function initialiser(node: ir.Expression, cx: Cx): Doc {
  if (node.kind === "BytesLiteral")
    return `{(const uint8_t *)${quoteBytes(node.value, octal)}, ${node.value.length}}`;
  if (node.kind !== "ArrayLiteral") return cx.emit(node);
  return fitted(
    "{{",
    node.elements.map((each) => initialiser(each, cx)),
    "}}",
  );
}

const INCLUDES = ["stdbool", "stddef", "stdint", "stdlib", "string"];

function declarations(node: ir.Program, cx: Cx): Doc {
  const { state } = cx;
  for (const each of node.structs)
    state.forwards.push(`typedef struct ${cx.name(each)} ${cx.name(each)};\n`);
  const enums = node.enums.map((each) => cx.emit(each));
  const structs = node.structs.map((each) => {
    const definition = cx.emit(each);
    return [state.pending.splice(0), definition];
  });
  const prototypes = node.functions.map((each) => cx.emit(each));
  const isMc = node.language === "mc";
  const headers = [...INCLUDES, ...(isMc ? ["math", "stdio"] : node.entry ? ["stdio"] : [])].sort();
  const guard = cx.flags.part === "header" ? "#pragma once\n\n" : "";
  return [
    cx.wrap("programStart", node),
    guard,
    headers.map((name) => `#include <${name}.h>\n`),
    isMc ? "" : PUBLIC_TYPES,
    enums,
    "\n",
    state.forwards,
    structs,
    state.pending,
    "\n",
    prototypes,
  ];
}

function bodies(node: ir.Program, cx: Cx): Doc {
  const rest = [
    [...node.globals, ...node.functions].map((each) => cx.emit(each)),
    cx.wrap("programEnd", node),
  ];
  return [cx.runtime, typeHelpers(cx), rest];
}
