// The parent of the back ends for languages that have statements, and what they all ask of a program.

import { type Context, defineBackend, pass } from "../codegen/backend.ts";
import { braces, type Doc, doc, flat, join } from "../codegen/doc.ts";
import { call, fail } from "../ir/compose.ts";
import type * as ir from "../ir/nodes.ts";
import { structure } from "../ir/passes/structure.ts";
import { builtin, STREAM } from "../ir/stream.ts";
import { anyPart, type Type } from "../ir/types.ts";
import { mustHaveElements } from "../source/wording.ts";
import { numeral } from "./spelling.ts";

export const structured = defineBackend({
  name: "structured",
  prepare: structure,
  naming: { escape: "_", library: ["io", "self", "state", "main", "Stream"] },
  hooks: {
    IntLiteral: ({ value }) => numeral(value),
    Conditional: ({ arms, otherwise }, cx) => [
      arms.map((arm) => doc`${clause(arm.condition, cx)} ? ${clause(arm.value, cx)} : `),
      clause(otherwise, cx),
    ],
    Logical: ({ operator, operands }, cx) =>
      join(
        operands.map((each) => clause(each, cx)),
        ` ${operator} `,
      ),
    // A run of one operator needs no parentheses, nor does arithmetic inside a comparison.
    Binary({ left, operator, right }, cx) {
      const side = (node: ir.Expression, isLeft: boolean): Doc => {
        const inner =
          node.kind === "Binary" && !node.wraps && node.type.kind === "IntType"
            ? node.operator
            : "";
        const isSum = (each: string): boolean => each === "+" || each === "-";
        const isTighter =
          (isSum(inner) || inner === "*") &&
          (/[=]|^[<>]$/.test(operator) || (inner === "*" && isSum(operator)));
        const continues =
          isLeft &&
          ((isSum(inner) && isSum(operator)) || (inner === operator && "|*".includes(inner)));
        return isTighter || continues || node.kind === "IntLiteral"
          ? cx.emit(node)
          : cx.operand(node);
      };
      return doc`${side(left, true)} ${operator} ${side(right, false)}`;
    },
    If({ arms: [arm, other], otherwise }, cx) {
      const [only, next] = arm?.body ?? [];
      const isGuard =
        arm &&
        !other &&
        otherwise.length === 0 &&
        !next &&
        (only?.kind === "Fail" || only?.kind === "Break");
      if (!isGuard) return pass;
      const [test, exit] = [flat(cx.emit(arm.condition)), cx.emit(only)];
      return test.length + flat(exit).length < 88
        ? doc`if (${test}) ${exit}`
        : doc`if (${test}) ${braces([exit])}`;
    },
    Function: ({ statements }) => (statements ? pass : ""),
  },
});

/** An operand of `&&`, `||` or `?:`, which only those need parentheses to be. */
export function clause(node: ir.Expression, cx: Context): Doc {
  const inner = node.kind === "Convert" ? node.operand : node;
  return inner.kind === "Logical" || inner.kind === "Conditional"
    ? cx.operand(node)
    : cx.emit(node);
}

/** What a function takes ahead of its own parameters. */
export function contextOf(
  { effects }: ir.FunctionDeclaration,
  { state }: ir.Program,
): ir.Variable[] {
  return [
    ...(effects.usesStream ? [STREAM] : []),
    ...(effects.usesState && state ? [state.variable] : []),
  ];
}

export function argumentsOf({ callee, args }: ir.Call, cx: Context): Doc[] {
  return [
    ...contextOf(callee, cx.program).map(({ name }) => name),
    ...args.map((arg) => cx.emit(arg)),
  ];
}

/** A format that reads the fields of one around it has no codec of its own to offer. */
export function isPublicCodec({ role, parameters }: ir.FunctionDeclaration): boolean {
  return (role === "decode" || role === "encode") && parameters.length === 0;
}

/** Where a variable only points to its value, a store to this must change that value instead. */
export function isReference(node: ir.Expression): boolean {
  return node.kind === "Read" && node.variable.storage === "reference";
}

/** MC's `main`, or what runs its top-level expressions. */
export function mainOf({ functions, language }: ir.Program): ir.FunctionDeclaration | undefined {
  return functions.find(
    ({ name, statements, parameters, result }) =>
      language === "mc" &&
      name === "main" &&
      statements &&
      parameters.length === 0 &&
      result.kind === "IntType",
  );
}

/** A back end that cannot link refuses a call to what another file defines. */
export function requireDefined({ callee }: ir.Call, cx: Context): void {
  if (callee.linkage === "imported")
    cx.fail(`\`${callee.name}\` is not defined in this file, and this output cannot be linked`);
}

/** A call to a part of the back end's own runtime. */
export function helper(name: string, result: Type, ...args: ir.Expression[]): ir.Call {
  return call(builtin(name, [], result), args);
}

/** Whether the zero value is more than zeroed memory. */
export const hasFixedBytes = anyPart((type) => type.kind === "BytesType" && type.length > 0);

/** What a CheckFit does about a value that does not fit. */
export function misfit({ value: { type }, field, back }: ir.CheckFit): ir.Fail {
  const message =
    type.kind === "ArrayType" ? mustHaveElements(type.length) : "does not fit its type";
  return fail(field, message, back);
}
