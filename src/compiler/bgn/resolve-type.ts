// From a type as it is written to what it means.

import { plural, quote } from "../source/wording.ts";
import type * as ast from "./ast.ts";
import type { Compilation } from "./compilation.ts";
import { defer, reject } from "./fault.ts";
import type { Operand, Type } from "./model.ts";
import { forced, type Scope } from "./scope.ts";
import { BOOL, isInteger, MAX_INT_BITS, numberTypeNamed, VOID } from "./types.ts";

export interface TypeSite {
  readonly unit: Compilation;
  readonly scope: Scope;
  /** The name of what has the type, which says whether its arrays are changed in place. */
  readonly holder?: string | undefined;
  /** What to call an inline format that has no name. */
  readonly hint?: string;
}

export function builtinType(name: ast.Name): Type | undefined {
  if (name.name === "bool") return BOOL;
  if (name.name === "void") return VOID;
  const type = numberTypeNamed(name.name);
  if (type?.kind === "float" && ![16, 32, 64].includes(type.bits)) {
    defer("unsupported-float", "a float has 16, 32 or 64 bits", name);
  }
  if (type && type.bits > MAX_INT_BITS)
    reject("too-large", `an integer may have ${MAX_INT_BITS} bits`, name);
  return type;
}

export function resolveType(node: ast.Type, site: TypeSite): Type {
  const { unit, scope } = site;
  switch (node.kind) {
    case "String":
      return { kind: "magic", bytes: node.bytes };
    case "Regex":
      return defer(
        "regex",
        "a regex cannot be read or written",
        node,
        "use an array, and assert what it holds",
      );
    case "FunctionType":
      return VOID;
    case "Format":
      return node.name
        ? named({ ...node, kind: "NamedType", module: null, name: node.name, args: [] }, site)
        : unit.inlineFormat(node, scope, site.hint);
    case "NamedType":
      return named(node, site);
    case "ArrayType": {
      const { count } = node;
      const element = resolveType(node.element, site);
      if (element.kind === "void")
        reject("type-mismatch", "an array's elements must hold something", node.element);
      const known = count && unit.constant(count, scope);
      const isFixed =
        known?.kind === "value" && isInteger(known.type) && known.code.kind === "IntLiteral";
      const length = isFixed ? known.code.value : null;
      if (length !== null && (length < 0n || length >= 2n ** 32n)) {
        reject(
          "bad-length",
          `an array cannot have ${length} elements`,
          count ?? node,
          "a fixed length is 0 to 2^32 - 1",
        );
      }
      const changes = unit.survey.changedArrays.has(site.holder ?? "");
      if (length !== null && element.kind === "format") unit.layoutOf(element.format);
      return {
        kind: "array",
        element,
        length: length === null ? null : Number(length),
        count,
        changes,
      };
    }
  }
}

function named(node: ast.NamedType, site: TypeSite): Type {
  const scope = node.module ? moduleScope(node.module, site.scope) : site.scope;
  const found = definitionOf(node.name, scope);
  if (found?.kind === "generic") {
    const args = node.args.map((arg) => resolveType(arg, { ...site, holder: undefined }));
    return found.instantiate(args, node);
  }
  const type = found?.kind === "type" ? found.type : builtinType(node.name);
  if (!type && scope.find(node.name.name))
    defer("not-a-type", `${quote(node.name.name)} is not a type`, node.name);
  if (type && node.args.length > 0) wrongArguments(node.name.name, 0, node);
  return type ?? scope.unknown(node.name, "type");
}

export function wrongArguments(name: string, wanted: number, at: ast.Type): never {
  return reject(
    "wrong-argument-count",
    `${quote(name)} takes ${plural(wanted, "type argument")}`,
    at,
  );
}

/** A field may have the name of its type, so what is not a definition is looked past. */
function definitionOf({ name }: ast.Name, scope: Scope): Operand | undefined {
  const binding = forced(scope.findDefinition(name));
  if (binding?.kind === "faulty") throw binding.fault;
  return binding?.kind === "operand" ? binding.operand : undefined;
}

function moduleScope(name: ast.Name, scope: Scope): Scope {
  const found = definitionOf(name, scope);
  if (found?.kind === "module") return found.module.scope;
  if (!found) scope.unknown(name);
  return defer("not-a-module", `${quote(name.name)} is not an imported file`, name);
}
