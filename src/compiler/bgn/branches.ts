// `if` and `match`: as statements, as values, as the variants of a union, and as trials.

import * as c from "../ir/compose.ts";
import { boundsOf } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { callOf, eachStatement } from "../ir/passes/call-graph.ts";
import { STREAM, tracing } from "../ir/stream.ts";
import { isAggregate, structType } from "../ir/types.ts";
import type * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { typeOfArms } from "./expressions.ts";
import { isDefault } from "./layout.ts";
import { reachField } from "./members.ts";
import { type Outcome, select } from "./merging.ts";
import type { Branch, Operand, Shape, Value } from "./model.ts";
import { comparison, isComparedByDeclaration } from "./operators.ts";
import { spendRetry } from "./retries.ts";
import { isInteger } from "./types.ts";
import { exact, NO_VALUE } from "./values.ts";

/** One for each arm. Each runs only if those before it are false. */
export function conditionsOf(
  body: Body,
  { subject, arms }: ast.Branch,
  stored?: (arm: number) => ir.Expression,
): ir.Expression[] {
  const tolerantly = <T>(work: () => T) =>
    stored ? body.tolerantly(work) : ([work(), "always"] as const);
  const [given, known] = tolerantly(() => subject && subjectOf(body, subject));
  const covered: ir.Bounds[] = [];
  const holds = (test: ast.Expression): ir.Expression => {
    if (!given) return body.condition(test);
    const pattern = body.evaluate(test);
    covered.push(...constantBounds(pattern));
    return comparison(body, "==", given, pattern, test);
  };
  const conditions = arms.map((arm, index) => {
    if (isDefault(arm)) return c.TRUE;
    const [own, knowledge] = tolerantly(() =>
      c.logical(
        "||",
        arm.tests.map((test) => body.guarded(() => holds(test))),
      ),
    );
    const least = knowledge === "always" ? known : known === "never" ? known : knowledge;
    return stored && least !== "always" ? c.choose([[body.knows(least), own]], stored(index)) : own;
  });
  // With no path around the arms, the bits that they take add up to whole bytes more often.
  if (
    given &&
    known === "always" &&
    conditions.at(-1)?.kind !== "Block" &&
    coversAll(given, covered)
  )
    conditions.splice(-1, 1, c.TRUE);
  return conditions;
}

function subjectOf(body: Body, node: ast.Expression): Operand {
  const found = body.evaluate(node);
  if (isComparedByDeclaration(found)) return found;
  const given = body.settle(found, node);
  return { ...given, code: body.remember(exact(given), "subject") };
}

function constantBounds(pattern: Operand): ir.Bounds[] {
  const ends = pattern.kind === "range" ? [pattern.low, pattern.high] : [pattern, pattern];
  const [low, high] = ends.map((end, index) => {
    if (!end) return index === 0 ? -(2n ** 64n) : 2n ** 64n;
    const code = end.kind === "value" ? c.numberOf(exact(end)) : undefined;
    return code?.kind === "IntLiteral" ? code.value : undefined;
  });
  return low === undefined || high === undefined ? [] : [[low, high]];
}

function coversAll(subject: Operand, covered: readonly ir.Bounds[]): boolean {
  if (subject.kind !== "value" || (!isInteger(subject.type) && subject.type.kind !== "enum"))
    return false;
  let [next, last] = boundsOf(c.numberOf(subject.code));
  for (const [low, high] of covered.toSorted((a, b) => Number(a[0] - b[0]))) {
    if (low <= next && high >= next) next = high + 1n;
  }
  return next > last;
}

export function lowerBranch(body: Body, node: ast.Branch, wantsValue: boolean): Value {
  const union = body.layout?.branches.get(node);
  const isEncoding = body.direction === "encode";
  const isTrial = node.isTrial && !isEncoding;
  if (node.isTrial) body.useWire("always", "a trial match");
  const place =
    union &&
    (body.self
      ? reachField(body, union.shape, union.field).code
      : body.variable(c.zero(union.field.type), union.field.name));
  if (union && place && !body.self) body.fieldLocals.set(union.field, place);
  const stored = (index: number): ir.Expression => {
    const variant = union?.arms[index]?.parent?.variant;
    return place ? (variant ? c.holds(place, variant) : c.not(c.holds(place, null))) : c.FALSE;
  };

  const conditions = conditionsOf(body, node, isEncoding && union ? stored : undefined);
  const firstTrial = node.isTrial ? node.arms.findIndex(isDefault) : Infinity;
  const mismatch = (index: number): void => {
    if (isEncoding && place)
      body.check(stored(index), "the variant stored is not the one that its condition selects");
  };
  const outcomes = node.arms.map((arm, index): Outcome => {
    const shape = union?.arms[index];
    if (index >= firstTrial && isEncoding) conditions[index] = union ? stored(index) : c.FALSE;
    return body.stage(() => {
      body.field = body.title;
      if (shape || !isFailure(arm)) mismatch(index);
      const work = (): Value | null => body.block(arm.body, wantsValue);
      return shape && union && place ? inVariant(body, shape, place, work) : work();
    });
  });
  const rest: Outcome = body.stage(() => {
    body.field = body.title;
    if (node.isTrial) body.check(c.FALSE, isEncoding ? "no variant is stored" : "no arm decodes");
    else mismatch(-1);
    return null;
  });
  if (union) declareMerged(body, union);

  if (isTrial) {
    const trial = tryInTurn(
      body,
      outcomes.splice(firstTrial).map(([steps]) => steps),
    );
    outcomes.push([trial, null]);
    conditions.length = firstTrial + 1;
  }
  if (wantsValue)
    return select(body, conditions, [...outcomes, rest], typeOfArms(outcomes, node), node);
  body.add(
    c.branch(
      outcomes.map(([steps], index) => ({
        condition: conditions[index] as ir.Expression,
        body: steps,
      })),
      rest[0],
    ),
  );
  return NO_VALUE;
}

/** Such an arm has more to say than that the wrong variant is stored. */
function isFailure({ body: [first] }: ast.Arm): boolean {
  return first?.kind === "Call" && first.callee.kind === "Name" && first.callee.name === "error";
}

function inVariant<T>(body: Body, shape: Shape, place: ir.Expression, work: () => T): T {
  const variant = shape.parent?.variant ?? null;
  if (body.self && body.direction === "decode")
    body.add(c.store(place, c.wrap(c.zero(structType(shape.struct)), place.type, variant)));
  body.openShapes.set(shape, c.unwrap(place, variant));
  const result = work();
  body.openShapes.delete(shape);
  if (!body.self)
    body.add(c.store(place, c.wrap(body.assemble(shape.struct), place.type, variant)));
  return result;
}

function declareMerged({ scope }: Body, { merged }: Branch): void {
  for (const [name, members] of merged) {
    const declared = members[0]?.node.name;
    if (declared) scope.reserve(declared);
    scope.bindings.set(name, { kind: "fields", members });
  }
}

/** Whatever an arm may have changed before it failed is put back. */
function tryInTurn(body: Body, arms: readonly (readonly ir.Statement[])[]): ir.Statement[] {
  return body.stage(() => {
    const places = changeablePlaces(body, arms.flat());
    const isOpen = body.keep(c.TRUE, "undecided");
    const mark = body.unit.isTraced ? body.keep(c.call(tracing.markSpans), "mark") : undefined;
    arms.forEach((steps, index) => {
      const [tried] = body.stage(() => {
        if (index > 0) spendRetry(body);
        if (index === arms.length - 1) return body.addAll(steps);
        const saved = places.map((each) =>
          c.store(each, body.keep(isAggregate(each.type) ? c.copy(each) : each, "saved")),
        );
        const recovery = mark ? [...saved, c.run(c.call(tracing.dropSpans, [mark]))] : saved;
        body.add({
          kind: "Attempt",
          ...c.NOWHERE,
          body: [...steps, c.store(isOpen, c.FALSE)],
          recovery,
        });
      });
      body.add(c.when(index === 0 ? c.TRUE : isOpen, tried));
    });
  })[0];
}

/** The variables from before these statements that they may change. */
function changeablePlaces(body: Body, statements: readonly ir.Statement[]): ir.Expression[] {
  const changed = new Set<ir.Variable | undefined>();
  const own = new Set<ir.Variable | undefined>([undefined, STREAM]);
  eachStatement(statements, (node) => {
    const call = callOf(node);
    if ("variable" in node) own.add(node.variable);
    if (node.kind === "Store" || node.kind === "Append") changed.add(c.rootOf(node.target));
    if (call?.receiver) changed.add(c.rootOf(call.receiver));
    if (call && call.callee.linkage !== "builtin") changed.add(body.unit.sharedState());
  });
  return [...changed].flatMap((each) => (each && !own.has(each) ? c.use(each) : []));
}
