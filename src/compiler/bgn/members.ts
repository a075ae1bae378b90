// Reaching a format's fields, through the variants that hold them.

import * as c from "../ir/compose.ts";
import { compare } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import type { Body } from "./body.ts";
import type { Member, Merged, Shape, Value } from "./model.ts";
import { NO_VALUE, text } from "./values.ts";

interface Reached {
  readonly tests: readonly ir.Expression[];
  readonly code: ir.Expression;
}

/** The struct of a format or of one of its arms: in `object`, or else in the body's own format. */
function reachShape(body: Body, shape: Shape, object?: Value): Reached {
  const open = object ? undefined : body.openShapes.get(shape);
  if (open) return { tests: [], code: open };
  // A decoder that builds its value from locals has no struct to give.
  if (!shape.parent) return { tests: [], code: object?.code ?? c.FALSE };
  const { branch, variant } = shape.parent;
  const { tests, code } = reachField(body, branch.shape, branch.field, object);
  return { tests: [...tests, c.holds(code, variant)], code: c.unwrap(code, variant) };
}

export function reachField(body: Body, shape: Shape, field: ir.Field, object?: Value): Reached {
  const local = object ? undefined : body.fieldLocals.get(field);
  if (local) return { tests: [], code: local };
  const { tests, code } = reachShape(body, shape, object);
  return { tests, code: c.member(code, field) };
}

/** The members that one name stands for. */
export function membersOf(body: Body, members: readonly Member[], object?: Value): Value | Merged {
  const isMutable = !object || object.isMutable === true;
  const options = members.map(({ shape, field, type }): Merged["options"][number] => {
    if (!field) {
      const present = c.logical("&&", reachShape(body, shape, object).tests);
      return { present, value: type.kind === "magic" ? text(type.bytes) : NO_VALUE };
    }
    const { tests, code } = reachField(body, shape, field, object);
    const isBoxed = code.type.kind === "BoxType";
    return {
      present: c.logical("&&", isBoxed ? [...tests, c.holds(code, null)] : tests),
      value: { kind: "value", type, code: isBoxed ? c.unwrap(code, null) : code, isMutable },
    };
  });
  const [first] = options;
  if (first?.present === c.TRUE) return first.value;
  return {
    kind: "merged",
    name: members[0]?.node.name?.name ?? "",
    options,
    origin: { members, object },
  };
}

/** For a place that was reached before statements that may have replaced what holds it. */
export function checkStillThere(body: Body, place: ir.Expression): void {
  const message = "what was in use has been replaced";
  if (place.kind === "Member") checkStillThere(body, place.object);
  else if (place.kind === "Unwrap") {
    checkStillThere(body, place.operand);
    body.check(c.holds(place.operand, place.variant), message);
  } else if (place.kind === "Element") {
    checkStillThere(body, place.array);
    if (place.array.type.kind === "ListType")
      body.check(compare("<", place.index, c.lengthOf(place.array)), message);
  }
}
