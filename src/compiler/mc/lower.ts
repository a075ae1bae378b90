// Checks an MC file and lowers it to IR. Declarations come first, as any may be used above itself.

import * as make from "../ir/build.ts";
import type * as ir from "../ir/nodes.ts";
import { walk } from "../ir/walk.ts";
import type { Reporter } from "../source/diagnostic.ts";
import type { Span } from "../source/source-file.ts";
import type * as ast from "./ast.ts";
import * as errors from "./errors.ts";
import { BodyLowering } from "./lower-body.ts";
import { ModuleScope } from "./module-scope.ts";
import { declareFunction } from "./types.ts";

/** The function that holds a file's top-level expressions. */
export const TOP_LEVEL = "__anon_expr";

/** Code reaches its data through 32-bit offsets. */
const MAX_GLOBALS_MIB = 1536;

/** The program is meaningful only if nothing failed. */
export function lower(file: ast.File, reporter: Reporter): ir.Program {
  const module = new ModuleScope(reporter, file.unparsedNames);
  const globals: ir.Global[] = [];
  const topLevel: ir.Expression[] = [];
  const topLevelLocals: ir.Variable[] = [];

  /** Declares an item, and gives the work that has to wait for all other declarations. */
  function declare(item: ast.Item): () => void {
    switch (item.kind) {
      case "Def":
      case "Extern": {
        const declared = module.declare(item);
        return () => lowerFunction(declared, item.body, module);
      }
      case "Globals": {
        const declared = item.bindings.map((binding) => lowerGlobal(binding, module));
        for (const global of declared) {
          const { variable } = global;
          globals.push(global);
          if (!module.globals.has(variable.name)) module.globals.set(variable.name, variable);
        }
        return () => {
          for (const { variable } of declared) module.globals.set(variable.name, variable);
        };
      }
      default:
        return () => topLevel.push(new BodyLowering(module, [], topLevelLocals).lower(item));
    }
  }
  for (const finish of file.items.map(declare)) finish();
  checkSize(globals, reporter);

  const functions = [...module.functions.values()];
  const [first] = topLevel;
  const last = topLevel.pop();
  if (first && last) {
    const name = { name: TOP_LEVEL, start: first.start, end: first.end };
    const body = make.block(topLevel.map(make.evaluate), last, name);
    functions.push({ ...declareFunction(name, "exported", [], last.type, topLevelLocals), body });
  }
  functions.push(...module.builtins.values());
  const { source } = reporter;
  return { kind: "Program", start: 0, end: source.text.length, source, globals, functions };
}

function lowerFunction(
  declared: ir.FunctionDeclaration,
  body: ast.Expression | null,
  module: ModuleScope,
): void {
  if (!body) return;
  const lowering = new BodyLowering(module, declared.parameters, declared.locals);
  declared.body = lowering.lowerAs(declared.result, body, "the function's result");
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
