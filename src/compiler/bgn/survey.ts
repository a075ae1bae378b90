// Facts that must be known before any type is chosen, gathered by name from all the files.

import * as ast from "./ast.ts";
import { wireTypeIn } from "./field-arguments.ts";
import type { NumberType } from "./model.ts";

export type Definition = ast.Format | ast.Fn | ast.Assign;

export interface Survey {
  /** The methods that may change their format. */
  readonly changingMethods: Set<string>;
  /** The formats, the functions and the top-level `::=` of each name. */
  readonly definitions: Map<string, Definition[]>;
  /** The arrays whose elements are assigned or appended. */
  readonly changedArrays: Set<string>;
  /** The wire types that fields give to each enum, all of which it must be able to hold. */
  readonly enumWireTypes: Map<string, NumberType[]>;
  /** Every function, if any of them may move the cursor. */
  readonly movingFunctions: Set<string>;
}

/** The last name on the way to a place: `b` in `a.b[0]`. */
function holderOf(node: ast.Expression): string | undefined {
  if (node.kind === "Index") return holderOf(node.array);
  if (node.kind === "Parentheses") return holderOf(node.inner);
  return node.kind === "Member" ? node.member.name : node.kind === "Name" ? node.name : undefined;
}

/** The names that are assigned in a tree, in whole or in part. */
export function assignedNames(tree: unknown, { changingMethods }: Survey): Set<string> {
  const names = new Set<string>();
  const loops: ast.ForIn[] = [];
  const add = (target: ast.Expression): void => {
    if (target.kind === "Name") names.add(target.name);
    else if (target.kind === "Index") add(target.array);
    else if (target.kind === "Member") add(target.object);
    else if (target.kind === "Parentheses") add(target.inner);
  };
  ast.each(tree, (node) => {
    if (node.kind === "ForIn") loops.push(node);
    if (node.kind === "Assign" && !ast.isDefinition(node)) add(node.target);
    if (
      node.kind === "Call" &&
      node.callee.kind === "Member" &&
      changingMethods.has(node.callee.member.name)
    )
      add(node.callee.object);
  });
  // Assigning a loop's variable changes its array. Inner loops come last, and so go first.
  for (const { name, over } of loops.toReversed()) if (names.has(name.name)) add(over);
  return names;
}

/** Any call of a method counts, so that no chain of them has to be followed. */
function changingMethodsOf(files: readonly ast.Block[]): Set<string> {
  const methods: ast.Fn[] = [];
  const gather = (node: ast.AnyNode): void => {
    if (node.kind === "Format")
      for (const each of node.body) if (each.kind === "Fn") methods.push(each);
  };
  ast.each(files, gather, true);
  const names = new Set(methods.map(({ name }) => name.name));
  const changes = (node: ast.AnyNode): boolean => {
    if (node.kind === "Assign") return !ast.isDefinition(node);
    if (node.kind !== "Call") return false;
    const name = node.callee.kind === "Member" ? node.callee.member : node.callee;
    return name.kind === "Name" && names.has(name.name);
  };
  return new Set(methods.flatMap(({ name, body }) => (ast.some(body, changes) ? name.name : [])));
}

export function survey(files: readonly ast.Block[]): Survey {
  const found: Survey = {
    definitions: new Map(),
    changingMethods: changingMethodsOf(files),
    changedArrays: new Set(),
    enumWireTypes: new Map(),
    movingFunctions: new Set(),
  };
  const functions: ast.Fn[] = [];
  const define = ({ name }: ast.Name, node: Definition): void => {
    const known = found.definitions.get(name) ?? [];
    known.push(node);
    found.definitions.set(name, known);
  };
  for (const node of files.flat())
    if (ast.isDefinition(node) && node.operator === "::=") define(node.target, node);
  const note = (node: ast.AnyNode): void => {
    if (node.kind === "Assign" && ast.bare(node.target).kind === "Index")
      found.changedArrays.add(holderOf(node.target) ?? "");
    if (node.kind === "ForIn" && assignedNames(node.body, found).has(node.name.name))
      found.changedArrays.add(holderOf(node.over) ?? "");
    if ((node.kind === "Fn" || node.kind === "Format") && node.name) define(node.name, node);
    if (node.kind === "Fn") functions.push(node);
    if (node.kind !== "Field") return;
    const type = ast.innermost(node.type);
    for (const wireType of node.args.map(wireTypeIn)) {
      if (!wireType || type.kind !== "NamedType") continue;
      const known = found.enumWireTypes.get(type.name.name) ?? [];
      known.push(wireType);
      found.enumWireTypes.set(type.name.name, known);
    }
  };
  ast.each(files, note, true);
  found.changedArrays.delete("");
  const ordinary = functions.filter(({ name }) => name.name !== "decode" && name.name !== "encode");
  if (
    ordinary.some(({ body }) =>
      ast.some(body, ({ kind }) => kind === "Special" || kind === "Field"),
    )
  ) {
    for (const { name } of ordinary) found.movingFunctions.add(name.name);
  }
  return found;
}
