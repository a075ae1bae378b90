// Who calls whom.

import type * as ir from "../nodes.ts";

type Declared = ir.FunctionDeclaration;

/** Once a body is flattened, this is the only place for a call that has effects. */
export function callOf(node: ir.Statement): ir.Call | undefined {
  const value = node.kind === "Let" || node.kind === "Evaluate" ? node.value : undefined;
  return value?.kind === "Call" ? value : undefined;
}

export function eachStatement(
  body: readonly ir.Statement[],
  visit: (node: ir.Statement) => void,
): void {
  for (const node of body) {
    visit(node);
    if (node.kind === "If") {
      for (const arm of node.arms) eachStatement(arm.body, visit);
      eachStatement(node.otherwise, visit);
    } else if ("body" in node) eachStatement(node.body, visit);
    if (node.kind === "Attempt") eachStatement(node.recovery, visit);
  }
}

export function calleesOf({ statements }: Declared): Declared[] {
  const callees = new Set<Declared>();
  eachStatement(statements ?? [], (node) => {
    const callee = callOf(node)?.callee;
    if (callee?.statements) callees.add(callee);
  });
  return [...callees];
}

/**
 * The groups of functions that call each other, callees first. This is Tarjan's algorithm with its
 * own stack, as a chain of calls may be longer than ours.
 */
export function cyclesOf(functions: readonly Declared[]): Declared[][] {
  const groups: Declared[][] = [];
  const open: Declared[] = [];
  /** A function's place in `open`, or Infinity once it is in a group. */
  const rank = new Map<Declared, number>();
  const enter = (declared: Declared) => {
    rank.set(declared, open.length);
    return { place: open.length, lowest: open.push(declared) - 1, callees: calleesOf(declared) };
  };
  for (const root of functions) {
    const path = rank.has(root) ? [] : [enter(root)];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const callee = top.callees.pop();
      if (callee) {
        const known = rank.get(callee);
        if (known === undefined) path.push(enter(callee));
        else top.lowest = Math.min(top.lowest, known);
        continue;
      }
      path.pop();
      const caller = path.at(-1);
      if (caller) caller.lowest = Math.min(caller.lowest, top.lowest);
      if (top.lowest < top.place) continue;
      const group = open.splice(top.place);
      for (const declared of group) rank.set(declared, Infinity);
      groups.push(group);
    }
  }
  return groups;
}
