// What is about to be changed: the place itself, never a copy, in whichever variant holds it.

import * as c from "../ir/compose.ts";
import type * as ir from "../ir/nodes.ts";
import { quote } from "../source/wording.ts";
import * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { elementOf, memberOf } from "./expressions.ts";
import { reject } from "./fault.ts";
import { readMerged } from "./merging.ts";
import type { Merged, Operand, Value } from "./model.ts";

/** Runs `use` on each declaration that `node` may stand for. `prepare` sees each merged field on the way. */
export function withPlace(
  body: Body,
  node: ast.Expression,
  use: (place: Operand) => Value,
  prepare = (merged: Merged, _at: ast.Expression): Merged => merged,
): Value {
  const path = ast.bare(node);
  const enter = (found: Operand): Value =>
    found.kind === "merged" ? readMerged(body, prepare(found, path), path, use) : use(found);
  if (path.kind === "Index") {
    const inArray = (array: Operand) => use(elementOf(body, body.settle(array, path.array), path));
    return withPlace(body, path.array, inArray, prepare);
  }
  if (path.kind !== "Member" || ast.specialPath(path)) return enter(body.evaluate(path));
  const inObject = (object: Operand) => enter(memberOf(body, object, path.member));
  return withPlace(body, path.object, inObject, prepare);
}

/** Makes the variant that the conditions select present, as a setter does. */
export function pickVariant(body: Body, { name, origin }: Merged): void {
  // In a format's own statements, the branch has just made that choice.
  if (!origin || (body.layout && !origin.object) || body.unit.isOnlyChecking) return;
  const holder = origin.object?.code ?? (body.self && c.use(body.self));
  if (!holder) return;
  const call = c.call(body.unit.pickerOf(origin.members), [], holder);
  body.check(body.keep(call, "picked"), `${name} is absent`);
}

export function mutable(body: Body, destination: Value, at: ast.Expression): Value {
  if (!destination.isMutable) {
    reject(
      "immutable",
      `${quote(body.textOf(at))} cannot be assigned`,
      at,
      at.kind === "Name" ? "a name that changes is defined with `:=`" : undefined,
    );
  }
  noteChange(body, destination.code);
  return destination;
}

export function noteChange({ instance, self }: Body, place: ir.Expression): void {
  const root = c.rootOf(place);
  instance.writes ||= root?.storage === "reference";
  instance.changesSelf ||= root === self;
}

/** Whether it is a name or a part of one, and not a value that was just made. */
export function isNamed(node: ast.Expression): boolean {
  const path = ast.bare(node);
  if (path.kind === "Member") return isNamed(path.object);
  return path.kind === "Index" ? isNamed(path.array) : path.kind === "Name";
}
