// What anyone who may submit to a problem may know of it.

import { type Limits, resolveLimits } from "./limits.ts";
import { type Problem, testsOf } from "./problem.ts";
import { skipped } from "./scoring.ts";

export interface Summary {
  readonly title?: string | undefined;
  readonly format: Problem["format"];
  readonly tests: number;
  readonly hiddenTests: number;
  readonly maxScore: number;
  readonly limits: Limits;
  readonly checker: string;
  readonly interactive: boolean;
  readonly languages?: readonly string[] | undefined;
}

export function summaryOf({
  title,
  format,
  root,
  limits,
  checker,
  interactor,
  languages,
}: Problem): Summary {
  const tests = testsOf(root);
  return {
    title,
    format,
    tests: tests.length,
    hiddenTests: tests.filter(({ isHidden }) => isHidden).length,
    maxScore: skipped(root).maxScore,
    limits: resolveLimits(limits),
    checker: (checker ?? interactor)?.protocol ?? tests[0]?.comparison.type ?? "",
    interactive: interactor !== undefined,
    languages,
  };
}
