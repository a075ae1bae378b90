// Compiling and running, and grading, against the bare tools.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Connection, httpRequest } from "./clients.ts";
import type { Random } from "./programs.ts";
import { type Bench, inTurns } from "./race.ts";
import { reportTimes, type Samples } from "./report.ts";

const TESTS = 100;
/** What a script that grades would write: the system read-only, and all else the sandbox's own. */
const BWRAP =
  "bwrap --unshare-all --die-with-parent --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 " +
  "--proc /proc --dev /dev --tmpfs /tmp --ro-bind x /x /x";

/** Each reads `a` and `b`, and prints `a * factor + b`. */
export const SOURCES = {
  c: (factor: number) => `#include <stdio.h>
static long scaled(long x, int times) { long sum = 0; while (times-- > 0) sum += x; return sum; }
int main(void) {
  long a, b;
  while (scanf("%ld %ld", &a, &b) == 2) printf("%ld\\n", scaled(a, ${factor}) + b);
}\n`,
  iostream: (factor: number) => `#include <iostream>
int main() {
  long a, b;
  while (std::cin >> a >> b) std::cout << a * ${factor} + b << std::endl;
}\n`,
  bits: (factor: number) => `#include <bits/stdc++.h>
using namespace std;
int main() {
  vector<long> terms(2);
  for (auto &term : terms) cin >> term;
  terms[0] *= ${factor};
  sort(terms.begin(), terms.end());
  cout << accumulate(terms.begin(), terms.end(), 0L) << endl;
}\n`,
};

export function caseFor(factor: number, random: Random): { input: string; expected: string } {
  const [a, b] = [random(1000), random(1000)];
  return { input: `${a} ${b}\n`, expected: `${a * factor + b}\n` };
}

async function post(connection: Connection, request: Buffer, expected: object): Promise<void> {
  const answer = JSON.parse((await connection.send(request)).toString()) as Record<string, unknown>;
  if (Object.entries(expected).some(([key, value]) => answer[key] !== value))
    throw new Error(JSON.stringify(answer));
}

async function compileAndRun(
  bench: Bench,
  kind: keyof typeof SOURCES,
  rounds: number,
): Promise<Samples> {
  const { folder, llvm, random } = bench;
  const [language, driver] = kind === "c" ? ["c", "clang"] : ["cpp", "clang++"];
  const url = new URL("/v1/run", bench.url);
  return inTurns(bench, rounds, (connection) => {
    const factor = 2 + random(1e9);
    const source = SOURCES[kind](factor);
    const { input: stdin, expected: stdout } = caseFor(factor, random);
    writeFileSync(join(folder, `x.${language}`), source);
    writeFileSync(join(folder, "in"), stdin);
    const request = httpRequest(
      url,
      "application/json",
      JSON.stringify({ language, source, stdin }),
    );
    return {
      baseline: `{ ${llvm}/bin/${driver} -O2 x.${language} -o x && ./x <in; }`,
      kiln: () => post(connection, request, { stdout }),
    };
  });
}

/** Kiln's time includes compiling and checking, and the baseline's neither. */
async function manyTests(bench: Bench, rounds: number): Promise<Samples> {
  const { folder, llvm, random, shell } = bench;
  const url = new URL("/v1/grade", bench.url);
  mkdirSync(join(folder, "tests"));
  return inTurns(bench, rounds, async (connection) => {
    const factor = 2 + random(1e9);
    const source = SOURCES.c(factor);
    const tests = Array.from({ length: TESTS }, () => caseFor(factor, random));
    for (const [index, { input }] of tests.entries())
      writeFileSync(join(folder, `tests/${index}`), input);
    writeFileSync(join(folder, "x.c"), source);
    await shell.time(`${llvm}/bin/clang -O2 x.c -o x`);
    const request = httpRequest(
      url,
      "application/json",
      JSON.stringify({ language: "c", source, tests }),
    );
    return {
      baseline: `for input in tests/*; do ${BWRAP} <$input; done`,
      kiln: () => post(connection, request, { score: TESTS }),
    };
  });
}

export async function benchRunning(bench: Bench): Promise<void> {
  reportTimes(
    "small C, compile and run",
    "`clang -O2`, then the program",
    await compileAndRun(bench, "c", 100),
    0.5,
  );
  reportTimes(
    "C++ with `<iostream>`",
    "`clang++ -O2`, then the program",
    await compileAndRun(bench, "iostream", 30),
    0.25,
  );
  reportTimes(
    "C++ with `<bits/stdc++.h>`",
    "the same",
    await compileAndRun(bench, "bits", 10),
    0.33,
  );
  reportTimes(
    `${TESTS} tests of one program`,
    `a loop of ${TESTS} \`bwrap\` runs`,
    await manyTests(bench, 15),
    0.8,
  );
}
