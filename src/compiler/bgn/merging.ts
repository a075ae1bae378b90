// One value out of several: the arms of a conditional, or the declarations of a merged field.

import * as c from "../ir/compose.ts";
import { assume, boundsOf, hull, workingType } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { isAggregate } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import { quote } from "../source/wording.ts";
import type { Body } from "./body.ts";
import { commonType, converted, owned } from "./conversions.ts";
import type { Staged } from "./emitter.ts";
import { defer } from "./fault.ts";
import type { Merged, Type, Value } from "./model.ts";
import { intStorage, isInteger, isRelated, storageOf } from "./types.ts";
import { exact, NO_VALUE, value } from "./values.ts";

/** With no value, an arm yields zero. */
export type Outcome = Staged<Value | null>;

/** Brings arms to one IR type. For integers that is the cheapest which holds them all. */
function unify(
  body: Body,
  outcomes: readonly Outcome[],
  type: Type,
  at: Span,
): Staged<ir.Expression>[] {
  const staged = outcomes.map(([before, given]): Staged<ir.Expression> => {
    if (!given) return [before, c.zero(storageOf(type))];
    const [more, code] = body.stage(() =>
      owned(body, converted(body, given, type, at, "this arm")),
    );
    return [[...before, ...more], code];
  });
  if (!isInteger(type)) return staged;
  const cheapest =
    workingType(hull(staged.flatMap(([, code]) => boundsOf(code)))) ?? intStorage(type);
  const narrow = cheapest.bits < type.bits ? cheapest : intStorage(type);
  return staged.map(([before, code]) => [before, assume(code, narrow)]);
}

/** The outcome of the first condition that holds. There is one more outcome than conditions. */
export function select(
  body: Body,
  conditions: readonly ir.Expression[],
  outcomes: readonly Outcome[],
  type: Type,
  at: Span,
): Value {
  const arms = unify(body, outcomes, type, at).map(([before, code]) => c.after(before, code));
  const last = arms.pop() as ir.Expression;
  const chosen = c.choose(
    conditions.map((condition, index) => [condition, arms[index] as ir.Expression]),
    last,
  );
  const isSimple =
    conditions.length <= 2 &&
    [...conditions, ...arms, last].every(({ kind }) => kind !== "Block" && kind !== "Conditional");
  const code = isAggregate(chosen.type)
    ? body.fresh(chosen, "chosen")
    : isSimple
      ? chosen
      : body.keep(chosen, "chosen");
  const isUntyped = code.kind === "IntLiteral" && outcomes.every(([, each]) => each?.isUntyped);
  return { ...value(type, code), isUntyped };
}

/** If the field's types are unrelated, a cast or an assignment picks among them. */
export function declaredAs(merged: Merged, type: Type): Merged {
  const options = merged.options.filter(({ value: each }) => isRelated(each.type, type));
  return options.length > 0 ? { ...merged, options } : merged;
}

/** Reads a merged field, which fails if it is absent. `each` may work on the declaration present. */
export function readMerged(
  body: Body,
  { name, options }: Merged,
  at: Span,
  each = (given: Value): Value => given,
): Value {
  const present = options.map((option) => option.present);
  body.check(c.logical("||", present), `${name} is absent`);
  const [only, other] = options;
  if (!only || !other) return only ? each(only.value) : NO_VALUE;
  const outcomes = options.map((option) => body.stage(() => each(option.value)));
  const type = commonType(outcomes.map(([, result]) => ({ ...result, code: exact(result) })));
  if (!type)
    defer(
      "ambiguous-field",
      `the declarations of ${quote(name)} have unrelated types`,
      at,
      "cast it to the one that you mean",
    );
  if (type.kind !== "void") return select(body, present.slice(0, -1), outcomes, type, at);
  body.add(
    c.branch(
      outcomes.map(([steps], index) => ({
        condition: present[index] as ir.Expression,
        body: steps,
      })),
    ),
  );
  return NO_VALUE;
}
