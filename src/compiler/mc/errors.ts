// What the checker says about a program that parses but has no meaning.

import type * as ir from "../ir/nodes.ts";
import type { Finding } from "../source/diagnostic.ts";
import type { Span } from "../source/source-file.ts";
import { didYouMean, plural, quote } from "../source/wording.ts";
import type * as ast from "./ast.ts";
import { signatureOf, typeName } from "./types.ts";

const FOREIGN_WORDS = new Map([
  ["return", "MC has no `return`: a function yields the value of its body"],
  ["true", "MC has no `true`: any value but 0 is true"],
  ["false", "MC has no `false`: write 0"],
]);

export function unknownName(
  what: "variable" | "function" | "type",
  node: ast.Name,
  candidates: () => Iterable<string>,
  hint?: string,
): Finding {
  return {
    code: `unknown-${what}`,
    message: `unknown ${what} ${quote(node.name)}`,
    at: node,
    help: () => hint ?? FOREIGN_WORDS.get(node.name) ?? didYouMean(node.name, candidates()),
  };
}

export function repeated(what: "function" | "parameter", node: ast.Name, first: Span): Finding {
  return {
    code: `duplicate-${what}`,
    message: `the ${what} ${quote(node.name)} is already defined`,
    at: node,
    related: { at: first, label: "first defined here" },
  };
}

export function conflictingSignature(
  later: ir.FunctionDeclaration,
  earlier: ir.FunctionDeclaration,
): Finding {
  return {
    code: "conflicting-signature",
    message: `${quote(signatureOf(later))} does not match ${quote(signatureOf(earlier))}`,
    at: later,
    related: { at: earlier, label: "declared here" },
  };
}

export function wrongArgumentCount(call: ast.Call, callee: ir.FunctionDeclaration): Finding {
  const expected = plural(callee.parameters.length, "argument");
  return {
    code: "wrong-argument-count",
    message: `${quote(callee.name)} takes ${expected}, but this call passes ${call.args.length}`,
    at: call.callee,
    ...(callee.linkage !== "builtin" && { related: { at: callee, label: "declared here" } }),
    help: `call it as ${quote(signatureOf(callee))}`,
  };
}

export function misfit(role: string, expected: ir.Type, found: ir.Type, at: Span): Finding {
  const [wanted, given] = [typeName(expected), typeName(found)];
  return {
    code: "type-mismatch",
    message: `${role} must be \`${wanted}\`, but is \`${given}\``,
    at,
    help: expected.kind === "TextType" ? undefined : `convert it with \`${wanted}(...)\``,
  };
}

export function mixedOperands(operation: ast.Operation, left: ir.Type, right: ir.Type): Finding {
  return {
    code: "type-mismatch",
    message: `\`${operation.operator}\` cannot mix \`${typeName(left)}\` and \`${typeName(right)}\``,
    at: operation,
    help: "nothing converts by itself: use `f64(...)` or `i64(...)`, or write `2` as `2.0`",
  };
}

export function integersOnly(operator: string, at: Span): Finding {
  return { code: "type-mismatch", message: `\`${operator}\` works on \`i64\`, not on \`f64\``, at };
}

export function badAssignmentTarget(node: ast.Assign): Finding {
  return {
    code: "bad-assignment",
    message: "only a variable or an array element can be assigned",
    at: node.equals,
    help: "to compare two values, write `==`",
  };
}

export function arrayAsValue(node: ast.Name): Finding {
  const message = `${quote(node.name)} is an array, and only its elements can be used`;
  return { code: "array-as-value", message, at: node, help: `write ${quote(`${node.name}[i]`)}` };
}

export function notAnArray(node: ast.Name): Finding {
  return { code: "not-an-array", message: `${quote(node.name)} is not an array`, at: node };
}

export function badArrayLength(at: Span, storage: string, most: number): Finding {
  return { code: "array-length", message: `a ${storage} array has 1 to ${most} elements`, at };
}

export function globalsTooLarge(at: Span, mostMiB: number): Finding {
  return { code: "globals-limit", message: `global arrays take more than ${mostMiB} MiB`, at };
}

export function misplacedString(at: Span): Finding {
  const message = "a string can only be the argument of the built-in `prints`";
  return { code: "misplaced-string", message, at };
}

export function notConstant(at: Span): Finding {
  return {
    code: "not-constant",
    message: "a global's initial value must be constant",
    at,
    help: "use literals and operators only, or assign the global inside a function",
  };
}

export function constantDivisionByZero(at: Span): Finding {
  return { code: "division-by-zero", message: "division by zero in a global's initial value", at };
}
