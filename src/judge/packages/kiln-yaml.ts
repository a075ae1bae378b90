// Applies kiln.yaml, which says what neither kind of problem folder can, and overrides both.

import { posix } from "node:path";
import { resolveProgram } from "../../build/request.ts";
import type { Fields } from "../../fields.ts";
import { SANITIZE } from "../../toolchain/flags.ts";
import { BUILT_IN } from "../../toolchain/language-table.ts";
import { COMPARISONS, type Comparison, comparisonOf } from "../compare.ts";
import { LIMIT_NAMES } from "../limits.ts";
import {
  type CheckerSource,
  type Group,
  isGroup,
  PROTOCOLS,
  type Problem,
  type Test,
  testsOf,
} from "../problem.ts";
import { matcherOf } from "./glob.ts";
import { languageName, type Package, refuse } from "./package.ts";

export function withKilnYaml(problem: Problem, pack: Package): Problem {
  const { settings } = pack;
  const limits = settings.section("limits");
  const given = LIMIT_NAMES.map((name) => [name, limits.number(name)]).filter(
    ([, value]) => value !== undefined,
  );
  const flags = [
    ...(problem.flags ?? []),
    ...(settings.words("flags") ?? []),
    ...(settings.flag("sanitize") ? [SANITIZE] : []),
  ];
  const optimize = settings.oneOf("optimize", ["0", "1", "2", "3"]);
  const checker = readChecker(settings.section("checker"), pack);
  const interactor = readChecker(settings.section("interactor"), pack);
  if (interactor.comparison) settings.refuse("interactor", "needs the type kattis or testlib");
  const changed: Problem = {
    ...problem,
    title: settings.text("title") ?? problem.title,
    root: regrouped(problem.root, settings, checker.comparison),
    limits: { ...problem.limits, ...Object.fromEntries(given) },
    flags,
    optimize: optimize === undefined ? undefined : Number(optimize),
    languages: settings.words("languages")?.map(languageName) ?? problem.languages,
    stopsOnFailure: settings.flag("stopOnFailure"),
    checker: withTestlib(
      checker.comparison ? undefined : (checker.source ?? problem.checker),
      pack,
    ),
    interactor: withTestlib(interactor.source ?? problem.interactor, pack),
  };
  for (const fields of [limits, settings]) fields.refuseUnasked();
  // A flag that is not allowed is the problem's fault, and must not become each submitter's.
  resolveProgram([{ name: "main.c", content: Buffer.alloc(0) }], { flags }, BUILT_IN);
  return changed;
}

function readChecker(
  fields: Fields,
  pack: Package,
): { source?: CheckerSource; comparison?: Comparison } {
  if (fields.keys.length === 0) return {};
  const type = fields.oneOf("type", [...COMPARISONS, ...PROTOCOLS]);
  const read = (): ReturnType<typeof readChecker> => {
    if (type !== "kattis" && type !== "testlib") {
      if (fields.keys.includes("files")) fields.refuse("type", "must be kattis or testlib");
      return {
        comparison: comparisonOf({
          type,
          caseSensitive: fields.flag("caseSensitive"),
          tolerance: fields.number("tolerance"),
        }),
      };
    }
    const paths =
      fields.words("files") ?? fields.refuse("files", "must name the program's files or folder");
    const files = paths
      .map((each) => posix.normalize(each).replace(/\/$/, ""))
      .flatMap((path) => {
        const content = pack.files.get(path);
        const found = content ? [{ name: posix.basename(path), content }] : pack.filesIn(path);
        return found.length > 0
          ? found
          : fields.refuse("files", `names ${path}, which is not there`);
      });
    return { source: { protocol: type, files } };
  };
  const checker = read();
  fields.refuseUnasked();
  return checker;
}

/** The problem brings testlib.h, wherever it keeps it. */
function withTestlib(source: CheckerSource | undefined, pack: Package): CheckerSource | undefined {
  if (!source || source.files.some(({ name }) => name === "testlib.h")) return source;
  const content = pack
    .filesIn("")
    .find(({ name }) => posix.basename(name) === "testlib.h")?.content;
  return content ? { ...source, files: [...source.files, { name: "testlib.h", content }] } : source;
}

function regrouped(root: Group, settings: Fields, comparison: Comparison | undefined): Group {
  const names = testsOf(root).map(({ name }) => name);
  const matching = (key: string, pattern: string): RegExp => {
    const matcher = matcherOf(pattern);
    return names.some((name) => matcher.test(name))
      ? matcher
      : settings.refuse(key, `has ${pattern}, which names no test`);
  };
  const points = settings.section("points");
  const worths = points.keys.map((pattern) => ({
    matcher: matching("points", pattern),
    worth: points.number(pattern) ?? 0,
  }));
  const visible = settings.words("visible")?.map((pattern) => matching("visible", pattern));
  const subtasks = settings.section("groups");
  const unmet = new Set(subtasks.keys);

  const change = (member: Test | Group, subtaskPoints?: number): Test | Group => {
    if (isGroup(member)) {
      const own = unmet.delete(member.name) ? subtasks.number(member.name) : undefined;
      const worth = own ?? subtaskPoints;
      const members = member.members.map((each) => change(each, worth));
      return {
        ...member,
        members,
        ...(worth !== undefined && { scoring: "min", maxScore: worth }),
      };
    }
    return {
      ...member,
      comparison: comparison ?? member.comparison,
      points:
        subtaskPoints ??
        worths.findLast(({ matcher }) => matcher.test(member.name))?.worth ??
        member.points,
      isHidden: visible ? !visible.some((matcher) => matcher.test(member.name)) : member.isHidden,
    };
  };
  const changed = change(root) as Group;
  for (const name of unmet) refuse(`kiln.yaml: groups has ${name}, which names no folder of tests`);
  return changed;
}
