// One-off analyses: name the kinds that matter, and everything else is descended into.

import type { Kind, Node, NodeOf } from "./nodes.ts";
import { fieldOf, isList, SHAPES, type Shape } from "./shapes.ts";

export interface Walker<T> {
  readonly visit: (node: Node) => T | undefined;
  /** Visits the children of a node, which a handler otherwise leaves unvisited. */
  readonly descend: (node: Node) => T | undefined;
}

/** A handler that returns a value ends the walk with it; one that throws fails it. */
export type Handlers<T> = {
  readonly [K in Kind]?: (node: NodeOf<K>, walker: Walker<T>) => T | undefined | void;
};

export interface WalkOptions {
  readonly skip?: readonly ("expressions" | "types")[];
}

export function walk<T>(
  root: Node,
  handlers: Handlers<T>,
  options: WalkOptions = {},
): T | undefined {
  const skipExpressions = options.skip?.includes("expressions");
  const skipTypes = options.skip?.includes("types");

  function follow(value: unknown, shape: Shape): T | undefined {
    if (typeof shape === "string") {
      const isChild = shape === "node" || (shape === "type" && !skipTypes);
      return isChild && value ? walker.visit(value as Node) : undefined;
    }
    if (isList(shape)) {
      for (const item of (value ?? []) as unknown[]) {
        const found = follow(item, shape[0]);
        if (found !== undefined) return found;
      }
      return undefined;
    }
    for (const field in shape) {
      const found = follow(fieldOf(value, field), shape[field] as Shape);
      if (found !== undefined) return found;
    }
    return undefined;
  }

  const walker: Walker<T> = {
    visit(node) {
      if (skipExpressions && "type" in node && node.kind !== "Field") return undefined;
      const handler = handlers[node.kind] as ((node: Node, walker: Walker<T>) => T) | undefined;
      return handler ? handler(node, walker) : walker.descend(node);
    },
    descend: (node) => follow(node, SHAPES[node.kind]),
  };
  return walker.visit(root);
}
