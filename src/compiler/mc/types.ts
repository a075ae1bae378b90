// MC's types, and the signatures of its built-in functions.

import { declareFunction, variable } from "../ir/build.ts";
import type * as ir from "../ir/nodes.ts";
import { F64, I64, TEXT } from "../ir/types.ts";

export const SCALARS: ReadonlyMap<string, ir.Type> = new Map<string, ir.Type>([
  ["i64", I64],
  ["f64", F64],
]);

/** The type of a faulty expression. It fits everywhere, so one fault gives one message. */
export const UNKNOWN: ir.Type = { ...I64 };

export function fits(a: ir.Type, b: ir.Type): boolean {
  return a === b || a === UNKNOWN || b === UNKNOWN;
}

export function typeName(type: ir.Type): string {
  if (type.kind === "TextType") return "string";
  return type.kind === "FloatType" ? "f64" : "i64";
}

export function sameSignature(a: ir.FunctionDeclaration, b: ir.FunctionDeclaration): boolean {
  return (
    fits(a.result, b.result) &&
    a.parameters.length === b.parameters.length &&
    a.parameters.every(({ type }, index) => fits(type, b.parameters[index]?.type ?? UNKNOWN))
  );
}

export function signatureOf({ name, parameters, result }: ir.FunctionDeclaration): string {
  const annotation = (type: ir.Type): string => (fits(type, I64) ? "" : `: ${typeName(type)}`);
  const list = parameters.map((parameter) => parameter.name + annotation(parameter.type));
  return `${name}(${list.join(", ")})${annotation(result)}`;
}

const BUILTINS = new Map<string, readonly [parameter: ir.Type | null, result: ir.Type]>([
  ["printd", [I64, I64]],
  ["printdln", [I64, I64]],
  ["printdclean", [I64, I64]],
  ["println", [null, I64]],
  ["putchard", [I64, I64]],
  ["prints", [TEXT, I64]],
  ["printfloat", [F64, I64]],
  ["readd", [null, I64]],
  ["getchard", [null, I64]],
  ["sqrt", [F64, F64]],
  ["f64", [I64, F64]],
  ["i64", [F64, I64]],
]);

export const BUILTIN_NAMES: readonly string[] = [...BUILTINS.keys()];

export function declareBuiltin(name: string): ir.FunctionDeclaration | undefined {
  const signature = BUILTINS.get(name);
  if (!signature) return undefined;
  const [parameter, result] = signature;
  const parameters = parameter ? [variable("x", parameter, "parameter")] : [];
  return declareFunction({ name, start: 0, end: 0 }, "builtin", parameters, result);
}

/** A built-in that no `extern` names has no span. */
export function isUndeclaredBuiltin({ linkage, end }: ir.FunctionDeclaration): boolean {
  return linkage === "builtin" && end === 0;
}
