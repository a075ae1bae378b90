// Finds where in a byte the cursor can be at each step of a program.
//
// A set of places is a mask: bit n is set if n bits of the current byte may have been used.

import type * as ir from "../nodes.ts";
import { ALIGNED, io } from "../stream.ts";
import { callOf } from "./call-graph.ts";

export const ON_BOUNDARY = 1;
const ANYWHERE = 0xff;

type Body = readonly ir.Statement[];

function advance(mask: number, bits: number): number {
  const by = bits % 8;
  return ((mask << by) | (mask >> (8 - by))) & 0xff;
}

export function widthOf(step: ir.Input | ir.Output): number {
  const { type } = step.kind === "Input" ? step.variable : step.value;
  return type.kind === "IntType" ? type.bits : 0;
}

/** The mask just before each statement. Any function may be called on a byte boundary. */
export function alignmentOf(
  functions: readonly ir.FunctionDeclaration[],
): Map<ir.Statement, number> {
  const before = new Map<ir.Statement, number>();
  /** One for each function and place at which it is entered. */
  interface Case {
    readonly body: Body;
    readonly entry: number;
    readonly callers: Set<Case>;
    exit: number;
  }
  const cases = new Map<ir.FunctionDeclaration, Case[]>();
  const pending = new Set<Case>();
  let current: Case;
  let exits = { returned: 0, broken: 0, continued: 0 };
  const loops = new Map<ir.Statement, Map<number, number>>();

  function caseOf(declared: ir.FunctionDeclaration, place: number): Case {
    const known = cases.get(declared) ?? [];
    cases.set(declared, known);
    if (!known[place]) {
      known[place] = {
        body: declared.statements ?? [],
        entry: 1 << place,
        callers: new Set(),
        exit: 0,
      };
      pending.add(known[place]);
    }
    return known[place];
  }

  function through(body: Body, entry: number): number {
    let mask = entry;
    for (const node of body) {
      if (mask === 0) break;
      before.set(node, (before.get(node) ?? 0) | mask);
      mask = past(node, mask);
    }
    return mask;
  }

  function past(node: ir.Statement, mask: number): number {
    switch (node.kind) {
      case "Input":
      case "Output":
        return advance(mask, widthOf(node));
      case "Assert":
        return node.condition === ALIGNED ? mask & ON_BOUNDARY : mask;
      case "Store":
        if (node.target !== io.bit) return mask;
        return node.value.kind === "IntLiteral" ? ON_BOUNDARY : ANYWHERE;
      case "If":
        if (node.arms[0]?.condition === ALIGNED) {
          return (
            through(node.arms[0].body, mask & ON_BOUNDARY) |
            through(node.otherwise, mask & ~ON_BOUNDARY)
          );
        }
        return node.arms.reduce(
          (all, arm) => all | through(arm.body, mask),
          through(node.otherwise, mask),
        );
      case "Attempt":
        return through(node.body, mask) | through(node.recovery, mask);
      case "Excursion":
        return through(node.body, mask) && mask;
      case "While":
      case "For": {
        // Without this memo, nested loops would take exponential time.
        const known = loops.get(node) ?? new Map<number, number>();
        loops.set(node, known.set(mask, known.get(mask) ?? around(node, mask)));
        return known.get(mask) ?? 0;
      }
      case "Return":
        exits.returned |= mask;
        return 0;
      case "Break":
        exits.broken |= mask;
        return 0;
      case "Continue":
        exits.continued |= mask;
        return 0;
      case "Fail":
        return 0;
      default:
        return called(callOf(node)?.callee, mask);
    }
  }

  function around(node: ir.While | ir.For, entry: number): number {
    const { broken, continued } = exits;
    exits.broken = 0;
    const once = (mask: number): number => {
      exits.continued = 0;
      const end = through(node.body, mask);
      return end | exits.continued;
    };
    let mask = entry;
    if (node.kind === "For" && node.from.kind === "IntLiteral" && node.to.kind === "IntLiteral") {
      // Masks repeat after at most 8 turns, once they have stopped growing.
      const turns = node.to.value - node.from.value;
      for (let left = turns > 16n ? 8n + (turns % 8n) : turns; left > 0n; left--) mask = once(mask);
    } else {
      for (let seen = 0; seen !== mask; mask |= once(mask)) seen = mask;
      if (node.kind === "While" && node.condition.kind === "BoolLiteral" && node.condition.value)
        mask = 0;
    }
    mask |= exits.broken;
    Object.assign(exits, { broken, continued });
    return mask;
  }

  function called(callee: ir.FunctionDeclaration | undefined, mask: number): number {
    if (!callee?.statements) return mask;
    let exit = 0;
    for (let place = 0; place < 8; place++) {
      if (!(mask & (1 << place))) continue;
      const found = caseOf(callee, place);
      found.callers.add(current);
      exit |= found.exit;
    }
    return exit;
  }

  for (const declared of functions) caseOf(declared, 0);
  for (current of pending) {
    pending.delete(current);
    loops.clear();
    exits = { returned: 0, broken: 0, continued: 0 };
    const end = through(current.body, current.entry);
    const exit = current.exit | end | exits.returned;
    if (exit === current.exit) continue;
    current.exit = exit;
    for (const caller of current.callers) pending.add(caller);
  }
  return before;
}
