// Removes what is never used, and records what each function does.
//
// This is for more than looks: Zig refuses an unused name, and a `var` that never changes, and C
// warns of the first.

import { NO_EFFECTS, variable } from "../build.ts";
import * as c from "../compose.ts";
import type * as ir from "../nodes.ts";
import { STREAM } from "../stream.ts";
import { isAggregate, ownsMemory } from "../types.ts";
import { type Handlers, walk } from "../walk.ts";
import { callOf, eachStatement } from "./call-graph.ts";
import { reachable } from "./reachable.ts";

type Body = readonly ir.Statement[];
type Mutable<T> = { -readonly [K in keyof T]: T[K] };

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
