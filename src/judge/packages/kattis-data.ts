// A package's data/ folder: its tests, its groups, and how they are scored.

import { posix } from "node:path";
import { quote } from "../../compiler/source/wording.ts";
import type { Fields } from "../../fields.ts";
import type { Comparison } from "../compare.ts";
import { checkArguments } from "../limits.ts";
import { type Group, isGroup, plainGroup, type Test, testsOf } from "../problem.ts";
import { type Case, outline, type Package, refuse } from "./package.ts";

export interface Rules {
  readonly isLegacy: boolean;
  readonly isScoring: boolean;
  readonly isInteractive: boolean;
  readonly hasValidator: boolean;
  readonly hasValidatorScores: boolean;
  readonly validatorArgs: readonly string[];
}

const DATA = "data";
const NOT_TESTS = /^data\/(invalid_(inputs?|outputs?|answers?)|valid_outputs?|bad)\//;
const NO_BEARING = [
  "input_validator_flags",
  "input_validator_args",
  "input_visualizer_args",
  "output_visualizer_args",
  "description",
];
const MAX_WORK_MIB = 32;

/** The settings files from data/ down to a group or a test; the last that has a key decides. */
class Inherited {
  readonly #chain: readonly Fields[];

  constructor(chain: readonly Fields[]) {
    this.#chain = chain;
  }

  with(fields: Fields): Inherited {
    return new Inherited([...this.#chain, fields]);
  }

  get<T>(read: (fields: Fields) => T | undefined): T | undefined {
    return this.#chain.map(read).findLast((value) => value !== undefined);
  }
}

export function readTestData(pack: Package, rules: Rules): Group {
  const all = pack.cases(
    (path) => path.startsWith("data/") && !NOT_TESTS.test(path),
    !rules.isInteractive,
  );
  const usual = all.filter(({ path }) => /^data\/(sample|secret)\//.test(path));
  if (usual.length > 0) {
    for (const { path } of all)
      if (!/^data\/(sample|secret)\//.test(path))
        pack.notes.push(`skipped ${path}.in, which is in neither sample/ nor secret/`);
  }
  const opened: Fields[] = [];
  const open = (path: string): Fields => {
    const fields = pack.yaml(path);
    for (const key of NO_BEARING) fields.raw(key);
    if (fields.raw("static_validation_score"))
      fields.refuse("static_validation_score", "is not supported");
    opened.push(fields);
    return fields;
  };
  // Drafts of the new format keep the old file, with its old keys.
  const isOldScoring =
    rules.isLegacy ||
    (![...pack.files.keys()].some((path) => path.endsWith("/test_group.yaml")) &&
      hasOldScoring(pack));
  const own = new Map<string, Fields>();

  const groupOf = (folder: string, cases: readonly Case[], outer: Inherited): Group => {
    const file = ["test_group.yaml", "testdata.yaml"]
      .map((name) => `${folder}/${name}`)
      .find((path) => pack.files.has(path));
    const fields = open(file ?? `${folder}/testdata.yaml`);
    const settings = outer.with(fields);
    const name = folder.slice(DATA.length + 1);
    if (file) own.set(name, fields);
    const entries = [...outline(cases, folder)].map(
      ([key, entry]) => [key.replace(/\/$/, ""), entry] as const,
    );
    const members = entries
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, entry]) =>
        Array.isArray(entry)
          ? groupOf(posix.join(folder, key), entry, settings)
          : testOf(pack, rules, entry, settings.with(open(`${entry.path}.yaml`))),
      );
    return isOldScoring
      ? legacyGroup(name, members, settings, fields, rules)
      : plainGroup(name, members);
  };
  const root = groupOf(DATA, usual.length > 0 ? usual : all, new Inherited([]));
  const scored = rules.isScoring && !isOldScoring ? withScores(root, own) : root;
  pack.noteUnknownKeys(...opened);
  return scored;
}

function hasOldScoring(pack: Package): boolean {
  const files = [...pack.files.keys()].filter((path) => path.endsWith("/testdata.yaml"));
  return files.some((path) =>
    /^(accept_score|grader_flags|on_reject|range):/m.test(pack.text(path) ?? ""),
  );
}

function testOf(
  pack: Package,
  rules: Rules,
  { path, input, answer }: Case,
  settings: Inherited,
): Test {
  const name = path.slice(DATA.length + 1);
  const flags = settings.get(
    (fields) => fields.words("output_validator_args") ?? fields.words("output_validator_flags"),
  );
  const checkerArgs = checkArguments([...rules.validatorArgs, ...(flags ?? [])]);
  const files = pack.filesIn(`${path}.files`);
  if (files.reduce((sum, { content }) => sum + content.size, 0) > MAX_WORK_MIB * 2 ** 20)
    refuse(`${path}.files may hold ${MAX_WORK_MIB} MiB`);
  return {
    name,
    input,
    answer,
    isHidden: !(
      settings.get((fields) => fields.flag("full_feedback")) ?? name.startsWith("sample/")
    ),
    points: 1,
    comparison: defaultValidator(rules.hasValidator ? [] : checkerArgs, rules.isLegacy, name),
    checkerArgs,
    args: checkArguments(settings.get((fields) => fields.words("args")) ?? []),
    files,
    hint: (settings.get((fields) => fields.text("hint")) ?? pack.text(`${path}.hint`))?.slice(
      0,
      4096,
    ),
  };
}

function defaultValidator(flags: readonly string[], isLegacy: boolean, test: string): Comparison {
  let comparison: Comparison = { type: "tokens", ignoresCase: true };
  for (let at = 0; at < flags.length; at++) {
    const flag = flags[at] ?? "";
    const [isTolerance, kind] = /^float_(?:(absolute|relative)_)?tolerance$/.exec(flag) ?? [];
    if (flag === "case_sensitive") comparison = { ...comparison, ignoresCase: false };
    else if (flag === "space_change_sensitive") comparison = { ...comparison, type: "exact" };
    else if (!isTolerance)
      refuse(`the default validator has no flag ${quote(flag)}, which ${test} gives it`);
    else {
      const tolerance = Number(flags[++at] ?? Number.NaN);
      if (!(tolerance >= 0)) refuse(`${flag} needs a number, for ${test}`);
      for (const each of kind
        ? [kind as "absolute" | "relative"]
        : (["absolute", "relative"] as const)) {
        if (!isLegacy && comparison[each] !== undefined)
          refuse(`${test} has two ${each} tolerances`);
        comparison = { ...comparison, [each]: tolerance };
      }
    }
  }
  return comparison;
}

const GRADER_FLAGS = {
  verdict: ["worst_error", "first_error", "always_accept"],
  scoring: ["sum", "avg", "min", "max"],
  switches: ["ignore_sample", "accept_if_any_accepted"],
} as const;

function legacyGroup(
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
function withScores(root: Group, own: ReadonlyMap<string, Fields>): Group {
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
