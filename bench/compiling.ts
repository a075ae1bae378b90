// Compiling MC, against `llc` and `clang`, and cache hits against a bare Fastify route.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "../src/compiler/index.ts";
import { Connection, httpRequest } from "./clients.ts";
import { program } from "./programs.ts";
import { type Bench, inTurns } from "./race.ts";
import { quantile, reportTimes, row, type Samples, verdict } from "./report.ts";

const SMALL = 4;
const LOAD = { clients: 16, rounds: 5, roundMs: 1500 };

function race(
  bench: Bench,
  query: string,
  command: string,
  functions: number,
  rounds: number,
): Promise<Samples> {
  const url = new URL(`/v1/compile?language=mc&${query}`, bench.url);
  return inTurns(bench, rounds, (connection) => {
    const text = program(functions, bench.random);
    const request = httpRequest(url, "text/plain", text);
    writeFileSync(
      join(bench.folder, "x.ll"),
      compile([{ name: "main.mc", text }]).value?.outputs[0] ?? "",
    );
    return { baseline: `${bench.llvm}/bin/${command}`, kiln: () => connection.send(request) };
  });
}

async function load(url: URL, request: Buffer): Promise<number> {
  const start = performance.now();
  let answered = 0;
  const client = async (): Promise<void> => {
    const connection = new Connection(url);
    for (; performance.now() - start < LOAD.roundMs; answered++) await connection.send(request);
    connection.close();
  };
  await Promise.all(Array.from({ length: LOAD.clients }, client));
  return (1000 * answered) / (performance.now() - start);
}

async function cacheHits({ url: server, random }: Bench): Promise<Samples> {
  const url = new URL("/v1/compile", server);
  const request = httpRequest(
    url,
    "application/json",
    JSON.stringify({ language: "mc", source: program(SMALL, random) }),
  );
  const first = new Connection(url);
  const answer = await first.send(request);
  first.close();

  const bare = spawn(process.execPath, [
    ...process.execArgv,
    join(import.meta.dirname, "bare-fastify.ts"),
  ]);
  try {
    bare.stdin.end(answer);
    const bareUrl = new URL(String(await once(bare.stdout, "data")));
    const samples: Samples = { kiln: [], baseline: [] };
    for (let round = -1; round < LOAD.rounds; round++) {
      const [kiln, baseline] = [await load(url, request), await load(bareUrl, request)];
      if (round < 0) continue;
      samples.kiln.push(kiln);
      samples.baseline.push(baseline);
    }
    return samples;
  } finally {
    bare.kill();
  }
}

export async function benchCompiling(bench: Bench): Promise<void> {
  const llc = (level: number): string => `llc -O${level} -filetype=obj x.ll -o x.o`;
  const clang = "clang -w x.ll -o x";
  reportTimes(
    "small MC to an object",
    "`llc -O0`",
    await race(bench, "emit=object", llc(0), SMALL, 200),
    0.5,
  );
  reportTimes(
    "the same, optimised",
    "`llc -O2`",
    await race(bench, "emit=object&optimize=2", llc(2), SMALL, 100),
  );
  reportTimes(
    "small MC to an executable",
    "`clang x.ll -o x`",
    await race(bench, "emit=executable", clang, SMALL, 200),
    0.35,
  );
  const large = await race(bench, "emit=ir", "llc -O0 x.ll", 2000, 40);
  reportTimes("2,000 functions to IR", "`llc -O0`", large, 0.25);
  const larger = await race(bench, "emit=ir", "llc -O0 x.ll", 20_000, 10);
  reportTimes("20,000 functions to IR", "`llc -O0`", larger, 0.25);
  reportTimes("the same", "10 times Kiln's 2,000", {
    kiln: larger.kiln,
    baseline: large.kiln.map((ms) => 10 * ms),
  });

  const hits = await cacheHits(bench);
  const [kiln, bare] = [quantile(hits.kiln, 0.5), quantile(hits.baseline, 0.5)];
  row(
    "cache hit, 16 clients",
    "a bare Fastify route",
    `${kiln.toFixed(0)}/s`,
    `${bare.toFixed(0)}/s`,
    ...verdict(kiln / bare, "at least", 0.5),
  );
}
