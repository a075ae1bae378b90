// A server that is never idle, against the bare tools with one process for each core.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { proportionalMiB } from "../soak/remains.ts";
import { compile } from "../src/compiler/index.ts";
import { descendantsOf } from "../src/sandbox/process-tree.ts";
import { readSymbols } from "../src/toolchain/elf.ts";
import { startServer } from "../test/support/kiln.ts";
import { exerciseTest, solution } from "./class.ts";
import { Connection, httpRequest, Shell } from "./clients.ts";
import { programAndOutput } from "./programs.ts";
import { type Bench, chosenBy } from "./race.ts";
import { quantile, row, verdict } from "./report.ts";
import { caseFor, SOURCES } from "./running.ts";

const CLIENTS = 16;
const SECONDS = 20;
const CLASS = { students: 100, tests: 20 };
/** Linking and running an object is slow, so only this many are. All are read. */
const OBJECTS_RUN = 20;

/** One new source. */
interface Piece {
  readonly request: Buffer;
  /** Throws if Kiln's answer is wrong. It is called once the clock has stopped. */
  readonly check: (answer: Buffer, isSampled: boolean) => void;
  /** Writes the files that the bare tools need, whose names start with `stem`, and gives their command. */
  readonly baseline: (stem: string) => string;
}

export interface Work {
  readonly name: string;
  readonly against: string;
  /** Kiln's rate over the baseline's, or with `isTime` its time over theirs. */
  readonly target: number;
  readonly isTime?: boolean;
  /** Both sides do this many, however long that takes. */
  readonly atLeast?: number;
  readonly next: () => Piece;
}

function sustainedWork({ url, folder, llvm, random }: Bench): Work[] {
  const write = (name: string, content: string | Buffer): string => {
    writeFileSync(join(folder, name), content);
    return name;
  };
  const writeIr = (stem: string, text: string): string =>
    write(`${stem}.ll`, compile([{ name: "main.mc", text }]).value?.outputs[0] ?? "");
  const asking = (path: string, body: object, expected: object): Omit<Piece, "baseline"> => ({
    request: httpRequest(new URL(path, url), "application/json", JSON.stringify(body)),
    check(answer) {
      const got = JSON.parse(answer.toString()) as object;
      assert.deepEqual(got, { ...got, ...expected });
    },
  });

  const object = (functions: number, optimize: number, tool: string) => (): Piece => {
    const { text, output } = programAndOutput(functions, random);
    const query = `/v1/compile?language=mc&emit=object&optimize=${optimize}`;
    return {
      request: httpRequest(new URL(query, url), "text/plain", text),
      check(answer, isSampled) {
        assert(readSymbols(answer).defined.includes(`f${functions - 1}`));
        if (!isSampled) return;
        execFileSync(`${llvm}/bin/clang`, [write("made.o", answer), "-o", "made"], { cwd: folder });
        assert.equal(execFileSync(join(folder, "made")).toString(), output);
      },
      baseline: (stem) => `${llvm}/bin/${tool} ${writeIr(stem, text)} -o ${stem}.o`,
    };
  };
  const runMc = (): Piece => {
    const { text: source, output: stdout } = programAndOutput(4, random);
    return {
      ...asking("/v1/run", { language: "mc", source }, { verdict: "accepted", stdout }),
      baseline: (stem) =>
        `${llvm}/bin/clang -w -O2 ${writeIr(stem, source)} -o ${stem} && ./${stem}`,
    };
  };
  const runC = (): Piece => {
    const factor = 2 + random(1e9);
    const source = SOURCES.c(factor);
    const { input: stdin, expected: stdout } = caseFor(factor, random);
    return {
      ...asking("/v1/run", { language: "c", source, stdin }, { verdict: "accepted", stdout }),
      baseline: (stem) =>
        `${llvm}/bin/clang -O2 ${write(`${stem}.c`, source)} -o ${stem} && ./${stem} <${write(`${stem}.in`, stdin)}`,
    };
  };
  const tests = Array.from({ length: CLASS.tests }, () => exerciseTest(random));
  for (const [index, { input }] of tests.entries()) write(`${index}.test`, input);
  const grade = (includesAll: boolean): Piece => {
    const { source, isRight } = solution(random, includesAll);
    const expected = isRight
      ? { verdict: "accepted", score: CLASS.tests }
      : { verdict: "wrong_answer", score: 0 };
    return {
      ...asking("/v1/grade", { language: "cpp", source, tests }, expected),
      baseline: (stem) =>
        `${llvm}/bin/clang++ -O2 ${write(`${stem}.cpp`, source)} -o ${stem} && for input in *.test; do ./${stem} <$input; done`,
    };
  };
  const aClass = (habit: string, includesAll: () => boolean): Work => ({
    name: `${CLASS.students} C++ solutions of ${CLASS.tests} tests, ${habit}`,
    against: "`clang++ -O2`, then the runs",
    target: 3,
    atLeast: CLASS.students,
    next: () => grade(includesAll()),
  });

  return [
    {
      name: "small MC to an object",
      against: "`llc -O0`",
      target: 2,
      next: object(4, 0, "llc -O0 -filetype=obj"),
    },
    {
      name: "small MC, compile and run",
      against: "`clang -O2 x.ll`, then the program",
      target: 2,
      next: runMc,
    },
    {
      name: "small C, compile and run",
      against: "`clang -O2`, then the program",
      target: 1.5,
      next: runC,
    },
    aClass("all with `<bits/stdc++.h>`", () => true),
    aClass("half with headers of their own choice", () => random(2) === 0),
    {
      name: "2,000 functions to an object at -O2",
      against: "`clang -O2 -c`",
      target: 1.1,
      isTime: true,
      next: object(2000, 2, "clang -w -O2 -c"),
    },
  ];
}

export interface Measured {
  readonly perSecond: number;
  readonly times: readonly number[];
}

/** The clock runs until the last answer has come. */
async function loadKiln(
  url: string,
  { next, atLeast = 0 }: Work,
  seconds: number,
): Promise<Measured> {
  const answers: [Piece, Buffer][] = [];
  const times: number[] = [];
  const start = performance.now();
  let sent = 0;
  const client = async (): Promise<void> => {
    const connection = new Connection(new URL(url));
    while (sent++ < atLeast || performance.now() - start < 1000 * seconds) {
      const piece = next();
      const asked = performance.now();
      answers.push([piece, await connection.send(piece.request)]);
      times.push(performance.now() - asked);
    }
    connection.close();
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  const perSecond = (1000 * times.length) / (performance.now() - start);
  const step = Math.ceil(answers.length / OBJECTS_RUN);
  for (const [index, [{ check }, answer]] of answers.entries()) check(answer, index % step === 0);
  return { perSecond, times };
}

/** Only the commands are timed, so making their files and waiting for Node cost the baseline nothing. */
async function loadTools(
  folder: string,
  { next, atLeast = 0 }: Work,
  seconds: number,
): Promise<Measured> {
  const cores = availableParallelism();
  const times: number[] = [];
  let [started, busyMs] = [0, 0];
  const core = async (_: unknown, index: number): Promise<void> => {
    const shell = new Shell(folder);
    while (started++ < atLeast || busyMs < 1000 * seconds * cores) {
      const ms = await shell.time(`{ ${next().baseline(`core${index}`)}; }`);
      times.push(ms);
      busyMs += ms;
    }
    shell.close();
  };
  await Promise.all(Array.from({ length: cores }, core));
  return { perSecond: (1000 * cores * times.length) / busyMs, times };
}

/** The most that a process and its descendants hold, with shared pages counted once. */
async function withPeakMiB<T>(pid: number, work: Promise<T>): Promise<[T, number]> {
  const held = (each: number): number => {
    try {
      return proportionalMiB(each) || 0;
    } catch {
      return 0; // It has just ended.
    }
  };
  let peak = 0;
  const timer = setInterval(() => {
    peak = Math.max(
      peak,
      [pid, ...descendantsOf(pid)].reduce((sum, each) => sum + held(each), 0),
    );
  }, 2000);
  return [await work.finally(() => clearInterval(timer)), peak];
}

/** Each row has a server of its own, so nothing has been precompiled or started for its work. */
export async function benchSustained(bench: Bench): Promise<void> {
  const shown = ({ perSecond, times }: Measured): string =>
    `${perSecond.toPrecision(3)}/s, ${quantile(times, 0.5).toFixed(0)} ms (${quantile(times, 0.99).toFixed(0)})`;
  for (const work of sustainedWork(bench).filter(({ name }) => chosenBy(bench, name))) {
    const tools = await loadTools(bench.folder, work, SECONDS);
    const server = await startServer();
    const loaded = loadKiln(server.url, work, SECONDS);
    const [kiln, peak] = await withPeakMiB(server.process.pid as number, loaded).finally(() =>
      server.remove(),
    );
    const ratio = kiln.perSecond / tools.perSecond;
    row(
      `${work.name}, ${CLIENTS} clients`,
      work.against,
      `${shown(kiln)}, ${peak.toFixed(0)} MiB`,
      shown(tools),
      ...(work.isTime
        ? verdict(1 / ratio, "at most", work.target)
        : verdict(ratio, "at least", work.target)),
    );
  }
}
