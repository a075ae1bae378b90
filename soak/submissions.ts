// A seeded mix of submissions, each with the ending that it must have.

import { zipSync } from "fflate";
import type { Random } from "../bench/programs.ts";
import type { CompileBody, GradeBody, RunBody } from "../src/client/index.ts";

export type Submission = (
  | { readonly kind: "compile"; readonly body: CompileBody }
  | { readonly kind: "run"; readonly body: RunBody }
  | { readonly kind: "grade"; readonly body: GradeBody }
) & {
  /** The fields that its result must have. */
  readonly expected: Readonly<Record<string, unknown>>;
  /** What its artifact must hold. */
  readonly marker?: string;
};

export const PROBLEM = "double";
const INPUTS = [1, 20, 300, 4000];

export function problemZip(): Uint8Array {
  const files = INPUTS.flatMap((n) => [
    [`${n}.in`, Buffer.from(`${n}\n`)],
    [`${n}.ans`, Buffer.from(`${2 * n}\n`)],
  ]);
  return zipSync(Object.fromEntries(files) as Record<string, Buffer>);
}

/** It is wrong for inputs above `rightUpTo`. `n` makes it new to the cache. */
function doubler(n: number, rightUpTo: number): string {
  return `#include <stdio.h>\nint main(void) { long x; scanf("%ld", &x); printf("%ld\\n", x > ${rightUpTo} ? -${n} : 2 * x); }`;
}

function inC(n: number, body: string, verdict: string, limits = {}): Submission {
  const source = `#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nvolatile long n = ${n};\nint main(void) { ${body} }`;
  return { kind: "run", body: { language: "c", source, limits }, expected: { verdict } };
}

function graded(n: number, rightUpTo: number, against: GradeBody): Submission {
  const score = INPUTS.filter((input) => input <= rightUpTo).length;
  const verdict = score === INPUTS.length ? "accepted" : "wrong_answer";
  return {
    kind: "grade",
    body: { language: "c", source: doubler(n, rightUpTo), ...against },
    expected: { verdict, score },
  };
}

const compiled = (n: number, padding = ""): Submission => ({
  kind: "compile",
  body: { language: "mc", source: `def f${n}(x) x * ${n} #${padding}`, emit: "object" },
  expected: { diagnostics: [] },
  marker: `f${n}`,
});

const KINDS: readonly (readonly [
  weight: number,
  make: (n: number, random: Random) => Submission,
])[] = [
  [20, (n) => compiled(n)],
  // Equal requests, which share a build or meet in the cache.
  [8, (_, random) => compiled(random(20))],
  // Too large for Redis, so it travels through the store.
  [4, (n) => compiled(n, "x".repeat(40_000))],
  [
    20,
    (n) => ({
      kind: "run",
      body: { language: "mc", source: `def main() printdln(${n} * 3)` },
      expected: { verdict: "accepted", stdout: `${3 * n}\n` },
    }),
  ],
  [
    4,
    (n) => ({
      ...inC(n, 'for (int i = 0; i < 2000; i++) printf("%ld\\n", n);', ""),
      expected: { verdict: "accepted", stdout: `${n}\n`.repeat(2000) },
    }),
  ],
  [4, (n) => inC(n, "return missing;", "compile_error")],
  [4, (n) => inC(n, "abort();", "runtime_error")],
  [2, (n) => inC(n, "for (;;) n++;", "time_limit", { cpuMs: 100 })],
  [
    2,
    (n) =>
      inC(
        n,
        "char *p = malloc(96 << 20); n = (long)p; for (long i = 0; i < 96 << 20; i += 4096) ((volatile char *)p)[i] = 1;",
        "memory_limit",
        { memoryMiB: 32 },
      ),
  ],
  [2, (n) => inC(n, 'for (;;) puts("more");', "output_limit", { outputKiB: 16 })],
  [
    10,
    (n, random) =>
      graded(n, random(8000), {
        tests: INPUTS.map((input) => ({ input: `${input}`, expected: `${2 * input}` })),
      }),
  ],
  [20, (n, random) => graded(n, 10 ** random(6), { problem: PROBLEM })],
];

export function submissions(count: number, random: Random): Submission[] {
  const makers = KINDS.flatMap(([weight, make]) => Array.from({ length: weight }, () => make));
  const first = 100 + random(1_000_000);
  return Array.from({ length: count }, (_, index) =>
    (makers[random(makers.length)] as (typeof makers)[number])(first + index, random),
  );
}
