// The C++20 back end: enums and forward declarations, then structs, then the methods' bodies.

import { type Context, defineBackend, pass } from "../../codegen/backend.ts";
import { braces, type Doc, doc, fitted, flat, join } from "../../codegen/doc.ts";
import { fingerprint } from "../../codegen/text.ts";
import { integer, zero } from "../../ir/compose.ts";
import type * as ir from "../../ir/nodes.ts";
import { STREAM } from "../../ir/stream.ts";
import { isAggregate } from "../../ir/types.ts";
import { helperName } from "../c/common-runtime.ts";
import { argumentsIn, cFamily, implicit, octal, symbolOf } from "../c/family.ts";
import { CPP_KEYWORDS, KEYWORDS, LIBRARY, MACRO_PATTERN, MACROS } from "../c/words.ts";
import { banner, commentText, quoteBytes, sizeNote } from "../spelling.ts";
import { contextOf, hasFixedBytes, isPublicCodec, mainOf } from "../structured.ts";
import { PUBLIC_TYPES, RUNTIME } from "./runtime.ts";

type Cx = Context<unknown, "namespace">;

const FOR_FORMATS = [
  "array",
  "cstdint",
  "cstring",
  "memory",
  "optional",
  "span",
  "stdexcept",
  "string",
  "utility",
  "variant",
  "vector",
];
const FOR_MC = ["array", "cmath", "cstdint", "cstdio", "cstdlib"];
const UNFIT_NAMESPACES = new Set([...KEYWORDS, ...CPP_KEYWORDS, ...MACROS, "std"]);
const TAKEN_GLOBALLY = new Set([...LIBRARY, "main"]);
const TAKEN_IN_KILN = new Set(["detail", "Error", "Bytes", "Box", "Stream"]);

export const cpp = defineBackend({
  name: "cpp",
  extends: cFamily,
  flags: {
    namespace: {
      description: "a namespace such as `a::b`; by default `kiln::` and the file's name",
      default: "",
      pattern: /^(?:[A-Za-z]\w*(?:::[A-Za-z]\w*)*)?$/,
      accepts: (value) => value === "" || isNamespace(value),
    },
  },
  phases: ["declarations", "structs", "bodies"],
  methods: "inside",
  naming: {
    reserved: [...CPP_KEYWORDS, "std", "kiln", "detail"],
    library: ["decode", "encode"],
    members: "distinct",
    reservedMembers: ["decode", "encode"],
    builtin: (name) => `detail::${helperName(name)}`,
  },
  runtime: () => RUNTIME,

  templates: {
    BytesType: "kiln::Bytes",
    ArrayType: "std::array<{{element}}, {{length}}>",
    ListType: "std::vector<{{element}}>",
    BoxType: "kiln::Box<{{element}}>",
    OptionalType: "std::optional<{{element}}>",
    EnumLiteral: "{{type}}::{{member}}",
    Convert: "static_cast<{{type}}>({{operand}})",
    Length: "{{(operand)}}.size()",
    Copy: "{{operand}}",
  },

  hooks: {
    BytesLiteral: ({ value }) => `kiln::Bytes(${quoteBytes(value, octal)})`,
    ArrayLiteral: ({ type, elements }, cx) => [
      cx.emit(type),
      fitted(
        "{{",
        elements.map((each) => moved(each, cx)),
        "}}",
      ),
    ],
    StructLiteral: ({ type, fields }, cx) => [
      cx.emit(type),
      fitted(
        "{",
        fields.map(({ field, value }) => doc`.${cx.name(field)} = ${moved(value, cx)}`),
        "}",
      ),
    ],
    Zero({ type }, cx) {
      if (type.kind === "BytesType" && type.length > 0) return `detail::zeros<${type.length}>()`;
      if (needsFilling(type))
        return doc`detail::filled<${type.length}>(${cx.emit(zero(type.element))})`;
      return doc`${cx.emit(type)}{}`;
    },
    Read: (node) => (isThis(node) ? "*this" : pass),
    Member: ({ object, field }, cx) => (isThis(object) ? `this->${cx.name(field)}` : pass),
    Wrap: ({ operand, type }, cx) =>
      type.kind === "OptionalType" ? cx.emit(operand) : moved(operand, cx),
    Unwrap: ({ operand, variant }, cx) =>
      variant
        ? doc`std::get<${cx.name(variant.struct)}>(${cx.emit(operand)})`
        : doc`*${cx.operand(operand)}`,
    Holds({ operand, variant }, cx) {
      if (variant)
        return doc`std::holds_alternative<${cx.name(variant.struct)}>(${cx.emit(operand)})`;
      return doc`${cx.operand(operand)}${operand.type.kind === "BoxType" ? " != nullptr" : ".index() != 0"}`;
    },
    Call(node, cx) {
      const { callee, receiver, args } = node;
      const list = [
        ...contextOf(callee, cx.program).map(({ name }) => name),
        ...argumentsIn(node, cx),
      ];
      const owner = receiver
        ? isThis(receiver)
          ? "this->"
          : [cx.operand(receiver), "."]
        : callee.owner
          ? `${cx.name(callee.owner)}::`
          : "";
      // In parentheses, a name is not looked up in the namespaces of its arguments.
      const mayClash =
        !callee.owner &&
        callee.linkage !== "builtin" &&
        args.some(({ type }) => "element" in type || type.kind === "BytesType");
      return doc`${owner}${mayClash ? `(${cx.name(callee)})` : cx.name(callee)}(${join(list, ", ")})`;
    },

    Let({ variable, value }, cx) {
      // An aggregate may be moved from, later.
      const head = doc`${variable.assigned || isAggregate(variable.type) ? "" : "const "}${cx.emit(variable.type)} ${cx.name(variable)}`;
      const isBlank = value.kind === "Zero" && flat(cx.emit(value)).endsWith("{}");
      return isBlank ? doc`${head}{};` : doc`${head} = ${assigned(value, cx)};`;
    },
    Store({ target, value }, cx) {
      if (value.kind === "Zero" && value.type.kind === "ArrayType")
        return doc`${cx.operand(target)}.fill(${cx.emit(zero(value.type.element))});`;
      return doc`${cx.emit(target)} = ${assigned(value, cx)};`;
    },
    Append: ({ target, value }, cx) => doc`${cx.operand(target)}.push_back(${moved(value, cx)});`,
    Fail: ({ field, message, back }, cx) =>
      `detail::fail(io, ${cx.quote(field)}, ${cx.quote(message)}${back ? `, ${back}` : ""});`,
    Attempt: ({ body, recovery }, cx) =>
      doc`try ${braces(cx.lines(body))} catch (const kiln::Error &) ${braces(cx.lines(recovery))}`,

    Enum(node, cx) {
      const members = node.members.map((member) => {
        const { value, last, label } = member;
        const note = last > value ? ` // to ${last}` : label ? ` // ${commentText(label)}` : "";
        return doc`${cx.name(member)} = ${cx.emit(integer(value, node.base))},${note}`;
      });
      return doc`\nenum class ${cx.name(node)} : ${cx.emit(node.base)} ${braces(members)};\n`;
    },
    // A default for a class would make the compiler look into types that are not complete yet.
    Field(node, cx) {
      const { type } = node;
      const isClass = isAggregate(type) && type.kind !== "ArrayType";
      const initial =
        isClass || (type.kind === "BytesType" && type.length === 0)
          ? ""
          : type.kind === "BytesType" || needsFilling(type)
            ? [" = ", cx.emit(zero(type))]
            : "{}";
      return doc`${cx.emit(type)} ${cx.name(node)}${initial};`;
    },
    Union: (node, cx) =>
      doc`\nusing ${cx.name(node)} = ${fitted("std::variant<", ["std::monostate", ...node.variants.map(({ struct }) => cx.name(struct))], ">")};\n`,
    Global: ({ variable, initial }, cx) =>
      doc`\ninline ${initial?.kind === "ArrayLiteral" ? "const " : ""}${cx.emit(variable.type)} ${cx.name(variable)}${initial ? [" = ", cx.emit(initial)] : "{}"};\n`,
    Function(node, cx) {
      const wrapper = cx.wrap("functionWrapper", node);
      if (cx.phase !== "bodies")
        return [cx.wrap("functionStart", node), symbolOf(node, cx), ";\n", wrapper];
      return node.statements
        ? [
            "\n",
            cx.wrap("functionStart", node),
            " ",
            braces(cx.lines(node.statements)),
            "\n",
            wrapper,
          ]
        : "";
    },
    Program(node, cx) {
      const all = (nodes: readonly ir.Node[]): Doc => nodes.map((each) => cx.emit(each));
      if (cx.phase === "structs")
        return [all(node.structs), "\n", all(node.functions.filter(({ owner }) => !owner))];
      if (cx.phase === "bodies")
        return [all(node.globals), all(node.functions), cx.wrap("programEnd", node)];
      const forwards = node.structs.map((each) =>
        each.kind === "Struct" ? `struct ${cx.name(each)};\n` : "",
      );
      return [cx.wrap("programStart", node), all(node.enums), "\n", forwards];
    },
  },

  after: {
    // `#pragma once` would draw a warning in a main file.
    run(output, node) {
      const guard = `KILN_${fingerprint(flat(output))}`;
      return doc`// ${banner(node)}\n\n#ifndef ${guard}\n#define ${guard}\n\n${output}\n#endif // ${guard}\n`;
    },
    // A list of template arguments may not end in a comma.
    Union: (output) => flat(output).replace(/,\n>/, ">"),
  },

  wrappers: {
    programStart(node, cx) {
      const headers =
        node.language === "mc"
          ? FOR_MC
          : [...FOR_FORMATS, ...(node.entry ? ["cstdio"] : [])].sort();
      const includes = headers.map((name) => `#include <${name}>\n`);
      return doc`${includes}${node.language === "mc" ? "" : PUBLIC_TYPES}\nnamespace ${namespaceOf(cx)} {\nnamespace detail {\n${cx.runtime}\n} // namespace detail\n`;
    },
    programEnd: (node, cx) => `\n} // namespace ${namespaceOf(cx)}\n${mainFunction(node, cx)}`,
    structStart: (node, cx) =>
      `\n${sizeNote(node) ? `/// ${sizeNote(node)}\n` : ""}struct ${cx.name(node)} {`,
    structEnd: () => "};\n",
    functionStart(node, cx) {
      const { owner, self, effects, unused } = node;
      const isBody = cx.phase === "bodies";
      const parameters = [...contextOf(node, cx.program), ...node.parameters].map((each) => {
        const type = each === STREAM ? "kiln::Stream" : flat(cx.emit(each.type));
        const isLarge = isAggregate(each.type) || each.type.kind === "BytesType";
        const declared =
          each.storage === "reference" ? `${type} &` : isLarge ? `const ${type} &` : `${type} `;
        return `${isBody && unused.includes(each) ? "[[maybe_unused]] " : ""}${declared}${cx.name(each)}`;
      });
      const specifier =
        node.linkage === "imported" ? "" : isBody || !owner ? "inline " : self ? "" : "static ";
      const name = isBody && owner ? `${cx.name(owner)}::${cx.name(node)}` : cx.name(node);
      return doc`${specifier}${cx.emit(node.result)} ${name}(${parameters.join(", ")})${self && !effects.changesSelf ? " const" : ""}`;
    },
    functionWrapper: (node, cx) => (isPublicCodec(node) ? publicCodec(node, cx) : ""),
  },
});

function isThis(node: ir.Expression): boolean {
  return (
    node.kind === "Read" && node.variable.storage === "reference" && node.variable.name === "self"
  );
}

function needsFilling(type: ir.Type): type is ir.ArrayType {
  return type.kind === "ArrayType" && type.element.kind !== "StructType" && hasFixedBytes(type);
}

/** A temporary that is stored has no other use. */
function moved(node: ir.Expression, cx: Cx): Doc {
  const isOwned =
    node.kind === "Read" && node.variable.storage === "temporary" && isAggregate(node.type);
  return isOwned ? doc`std::move(${cx.emit(node)})` : cx.emit(node);
}

function assigned(value: ir.Expression, cx: Cx): Doc {
  return value.type.kind === "IntType" ? implicit(value, cx) : moved(value, cx);
}

function isNamespace(path: string): boolean {
  return path.split("::").every((name, depth, [outermost]) => {
    // An inner `kiln` would hide the one that the code names.
    const isTaken =
      depth === 0
        ? TAKEN_GLOBALLY.has(name)
        : name === "kiln" || (depth === 1 && outermost === "kiln" && TAKEN_IN_KILN.has(name));
    const isMacro = MACRO_PATTERN.test(name) && !name.startsWith("kiln_");
    return /^[A-Za-z]\w*$/.test(name) && !UNFIT_NAMESPACES.has(name) && !isMacro && !isTaken;
  });
}

function namespaceOf({ flags, program }: Cx): string {
  const stem = program.source.name.replace(/^.*\/|\.\w+$/g, "").replace(/\W/g, "_");
  return flags.namespace || `kiln::${isNamespace(`kiln::${stem}`) ? stem : `x_${stem}`}`;
}

function publicCodec(node: ir.FunctionDeclaration, cx: Cx): Doc {
  const { state } = cx.program;
  const type = cx.name(node.owner as ir.Struct);
  const isBody = cx.phase === "bodies";
  const shared = state && node.effects.usesState ? flat(cx.emit(state.variable.type)) : "";
  const extra = shared ? [`${shared} *state${isBody ? "" : " = nullptr"}`] : [];
  const scope = isBody ? `${type}::` : "";
  const head =
    node.role === "decode"
      ? `${isBody ? "inline" : "static"} ${type} ${scope}decode(${["std::span<const uint8_t> input", ...extra].join(", ")})`
      : `${isBody ? "inline " : ""}std::vector<uint8_t> ${scope}encode(${extra.join()}) const`;
  if (!isBody) return `${head};\n`;
  const call = `${cx.name(node)}(io${shared && ", state ? *state : initial"});`;
  const lines =
    node.role === "decode"
      ? ["kiln::Stream io = detail::reader(input);", `return ${call}`]
      : [
          "kiln::Stream io;",
          node.effects.changesSelf ? `${type}(*this).${call}` : call,
          "return std::move(io.output);",
        ];
  return doc`\n${head} ${braces([...(state && shared ? [doc`auto initial = ${cx.emit(state.initial)};`] : []), ...lines])}\n`;
}

function mainFunction(node: ir.Program, cx: Cx): string {
  const main = mainOf(node);
  if (main)
    return `\nint main() {\n    return static_cast<int>(${namespaceOf(cx)}::${cx.name(main)}() & 0xff);\n}\n`;
  if (!node.entry) return "";
  return `
int main() {
    std::vector<uint8_t> input;
    for (int byte; (byte = std::getchar()) != EOF;) input.push_back(static_cast<uint8_t>(byte));
    try {
        const std::vector<uint8_t> output = ::${namespaceOf(cx)}::${cx.name(node.entry)}::decode(input).encode();
        if (!output.empty()) std::fwrite(output.data(), 1, output.size(), stdout);
        return std::fflush(stdout) == 0 ? 0 : 1;
    } catch (const kiln::Error &error) {
        std::fprintf(stderr, "error: %s\\n", error.what());
        return 1;
    }
}
`;
}
