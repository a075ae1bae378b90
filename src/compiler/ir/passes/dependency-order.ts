import type * as ir from "../nodes.ts";
import { partsOf, structType } from "../types.ts";

/**
 * Sorts structs so that what one holds by value comes before it, and otherwise keeps their order.
 * The unions and variants that they hold are added. Lists and boxes are pointers, and do not count.
 */
export function dependencyOrder(structs: readonly ir.Struct[]): (ir.Struct | ir.Union)[] {
  const sorted = new Set<ir.Struct | ir.Union>();
  const visit = (type: ir.Type): void => {
    const declaration =
      type.kind === "StructType" || type.kind === "UnionType" ? type.declaration : undefined;
    if (declaration && sorted.has(declaration)) return;
    partsOf(type).forEach(visit);
    if (declaration) sorted.add(declaration);
  };
  for (const struct of structs) visit(structType(struct));
  return [...sorted];
}
