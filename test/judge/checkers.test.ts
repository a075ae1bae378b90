// A problem's own checkers and interactors.

import { describe, expect, test } from "vitest";
import type { Files } from "../support/building.ts";
import { burn, c, problemOf, useJudge, verdictsOf } from "../support/judging.ts";

const { grade } = useJudge();
const source = (body: string) =>
  c(
    body,
    '#define SAY(name, ...) { char p[999]; sprintf(p, "%s%s", argv[3], name); FILE *f = fopen(p, "w"); fprintf(f, __VA_ARGS__); fclose(f); }',
  )["main.c"] as string;
const echo = c("int ch; while ((ch = getchar()) != EOF) putchar(ch);");
const cases = (...inputs: string[]): Files =>
  Object.fromEntries(
    inputs.flatMap((input, at) => [
      [`data/secret/${at}.in`, input],
      [`data/secret/${at}.ans`, "answer"],
    ]),
  );
const kattis = (yaml: string, validator: string, rest: Files) =>
  problemOf({
    "problem.yaml": `problem_format_version: 2025-09\nlimits: {time_limit: 0.3}\n${yaml}`,
    "output_validator/v.c": source(validator),
    ...rest,
  });

describe("a Kattis validator", () => {
  test("accepts with 42, rejects with 43, and has failed otherwise", async () => {
    const problem = kattis(
      "",
      'int n; scanf("%d", &n); if (n < 0) abort(); return n;',
      cases("42", "43", "0", "1", "-1"),
    );
    const result = await grade(problem, echo);
    expect([result.verdict, ...verdictsOf(result)]).toEqual([
      "judge_error",
      "accepted",
      "wrong_answer",
      "judge_error",
      "judge_error",
      "judge_error",
    ]);
  });

  test("gets the input, the answer, a feedback folder and its flags", async () => {
    const validator = `char a[9], b[9]; fscanf(fopen(argv[1], "r"), "%8s", a); fscanf(fopen(argv[2], "r"), "%8s", b);
      SAY("judgemessage.txt", "%s %s %s", a, b, argv[4]) SAY("teammessage.txt", "try harder") return 43;`;
    const problem = kattis("", validator, {
      ...cases("input"),
      "data/secret/test_group.yaml": "output_validator_args: [007]",
    });
    expect((await grade(problem, echo, { reveals: true })).tests[0]?.message).toBe(
      "input answer 007\ntry harder",
    );
    expect((await grade(problem, echo)).tests[0]?.message).toBe("try harder");
  });

  test("scores, within the test's worth", async () => {
    const validator = 'char name[99], x[9]; scanf("%s %s", name, x); SAY(name, "%s", x) return 42;';
    const inputs = ["score.txt 7.5", "score_multiplier.txt 0.5", "score.txt 26", "score.txt nan"];
    const { tests } = await grade(kattis("type: scoring", validator, cases(...inputs)), echo);
    expect(tests.map(({ verdict, score }) => `${verdict} ${score}`)).toEqual([
      "accepted 7.5",
      "accepted 12.5",
      "judge_error 0",
      "judge_error 0",
    ]);
  });

  test("may ask for another pass, and keeps its notes", async () => {
    const validator = `int n; scanf("%d", &n); if (n == 9) SAY("nextpass.in", "9")
      else if (access("feedback/seen", F_OK)) { SAY("seen", "x") SAY("nextpass.in", "%d", n + 1) } else if (n != 2) return 43; return 42;`;
    const result = await grade(kattis("type: multi-pass", validator, cases("1", "5", "9")), echo);
    expect(verdictsOf(result)).toEqual(["accepted", "wrong_answer", "judge_error"]);
  });

  test("may bring its own build and run scripts", async () => {
    const problem = problemOf({
      "problem.yaml": "validation: custom",
      "output_validators/v/build": "#!/bin/sh\r\necho 'read n; exit $n' >made.sh\r\n",
      "output_validators/v/run": '#!/bin/sh\nexec sh "$(dirname "$0")/made.sh"\n',
      ...cases("42\n", "43\n"),
    });
    expect(verdictsOf(await grade(problem, echo))).toEqual(["accepted", "wrong_answer"]);
  });

  test("that does not compile is the problem's fault, and is not shown", async () => {
    const problem = kattis("", "classified", cases("1"));
    const result = await grade(problem, echo);
    expect([result.verdict, JSON.stringify(result).includes("classified")]).toEqual([
      "judge_error",
      false,
    ]);
    expect((await grade(problem, echo, { reveals: true })).message).toContain("classified");
  });
});

describe("a testlib checker", () => {
  const checker = `#include "testlib.h"\n${source('int n; char s[99]; FILE *out = fopen(argv[2], "r"); fscanf(out, "%d %[^\\n]", &n, s); fputs(s, stderr); return n + OFFSET;')}`;

  test("is found beside the tests, and its statuses are read", async () => {
    const outputs = [
      "0 ok",
      "1 wrong answer 5 != 6",
      "2 wrong output format",
      "3 FAIL",
      "7 points 0.25",
      "7 points 1",
      "1 partially correct (1)",
      "7 points 2",
    ];
    const files = Object.fromEntries(
      outputs.flatMap((text, at) => [
        [`${at}.in`, text],
        [`${at}.out`, ""],
      ]),
    );
    const { tests } = await grade(
      problemOf({ ...files, "check.c": checker, "files/testlib.h": "#define OFFSET 0" }),
      echo,
      { reveals: true },
    );
    expect(tests.map(({ verdict, score }) => `${verdict} ${score}`)).toEqual([
      "accepted 1",
      "wrong_answer 0",
      "wrong_answer 0",
      "judge_error 0",
      "wrong_answer 0.25",
      "accepted 1",
      "wrong_answer 0.01",
      "judge_error 0",
    ]);
    expect(tests[1]?.message).toBe("wrong answer 5 != 6");
  });

  test("takes the log of an interactor as the output", async () => {
    const problem = problemOf({
      "kiln.yaml":
        "checker: {type: testlib, files: check.c}\ninteractor: {type: testlib, files: [talk.c]}",
      "check.c": checker,
      "testlib.h": "#define OFFSET 0",
      "talk.c": source(
        'int n; fscanf(fopen(argv[1], "r"), "%d", &n); printf("%d\\n", n); fflush(stdout); scanf("%d", &n); fprintf(fopen(argv[2], "w"), "%d x", n);',
      ),
      "a.in": "1",
      "b.in": "2",
    });
    expect(
      verdictsOf(await grade(problem, c('int n; scanf("%d", &n); printf("%d\\n", n - 1);'))),
    ).toEqual(["accepted", "wrong_answer"]);
  });
});

describe("an interactive problem", () => {
  const ASKING = `int n, reply; fscanf(fopen(argv[1], "r"), "%d", &n);
    for (int i = 0; i < n; i++) { printf("%d\\n", i); fflush(stdout); if (scanf("%d", &reply) != 1 || reply != i) return 43; } return 42;`;
  const answering = (end = "") =>
    c(`int n; while (scanf("%d", &n) == 1) { printf("%d\\n", n); fflush(stdout); } ${end}`);
  const verdict = async (validator: string, submission: Files, input = "3") =>
    (await grade(kattis("type: interactive", validator, cases(input)), submission)).verdict;

  test.each([
    ["a right answer", ASKING, answering(), "accepted"],
    [
      "a wrong answer, and then a crash",
      ASKING,
      c('puts("9"); fflush(stdout); while (getchar() != EOF); abort();'),
      "wrong_answer",
    ],
    [
      "a wrong answer, and then a spin",
      ASKING,
      c('puts("9"); fflush(stdout); for (volatile int i;;) i++;'),
      "wrong_answer",
    ],
    ["a crash, which the validator then sees", ASKING, c("abort();"), "runtime_error"],
    ["an early end", ASKING, c(""), "wrong_answer"],
    [
      "a forgotten flush",
      ASKING,
      c('int n; while (scanf("%d", &n) == 1) printf("%d\\n", n);'),
      "time_limit",
    ],
    ["a crash after the validator accepts", ASKING, answering("return 1;"), "runtime_error"],
    [
      "output after the validator accepts",
      ASKING,
      answering('for (int i = 0; i < 99999; i++) puts("bye");'),
      "accepted",
    ],
    [
      "a validator that talks to one who has left",
      'for (int i = 0; i < 99999; i++) puts("hello"); return 42;',
      c(""),
      "accepted",
    ],
    ["a validator that crashes", "abort();", answering(), "judge_error"],
    ["a validator that takes long", `${burn(2500)} ${ASKING}`, answering(), "accepted"],
  ])("%s", async (_, validator, submission, expected) => {
    expect(await verdict(validator, submission)).toBe(expected);
  });

  test("MC's output is flushed before it reads, with the C library too", async () => {
    const program = {
      "a.mc": "extern labs(n)\ndef main() for i = 0, i < 2 in printdln(labs(readd()))",
    };
    expect(await verdict(ASKING, program)).toBe("accepted");
  });
});
