// Ten times the source, data, tests, files or queued jobs, against the time and memory of one.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { emitsOf, isCompiled } from "../../src/build/request.ts";
import type { Connection } from "../clients.ts";
import type { Random } from "../programs.ts";
import { type Bench, chosenBy } from "../race.ts";
import { heading, quantile, row } from "../report.ts";
import { installedSubjects, type Subject } from "./bare-tools.ts";
import { sampleIn } from "./sources.ts";
import { type Attempt, measure } from "./trial.ts";
import { Attempts, fieldOf, post } from "./works.ts";

const FACTOR = 10;
/** A linear cost falls on either side of the factor. */
const MOST = 12;
/** A heap grows in steps, so less than this says nothing. */
const LEAST_MIB = 16;

type Series = readonly [name: string, size: number, next: (size: number) => Attempt];

function manyTests(count: number, random: Random): Attempt {
  const term = random(1e9);
  const tests = Array.from({ length: count }, (_, n) => ({
    input: `${n}`,
    expected: `${n + term}`,
  }));
  const source = `def main() printdln(readd() + ${term})`;
  return {
    kiln: post("/v1/grade", { language: "mc", source, tests }),
    check: (answer) => assert.equal(fieldOf(answer, "score"), count),
  };
}

/** File `n` gives a term, plus what the files `2n + 1` and `2n + 2` give. */
const MODULES: Readonly<Record<string, (n: number, term: number, others: number[]) => string>> = {
  mc: (n, term, others) =>
    `${others.map((each) => `extern f${each}()\n`).join("")}def f${n}() ${term}${others.map((each) => ` + f${each}()`).join("")}
     ${n === 0 ? "def main() printdln(f0())" : ""}`,
  c: (n, term, others) =>
    `${others.map((each) => `long f${each}(void);`).join("")} long f${n}(void) { return ${term}L${others.map((each) => ` + f${each}()`).join("")}; }
     ${n === 0 ? '\n#include <stdio.h>\nint main(void) { printf("%ld\\n", f0()); }' : ""}`,
  python: (n, term, others) =>
    `${others.map((each) => `import m${each}\n`).join("")}v = ${term}${others.map((each) => ` + m${each}.v`).join("")}\n${n === 0 ? "print(v)" : ""}`,
};

function manyFiles(
  { language: { id, extensions } }: Subject,
  count: number,
  random: Random,
): Attempt {
  const terms = Array.from({ length: count }, () => random(1e9));
  const files = terms.map((term, n) => {
    const others = [2 * n + 1, 2 * n + 2].filter((each) => each < count);
    return { name: `m${n}${extensions[0]}`, content: MODULES[id]?.(n, term, others) };
  });
  const sum = terms.reduce((a, b) => a + b);
  return {
    kiln: post("/v1/run", { files }),
    check: (answer) => assert.equal(fieldOf(answer, "stdout"), `${sum}\n`, answer.toString()),
  };
}

/** From the first job's request until the last one's result is read. */
function manyJobs(count: number, random: Random): Attempt {
  const samples = Array.from({ length: count }, () => sampleIn("mc", 5, random));
  const results: Buffer[] = [];
  const kiln = async (connection: Connection): Promise<Buffer> => {
    const ids: unknown[] = [];
    for (const { text: source } of samples) {
      const body = { language: "mc", source, emit: "asm", optimize: 2 };
      const accepted = await connection.send(
        post("/v1/compile", body, "\r\nprefer: respond-async"),
      );
      ids.push(fieldOf(accepted, "id"));
    }
    for (const id of ids) {
      const request = Buffer.from(`GET /v1/jobs/${String(id)} HTTP/1.1\r\nhost: localhost\r\n\r\n`);
      let job = await connection.send(request);
      while (/^(queued|running)$/.test(String(fieldOf(job, "state"))))
        job = await sleep(5).then(() => connection.send(request));
      results.push(job);
    }
    return Buffer.alloc(0);
  };
  return {
    kiln,
    check: () => assert.ok(samples.every(({ mark }, index) => results[index]?.includes(mark))),
  };
}

function seriesFor(subject: Subject, attempts: Attempts, random: Random): Series[] {
  const { id } = subject.language;
  const size = { mc: 500, bgn: 50, c: 300, java: 300, python: 1000 }[id];
  if (size === undefined) return [];
  const own = emitsOf(subject.language).filter((emit) => !isCompiled(emit));
  const series = [...own, ...(id === "mc" ? (["ir", "executable"] as const) : [])].map(
    (emit): Series => [
      `source ${id} emit=${emit}`,
      size,
      (count) => attempts.compiling("http", subject, emit, count),
    ],
  );
  if (subject.language.dialect)
    series.push([`source ${id} listing`, size / 2, (count) => attempts.listing(subject, count)]);
  else if (id !== "bgn")
    series.push([`source ${id} run`, size, (count) => attempts.running("http", subject, count)]);
  if (id in MODULES) series.push([`files ${id}`, 25, (count) => manyFiles(subject, count, random)]);
  return series;
}

export async function benchGrowth(bench: Bench): Promise<void> {
  const [attempts, { random }] = [new Attempts(bench), bench];
  const subjects = await installedSubjects(bench.llvm);
  const all: Series[] = [
    ...subjects.flatMap((subject) => seriesFor(subject, attempts, random)),
    ["data decode", 5000, (count) => attempts.coding("http", "decode", count)],
    ["data encode", 5000, (count) => attempts.coding("http", "encode", count)],
    ["tests", 50, (count) => manyTests(count, random)],
    ["jobs", 50, (count) => manyJobs(count, random)],
  ];
  console.log();
  heading("What grows", "Size", "Time, ms", "Ratio", "MiB above idle", "Ratio", "Target");
  for (const [name, size, next] of all.filter(([name]) => chosenBy(bench, name))) {
    const costOf = async (count: number): Promise<{ ms: number; miB: number }> => {
      const work = { name, next: () => ({ ...next(count), bare: undefined }) };
      const { kiln, idleMiB, peakMiB } = await measure(bench, work);
      return { ms: quantile(kiln, 0.5), miB: peakMiB - idleMiB };
    };
    const [one, ten] = [await costOf(size), await costOf(FACTOR * size)];
    const [time, memory] = [ten.ms / one.ms, ten.miB / Math.max(one.miB, LEAST_MIB)];
    row(
      name,
      `${size} → ${FACTOR * size}`,
      `${one.ms.toFixed(0)} → ${ten.ms.toFixed(0)}`,
      `${time.toFixed(1)}x`,
      `${one.miB.toFixed(0)} → ${ten.miB.toFixed(0)}`,
      `${memory.toFixed(1)}x`,
      `at most ${MOST}x: ${Math.max(time, memory) <= MOST ? "met" : "MISSED"}`,
    );
  }
}
