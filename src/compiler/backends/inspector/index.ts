// A program for Node that decodes bytes to JSON with each field's position, and encodes such JSON.
//
// It is the JavaScript back end's own decoder and encoder, a description of their values, and a layer
// that turns those values into JSON and back. So the language has no second implementation.

import { type Context, defineBackend } from "../../codegen/backend.ts";
import type * as ir from "../../ir/nodes.ts";
import { isBig, javascript, publicName, runtimeOf } from "../typescript/index.ts";
import { LAYER, LAYER_NAMES } from "./layer.ts";

export const inspector = defineBackend({
  name: "inspector",
  extends: javascript,
  naming: { library: LAYER_NAMES },
  runtime: () => ({ ...runtimeOf(false), holds: "" }),
  wrappers: {
    programEnd({ entry }, cx) {
      if (!entry) return cx.fail("the inspector needs an entry");
      const codecs = ["decode", "encode"].map((verb) => publicName(verb, entry, cx));
      return `\nconst SCHEMA = ${JSON.stringify(schemaOf(entry, cx))};\n${LAYER}\nserve(${codecs.join(", ")});\n`;
    },
  },
});

/** The entry is the first struct. See layer.ts for what each part means. */
function schemaOf(entry: ir.Struct, cx: Context): object {
  const structs = new Map([[entry, 0]]);
  const enums = new Map<ir.Enum, number>();
  const indexIn = <T>(known: Map<T, number>, key: T): number =>
    known.get(key) ?? known.set(key, known.size).size - 1;

  const describe = (type: ir.Type, wide: ir.IntType | null): object => {
    switch (type.kind) {
      case "IntType":
        return { kind: "int", bits: type.bits, signed: type.signed, isBig: isBig(type) };
      case "BytesType":
        return wide
          ? { kind: "wide", bits: wide.bits, signed: wide.signed }
          : { kind: "bytes", length: type.length };
      case "ArrayType":
      case "ListType": {
        const { element } = type;
        const isByte = element.kind === "IntType" && element.bits === 8 && !element.signed;
        return {
          kind: isByte ? "byteList" : "list",
          element: describe(element, wide),
          length: "length" in type ? type.length : 0,
        };
      }
      case "BoxType":
        return { kind: "box", element: describe(type.element, wide) };
      case "StructType":
        return { kind: "struct", index: indexIn(structs, type.declaration) };
      case "EnumType":
        return {
          kind: "enum",
          index: indexIn(enums, type.declaration),
          base: describe(type.declaration.base, null),
        };
      default:
        return type.kind === "FloatType" ? { kind: "float", bits: type.bits } : { kind: "bool" };
    }
  };
  const itemsOf = ({ wire }: ir.Struct): object[] =>
    wire.flatMap((item): object[] => {
      const { key, field } = item;
      if ("arms" in item) {
        const variants = item.arms.flatMap(({ variant }) =>
          variant ? { name: cx.name(variant), items: itemsOf(variant.struct) } : [],
        );
        return [{ key, property: cx.name(item.field), variants }];
      }
      if (field)
        return [
          {
            key,
            property: cx.name(field),
            type: describe(field.type, item.wide),
            isUnnamed: !item.name,
          },
        ];
      return item.magic && item.name ? [{ key, magic: [...item.magic] }] : [];
    });

  const described: object[] = [];
  for (const struct of structs.keys()) described.push(itemsOf(struct));
  const members = Array.from(enums.keys(), (each) =>
    each.members.map(({ name, value, last }) => [name, String(value), String(last)]),
  );
  return { structs: described, enums: members };
}
