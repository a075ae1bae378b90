// How a package's groups are scored, in the legacy format and in that of 2025-09.

import { quote } from "../../compiler/source/wording.ts";
import type { Fields } from "../../fields.ts";
import { type Group, isGroup, plainGroup, testsOf } from "../problem.ts";
import type { Inherited, Rules } from "./kattis-rules.ts";
import { refuse } from "./package.ts";

const GRADER_FLAGS = {
  verdict: ["worst_error", "first_error", "always_accept"],
  scoring: ["sum", "avg", "min", "max"],
  switches: ["ignore_sample", "accept_if_any_accepted"],
} as const;

export function legacyGroup(
  name: string,
  members: Group["members"],
  settings: Inherited,
  own: Fields,
  rules: Rules,
): Group {
  if (own.oneOf("grading", ["default", "custom"]) === "custom")
    own.refuse("grading", "`custom`, with a program in graders/, is not supported");
  const known: readonly string[] = Object.values(GRADER_FLAGS).flat();
  const unknown = own.words("grader_flags")?.find((flag) => !known.includes(flag));
  if (unknown) own.refuse("grader_flags", `has ${quote(unknown)}, which is not supported`);
  const flags = settings.get((fields) => fields.words("grader_flags")) ?? [];
  const last = <T extends string>(kind: readonly T[]): T | undefined =>
    flags.findLast((flag): flag is T => kind.includes(flag as T));
  const breaks =
    settings.get((fields) => fields.oneOf("on_reject", ["break", "continue"])) !== "continue";
  const [points = 1, pointsIfFailed = 0] = ["accept_score", "reject_score"].map((key) =>
    settings.get((fields) => fields.number(key, -Infinity)),
  );
  const best = Number(settings.get((fields) => fields.words("range"))?.[1]);

  const ignoresSample = name === "" && flags.includes("ignore_sample");
  const scores = rules.isScoring
    ? { points, pointsIfFailed, isUnbounded: rules.hasValidatorScores }
    : {};
  return {
    name,
    members: members.map((each) =>
      isGroup(each)
        ? { ...each, isIgnored: ignoresSample && each.name === "sample" }
        : { ...each, ...scores },
    ),
    // Without scores to protect, every test runs, and the first failure still gives the verdict.
    verdict:
      last(GRADER_FLAGS.verdict) === "always_accept"
        ? "always_accept"
        : breaks
          ? "first_error"
          : (last(GRADER_FLAGS.verdict) ?? "worst_error"),
    scoring: (rules.isScoring && last(GRADER_FLAGS.scoring)) || "sum",
    acceptsIfAny: flags.includes("accept_if_any_accepted"),
    stopsOnFailure: breaks && (rules.isScoring || flags.includes("accept_if_any_accepted")),
    // A range may be far wider than any score, so it is the maximum only where nothing else tells one.
    maxScore: rules.hasValidatorScores && Number.isFinite(best) ? best : undefined,
  };
}

/** The scoring of 2025-09. `own` has the settings of each folder that has a file of them. */
export function withScores(root: Group, own: ReadonlyMap<string, Fields>): Group {
  const earlier = new Set(["sample"]);
  const score = (group: Group, isWithinUnbounded: boolean): Group => {
    const isSecret = group.name === "secret";
    const fields = own.get(group.name);
    const stated =
      fields?.text("max_score") === "unbounded" ? Infinity : fields?.number("max_score");
    const max =
      stated ??
      (isSecret
        ? 100
        : isWithinUnbounded
          ? Infinity
          : refuse(`data/${group.name} needs a max_score`));
    const way =
      fields?.oneOf("score_aggregation", ["sum", "min", "pass-fail"]) ??
      (isSecret ? "sum" : "pass-fail");
    if (way === "pass-fail" && max === Infinity)
      refuse(`data/${group.name} is pass-fail, and so needs a max_score`);
    const requires = (fields?.words("require_pass") ?? []).map((name) =>
      name === "sample" || name.startsWith("secret/") ? name : `secret/${name}`,
    );
    for (const name of requires)
      if (!earlier.has(name))
        fields?.refuse("require_pass", `names ${name}, which is no earlier group`);
    earlier.add(group.name);

    const groups = isSecret
      ? group.members.filter((each): each is Group => isGroup(each) && own.has(each.name))
      : [];
    if (groups.length > 0 && groups.length < group.members.length)
      refuse("data/secret has both groups and tests outside them");
    const tests = testsOf(group);
    const points = max === Infinity ? 0 : way === "sum" ? max / tests.length : max;
    const members =
      groups.length > 0
        ? groups.map((each) => score(each, max === Infinity))
        : tests.map((test) => ({ ...test, points, isUnbounded: max === Infinity }));
    const present = requires.filter(
      (name) => name !== "sample" || root.members.some((each) => each.name === name),
    );
    return {
      ...group,
      members,
      requires: present,
      scoring: way === "sum" ? "sum" : "min",
      maxScore: max === Infinity ? undefined : max,
    };
  };
  const members = root.members.map((member) => {
    if (isGroup(member) && member.name === "secret") return score(member, false);
    return plainGroup(
      member.name,
      testsOf(member).map((test) => ({ ...test, points: 0, isUnbounded: false })),
    );
  });
  return { ...root, members };
}
