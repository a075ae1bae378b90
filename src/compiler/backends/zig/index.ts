// The Zig 0.15 back end. A function takes an allocator only if it allocates. What it allocates is
// never freed one piece at a time, so that should be an arena's.

import { type Context, defineBackend, pass } from "../../codegen/backend.ts";
import { braces, type Doc, doc, fitted, flat, indent, join } from "../../codegen/doc.ts";
import { rootOf, zero } from "../../ir/compose.ts";
import { rangeOf, within } from "../../ir/integers.ts";
import type * as ir from "../../ir/nodes.ts";
import { stops } from "../../ir/passes/reachable.ts";
import { STREAM } from "../../ir/stream.ts";
import { ownsMemory, SIZE, U32 } from "../../ir/types.ts";
import {
  banner,
  commentText,
  numeral,
  quoteBytes,
  quoteUtf8,
  sizeNote,
  words,
} from "../spelling.ts";
import {
  argumentsOf,
  clause,
  contextOf,
  helper,
  isPublicCodec,
  mainOf,
  requireDefined,
  structured,
} from "../structured.ts";
import { PUBLIC_TYPES, RUNTIME } from "./runtime.ts";

export interface State {
  /** Where a failure goes inside an Attempt. */
  recovery: { readonly label: string; isUsed: boolean } | undefined;
}

type Cx = Context<State>;

const RESERVED = words(`
  addrspace align allowzero and anyframe anytype asm break callconv catch comptime const continue
  defer else enum errdefer error export extern fn for if inline linksection noalias noinline
  nosuspend opaque or orelse packed pub resume return struct suspend switch test threadlocal try
  union unreachable var volatile while initCapacity`);
const PRIMITIVES = words(`
  anyerror anyopaque bool c_char c_int c_long c_longdouble c_longlong c_short c_uint c_ulong
  c_ulonglong c_ushort comptime_float comptime_int f16 f32 f64 f80 f128 false isize noreturn null
  true type undefined usize void`);
/** Zig refuses a leading zero or too great a width before it sees that the rest is no number. */
const LIKE_AN_INTEGER_TYPE = /^[iu](?:\d+$|0|\d{5})/;
/** What `std` looks for in the root file. */
const ROOT_NAMES = words(`
  DllMain EfiMain WinMain WinMainCRTStartup mainCRTStartup os panic std_options wWinMain
  wWinMainCRTStartup`);
/** Zig lets nothing hide a name of the file's, not even the locals of the runtime. */
const RUNTIME_LOCALS = words(`
  a all at b back Bits bits byte bytes copy count digits dot end exponent failure field held i in
  in_buffer info item length list lsb mask message millionths n name negative offset out out_buffer
  part parts pointer prefix reader run shift shifted size sum T value width word writer x`);
/** An ArrayList cannot hold what has no size. */
const PADDING = '\n    @"-": u8 = 0,';
const CONVERSIONS: Readonly<Record<string, string>> = { f64: "toFloat", i64: "toInteger" };

export const zig = defineBackend({
  name: "zig",
  extends: structured,
  state: (): State => ({ recovery: undefined }),
  indentation: "    ",
  methods: "inside",
  naming: {
    reserved: RESERVED,
    library: [
      ...PRIMITIVES,
      "std",
      "rt",
      "allocator",
      "err",
      "Error",
      "Failure",
      "decode",
      "encode",
    ],
    libraryPattern: LIKE_AN_INTEGER_TYPE,
    notAtTopLevel: [
      ...RUNTIME_LOCALS,
      ...ROOT_NAMES,
      "input",
      "arena",
      "initial",
      "output",
      "format",
    ],
    members: "distinct",
    reservedMembers: ["decode", "encode"],
    builtin: (name) => `rt.${CONVERSIONS[name] ?? name}`,
  },
  quote: (text) => quoteUtf8(text),
  runtime: () => RUNTIME,

  templates: {
    BytesType: "[]const u8",
    ArrayType: "[{{length}}]{{element}}",
    ListType: "std.ArrayList({{element}})",
    BoxType: "?*{{element}}",
    OptionalType: "?{{element}}",
    Unwrap: "{{(operand)}}.{{#if variant}}{{variant}}{{else}}?.*{{/if}}",
    Holds:
      '{{(operand)}} {{#if variant}}== .{{variant}}{{else}}!= {{#if operand.type.kind == "BoxType"}}null{{else}}.none{{/if}}{{/if}}',
    CheckFit: "",
  },

  hooks: {
    IntType: (type) => (type === SIZE ? "usize" : pass),
    FloatLiteral({ value }) {
      if (Number.isNaN(value)) return "std.math.nan(f64)";
      if (!Number.isFinite(value)) return `${value < 0 ? "-" : ""}std.math.inf(f64)`;
      return pass;
    },
    BytesLiteral: ({ value }) => `@as([]const u8, ${quoteBytes(value)})`,
    ArrayLiteral: ({ type, elements }, cx) => [
      cx.emit(type),
      fitted(
        "{",
        elements.map((each) => cx.emit(each)),
        "}",
        " ",
      ),
    ],
    StructLiteral: ({ type, fields }, cx) => [
      cx.emit(type),
      fitted(
        "{",
        fields.map(({ field, value }) => doc`.${cx.name(field)} = ${cx.emit(value)}`),
        "}",
        " ",
      ),
    ],
    Zero: ({ type }, cx) =>
      type.kind === "StructType"
        ? doc`${cx.emit(type)}{}`
        : doc`@as(${cx.emit(type)}, ${inferred(zero(type), cx)})`,
    Read: ({ variable }) => (variable.storage === "reference" ? `${variable.name}.*` : pass),
    Member: ({ object, field }, cx) => doc`${holder(object, cx)}.${cx.name(field)}`,
    Element: ({ array, index }, cx) => doc`${items(array, cx)}[${cx.emit(index)}]`,
    Length: ({ operand }, cx) => doc`${items(operand, cx)}.len`,
    Logical: ({ operator, operands }, cx) =>
      join(
        operands.map((each) => clause(each, cx)),
        operator === "&&" ? " and " : " or ",
      ),
    Conditional: ({ type, arms, otherwise }, cx) =>
      doc`@as(${cx.emit(type)}, ${arms.map((arm) => doc`if (${cx.emit(arm.condition)}) ${cx.emit(arm.value)} else `)}${cx.emit(otherwise)})`,
    Convert({ operand, type, wraps }, cx) {
      const source = operand.type;
      if (source.kind === "EnumType") return doc`@intFromEnum(${cx.emit(operand)})`;
      if (wraps) return doc`rt.wrap(${cx.emit(type)}, ${cx.emit(operand)})`;
      return doc`@as(${cx.emit(type)}, ${inferred({ kind: "Convert", start: 0, end: 0, operand, type, wraps }, cx)})`;
    },
    Binary(node, cx) {
      const { left, operator, right, type, wraps } = node;
      // Integers of any types may be compared.
      if (type.kind === "BoolType")
        return cx.fallback({ ...node, left: uncast(left), right: uncast(right) });
      if (type.kind !== "IntType")
        return left.kind === "FloatLiteral"
          ? doc`${typed(left, cx)} ${operator} ${cx.operand(right)}`
          : pass;
      if (type.signed && (operator === "/" || operator === "%")) {
        if (wraps)
          return cx.emit(helper(operator === "/" ? "divide" : "modulo", type, left, right));
        return doc`@${operator === "/" ? "divTrunc" : "rem"}(${cx.emit(left)}, ${cx.emit(right)})`;
      }
      const spelt = wraps && "+-*".includes(operator) ? `${operator}%` : operator;
      const needsType =
        left.kind === "IntLiteral" &&
        (operator === "<<" || operator === ">>" || right.kind === "IntLiteral");
      return spelt === operator && !needsType
        ? pass
        : doc`${needsType ? typed(left, cx) : cx.operand(left)} ${spelt} ${cx.operand(right)}`;
    },
    Copy: ({ operand }, cx) =>
      ownsMemory(operand.type)
        ? doc`try rt.clone(allocator, ${cx.emit(operand)})`
        : cx.emit(operand),
    Wrap({ type, operand, variant }, cx) {
      if (variant) return doc`${cx.emit(type)}{ .${cx.name(variant)} = ${cx.emit(operand)} }`;
      return type.kind === "BoxType"
        ? doc`try rt.box(allocator, ${cx.emit(operand)})`
        : cx.emit(operand);
    },
    Call(node, cx) {
      requireDefined(node, cx);
      const { callee, receiver } = node;
      const { fails, allocates } = callee.effects;
      const owner = receiver
        ? [holder(receiver, cx), "."]
        : callee.owner
          ? `${cx.name(callee.owner)}.`
          : "";
      const call = doc`${owner}${cx.name(callee)}(${join([...(allocates ? ["allocator"] : []), ...argumentsOf(node, cx)], ", ")})`;
      if (fails && cx.state.recovery)
        return doc`${call} catch |err| if (err == error.Invalid) ${giveUp(cx)} else return err`;
      return fails || allocates ? doc`try ${call}` : call;
    },

    Evaluate: ({ value }, cx) =>
      doc`${value.type.kind === "VoidType" ? "" : "_ = "}${cx.emit(value)};`,
    Let({ variable, value }, cx) {
      const isPlain =
        value.kind === "Call" ||
        value.kind === "Copy" ||
        value.kind === "StructLiteral" ||
        value.kind === "ArrayLiteral";
      return doc`${variable.assigned ? "var" : "const"} ${cx.name(variable)}${isPlain ? "" : [": ", cx.emit(variable.type)]} = ${inferred(value, cx)};`;
    },
    Store({ target, value }, cx) {
      // To Zig, a store through a pointer does not change the `var` that holds the pointer.
      const [place, root] = [flat(cx.emit(target)), rootOf(target)];
      const excuse =
        root?.storage === "temporary" && place.includes(".?.*") ? `_ = &${cx.name(root)};\n` : "";
      return doc`${excuse}${place} = ${inferred(value, cx)};`;
    },
    Append: ({ target, value }, cx) =>
      doc`try ${holder(target, cx)}.append(allocator, ${inferred(value, cx)});`,
    For({ variable, from, to, body }, cx) {
      const name = cx.name(variable);
      return doc`var ${name}: ${cx.emit(variable.type)} = ${inferred(from, cx)};\nwhile (${name} < ${cx.operand(uncast(to))}) : (${name} += 1) ${braces(cx.lines(body))}`;
    },
    Fail({ field, message, back }, cx) {
      const failure = `rt.fail(io, ${cx.quote(field)}, ${cx.quote(message)}, ${back})`;
      return cx.state.recovery ? `${giveUp(cx)};` : `return ${failure};`;
    },
    Attempt({ body, recovery }, cx) {
      const outer = cx.state.recovery;
      const own = { label: cx.fresh("failed"), isUsed: false };
      cx.state.recovery = own;
      const lines = cx.lines(body);
      cx.state.recovery = outer;
      const done = stops(body.at(-1)) ? "" : cx.fresh("tried");
      const tried = braces([...lines, ...(done ? [`break :${done};`] : [])]);
      return [
        done && `${done}: `,
        braces([[own.isUsed ? `${own.label}: ` : "", tried], ...cx.lines(recovery)]),
      ];
    },

    Enum(node, cx) {
      const firsts = new Map(node.members.toReversed().map((each) => [each.value, each]));
      const own = node.members.filter((each) => firsts.get(each.value) === each);
      const aliases = node.members.filter((each) => firsts.get(each.value) !== each);
      const lines = [
        ...own.map(
          (each) =>
            `${cx.name(each)} = ${numeral(each.value)},${each.last > each.value ? ` // to ${each.last}` : each.label ? ` // ${commentText(each.label)}` : ""}`,
        ),
        ...(BigInt(own.length) < 2n ** BigInt(node.base.bits) ? ["_,"] : []),
        ...aliases.map((each) =>
          `pub const @"${cx.name(each)}": @This() = @enumFromInt(${each.value});`.replace(
            /@"(?![iu]\d+")(\w+)"/,
            (whole, name: string) => (PRIMITIVES.includes(name) ? whole : name),
          ),
        ),
      ];
      return doc`\npub const ${cx.name(node)} = enum(${cx.emit(node.base)}) ${braces(lines)};\n`;
    },
    Field: (node, cx) =>
      doc`${cx.name(node)}: ${cx.emit(node.type)} = ${inferred(zero(node.type), cx)},`,
    Union: (node, cx) =>
      doc`\npub const ${cx.name(node)} = union(enum) ${braces(["none,", ...node.variants.map((each) => `${cx.name(each)}: ${cx.name(each.struct)},`)])};\n`,
    Global: ({ variable, initial }, cx) =>
      doc`\n${initial?.kind === "ArrayLiteral" ? "const" : "var"} ${cx.name(variable)}: ${cx.emit(variable.type)} = ${inferred(initial ?? zero(variable.type), cx)};\n`,
    Function(node, cx) {
      if (!node.statements) return "";
      const lines = cx.lines(node.statements);
      // A failure that an Attempt catches is not reported, and so may leave the stream unused.
      const isIdle = (each: ir.Variable): boolean =>
        node.unused.includes(each) ||
        (each === STREAM && !/\bio\b/.test(flat(lines).replace(/"(?:[^"\\]|\\.)*"/g, "")));
      const unused = [
        ...(node.self ? [node.self] : []),
        ...contextOf(node, cx.program),
        ...node.parameters,
      ].filter(isIdle);
      return [
        cx.wrap("functionStart", node),
        " ",
        braces([...unused.map((each) => `_ = ${cx.name(each)};`), ...lines]),
        "\n",
        cx.wrap("functionWrapper", node),
      ];
    },
  },

  wrappers: {
    programStart: (node) =>
      `//! ${banner(node)}\n\nconst std = @import("std");\n${node.language === "bgn" ? PUBLIC_TYPES : ""}`,
    programEnd: (node, cx) => [
      mainFunction(node, cx),
      "\nconst rt = struct {",
      indent(cx.runtime),
      "};\n",
    ],
    structStart: (node, cx) =>
      `\n${sizeNote(node) ? `/// ${sizeNote(node)}\n` : ""}pub const ${cx.name(node)} = struct {${node.fields.length === 0 && node.role !== "variant" ? PADDING : ""}`,
    structEnd: () => "};\n",
    functionStart(node, cx) {
      const { self, effects } = node;
      const parameters = [
        ...(self ? [doc`self: *${effects.changesSelf ? "" : "const "}${cx.emit(self.type)}`] : []),
        ...(effects.allocates ? ["allocator: std.mem.Allocator"] : []),
        ...[...contextOf(node, cx.program), ...node.parameters].map(
          (each) =>
            doc`${cx.name(each)}: ${each.storage === "reference" ? "*" : ""}${cx.emit(each.type)}`,
        ),
      ];
      return doc`\npub fn ${cx.name(node)}(${join(parameters, ", ")}) ${effects.fails || effects.allocates ? "Error!" : ""}${cx.emit(node.result)}`;
    },
    functionWrapper: (node, cx) => (isPublicCodec(node) ? publicCodec(node, cx) : ""),
  },
});

function giveUp({ state: { recovery } }: Cx): string {
  if (recovery) recovery.isUsed = true;
  return `break :${recovery?.label}`;
}

function uncast(node: ir.Expression): ir.Expression {
  return node.kind === "Convert" &&
    !node.wraps &&
    node.operand.type.kind === "IntType" &&
    node.type.kind === "IntType"
    ? node.operand
    : node;
}

function typed(node: ir.Expression, cx: Cx): Doc {
  return doc`@as(${cx.emit(node.type)}, ${cx.emit(node)})`;
}

/** A pointer is followed without being told. */
function holder(node: ir.Expression, cx: Cx): string {
  return flat(cx.operand(node)).replace(/\.\*$/, "");
}

function items(array: ir.Expression, cx: Cx): Doc {
  // An unoptimised build copies an array to index it, unless that is through a pointer.
  if (array.type.kind === "ArrayType" && array.type.length > 512)
    return doc`(&${cx.operand(array)})`;
  return [cx.operand(array), array.type.kind === "ListType" ? ".items" : ""];
}

/** For where the type is known from the context. */
function inferred(node: ir.Expression, cx: Cx): Doc {
  const { type } = node;
  if (node.kind === "Convert" && !node.wraps && node.operand.type.kind === "IntType") {
    if (type.kind !== "IntType") return doc`@enumFromInt(${cx.emit(node.operand)})`;
    const source = node.operand.type;
    const widens = source !== SIZE && within(rangeOf(source), type === SIZE ? U32 : type);
    return widens ? cx.emit(node.operand) : doc`@intCast(${cx.emit(node.operand)})`;
  }
  if (node.kind !== "Zero") return cx.emit(node);
  if (type.kind === "ArrayType") return doc`@splat(${inferred(zero(type.element), cx)})`;
  if (type.kind === "BytesType")
    return type.length > 0 ? `&@as([${type.length}]u8, @splat(0))` : '""';
  return (
    { ListType: ".empty", UnionType: ".none", StructType: ".{}" }[type.kind as string] ?? "null"
  );
}

function publicCodec(node: ir.FunctionDeclaration, cx: Cx): Doc {
  const { state } = cx.program;
  const { allocates, usesState, changesSelf } = node.effects;
  const type = cx.name(node.owner as ir.Struct);
  const shared = state && usesState ? flat(cx.emit(state.variable.type)) : "";
  const tail = `failure: ?*Failure${shared && `, state: ?*${shared}`}`;
  const call = `${cx.name(node)}(${allocates ? "allocator, " : ""}&io${shared && ", state orelse &initial"})`;
  const first = state && shared ? [doc`var initial = ${cx.emit(state.initial)};`] : [];
  if (node.role === "decode") {
    const lines = [
      ...first,
      "var io = Stream{ .data = input, .end = input.len, .failure = failure };",
      `return ${type}.${call};`,
    ];
    return doc`\npub fn decode(${allocates ? "allocator: std.mem.Allocator, " : ""}input: []const u8, ${tail}) Error!${type} ${braces(lines)}\n`;
  }
  const lines = [
    ...first,
    "var io = Stream{ .failure = failure };",
    "errdefer io.output.deinit(allocator);",
    ...(changesSelf ? ["var copy = try rt.clone(allocator, self.*);"] : []),
    `try ${changesSelf ? "copy" : "self"}.${call};`,
    "return io.output.toOwnedSlice(allocator);",
  ];
  return doc`\npub fn encode(self: *const ${type}, allocator: std.mem.Allocator, ${tail}) Error![]u8 ${braces(lines)}\n`;
}

function mainFunction(node: ir.Program, cx: Cx): string {
  const main = mainOf(node);
  if (main)
    return `\npub fn main() u8 {\n    defer rt.out.interface.flush() catch {};\n    return @intCast(${cx.name(main)}() & 0xff);\n}\n`;
  if (!node.entry) return "";
  const [decoder, encoder] = ["decode", "encode"].map(
    (role) => cx.methodsOf(node.entry as ir.Struct).find((each) => each.role === role)?.effects,
  );
  const rest = (effects: ir.Effects | undefined): string =>
    `&failure${effects?.usesState ? ", null" : ""}) catch |err| return rt.report(err, failure);`;
  return `
pub fn main() !u8 {
    var arena = std.heap.ArenaAllocator.init(std.heap.page_allocator);
    defer arena.deinit();
    const allocator = arena.allocator();
    const input = try std.fs.File.stdin().readToEndAlloc(allocator, std.math.maxInt(usize));
    var failure = Failure{};
    const value = ${cx.name(node.entry)}.decode(${decoder?.allocates ? "allocator, " : ""}input, ${rest(decoder)}
    const output = value.encode(allocator, ${rest(encoder)}
    try std.fs.File.stdout().writeAll(output);
    return 0;
}
`;
}
