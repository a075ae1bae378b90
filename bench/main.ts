// npm run bench [-- SEED [PART...] [only WORD...]]
//
// The parts `sustained`, `cli`, `wide` and `growth` take only the rows that have every WORD; `java,go` is either.
// Times Kiln over HTTP, with its queue and sandbox, in turns with the bare tools on the same work.

import { randomInt } from "node:crypto";
import { rmSync } from "node:fs";
import { cpus } from "node:os";
import { findToolchain } from "../src/toolchain/discover.ts";
import { startServer, temporaryFolder } from "../test/support/kiln.ts";
import { benchCli } from "./cli.ts";
import { Shell } from "./clients.ts";
import { benchCompiling } from "./compiling.ts";
import { benchExplorer } from "./explorer.ts";
import { benchFormats } from "./formats.ts";
import { benchJudge0 } from "./judge0.ts";
import { benchPlayground } from "./playground.ts";
import { seeded } from "./programs.ts";
import { heading } from "./report.ts";
import { benchRunning } from "./running.ts";
import { benchSustained } from "./sustained.ts";
import { benchGrowth } from "./wide/growth.ts";
import { benchWide } from "./wide/index.ts";

const PARTS = {
  compiling: benchCompiling,
  running: benchRunning,
  sustained: benchSustained,
  formats: benchFormats,
  judge0: benchJudge0,
  explorer: benchExplorer,
  playground: benchPlayground,
  cli: benchCli,
  // These print tables of their own, so they come last.
  wide: benchWide,
  growth: benchGrowth,
};

const words = process.argv.slice(2);
const filter = words.includes("only") ? words.splice(words.indexOf("only")).slice(1) : [];
const [seed = `${randomInt(1_000_000)}`, ...chosen] = words;
const unknown = chosen.find((name) => !(name in PARTS));
if (unknown) throw new Error(`${unknown} is none of the parts: ${Object.keys(PARTS).join(", ")}`);
if (!/^\d+$/.test(seed)) throw new Error("the first argument is the seed, a whole number");
const { llvm, llvmVersion } = findToolchain(process.env.KILN_LLVM_DIR);
const folder = temporaryFolder();
const shell = new Shell(folder);
const server = await startServer();

try {
  console.log(
    `Seed ${seed}; ${cpus().length} cores of ${cpus()[0]?.model}; LLVM ${llvmVersion}; Node ${process.version}\n`,
  );
  heading("Work", "Baseline", "Kiln: median (p99)", "Baseline: median (p99)", "Ratio", "Target");
  const bench = { url: server.url, folder, shell, llvm, random: seeded(Number(seed)), filter };
  for (const [name, measure] of Object.entries(PARTS)) {
    if (chosen.length === 0 || chosen.includes(name)) await measure(bench);
  }
} finally {
  shell.close();
  await server.remove();
  rmSync(folder, { recursive: true });
}
