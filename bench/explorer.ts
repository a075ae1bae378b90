// Compiler Explorer's protocol against the same work through /v1, and listings against plain output.

import { setTimeout as sleep } from "node:timers/promises";
import { Connection, httpRequest } from "./clients.ts";
import { program } from "./programs.ts";
import type { Bench } from "./race.ts";
import { reportTimes, type Samples } from "./report.ts";

const TARGET = 1.1;
/** What the protocol's default filters come to. */
const LISTING = { intel: true, libraryCode: true };

const FAILED = /"code":-?1,|"verdict":"(?!accepted)/;

type Side = (source: string) => Buffer;

interface Race {
  readonly rounds: number;
  readonly source: () => string;
  /** Each sample is of this many requests. */
  readonly repeats?: number;
}

/** The sides take turns to go first, and each gets sources of its own. */
async function race(
  url: string,
  sides: Record<keyof Samples, Side>,
  { rounds, source, repeats = 1 }: Race,
): Promise<Samples> {
  const connection = new Connection(new URL(url));
  const samples: Samples = { kiln: [], baseline: [] };
  const order: (keyof Samples)[] = ["kiln", "baseline"];
  for (let index = -Math.ceil(rounds / 10); index < rounds; index++) {
    for (const side of order.reverse()) {
      const request = sides[side](source());
      await sleep(30);
      const start = performance.now();
      for (let sent = 1; sent < repeats; sent++) await connection.send(request);
      const answer = await connection.send(request);
      if (index >= 0) samples[side].push(performance.now() - start);
      if (FAILED.test(answer.toString())) throw new Error(answer.toString());
    }
  }
  connection.close();
  return samples;
}

export async function benchExplorer({ url, random }: Bench): Promise<void> {
  // The helper has no parameter for other headers.
  const type = "application/json\r\naccept: application/json";
  const post =
    (path: string, rest: object): Side =>
    (source) =>
      httpRequest(new URL(path, url), type, JSON.stringify({ source, ...rest }));
  const explorer = (id: string, options: object): Side =>
    post(`/api/compiler/${id}/compile`, { options });
  const compiling = (language: string) => ({
    kiln: explorer(language, { userArguments: "-O2" }),
    baseline: post("/v1/compile", { language, emit: "asm", optimize: 2, listing: LISTING }),
  });
  const mc = (): string => program(4, random);
  const same = mc();
  let serial = 0;
  const cpp = (): string =>
    `int sum(const int *a, int n) { int s = ${++serial}; while (n--) s += a[n]; return s; }`;
  const running = {
    kiln: explorer("mc", { compilerOptions: { executorRequest: true } }),
    baseline: post("/v1/run", { language: "mc", optimize: 0 }),
  };

  const races = [
    ["MC to assembly", compiling("mc"), { rounds: 100, source: mc }],
    ["C++ to assembly", compiling("cpp"), { rounds: 50, source: cpp }],
    ["100 cache hits", compiling("mc"), { rounds: 50, source: () => same, repeats: 100 }],
    ["MC, run", running, { rounds: 50, source: () => `def main() printdln(${++serial})` }],
  ] as const;
  for (const [work, sides, plan] of races)
    reportTimes(`Compiler Explorer: ${work}`, "/v1", await race(url, sides, plan), TARGET);

  const ir = {
    kiln: post("/v1/compile", { language: "mc", listing: {} }),
    baseline: post("/v1/compile", { language: "mc" }),
  };
  reportTimes(
    "MC to a listing of IR",
    "plain IR",
    await race(url, ir, { rounds: 100, source: mc }),
  );
}
