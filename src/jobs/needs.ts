// Which languages a worker must have for a problem, whatever is submitted to it.

import type { Problem } from "../judge/problem.ts";
import type { Languages } from "../toolchain/languages.ts";
import type { Needs } from "./contract.ts";
import type { Roster } from "./roster.ts";

export function languagesOf(
  files: readonly { readonly name: string }[],
  languages: Languages,
): string[] {
  return files.flatMap(({ name }) => languages.ofFile(name)?.id ?? []);
}

export function needsOf(
  { checker, interactor, languages: taken = [] }: Problem,
  languages: Languages,
): Needs {
  // A problem that takes only `cpp-gcc` has its C++ files compiled by that.
  const compilers = taken.filter((id) => {
    const { dialect, find } = languages.get(id) ?? {};
    return dialect && find && !taken.includes(dialect);
  });
  return [
    ...compilers,
    ...languagesOf([...(checker?.files ?? []), ...(interactor?.files ?? [])], languages),
  ];
}

/** What no worker has, the verdict or the refusal will name. */
export function obtainable(wanted: Needs, roster: Roster): Needs {
  return [...new Set(wanted)].filter((id) => roster.versionOf(id) !== undefined);
}
