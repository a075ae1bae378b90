// Sorts a field's arguments by what they do.

import * as ast from "./ast.ts";
import { reject } from "./fault.ts";
import type { NumberType } from "./model.ts";
import { numberTypeNamed } from "./types.ts";

export interface FieldArguments {
  readonly values: ast.Expression[];
  readonly assignments: ast.Assign[];
  window?: { readonly size: ast.Expression; readonly at: ast.Expression | undefined };
  /** The bytes of `input = bytes`. */
  source?: ast.Expression;
  align?: ast.Expression;
  isPeeked?: boolean;
  wireType?: NumberType;
}

export function wireTypeIn(arg: ast.Expression): NumberType | undefined {
  const isSetting = arg.kind === "Assign" && ast.specialPath(arg.target) === "config.type";
  const value = isSetting ? arg.value : arg;
  const name =
    value.kind === "TypeValue" && value.type.kind === "NamedType" ? value.type.name : value;
  const type = name.kind === "Name" ? numberTypeNamed(name.name) : undefined;
  return type?.kind === "int" && type.bits <= 64 ? type : undefined;
}

export function argumentsOf({ args }: ast.Field): FieldArguments {
  const sorted: FieldArguments = { values: [], assignments: [] };
  for (const arg of args) {
    const wireType = wireTypeIn(arg);
    if (wireType) sorted.wireType = wireType;
    else if (arg.kind === "Assign") addSetting(arg, sorted);
    else if (arg.kind !== "Call" || !ast.specialPath(arg.callee)?.startsWith("config."))
      sorted.values.push(arg);
  }
  return sorted;
}

function addSetting(setting: ast.Assign, sorted: FieldArguments): void {
  const { value } = setting;
  switch (ast.specialPath(setting.target)) {
    case undefined:
      sorted.assignments.push(setting);
      break;
    case "input.align":
      sorted.align = value;
      break;
    case "input.peek":
      if (value.kind !== "Bool") reject("bad-argument", "`input.peek` is `true` or `false`", value);
      sorted.isPeeked = value.value;
      break;
    case "input": {
      if (value.kind !== "Call" || ast.specialPath(value.callee) !== "input.subrange") {
        sorted.source = value;
        break;
      }
      const [size, at, extra] = value.args;
      if (!size || extra)
        reject(
          "wrong-argument-count",
          "`input.subrange` takes a size, and perhaps an offset",
          value,
        );
      sorted.window = { size, at };
      break;
    }
    default:
  }
}

/** Whether the cursor moves past the field. */
export function advances({ window, source, isPeeked }: FieldArguments): boolean {
  return !window?.at && !source && !isPeeked;
}
