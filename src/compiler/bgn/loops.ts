// The four forms of `for`.

import * as c from "../ir/compose.ts";
import {
  arithmetic,
  assume,
  boundsOf,
  compare,
  confine,
  convert,
  exactly,
  hull,
  workingType,
} from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { I64, SIZE, U64 } from "../ir/types.ts";
import * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { asInteger, commonType, owned } from "./conversions.ts";
import { checkedIndex } from "./expressions.ts";
import { checkStillThere } from "./members.ts";
import type { ArrayType, Value } from "./model.ts";
import { assignedNames } from "./survey.ts";
import { exact, untyped, value } from "./values.ts";

export function lowerFor(body: Body, { initial, condition, step, body: block }: ast.For): void {
  body.scoped(() => {
    if (initial) body.statement(initial);
    const test = condition ? body.guarded(() => body.condition(condition)) : c.TRUE;
    const { scope } = body;
    const advance = (): void => {
      if (step) body.within(scope, () => body.statement(step));
    };
    const [steps] = body.stage(() => {
      body.loop(advance, () => body.block(block, false));
      advance();
    });
    body.add(c.loop(test, steps));
  });
}

export function lowerForIn(body: Body, node: ast.ForIn): void {
  const over = body.evaluate(node.over);
  const run = (item: Value, advance = (): void => {}): void =>
    body.scoped(() => {
      body.scope.define(node.name, {
        kind: "operand",
        operand: item,
        isElement: item.isMutable === true,
      });
      body.loop(advance, () => body.block(node.body, false));
    });
  if (over.kind === "range")
    return countThrough(body, node, over.low ?? untyped(0n), over.high, over.inclusive, run);
  const given = body.settle(over, node.over);
  if (given.type.kind === "array") return walkArray(body, node, given, given.type, run);
  countThrough(body, node, untyped(0n), given, false, run);
}

function countThrough(
  body: Body,
  node: ast.ForIn,
  from: Value,
  to: Value | null,
  inclusive: boolean,
  run: (item: Value, advance?: () => void) => void,
): void {
  const ends = [from, to ?? untyped(2n ** 64n - 1n)].map((end) =>
    asInteger(body, end, node.over, "a loop's bound"),
  );
  const type = commonType(ends) ?? from.type;
  const [low, high] = ends.map(
    (end) => body.snapshot(value(end.type, exact({ ...end, isUntyped: false })), "limit").code,
  ) as [ir.Expression, ir.Expression];
  const [[least], [, most]] = [boundsOf(low), boundsOf(high)];
  const reach = hull([...boundsOf(low), ...boundsOf(high), most + BigInt(inclusive)]);
  const working =
    high.type === SIZE && least >= 0n && !inclusive && low.kind === "IntLiteral"
      ? SIZE
      : workingType(reach);
  const name = node.name.name;
  if (working) {
    const counter = {
      ...c.temporary(name, working),
      bounds: hull([least, inclusive || most <= least ? most : most - 1n]),
    };
    const end = body.remember(inclusive ? arithmetic("+", high, exactly(1n)) : high, "limit");
    const [steps] = body.stage(() => run(value(type, c.use(counter))));
    return body.add(c.count(counter, assume(low, working), assume(end, working), steps));
  }
  // The end is the last of 64 bits, so nothing can count past it.
  const wide = least < 0n ? I64 : U64;
  const last = body.keep(convert(high, wide), "limit");
  const counter = body.variable(convert(low, wide), name);
  const next = convert(arithmetic("+", counter, exactly(1n), wide), wide);
  const advance = (): void =>
    body.addAll([c.when(compare("==", counter, last), [c.BREAK]), c.store(counter, next)]);
  const [steps] = body.stage(() => {
    run(value(type, confine(counter, wide)), advance);
    advance();
  });
  body.add(c.loop(compare(inclusive ? "<=" : "<", counter, last), steps));
}

function walkArray(
  body: Body,
  node: ast.ForIn,
  given: Value,
  { element }: ArrayType,
  run: (item: Value) => void,
): void {
  const assigned = assignedNames(node.body, body.unit.survey);
  const assigns = given.isMutable === true && assigned.has(node.name.name);
  const mayChange =
    ast.some(
      node.body,
      (each) => each.kind === "Assign" && !ast.isDefinition(each) && each.target.kind !== "Name",
    ) || body.mayAct(node.body);
  const array = assigns ? given.code : body.remember(given.code, "items");
  const isFixed = array.type.kind === "ArrayType";
  // Bytes are a value, so a loop goes on over those that it began with.
  const source = array.type.kind === "BytesType" && !assigns ? body.keep(array, "items") : array;
  const reassigns =
    !isFixed &&
    source.type.kind !== "BytesType" &&
    (mayChange || ast.some(node.body, ({ kind }) => kind === "Assign"));
  body.repeat(c.lengthOf(source), (counter) => {
    if (mayChange || assigned.size > 0) checkStillThere(body, source);
    const index = reassigns ? checkedIndex(body, source, counter) : assume(counter, SIZE);
    const item = c.element(source, index);
    if (assigns) return run({ ...given, type: element, code: item });
    run(
      value(
        element,
        element.kind === "format" || element.kind === "array"
          ? mayChange && given.isMutable
            ? body.variable(owned(body, item), node.name.name)
            : item
          : body.keep(item, node.name.name),
      ),
    );
  });
}
