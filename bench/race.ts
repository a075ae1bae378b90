// Times Kiln and a shell command in turns, on the same work.

import { setTimeout as sleep } from "node:timers/promises";
import { Connection, type Shell } from "./clients.ts";
import type { Random } from "./programs.ts";
import type { Samples } from "./report.ts";

export interface Bench {
  readonly url: string;
  /** The shell's working folder. */
  readonly folder: string;
  readonly shell: Shell;
  readonly llvm: string;
  readonly random: Random;
  /** The words that follow `only` on the command line. */
  readonly filter: readonly string[];
}

export interface Round {
  readonly baseline: string;
  readonly kiln: () => Promise<unknown>;
}

const PAUSE_MS = 30;

export function chosenBy({ filter }: Bench, name: string): boolean {
  const words = name.toLowerCase().split(/[ ,:`]+/);
  return filter.every((choice) => choice.split(",").some((word) => words.includes(word)));
}

/** The first few rounds warm both sides up, and are not counted. */
export async function inTurns(
  { url, shell }: Bench,
  rounds: number,
  prepare: (connection: Connection) => Round | Promise<Round>,
): Promise<Samples> {
  const connection = new Connection(new URL(url));
  const samples: Samples = { kiln: [], baseline: [] };
  for (let index = -Math.ceil(rounds / 10); index < rounds; index++) {
    const round = await prepare(connection);
    await sleep(PAUSE_MS);
    const baseline = await shell.time(round.baseline);
    await sleep(PAUSE_MS);
    const start = performance.now();
    await round.kiln();
    if (index < 0) continue;
    samples.kiln.push(performance.now() - start);
    samples.baseline.push(baseline);
  }
  connection.close();
  return samples;
}
