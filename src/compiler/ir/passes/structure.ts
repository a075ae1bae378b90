// Brings a program into the structured form that back ends for ordinary languages read: functions
// are lists of statements, expressions have no effects, and each function says what it may do.

import type { Span } from "../../source/source-file.ts";
import * as c from "../compose.ts";
import { compare, offset } from "../integers.ts";
import type * as ir from "../nodes.ts";
import { io } from "../stream.ts";
import { walk } from "../walk.ts";
import { arraySetters } from "./array-setters.ts";
import { calleesOf, callOf, cyclesOf } from "./call-graph.ts";
import { flatten } from "./flatten.ts";
import { pack } from "./pack.ts";
import { reachable } from "./reachable.ts";
import { tidy } from "./tidy.ts";

/** Deep enough for real data, and within Python's default limit. */
const MAX_RECURSION = 256;
/** A longer chain of calls counts toward that limit, even with no recursion. */
const MAX_UNCOUNTED = 128;

/** For a program of formats, whose functions it rewrites in place. */
export function structureFormats(
  program: ir.Program,
  mixedPacking: (at: Span) => void,
): ir.Program {
  const { functions, source, state } = program;
  for (const setter of arraySetters(functions)) functions.push(setter);
  for (const each of functions) each.statements = reachable(flatten(each, source));
  pack(functions, mixedPacking);
  const heights = new Map<ir.FunctionDeclaration, number>();
  for (const group of cyclesOf(functions)) {
    // A callee in this group has no height yet.
    const isCounted = (callee: ir.FunctionDeclaration): boolean =>
      (heights.get(callee) ?? Infinity) > MAX_UNCOUNTED;
    const height =
      1 +
      group.flatMap(calleesOf).reduce((most, each) => Math.max(most, heights.get(each) ?? 0), 0);
    for (const each of group) each.statements = limitRecursion(each, isCounted);
    for (const each of group) heights.set(each, height);
    tidy(group, state?.variable);
  }
  return { ...program, globals: usedGlobals(program), isStructured: true };
}

/** For any program. One that is not yet structured is copied, and stays as it is. */
export function structure(program: ir.Program): ir.Program {
  if (program.isStructured) return program;
  const renamed = new Map<object, object>();
  const copyOf = <T extends object>(original: T, changes: Partial<T> = {}): T => {
    const copy = { ...original, ...changes };
    renamed.set(original, copy);
    return copy;
  };
  const globals = program.globals.map((each) => ({ ...each, variable: copyOf(each.variable) }));
  const defined = program.functions.filter(({ linkage }) => linkage !== "builtin");
  const functions = defined.map((each) => {
    for (const local of each.locals) copyOf(local, { assigned: true });
    return copyOf(each, {
      parameters: each.parameters.map((parameter) => copyOf(parameter)),
      locals: [],
      body: null,
    });
  });
  functions.forEach((each, index) => {
    const original = defined[index] as ir.FunctionDeclaration;
    if (original.body) each.statements = reachable(flatten(original, program.source, renamed));
  });
  for (const each of functions) if (each.statements) tidy([each], undefined);
  const result = { ...program, globals, functions, isStructured: true };
  return { ...result, globals: usedGlobals(result) };
}

function usedGlobals({ globals, functions }: ir.Program): ir.Global[] {
  if (globals.length === 0) return [];
  const used = new Set<ir.Variable>();
  for (const each of functions)
    walk(each, { Read: ({ variable }) => void used.add(variable) }, { skip: ["types"] });
  return globals.filter(({ variable }) => used.has(variable));
}

function limitRecursion(
  { statements, owner, name }: ir.FunctionDeclaration,
  isCounted: (callee: ir.FunctionDeclaration) => boolean,
): readonly ir.Statement[] {
  const step = (operator: "+" | "-"): ir.Statement =>
    c.store(io.depth, offset(io.depth, operator, c.integer(1)));
  const guard = (body: readonly ir.Statement[]): ir.Statement[] =>
    body.flatMap((node) => {
      const callee = callOf(node)?.callee;
      if (!callee?.statements || !isCounted(callee)) return c.mapBodies(node, guard);
      const hasRoom = compare("<", io.depth, c.integer(MAX_RECURSION));
      const check = c.assert(
        hasRoom,
        owner?.name ?? name,
        `nested more than ${MAX_RECURSION} deep`,
      );
      return [check, step("+"), node, step("-")].map((each) => c.placed(each, node));
    });
  return guard(statements ?? []);
}
