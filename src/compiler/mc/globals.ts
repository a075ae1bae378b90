// Global variables, and the constant expressions that they start with.

import * as make from "../ir/build.ts";
import type * as ir from "../ir/nodes.ts";
import { walk } from "../ir/walk.ts";
import type { Reporter } from "../source/diagnostic.ts";
import type { Span } from "../source/source-file.ts";
import type * as ast from "./ast.ts";
import * as errors from "./errors.ts";
import { BodyLowering } from "./lower-body.ts";
import type { ModuleScope } from "./module-scope.ts";

/** Code reaches its data through 32-bit offsets. */
const MAX_GLOBALS_MIB = 1536;

export function lowerGlobals(bindings: readonly ast.Binding[], module: ModuleScope): ir.Global[] {
  const globals = bindings.map((binding) => lowerGlobal(binding, module));
  for (const global of globals) module.declareGlobal(global);
  checkSize(globals, module.reporter);
  return globals;
}

function lowerGlobal(binding: ast.Binding, module: ModuleScope): ir.Global {
  const { name, start, end } = binding.name;
  const offender = binding.initial && firstNonConstant(binding.initial);
  if (offender) module.reporter.report(errors.notConstant(offender));
  const checked = offender ? { ...binding, initial: null } : binding;
  const [type, value] = new BodyLowering(module, [], []).initial(checked, "global");
  // Folding leaves nothing of a constant expression, except a division that would trap.
  const trap = value && walk<Span>(value, { Guard: (node, { descend }) => descend(node) ?? node });
  if (trap) module.reporter.report(errors.constantDivisionByZero(trap));
  const initial = value && make.isLiteral(value) ? value : null;
  return { kind: "Global", start, end, variable: make.variable(name, type, "global"), initial };
}

function firstNonConstant(node: ast.Expression): Span | undefined {
  switch (node.kind) {
    case "Int":
    case "Float":
    case "String":
      return undefined;
    case "Unary":
      return firstNonConstant(node.operand);
    case "Parentheses":
      return firstNonConstant(node.inner);
    case "Binary":
      return firstAmong([node.first, ...node.rest.map(({ operand }) => operand)]);
    case "Block":
      return firstAmong([...node.items, node.last]);
    case "Call":
      return node.callee;
    case "If": {
      const [arm] = node.arms;
      return (arm?.form === "ternary" && firstNonConstant(arm.condition)) || arm;
    }
    default:
      return node;
  }
}

function firstAmong(nodes: readonly ast.Expression[]): Span | undefined {
  for (const node of nodes) {
    const offender = firstNonConstant(node);
    if (offender) return offender;
  }
  return undefined;
}

function checkSize(globals: readonly ir.Global[], reporter: Reporter): void {
  let bytes = 0;
  const over = globals.find(({ variable: { type } }) => {
    bytes += type.kind === "ArrayType" ? 8 * type.length : 0;
    return bytes > MAX_GLOBALS_MIB * 2 ** 20;
  });
  if (over) reporter.report(errors.globalsTooLarge(over, MAX_GLOBALS_MIB));
}
