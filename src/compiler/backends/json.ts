// Syntax trees and IR as JSON. Positions are lines and columns; 64-bit integers and numbers that
// JSON cannot hold are strings.

import { plain } from "../codegen/generate.ts";
import type { Named } from "../codegen/names.ts";
import type * as ir from "../ir/nodes.ts";
import type { SourceFile, Span } from "../source/source-file.ts";

type Replace = (key: string, value: object) => unknown;

export function syntaxToJson(items: readonly object[], source: SourceFile): string {
  return treeToJson({ kind: "File", file: source.name, items }, source);
}

function treeToJson(tree: object, source: SourceFile, replace?: Replace): string {
  const json = JSON.stringify(tree, (key, given: unknown) => {
    // A function body is parsed when it is asked for.
    const value: unknown = typeof given === "function" ? given() : given;
    if (typeof value === "bigint") return String(value);
    if (typeof value === "number" && Object.is(value, -0)) return "-0";
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (typeof value !== "object" || value === null) return value;
    if (value instanceof Uint8Array) return Array.from(value);
    const replaced = replace?.(key, value) ?? value;
    if (!isSpan(replaced)) return replaced;
    const { start, end: _, ...fields } = replaced;
    return Object.assign(fields, source.position(start));
  });
  return `${json}\n`;
}

function isSpan(value: unknown): value is Span {
  return typeof value === "object" && value !== null && "start" in value;
}

const REFERENCES = new Set(["callee", "owner", "field", "member", "variant", "struct", "entry"]);
/** These mean nothing for MC. */
const FOR_FORMATS = {
  statements: undefined,
  role: undefined,
  owner: undefined,
  self: undefined,
  effects: undefined,
  unused: undefined,
};

/** A variable is spelt out where it first appears, and is its `id` from then on. */
export function programToJson({
  source,
  language,
  enums,
  structs,
  globals,
  functions,
}: ir.Program): string {
  const ids = new Map<object, number>();
  const types = new Map<object, string>();
  const rest =
    language === "mc"
      ? { globals, functions: functions.map((each) => ({ ...each, ...FOR_FORMATS })) }
      : { enums, structs, globals, functions };
  return treeToJson({ kind: "Program", file: source.name, ...rest }, source, (key, value) => {
    if (REFERENCES.has(key)) return (value as Named).name;
    if (key === "type" || key === "result") {
      if (!types.has(value)) types.set(value, plain(value as ir.Type));
      return types.get(value);
    }
    if (!("storage" in value) || ids.has(value)) return ids.get(value);
    ids.set(value, ids.size);
    return { id: ids.size - 1, ...value };
  });
}
