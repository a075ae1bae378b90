// Reading problems, and scoring by their rules.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { type Zippable, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { readProblem } from "../../src/judge/packages/read-problem.ts";
import { readFolder, readZip } from "../../src/judge/packages/tree.ts";
import { type Problem, testsOf } from "../../src/judge/problem.ts";
import { UNMEASURED, type Verdict } from "../../src/judge/results.ts";
import { runTests } from "../../src/judge/scoring.ts";
import type { Files } from "../support/building.ts";
import { data, NEW, problemOf, verdictsOf, writeTree } from "../support/judging.ts";

const BOUNDS = { mib: 1, files: 50 };
const namesIn = ({ root }: Problem) => testsOf(root).map(({ name }) => name);
const zipOf = (files: Record<string, string | Zippable[string]>) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(
        Object.entries(files).map(([name, text]) => [
          name,
          typeof text === "string" ? Buffer.from(text) : text,
        ]),
      ),
    ),
  );

/** Scores as if the tests that are named had these verdicts, and the rest had passed. */
function score(
  { root }: Problem,
  failures: Record<string, Verdict>,
  { stopsOnFailure = false, width = 2, delay = (_name: string): number => 0 } = {},
) {
  return runTests(root, {
    width,
    stopsOnFailure,
    signal: undefined,
    async tryTest({ name, points, pointsIfFailed = 0 }) {
      for (let turn = delay(name); turn > 0; turn--) await Promise.resolve();
      const verdict = failures[name] ?? "accepted";
      return {
        name,
        verdict,
        score: verdict === "accepted" ? points : pointsIfFailed,
        maxScore: points,
        hidden: true,
        ...UNMEASURED,
      };
    },
  });
}

describe("a plain folder", () => {
  test("needs no configuration", () => {
    const problem = problemOf({
      "10.in": "",
      "10.out": "",
      "2.IN": "",
      "2.Ans": "",
      "Big/x.in": "",
      "big/X.out": "",
      "sample1.in": "",
      "sample1.ans": "",
      "a.out": "",
    });
    expect(testsOf(problem.root).map(({ name, isHidden }) => [name, isHidden])).toEqual([
      ["2", true],
      ["10", true],
      ["Big/x", true],
      ["sample1", false],
    ]);
    expect(problem.notes).toEqual(["skipped a.out, which has no .in file"]);
  });

  test.each([
    ["sampleA", false],
    ["examples/x", false],
    ["public/1", false],
    ["public_key", true],
    ["sampled", true],
    ["secret/sample", true],
  ])("%s is hidden: %s", (name, isHidden) => {
    expect(
      testsOf(
        problemOf({ [`${name}.in`]: "", [`${name}.ans`]: "", "z.in": "", "z.ans": "" }).root,
      )[0],
    ).toMatchObject({ name, isHidden });
  });

  test("gives programs its text as Linux has it, and other bytes as they are", () => {
    const binary = Buffer.from("\0\r\n");
    const files = { "a.in": "\uFEFFé\r\n2\r\n", "a.ans": binary };
    const read = (all: Files) =>
      testsOf(problemOf(all).root).flatMap(({ input, answer }) => [
        input.read().toString(),
        answer.read().toString(),
      ]);
    expect(read(files)).toEqual(["é\n2\n", "\0\r\n"]);
    expect(read({ ...files, "kiln.yaml": "verbatim: true" })[0]).toBe(files["a.in"]);
    expect(() => read({ "a.in": "", "a.ans": Buffer.from("\uFEFF1", "utf16le") })).toThrow(
      "a.ans is saved as UTF-16",
    );
  });

  test("takes points, subtasks and visibility from kiln.yaml", async () => {
    const yaml = "points: {'a*': 2.5}\ngroups: {big: 40}\nvisible: [a1]";
    const problem = problemOf({
      "kiln.yaml": yaml,
      ...Object.fromEntries(
        ["a1", "a2", "big/1", "big/2"].flatMap((name) => [
          [`${name}.in`, ""],
          [`${name}.ans`, ""],
        ]),
      ),
    });
    expect(await score(problem, { "big/2": "time_limit" })).toMatchObject({
      verdict: "time_limit",
      score: 5,
      maxScore: 45,
    });
    expect(testsOf(problem.root).map(({ isHidden }) => isHidden)).toEqual([
      false,
      true,
      true,
      true,
    ]);
  });
});

describe("an untidy package", () => {
  test("is taken from a zip, and what was skipped is said", async () => {
    const link = (target: string) =>
      [Buffer.from(target), { os: 3, attrs: 0o120777 << 16 }] as Zippable[string];
    const zip = zipOf({
      "README.txt": "",
      "__MACOSX/p/data/secret/._1.in": "",
      "p/problem.yaml": "\uFEFFname: Été\r\ncolour: red\r\nlimits:\r\n  memory: 64\r\n",
      "p/.timelimit": "1.5\r\n",
      "p/data/secret/.DS_Store": "",
      "p\\data\\secret\\é.in": "1",
      "p/data/secret/é.ans": "2",
      "p/data/secret/z.in": link("é.in"),
      "p/data/secret/z.ans": link("../secret/é.ans"),
      "p/submissions/slowish/a.c": "",
    });
    const problem = readProblem(await readZip(zip, BOUNDS));
    expect([problem.title, problem.limits, namesIn(problem)]).toMatchObject([
      "Été",
      { cpuMs: 1500, memoryMiB: 64 },
      ["secret/z", "secret/é"],
    ]);
    expect(problem.notes).toEqual([
      "skipped the unknown key problem.yaml: colour",
      "skipped submissions/slowish/a.c, whose folder names no verdict",
    ]);
  });

  test("may not reach outside itself, or unpack to too much", async () => {
    await expect(readZip(zipOf({ "../x.in": "" }), BOUNDS)).rejects.toThrow(
      "invalid relative path",
    );
    await expect(readZip(zipOf({ "x.in": "0".repeat(2 ** 21) }), BOUNDS)).rejects.toThrow(
      "more than 1 MiB",
    );
    await expect(readZip(Buffer.from("text"), BOUNDS)).rejects.toThrow("no zip");
    const folder = writeTree({ "a.ans": "" });
    symlinkSync(import.meta.filename, join(folder, "a.in"));
    symlinkSync(".", join(folder, "loop"));
    expect(() => readProblem(readFolder(folder, BOUNDS))).toThrow("a.in is a link");
  });

  test.each<[Files, string]>([
    [{ "problem.yaml": `${NEW}type: submit-answer` }, "`submit-answer` is not supported"],
    [{ "problem.yaml": "problem_format_version: 2099-01" }, "`2099-01` is not supported"],
    [{ "problem.yaml": "limits: {memory: 99999}" }, "limits.memory is 99999"],
    [{ "problem.yaml": "validator_flags: float_tolerence 1" }, "no flag `float_tolerence`"],
    [{ "problem.yaml": "validation: custom" }, "asks for an output validator"],
    [{ "problem.yaml": "a: [" }, "problem.yaml is not valid YAML"],
    [{ "data/testdata.yaml": "grading: custom" }, "graders/, is not supported"],
    [{ "problem.yaml": NEW, "static_validator/v.py": "" }, "static_validator/ is not supported"],
    [
      { "problem.yaml": `${NEW}constants: {n: 5}`, "include/c/a.c": "{{n}}" },
      "constants are not supported",
    ],
    [
      {
        "problem.yaml": `${NEW}type: scoring`,
        "data/secret/g/test_group.yaml": "max_score: 5",
        ...data("secret/g/1"),
      },
      "both groups and tests",
    ],
    [{ "data/secret/2.in": "" }, "data/secret/2.in has no answer"],
    [{ "include/main.cpp": "" }, "must be in a language's folder"],
    [{ "kiln.yaml": "limits: {memoryMib: 5}" }, "did you mean `memoryMiB`?"],
    [{ "kiln.yaml": "limits: {cpuMs: 0}" }, "cpuMs must be a whole number from 10"],
    [{ "kiln.yaml": "flags: -fplugin=x" }, "is not allowed"],
    [{ "kiln.yaml": "points: {nothing: 1}" }, "names no test"],
  ])("is refused by name: %j", (files, message) => {
    expect(() => problemOf({ ...data("secret/1"), ...files })).toThrow(message);
  });

  test("with a checker of no named protocol is refused", () => {
    for (const path of ["checker.py", "tools/check.cpp", "output_validator/v.py"]) {
      expect(() => problemOf({ "1.in": "", "1.ans": "", [path]: "" })).toThrow(
        `${path} looks like a checker`,
      );
    }
  });
});

describe("scoring", () => {
  const subtasks = data(
    "sample/1",
    "secret/a/1",
    "secret/a/2",
    "secret/b/1",
    "secret/b/2",
    "secret/b/3",
  );

  test("a pass-fail package runs every test, and gives the first failure", async () => {
    const result = await score(problemOf(subtasks), {
      "secret/a/2": "wrong_answer",
      "secret/b/2": "runtime_error",
    });
    expect(result).toMatchObject({ verdict: "wrong_answer", score: 4, maxScore: 6 });
  });

  test("legacy groups inherit, break and aggregate", async () => {
    const problem = problemOf({
      ...subtasks,
      "problem.yaml": "type: scoring",
      "data/testdata.yaml": "on_reject: continue\ngrader_flags: ignore_sample",
      "data/secret/testdata.yaml": "grader_flags: first_error accept_if_any_accepted",
      "data/secret/a/testdata.yaml": "on_reject: break\naccept_score: 30\ngrader_flags: min",
      "data/secret/b/testdata.yaml": "on_reject: break\naccept_score: 70\ngrader_flags: max min",
    });
    const result = await score(problem, { "sample/1": "wrong_answer", "secret/b/2": "time_limit" });
    expect([result.verdict, result.score, result.maxScore, verdictsOf(result).slice(3)]).toEqual([
      "accepted",
      30,
      100,
      ["accepted", "time_limit", "skipped"],
    ]);
  });

  const modern = problemOf({
    ...subtasks,
    "problem.yaml": `${NEW}type: scoring`,
    "data/secret/a/test_group.yaml": "max_score: 30",
    "data/secret/b/test_group.yaml":
      "max_score: 70\nscore_aggregation: sum\nrequire_pass: secret/a",
  });

  test("2025-09 groups are pass-fail or summed, and may require others", async () => {
    expect(await score(modern, {})).toMatchObject({
      verdict: "accepted",
      score: 100,
      maxScore: 100,
    });
    expect((await score(modern, { "secret/b/1": "wrong_answer" })).score).toBeCloseTo(30 + 140 / 3);
    const result = await score(modern, { "secret/a/2": "wrong_answer" });
    expect([result.verdict, result.score, result.groups.at(-1)]).toEqual([
      "wrong_answer",
      0,
      { name: "secret/b", verdict: "skipped", score: 0, maxScore: 70 },
    ]);
  });

  test("the order in which tests finish changes nothing", async () => {
    const names = namesIn(modern);
    const failures = fc.dictionary(
      fc.constantFrom(...names),
      fc.constantFrom<Verdict>("wrong_answer", "time_limit"),
      { maxKeys: 3 },
    );
    const delays = fc.array(fc.nat(60), { minLength: names.length, maxLength: names.length });
    await fc.assert(
      fc.asyncProperty(failures, delays, fc.boolean(), async (failing, turns, stopsOnFailure) => {
        const delay = (name: string) => turns[names.indexOf(name)] ?? 0;
        const inOrder = await score(modern, failing, { stopsOnFailure, width: 1 });
        expect(await score(modern, failing, { stopsOnFailure, width: 6, delay })).toEqual(inOrder);
        if (stopsOnFailure)
          expect(verdictsOf(inOrder).join(" ")).toMatch(
            /^(accepted ?)*((wrong_answer|time_limit)( skipped)*)?$/,
          );
      }),
      { seed: Number(process.env.SEED ?? 1), numRuns: 300 },
    );
  });
});
