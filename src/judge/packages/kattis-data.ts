// A package's data/ folder: its tests and its groups.

import { posix } from "node:path";
import { quote } from "../../compiler/source/wording.ts";
import type { Fields } from "../../fields.ts";
import type { Comparison } from "../compare.ts";
import { checkArguments } from "../limits.ts";
import { type Group, plainGroup, type Test } from "../problem.ts";
import { Inherited, type Rules } from "./kattis-rules.ts";
import { legacyGroup, withScores } from "./kattis-scoring.ts";
import { type Case, outline, type Package, refuse } from "./package.ts";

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
