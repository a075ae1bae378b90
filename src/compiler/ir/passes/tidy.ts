// Removes what cannot run or is never used, and records what each function does.
//
// This is for more than looks: Zig refuses unreachable code, an unused name, and a `var` that never
// changes, and C warns of them.

import { NO_EFFECTS, variable } from "../build.ts";
import * as c from "../compose.ts";
import type * as ir from "../nodes.ts";
import { STREAM } from "../stream.ts";
import { isAggregate, ownsMemory } from "../types.ts";
import { type Handlers, walk } from "../walk.ts";
import { callOf } from "./alignment.ts";
import { eachStatement } from "./call-graph.ts";

type Body = readonly ir.Statement[];
type Mutable<T> = { -readonly [K in keyof T]: T[K] };

/** Whether control cannot reach the statement after this one. */
export function stops(node: ir.Statement | undefined): boolean {
  switch (node?.kind) {
    case "Return":
    case "Fail":
    case "Break":
    case "Continue":
      return true;
    case "If":
      return stops(node.otherwise.at(-1)) && node.arms.every(({ body }) => stops(body.at(-1)));
    case "Attempt":
      return stops(node.body.at(-1)) && stops(node.recovery.at(-1));
    case "While":
      return node.condition === c.TRUE && !breaks(node.body);
    default:
      return false;
  }
}

function breaks(body: Body): boolean {
  return body.some((node) => {
    if (node.kind === "If")
      return breaks(node.otherwise) || node.arms.some((arm) => breaks(arm.body));
    return node.kind === "Attempt"
      ? breaks(node.body) || breaks(node.recovery)
      : node.kind === "Break";
  });
}

/** Settles constant conditions, and drops `x = x` and what follows a statement that stops. */
export function reachable(body: Body): Body {
  const out: ir.Statement[] = [];
  for (const original of body) {
    for (const node of settled(c.mapBodies(original, reachable))) out.push(node);
    if (stops(out.at(-1))) break;
  }
  return out;
}

function settled(node: ir.Statement): Body {
  if (node.kind === "Assert" && node.condition.kind === "BoolLiteral") {
    return node.condition.value
      ? []
      : [c.placed(c.fail(node.field, node.message, node.back), node)];
  }
  if (node.kind === "While" && node.condition === c.FALSE) return [];
  if (node.kind === "Store" && c.isSame(node.target, node.value)) return [];
  if (node.kind !== "If") return [node];
  const certain = node.arms.findIndex(({ condition }) => condition === c.TRUE);
  const otherwise = node.arms[certain]?.body ?? node.otherwise;
  const arms = node.arms
    .slice(0, certain < 0 ? undefined : certain)
    .filter(({ condition }) => condition !== c.FALSE)
    .map(withoutRepeatedTest);
  while (otherwise.length === 0 && arms.at(-1)?.body.length === 0) arms.pop();
  const [only] = arms;
  if (!only) return otherwise;
  if (arms.length > 1 || only.body.length > 0) return [{ ...node, arms, otherwise }];
  return [c.placed(c.when(c.not(only.condition), otherwise), node)];
}

/** `if available(x):` is often followed by the check that x is there. */
function withoutRepeatedTest(arm: ir.If["arms"][number]): ir.If["arms"][number] {
  const [first] = arm.body;
  const isRepeated = first?.kind === "Assert" && c.isSame(first.condition, arm.condition);
  return isRepeated ? { ...arm, body: arm.body.slice(1) } : arm;
}

class Tally extends Map<ir.Variable, number> {
  add(counted: ir.Variable, amount = 1): void {
    const total = (this.get(counted) ?? 0) + amount;
    if (total > 0) this.set(counted, total);
    else this.delete(counted);
  }
}

interface Usage {
  /** Stores to a whole variable do not count. */
  readonly read: Tally;
  readonly changed: Set<ir.Variable>;
  readonly effects: Mutable<ir.Effects>;
}

function usageOf(body: Body, state: ir.Variable | undefined): Usage {
  const usage: Usage = { read: new Tally(), changed: new Set(), effects: { ...NO_EFFECTS } };
  const { read, changed, effects } = usage;
  const change = (place: ir.Expression): void => {
    const root = c.rootOf(place);
    if (root) changed.add(root);
  };
  const fails = (): void => {
    effects.fails = true;
    read.add(STREAM);
  };
  const handlers: Handlers<never> = {
    Read: (node) => read.add(node.variable),
    Store({ target, value }, { visit }) {
      change(target);
      if (target.kind !== "Read" || target.variable.storage === "reference") visit(target);
      visit(value);
    },
    Append(node, { descend }) {
      change(node.target);
      effects.allocates = true;
      descend(node);
    },
    Copy(node, { descend }) {
      effects.allocates ||= ownsMemory(node.type);
      descend(node);
    },
    Wrap(node, { descend }) {
      effects.allocates ||= node.type.kind === "BoxType";
      descend(node);
    },
    Call(node, { descend }) {
      const theirs = node.callee.effects;
      if (theirs.fails) fails();
      if (theirs.usesStream) read.add(STREAM);
      if (theirs.usesState && state) read.add(state);
      if (theirs.changesSelf && node.receiver) change(node.receiver);
      effects.allocates ||= theirs.allocates;
      descend(node);
    },
    Fail: fails,
    Assert({ condition }, { visit }) {
      fails();
      visit(condition);
    },
    // Some languages need no such check, so it does not count as a use.
    CheckFit: () => void (effects.fails = true),
  };
  walk(c.loop(c.TRUE, body), handlers, { skip: ["types"] });
  effects.usesStream = effects.fails || read.has(STREAM);
  effects.usesState = state !== undefined && read.has(state);
  return usage;
}

/** Works out the effects of functions that call each other, once those of their callees are known. */
export function tidy(
  group: readonly ir.FunctionDeclaration[],
  state: ir.Variable | undefined,
): void {
  const usages = new Map<ir.FunctionDeclaration, Usage>();
  for (let isSettled = false; !isSettled; ) {
    isSettled = true;
    for (const declared of group) {
      const usage = prune(declared, state);
      usages.set(declared, usage);
      const effects = {
        ...usage.effects,
        changesSelf: declared.self !== null && usage.changed.has(declared.self),
      };
      // Every codec has one signature, whatever it holds.
      if (declared.role === "decode" || declared.role === "encode")
        effects.fails = effects.usesStream = true;
      effects.allocates ||= declared.parameters.some(
        (each) => usage.changed.has(each) && ownsMemory(each.type),
      );
      const isNew = Object.entries(effects).some(
        ([key, value]) => value !== declared.effects[key as keyof ir.Effects],
      );
      declared.effects = effects;
      if (isNew && (group.length > 1 || callsItself(declared))) isSettled = false;
    }
  }
  for (const [declared, usage] of usages) record(declared, usage);
}

function callsItself(declared: ir.FunctionDeclaration): boolean {
  let found = false;
  eachStatement(declared.statements ?? [], (node) => {
    found ||= callOf(node)?.callee === declared;
  });
  return found;
}

function prune(declared: ir.FunctionDeclaration, state: ir.Variable | undefined): Usage {
  for (;;) {
    const usage = usageOf(declared.statements ?? [], state);
    const isDead = (each: ir.Variable): boolean =>
      each.storage !== "global" && !usage.read.has(each);
    let isSmaller = false;
    const forget = (node: ir.Read): void => usage.read.add(node.variable, -1);
    const swept = (node: ir.Statement): Body => {
      const isWhole =
        node.kind === "Store" &&
        node.target.kind === "Read" &&
        node.target.variable.storage !== "reference";
      const written =
        node.kind === "Let" ? node.variable : isWhole ? c.rootOf(node.target) : undefined;
      if (!written || !isDead(written)) return [c.mapBodies(node, sweep)];
      isSmaller = true;
      const call = callOf(node);
      // A built-in that only looks at the stream has no effect; MC's print and read.
      if (
        call &&
        (call.callee.statements || call.callee.effects.fails || !call.callee.effects.usesStream)
      )
        return [c.placed(c.run(call), node)];
      walk((node as ir.Let).value, { Read: forget }, { skip: ["types"] });
      return [];
    };
    // Going backwards, a whole chain of unused values goes in one sweep.
    const sweep = (body: Body): Body => body.toReversed().flatMap(swept).reverse();
    const rest = sweep(declared.statements ?? []);
    if (!isSmaller) return usage;
    declared.statements = reachable(rest);
  }
}

function record(declared: ir.FunctionDeclaration, { read, changed }: Usage): void {
  const { self, effects } = declared;
  const copies: ir.Statement[] = [];
  const parameters = declared.parameters as ir.Variable[];
  parameters.forEach((parameter, index) => {
    if (!changed.has(parameter)) return;
    const given = variable(`initial_${parameter.name}`, parameter.type, "parameter");
    parameters[index] = given;
    read.add(given);
    copies.push(c.define(parameter, isAggregate(given.type) ? c.copy(c.use(given)) : c.use(given)));
  });
  declared.statements = [...copies, ...(declared.statements ?? [])];
  eachStatement(declared.statements, (node) => {
    if (node.kind === "Let") node.variable.assigned = changed.has(node.variable);
  });
  const inputs = [...(self ? [self] : []), ...(effects.usesStream ? [STREAM] : []), ...parameters];
  declared.unused = inputs.filter((each) => !read.has(each));
}
