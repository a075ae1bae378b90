// The names that some code may read or change, with those of the definitions that it mentions.
// This goes by spelling, so it may find too many.

import * as ast from "./ast.ts";
import { assignedNames, type Definition, type Survey } from "./survey.ts";

function gather(tree: unknown, pick: (node: ast.AnyNode) => ast.Name | null): Set<string> {
  const names = new Set<string>();
  ast.each(tree, (node) => {
    const picked = pick(node);
    if (picked) names.add(picked.name);
  });
  return names;
}

export function namesIn(tree: unknown): Set<string> {
  return gather(tree, (node) => (node.kind === "Name" ? node : null));
}

export function declaredIn(tree: unknown): Set<string> {
  return gather(tree, (node) => (node.kind === "ForIn" ? node.name : ast.nameDeclaredBy(node)));
}

/** What `find` gives for the tree and for each definition that it leads to, less their own names. */
function reached(tree: unknown, survey: Survey, find: (tree: unknown) => Set<string>): Set<string> {
  const names = find(tree);
  const definitions = new Set<Definition>();
  const follow = (from: unknown): void =>
    ast.each(from, (node) => {
      if (node.kind === "Format") definitions.add(node);
      if (node.kind === "Fn" && ["decode", "encode"].includes(node.name.name))
        definitions.add(node);
      const name = node.kind === "Member" ? node.member : node;
      if (name.kind === "Name")
        for (const each of survey.definitions.get(name.name) ?? []) definitions.add(each);
    });
  follow(tree);
  for (const each of definitions) {
    const inside = each.kind === "Assign" ? each.value : each.body;
    const own = declaredIn(inside);
    if (each.kind === "Fn") for (const { name } of each.parameters) own.add(name?.name ?? "");
    for (const name of find(inside)) if (!own.has(name)) names.add(name);
    follow(inside);
  }
  return names;
}

export function namesRead(tree: unknown, survey: Survey): Set<string> {
  return reached(tree, survey, namesIn);
}

export function namesChanged(tree: unknown, survey: Survey): Set<string> {
  return reached(tree, survey, (each) => assignedNames(each, survey));
}
