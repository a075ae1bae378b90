// What a package's rules and solutions do to real runs.

import { expect, test } from "vitest";
import { settle, settled, verify } from "../../src/judge/references.ts";
import { burn, c, data, NEW, problemOf, useJudge, verdictsOf } from "../support/judging.ts";

const { judge, grade } = useJudge();
const solution = (body: string) => c(body)["main.c"] as string;

test("the default validator follows the format's own rules", async () => {
  const files = { "data/secret/1.in": "", "data/secret/1.ans": "Yes 0.5\n" };
  const verdict = async (flags: string) =>
    (
      await grade(
        problemOf({ ...files, "problem.yaml": `validator_flags: ${flags}` }),
        c('puts("YES  0.51");'),
      )
    ).verdict;
  const flags = [
    "",
    "float_tolerance 0.1",
    "float_relative_tolerance 0.01",
    "float_tolerance 0.1 case_sensitive",
    "float_tolerance 0.1 space_change_sensitive",
  ];
  expect(await Promise.all(flags.map(verdict))).toEqual([
    "wrong_answer",
    "accepted",
    "wrong_answer",
    "wrong_answer",
    "wrong_answer",
  ]);
});

test("a test may have arguments and files, and writing needs leave", async () => {
  const files = {
    ...data("secret/1"),
    "data/secret/1.yaml": "args: [in.txt]",
    "data/secret/1.files/in.txt": "1",
  };
  const reading = c(
    'FILE *f = fopen(argv[1], "r+"); putchar(fgetc(f)); rewind(f); fputc(0, f); fclose(f);',
  );
  expect(
    (
      await grade(
        problemOf({ ...files, "problem.yaml": `${NEW}allow_file_writing: true` }),
        reading,
      )
    ).verdict,
  ).toBe("accepted");
  expect(
    (await grade(problemOf({ ...files, "problem.yaml": NEW }), reading)).tests[0]?.message,
  ).toContain("wrote to a file");
});

test("the time limit comes from the slowest solution that passes", async () => {
  const solutions = {
    "submissions/accepted/slow.c": solution(`${burn(230)} puts("1");`),
    "submissions/accepted/wrong.c": solution(burn(700)),
    "submissions/accepted/Other.hs": "",
  };
  const limitOf = (yaml: string) =>
    settle(judge, problemOf({ ...data("secret/1"), ...solutions, "problem.yaml": yaml }));
  expect(await limitOf("")).toMatchObject({
    cpuMs: 2000,
    notes: [
      expect.stringContaining("wrong.c does not count"),
      expect.stringContaining("skipped accepted/Other.hs"),
    ],
  });
  expect((await limitOf(`${NEW}limits: {time_resolution: 0.4}`)).cpuMs).toBe(800);
});

test("a problem chooses its languages, and one that is unknown is named", async () => {
  const taking = (languages: string) =>
    problemOf({
      "1.in": "",
      "1.ans": "gcc",
      "kiln.yaml": `languages: ${languages}`,
      "include/cobol/a.cob": "",
    });
  const telling = {
    "a.c": '#include <stdio.h>\nint main() {\n#ifndef __clang__\nputs("gcc");\n#endif\n}',
  };
  expect((await grade(taking("[C]"), telling)).verdict).toBe("wrong_answer");
  expect((await grade(taking("[c-gcc]"), telling)).verdict).toMatch(/accepted|judge_error/);
  expect((await grade(taking("[mc]"), telling)).diagnostics[0]?.message).toBe(
    "this problem takes mc, and not C",
  );
  expect((await settle(judge, taking("[c]"))).notes).toEqual([
    "skipped include/cobol, which names no language here",
  ]);
  await expect(settle(judge, taking("[pyton]"))).rejects.toThrow("takes only pyton");
});

test("a submitter cannot turn the problem's stop off", async () => {
  const problem = problemOf({
    ...data("secret/1", "secret/2"),
    "kiln.yaml": "stopOnFailure: true",
  });
  expect(verdictsOf(await grade(problem, c(""), { stopsOnFailure: false }))).toEqual([
    "wrong_answer",
    "skipped",
  ]);
});

test("where scores have no maximum, the best solution's stands for one", async () => {
  const unsettled = problemOf({
    ...data("secret/1"),
    "problem.yaml": "type: scoring\nvalidation: custom score",
    "output_validators/v.c": solution(
      'int n; scanf("%d", &n); fprintf(fopen("feedback/score.txt", "w"), "%d", n); return 42;',
    ),
    "submissions/accepted/a.c": solution('puts("90");'),
  });
  expect(
    await grade(settled(unsettled, await settle(judge, unsettled)), c('puts("7");')),
  ).toMatchObject({ score: 7, maxScore: 90 });
});

test("verifying holds each solution to its folder", async () => {
  const unsettled = problemOf({
    ...data("secret/1"),
    "problem.yaml": `${NEW}limits: {time_limit: 0.4, memory: 16}`,
    "submissions/submissions.yaml": "'other/*.{c,py}': {permitted: [WA]}",
    "submissions/accepted/broken.c": "x",
    "submissions/accepted/two/a.c": "int f(); int main() { return f(); }",
    "submissions/accepted/two/b.c": '#include <stdio.h>\nint f() { puts("1"); return 0; }',
    "submissions/other/a.c": solution(""),
    "submissions/run_time_error/memory.c": solution("static volatile char a[1 << 26]; a[0] = 1;"),
    "submissions/time_limit_exceeded/barely.c": solution(burn(440)),
    "submissions/wrong_answer/right.c": solution('puts("1");'),
  });
  const problem = settled(unsettled, await settle(judge, unsettled));
  const findings = await Promise.all(
    (problem.references ?? []).map((each) => verify(judge, problem, each)),
  );
  expect(
    findings.map(({ name, status, detail }) =>
      `${name} ${status} ${detail?.slice(0, 26) ?? ""}`.trim(),
    ),
  ).toEqual([
    "accepted/broken.c failed compile_error: broken.c:1:",
    "accepted/two ok",
    "other/a.c ok",
    "run_time_error/memory.c ok",
    "time_limit_exceeded/barely.c failed it is too slow, but not by",
    "wrong_answer/right.c failed no test gave wrong_answer",
  ]);
});
