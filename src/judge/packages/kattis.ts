// A Kattis/ICPC problem package, in the legacy format or that of 2025-09.

import { quote } from "../../compiler/source/wording.ts";
import type { Fields } from "../../fields.ts";
import { type GivenLimits, RANGES } from "../limits.ts";
import type { CheckerSource, Problem, Timing } from "../problem.ts";
import { readTestData } from "./kattis-data.ts";
import type { Rules } from "./kattis-rules.ts";
import { languageName, type Package, refuse } from "./package.ts";

/** They describe the problem, and have no bearing on a verdict. */
const DESCRIPTIVE = [
  "uuid",
  "version",
  "author",
  "credits",
  "source",
  "source_url",
  "license",
  "rights_owner",
  "embargo_until",
  "keywords",
];
const TYPES = ["pass-fail", "scoring", "interactive", "multi-pass"];
/** The standards that problemtools compiles with, and the old C that its GCC takes. */
const FLAGS = [
  "-std=gnu17",
  "-std=gnu++2b",
  ...["implicit-function-declaration", "implicit-int", "int-conversion"].map(
    (name) => `-Wno-error=${name}`,
  ),
];

export function isKattis({ files }: Package): boolean {
  return (
    files.has("problem.yaml") ||
    [...files.keys()].some((path) => /^data\/(sample|secret)\//.test(path))
  );
}

export function readKattis(pack: Package): Problem {
  const about = pack.yaml("problem.yaml");
  for (const key of DESCRIPTIVE) about.raw(key);
  const version = about.text("problem_format_version") ?? "legacy";
  const isLegacy = version.startsWith("legacy");
  if (!isLegacy && !/^(2025-09|2023-07(-draft)?)$/.test(version))
    about.refuse("problem_format_version", `${quote(version)} is not supported`);

  const types = (about.words("type") ?? []).map((word) => word.toLowerCase());
  const validation = (about.words("validation") ?? []).map((word) => word.toLowerCase());
  for (const type of types)
    if (!TYPES.includes(type)) about.refuse("type", `${quote(type)} is not supported`);
  for (const word of validation) {
    if (!["default", "custom", "interactive", "score", "multi-pass"].includes(word))
      about.refuse("validation", `${quote(word)} is not supported`);
  }
  const has = (word: string): boolean => types.includes(word) || validation.includes(word);
  const isScoring = has("scoring");
  const isInteractive = has("interactive");
  const validator = readValidator(
    pack,
    isLegacy,
    has("custom") || has("score") || isInteractive || has("multi-pass"),
  );
  refuseUnsupported(pack, about);

  const limits = about.section("limits");
  const rules: Rules = {
    isLegacy,
    isScoring,
    isInteractive,
    hasValidator: validator !== undefined,
    hasValidatorScores: has("score"),
    validatorArgs: about.words("validator_flags") ?? [],
  };
  const languages = about.words("languages")?.map(languageName);
  const problem: Problem = {
    title: titleOf(about),
    format: isLegacy ? "legacy" : "2025-09",
    root: readTestData(pack, rules),
    limits: {
      cpuMs: statedTimeLimit(pack, limits),
      memoryMiB: inRange(limits, "memory", "memoryMiB", 1) ?? 2048,
      outputKiB: inRange(limits, "output", "outputKiB", 1024),
    },
    timing: readTiming(pack, limits, isLegacy),
    flags: FLAGS,
    languages: languages?.includes("all") ? undefined : languages,
    maxCodeKiB: limits.number("code"),
    forbidsFiles: !isLegacy && !about.flag("allow_file_writing"),
    [isInteractive ? "interactor" : "checker"]: validator,
    checkerLimits: {
      cpuMs: inRange(limits, "validation_time", "cpuMs", 1000),
      memoryMiB: inRange(limits, "validation_memory", "memoryMiB", 1),
      outputKiB: inRange(limits, "validation_output", "outputKiB", 1024),
    },
    passes: Math.max(1, Number(has("multi-pass")) * (limits.number("validation_passes", 2) ?? 2)),
    notes: pack.notes,
  };
  for (const key of ["compilation_time", "compilation_memory"]) {
    if (limits.raw(key))
      pack.notes.push(`skipped limits.${key}; the server's own limits on compiling apply`);
  }
  pack.noteUnknownKeys(about, limits);
  return problem;
}

function titleOf(about: Fields): string | undefined {
  const name = about.raw("name");
  const title: unknown =
    name instanceof Object ? ((name as { en?: string }).en ?? Object.values(name)[0]) : name;
  return typeof title === "string" ? title : undefined;
}

function inRange(
  limits: Fields,
  key: string,
  limit: keyof GivenLimits,
  scale: number,
): number | undefined {
  const given = limits.number(key);
  if (given === undefined) return undefined;
  const { least, most } = RANGES[limit];
  const value = Math.round(given * scale);
  return value >= least && value <= most
    ? value
    : limits.refuse(key, `is ${given}, and Kiln allows ${least / scale} to ${most / scale}`);
}

/** DOMjudge and BAPCtools keep a legacy package's limit in files of their own. */
function statedTimeLimit(pack: Package, limits: Fields): number | undefined {
  const stated = inRange(limits, "time_limit", "cpuMs", 1000);
  const seconds =
    pack.text(".timelimit") ??
    /^timelimit\s*=\s*['"]?([^'"\s]*)/m.exec(pack.text("domjudge-problem.ini") ?? "")?.[1];
  if (stated !== undefined || !seconds) return stated;
  return (
    Math.round(1000 * Number(seconds)) ||
    refuse(`the time limit ${quote(seconds)} is not a number of seconds`)
  );
}

function readTiming(pack: Package, limits: Fields, isLegacy: boolean): Timing {
  const multipliers = limits.section("time_multipliers");
  const timing = {
    multiplier:
      limits.number("time_multiplier", 1) ??
      multipliers.number("ac_to_time_limit", 1) ??
      (isLegacy ? 5 : 2),
    margin:
      limits.number("time_safety_margin", 1) ??
      multipliers.number("time_limit_to_tle", 1) ??
      (isLegacy ? 2 : 1.5),
    stepMs: 1000 * (limits.number("time_resolution", 0.001) ?? 1),
  };
  pack.noteUnknownKeys(multipliers);
  return timing;
}

function readValidator(
  pack: Package,
  isLegacy: boolean,
  isNeeded: boolean,
): CheckerSource | undefined {
  const programs = [...pack.programsIn("output_validators")];
  const single = pack.filesIn("output_validator");
  if (isLegacy && !isNeeded) {
    if (programs.length + single.length > 0)
      pack.notes.push(
        "skipped the output validator, as problem.yaml does not say `validation: custom`",
      );
    return undefined;
  }
  // Drafts of the new format have the program in a folder of its own, and old packages a loose header.
  const nested = [...pack.programsIn("output_validator").values()];
  if (single.length > 0)
    return { protocol: "kattis", files: nested.length === 1 ? (nested[0] ?? []) : single };
  const isLoose = ([name]: (typeof programs)[number]): boolean =>
    /\.(h|hpp|md|txt)$|^README/i.test(name);
  const [first, ...others] = programs.filter((program) => !isLoose(program));
  if (others.length > 0)
    refuse(
      `several output validators are not supported: ${[first, ...others].map((each) => each?.[0]).join(", ")}`,
    );
  if (!first && isNeeded) refuse("problem.yaml asks for an output validator, and there is none");
  const loose = programs
    .filter(isLoose)
    .flatMap(([, files]) => files)
    .filter(({ name }) => !first?.[1].some((file) => file.name === name));
  return first && { protocol: "kattis", files: [...first[1], ...loose] };
}

function refuseUnsupported(pack: Package, about: Fields): void {
  if (pack.filesIn("static_validator").length > 0) refuse("static_validator/ is not supported");
  for (const key of ["grading", "scoring"]) {
    const grading = about.section(key);
    if (grading.text("objective") === "min") grading.refuse("objective", "`min` is not supported");
  }
  const names = about.section("constants").keys;
  if (names.length === 0) return;
  const isTemplate = (path: string): boolean =>
    /^(include|output_validator|submissions)\/|^data\/.*\.yaml$/.test(path);
  for (const path of [...pack.files.keys()].filter(isTemplate)) {
    const used = names.find((name) => pack.files.get(path)?.read().includes(`{{${name}`));
    if (used) refuse(`constants are not supported, and ${path} uses ${quote(used)}`);
  }
}
