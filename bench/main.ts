// npm run bench [-- SEED]
//
// Times Kiln over HTTP, with its queue and sandbox, in turns with the bare tools on the same work.

import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { compile } from "../src/compiler/index.ts";
import { findToolchain } from "../src/toolchain/discover.ts";
import { startServer, temporaryFolder } from "../test/support/kiln.ts";
import { Connection, httpRequest, Shell } from "./clients.ts";
import { program, seeded } from "./programs.ts";

const PAUSE_MS = 30;
const SMALL = 4;
const LOAD = { clients: 16, rounds: 5, roundMs: 1500 };

interface Samples {
  readonly kiln: number[];
  readonly baseline: number[];
}

const seed = Number(process.argv[2] ?? randomInt(1_000_000));
const random = seeded(seed);
const { llvm, llvmVersion } = findToolchain(process.env.KILN_LLVM_DIR);
const folder = temporaryFolder();
const shell = new Shell(folder);
const server = await startServer();

function quantile(samples: readonly number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1] ?? Number.NaN;
}

/** The first few rounds warm both sides up, and are not counted. */
async function race(
  query: string,
  command: string,
  functions: number,
  rounds: number,
): Promise<Samples> {
  const url = new URL(`/v1/compile?language=mc&${query}`, server.url);
  const connection = new Connection(url);
  const samples: Samples = { kiln: [], baseline: [] };
  for (let round = -Math.ceil(rounds / 10); round < rounds; round++) {
    const text = program(functions, random);
    const request = httpRequest(url, "text/plain", text);
    writeFileSync(
      join(folder, "x.ll"),
      compile([{ name: "main.mc", text }]).value?.outputs[0] ?? "",
    );
    await sleep(PAUSE_MS);
    const baseline = await shell.time(`${llvm}/bin/${command}`);
    await sleep(PAUSE_MS);
    const start = performance.now();
    await connection.send(request);
    if (round < 0) continue;
    samples.kiln.push(performance.now() - start);
    samples.baseline.push(baseline);
  }
  connection.close();
  return samples;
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

async function cacheHits(): Promise<Samples> {
  const url = new URL("/v1/compile", server.url);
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

function row(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

function verdict(
  ratio: number,
  bound: "at most" | "at least",
  target: number | undefined,
): string[] {
  if (target === undefined) return [`${ratio.toFixed(2)}x`, ""];
  const isMet = bound === "at most" ? ratio <= target : ratio >= target;
  return [`${ratio.toFixed(2)}x`, `${bound} ${target}x: ${isMet ? "met" : "MISSED"}`];
}

function reportTimes(
  work: string,
  against: string,
  { kiln, baseline }: Samples,
  target?: number,
): void {
  const shown = (samples: number[]): string =>
    `${quantile(samples, 0.5).toFixed(1)} ms (${quantile(samples, 0.99).toFixed(1)})`;
  const ratio = quantile(kiln, 0.5) / quantile(baseline, 0.5);
  row(work, against, shown(kiln), shown(baseline), ...verdict(ratio, "at most", target));
}

try {
  console.log(
    `Seed ${seed}; ${cpus().length} cores of ${cpus()[0]?.model}; LLVM ${llvmVersion}; Node ${process.version}\n`,
  );
  row("Work", "Baseline", "Kiln: median (p99)", "Baseline: median (p99)", "Ratio", "Target");
  row(...Array.from({ length: 6 }, () => "---"));
  const llc = (level: number): string => `llc -O${level} -filetype=obj x.ll -o x.o`;
  const clang = "clang -w x.ll -o x";
  reportTimes(
    "small MC to an object",
    "`llc -O0`",
    await race("emit=object", llc(0), SMALL, 200),
    0.5,
  );
  reportTimes(
    "the same, optimised",
    "`llc -O2`",
    await race("emit=object&optimize=2", llc(2), SMALL, 100),
  );
  reportTimes(
    "small MC to an executable",
    "`clang x.ll -o x`",
    await race("emit=executable", clang, SMALL, 200),
    0.35,
  );
  const large = await race("emit=ir", "llc -O0 x.ll", 2000, 40);
  reportTimes("2,000 functions to IR", "`llc -O0`", large, 0.25);
  const larger = await race("emit=ir", "llc -O0 x.ll", 20_000, 10);
  reportTimes("20,000 functions to IR", "`llc -O0`", larger, 0.25);
  reportTimes("the same", "10 times Kiln's 2,000", {
    kiln: larger.kiln,
    baseline: large.kiln.map((ms) => 10 * ms),
  });

  const hits = await cacheHits();
  const [kiln, bare] = [quantile(hits.kiln, 0.5), quantile(hits.baseline, 0.5)];
  row(
    "cache hit, 16 clients",
    "a bare Fastify route",
    `${kiln.toFixed(0)}/s`,
    `${bare.toFixed(0)}/s`,
    ...verdict(kiln / bare, "at least", 0.5),
  );
} finally {
  shell.close();
  await server.remove();
  rmSync(folder, { recursive: true });
}
