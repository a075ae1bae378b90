// C has no generics, so each array, list and optional gets a struct and helpers of its own.

import type { Context } from "../../codegen/backend.ts";
import { type Doc, flat } from "../../codegen/doc.ts";
import { zero } from "../../ir/compose.ts";
import type * as ir from "../../ir/nodes.ts";
import { ownsMemory, SIZE, structType } from "../../ir/types.ts";
import { hasFixedBytes } from "../structured.ts";

export interface State {
  /** Of every struct, so that a list may come before its element. */
  readonly forwards: Doc[];
  /** The containers that the struct being emitted needs before it, or else those of the functions. */
  pending: Doc[];
  readonly containers: Set<string>;
  /** Helpers for the program's own types, made when they are first named. */
  readonly helpers: Map<string, string>;
  readonly wanted: (() => void)[];
  zeros: number;
  /** Where a failure goes inside an Attempt. */
  recovery: { readonly label: string; isUsed: boolean } | undefined;
  function: ir.FunctionDeclaration | undefined;
}

export type Cx = Context<State, "prefix" | "part">;

export function freshState(): State {
  return {
    forwards: [],
    pending: [],
    containers: new Set(),
    helpers: new Map(),
    wanted: [],
    zeros: 0,
    recovery: undefined,
    function: undefined,
  };
}

export const spell = (type: ir.Type, cx: Cx): string => flat(cx.emit(type));

/** `Foo *name`, with the star by the name. */
export function declare(type: ir.Type, name: string, cx: Cx): string {
  const spelt = spell(type, cx);
  return spelt.endsWith("*") ? spelt + name : `${spelt} ${name}`;
}

function stem(type: ir.Type, cx: Cx): string {
  if (type.kind === "BoxType") return `${stem(type.element, cx)}_box`;
  const spelt = spell(type, cx);
  if (type.kind === "BytesType") return `${cx.flags.prefix}bytes`;
  return "element" in type || "declaration" in type
    ? spelt
    : cx.flags.prefix + (type === SIZE ? "size" : spelt.replace(/_t$/, ""));
}

export function container(
  type: Extract<ir.Type, { element: ir.Type }>,
  suffix: string,
  members: () => string[],
  cx: Cx,
): string {
  const name = cx.topLevelName(`${stem(type.element, cx)}_${suffix}`);
  if (cx.state.containers.has(name)) return name;
  cx.state.containers.add(name);
  cx.state.forwards.push(`typedef struct ${name} ${name};\n`);
  cx.state.pending.push(
    `\nstruct ${name} {\n${members()
      .map((line) => `    ${line};\n`)
      .join("")}};\n`,
  );
  return name;
}

/** Bodies are made later, one by one, as a type may hold itself. */
function helper(name: string, signature: string, body: () => string[], cx: Cx): string {
  const { helpers, wanted } = cx.state;
  if (helpers.has(name)) return name;
  helpers.set(name, `static ${signature};`);
  wanted.push(() => {
    const lines = body().map((line) => `    ${line}\n`);
    helpers.set(`${name} body`, `static ${signature} {\n${lines.join("")}}`);
  });
  return name;
}

/** Prototypes, then bodies. */
export function typeHelpers(cx: Cx): string {
  for (const make of cx.state.wanted) make();
  const texts = [...cx.state.helpers.values()];
  const prototypes = texts.filter((text) => text.endsWith(";"));
  return texts.length === 0
    ? ""
    : `\n${prototypes.join("\n")}\n${texts.map((text) => (text.endsWith(";") ? "" : `\n${text}\n`)).join("")}`;
}

function named(type: ir.Type, verb: string, cx: Cx): string {
  return cx.topLevelName(`${stem(type, cx)}_${verb}`);
}

export function pusher(type: ir.ListType, cx: Cx): string {
  const item = declare(type.element, "*", cx);
  const body = (): string[] => [
    "if (list->length >= list->capacity) {",
    "    void *items = kiln_grow(io, list->items, list->length, &list->capacity, sizeof *list->items);",
    "    if (!items) return NULL;",
    "    list->items = items;",
    "}",
    "return &list->items[list->length++];",
  ];
  const name = named(type, "push", cx);
  return helper(name, `inline ${item}${name}(kiln_stream *io, ${spell(type, cx)} *list)`, body, cx);
}

/** Makes a shallow copy deep, in place. */
export function detacher(type: ir.Type, cx: Cx): string {
  const each = (place: string, part: ir.Type): string[] =>
    ownsMemory(part) ? [`if (!${detacher(part, cx)}(io, &${place})) return false;`] : [];
  const loop = (count: string, element: ir.Type): string[] =>
    each("value->items[i]", element).flatMap((line) => [
      `for (size_t i = 0; i < ${count}; i++) {`,
      `    ${line}`,
      "}",
    ]);
  const steps = (): string[] => {
    switch (type.kind) {
      case "ListType":
        return [
          "value->items = kiln_duplicate(io, value->items, value->length * sizeof *value->items);",
          "value->capacity = value->length;",
          "if (!value->items) return false;",
          ...loop("value->length", type.element),
        ];
      case "BoxType":
        return [
          "if (!*value) return true;",
          "*value = kiln_duplicate(io, *value, sizeof **value);",
          "if (!*value) return false;",
          ...each("**value", type.element),
        ];
      case "StructType":
        return type.declaration.fields.flatMap((field) =>
          each(`value->${cx.name(field)}`, field.type),
        );
      case "UnionType":
        return type.declaration.variants.flatMap((variant) =>
          each(`value->as.${cx.name(variant)}`, structType(variant.struct)).map((line) =>
            line.replace("(", `(value->tag == ${tagOf(type.declaration, variant, cx)} && `),
          ),
        );
      default:
        return type.kind === "ArrayType" ? loop(String(type.length), type.element) : [];
    }
  };
  const name = named(type, "detach", cx);
  const signature = `bool ${name}(kiln_stream *io, ${declare(type, "*value", cx)})`;
  return helper(name, signature, () => [...steps(), "return true;"], cx);
}

export function tagOf(union: ir.Union, variant: ir.Variant | null, cx: Cx): string {
  return cx.topLevelName(
    `${cx.name(union)}_${variant ? cx.name(variant) : "none"}`,
    `tag of ${cx.name(union)}`,
  );
}

export function zeroOf(type: ir.Type, cx: Cx): string {
  if (type.kind === "BoxType") return "NULL";
  const name = spell(type, cx);
  if (type.kind === "UnionType" || type.kind === "OptionalType" || !hasFixedBytes(type))
    return `(${name}){0}`;
  if (type.kind === "BytesType") {
    cx.state.zeros = Math.max(cx.state.zeros, type.length);
    return `(kiln_bytes){kiln_zeros, ${type.length}}`;
  }
  return zeroFunction(type, cx);
}

export function zeroFunction(type: ir.Type, cx: Cx): string {
  const spelt = spell(type, cx);
  const fill = (place: string, part: ir.Type): string[] =>
    part.kind !== "UnionType" && hasFixedBytes(part)
      ? [`${place} = ${flat(cx.emit(zero(part)))};`]
      : [];
  const steps = (): string[] => {
    if (type.kind === "ArrayType")
      return fill(`for (size_t i = 0; i < ${type.length}; i++) value.items[i]`, type.element);
    return (type as ir.StructType).declaration.fields.flatMap((field) =>
      fill(`value.${cx.name(field)}`, field.type),
    );
  };
  // Bytes of different lengths share a C type, but not a zero.
  const lengthIn = (inner: ir.Type): string =>
    inner.kind === "ArrayType"
      ? lengthIn(inner.element)
      : inner.kind === "BytesType"
        ? String(inner.length)
        : "";
  const name = named(type, `zero${lengthIn(type)}`, cx);
  const body = (): string[] => [`${spelt} value = {0};`, ...steps(), "return value;"];
  return `${helper(name, `${spelt} ${name}(void)`, body, cx)}()`;
}
