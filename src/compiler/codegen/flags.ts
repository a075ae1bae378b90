// A back end's flags: those that it declares or inherits, and the values that a run gives them.

import { fileError } from "../source/diagnostic.ts";
import { quote } from "../source/wording.ts";
import { type AnyBackend, type FlagDeclaration, lineageOf } from "./backend.ts";
import { GenerationError } from "./failure.ts";

export function flagsOf(backend: AnyBackend): Record<string, FlagDeclaration> {
  return Object.assign(
    {},
    ...lineageOf(backend)
      .toReversed()
      .map(({ flags }) => flags),
  );
}

export function settleFlags(
  backend: AnyBackend,
  given: Readonly<Record<string, string>>,
  file: string,
): Record<string, string> {
  const declared = new Map(Object.entries(flagsOf(backend)));
  for (const [name, value] of Object.entries(given)) {
    const flag = declared.get(name);
    if (flag && (flag.pattern?.test(value) ?? true) && (flag.accepts?.(value) ?? true)) continue;
    const known = Array.from(
      declared,
      ([each, { description }]) => `${each} (${description})`,
    ).join(", ");
    const message = flag
      ? `the flag ${quote(name)} is ${flag.description}, and cannot be ${quote(value)}`
      : `the back end has no flag ${quote(name)}; it has ${known || "none"}`;
    throw new GenerationError(fileError(file, flag ? "bad-flag" : "unknown-flag", message));
  }
  return Object.fromEntries(
    Array.from(declared, ([name, flag]) => [name, given[name] ?? flag.default]),
  );
}
