// Gives a setter to each array whose length is a plain field: it stores both, or refuses.

import { declareFunction, variable } from "../build.ts";
import * as c from "../compose.ts";
import { assume, compare, exactly, rangeOf } from "../integers.ts";
import type * as ir from "../nodes.ts";
import { BOOL, isAggregate } from "../types.ts";
import { walk } from "../walk.ts";

/** The setters follow from what each encoder checks: `self.array.length == self.count`. */
export function arraySetters(
  functions: readonly ir.FunctionDeclaration[],
): ir.FunctionDeclaration[] {
  return functions.flatMap((encoder) => {
    const { role, self } = encoder;
    if (role !== "encode" || !self) return [];
    const counts = new Map<ir.Field, ir.Field>();
    const fieldOf = (node: ir.Expression): ir.Field | undefined =>
      node.kind === "Member" && node.object.kind === "Read" && node.object.variable === self
        ? node.field
        : undefined;
    walk(
      encoder,
      {
        Assert({ condition }) {
          if (condition.kind !== "Binary" || condition.operator !== "==") return;
          const [length, count] = [bare(condition.left), fieldOf(bare(condition.right))];
          const array = length.kind === "Length" && fieldOf(length.operand);
          if (array && count?.type.kind === "IntType") counts.set(array, count);
        },
      },
      { skip: ["expressions", "types"] },
    );
    return Array.from(counts, ([array, count]) => setter(encoder, self, array, count));
  });
}

function bare(node: ir.Expression): ir.Expression {
  return node.kind === "Convert" && node.operand.type.kind === "IntType" ? node.operand : node;
}

function setter(
  { owner }: ir.FunctionDeclaration,
  self: ir.Variable,
  array: ir.Field,
  count: ir.Field,
): ir.FunctionDeclaration {
  const value = variable("value", array.type, "parameter");
  const type = count.type as ir.IntType;
  const length = c.lengthOf(c.use(value));
  const owned = c.temporary("copy", array.type);
  const statements = [
    c.when(compare(">", length, exactly(rangeOf(type)[1])), [c.leave(c.FALSE)]),
    ...(isAggregate(array.type) ? [c.define(owned, c.copy(c.use(value)))] : []),
    c.store(c.member(c.use(self), count), assume(length, type)),
    c.store(c.member(c.use(self), array), c.use(isAggregate(array.type) ? owned : value)),
    c.leave(c.TRUE),
  ];
  const declared = declareFunction(
    { ...array, name: `set_${array.name}` },
    "exported",
    [value],
    BOOL,
  );
  return { ...declared, role: "setter", owner, self, statements };
}
