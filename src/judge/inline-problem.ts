// A problem whose tests come in the request itself.

import { RequestError } from "../build/refusal.ts";
import { quote } from "../compiler/source/wording.ts";
import { type InputFile, share } from "../sandbox/staging.ts";
import { type Comparison, type ComparisonOptions, comparisonOf } from "./compare.ts";
import { checkArguments, type GivenLimits, MAX_TESTS, resolveLimits } from "./limits.ts";
import { type CheckerSource, type Group, type Problem, plainGroup, type Test } from "./problem.ts";

export interface InlineTest {
  readonly name?: string | undefined;
  readonly group?: string | undefined;
  readonly input: Uint8Array;
  readonly expected: Uint8Array;
  readonly args?: readonly string[] | undefined;
  readonly points?: number | undefined;
}

export interface InlineChecker {
  readonly type: CheckerSource["protocol"];
  readonly files: readonly InputFile[];
  readonly args?: readonly string[] | undefined;
}

export interface InlineProblem {
  readonly tests: readonly InlineTest[];
  readonly checker?: ComparisonOptions | InlineChecker | undefined;
  readonly interactor?: InlineChecker | undefined;
  readonly limits?: GivenLimits | undefined;
  readonly optimize?: number | undefined;
  readonly flags?: readonly string[] | undefined;
}

export function inlineProblem({
  tests,
  checker = {},
  interactor,
  limits,
  optimize,
  flags,
}: InlineProblem): Problem {
  if (tests.length === 0 || tests.length > MAX_TESTS)
    throw new RequestError(`give from 1 to ${MAX_TESTS} tests`);
  const own = "files" in checker ? checker : undefined;
  const comparison: Comparison = comparisonOf("files" in checker ? {} : checker);
  const checkerArgs = checkArguments((interactor ?? own)?.args ?? []);
  const members: (Test | Group)[] = [];
  const groups = new Map<string, Test[]>();
  const names = new Set<string>();
  for (const [
    index,
    { name = `${index + 1}`, group, input, expected, args = [], points = 1 },
  ] of tests.entries()) {
    if (names.has(name)) throw new RequestError(`two tests are called ${quote(name)}`);
    names.add(name);
    const test = {
      name,
      input: share(input),
      answer: share(expected),
      isHidden: false,
      points,
      comparison,
      checkerArgs,
      args: checkArguments(args),
    };
    if (!group) members.push(test);
    else if (groups.has(group)) groups.get(group)?.push(test);
    else {
      const first = [test];
      groups.set(group, first);
      members.push(plainGroup(group, first));
    }
  }
  const sourceOf = (given: InlineChecker | undefined): CheckerSource | undefined =>
    given && {
      protocol: given.type,
      files: given.files.map(({ name, content }) => ({ name, content: share(content) })),
    };
  return {
    format: "plain",
    root: plainGroup("", members),
    limits: resolveLimits(limits),
    optimize,
    flags,
    checker: sourceOf(own),
    interactor: sourceOf(interactor),
    notes: [],
  };
}
