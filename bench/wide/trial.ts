// Measures one kind of work, on a server that has just started.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "../../test/support/kiln.ts";
import { Connection } from "../clients.ts";
import type { Bench } from "../race.ts";
import type { Samples } from "../report.ts";
import { memoryMiBOf, peakMiBDuring } from "./memory.ts";

/** One input that no cache has seen. */
export interface Attempt {
  /** A request, several of them, or a command for the shell. */
  readonly kiln: Buffer | ((connection: Connection) => Promise<Buffer>) | string;
  /** A command for the shell or, where no other tool does the work, a call of Kiln's compiler. */
  readonly bare?: string | (() => unknown) | undefined;
  /** Throws if the answer is wrong. Only the first answer gets the checks that take long. */
  check(answer: Buffer, isFirst: boolean): unknown;
}

export interface Work {
  /** Words, by which a filter chooses. */
  readonly name: string;
  readonly isCli?: boolean;
  next(): Attempt;
}

export interface Measured extends Samples {
  readonly firstMs: number;
  readonly idleMiB: number;
  readonly peakMiB: number;
  /** Node's own start, in the rounds of a command. */
  readonly node: number[];
}

const ROUNDS = { least: 3, most: 40, budgetMs: 450 };
const WARM_UP_MS = { usual: 250, compiler: 1500 };
const PAUSE_MS = 10;

async function elapsed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The data folder lasts from one start to the next, as it would on a real server. */
export async function measure(bench: Bench, work: Work): Promise<Measured> {
  const { shell, folder } = bench;
  const server = work.isCli
    ? undefined
    : await startServer({ KILN_DATA_DIR: join(folder, "wide-data") });
  const connection = server && new Connection(new URL(server.url));
  const pid = server?.process.pid ?? shell.pid;
  let answer: Buffer = Buffer.alloc(0);

  const timeKiln = ({ kiln }: Attempt): Promise<number> =>
    typeof kiln === "string"
      ? shell.time(`{ ${kiln}; }`)
      : elapsed(async () => {
          const open = connection as Connection;
          answer = await (typeof kiln === "function" ? kiln(open) : open.send(kiln));
        });
  const timeBare = ({ bare = () => {} }: Attempt): Promise<number> =>
    typeof bare === "string" ? shell.time(`{ ${bare}; }`) : elapsed(bare);

  try {
    const idleMiB = memoryMiBOf(pid);
    const first = work.next();
    const firstMs = await timeKiln(first);
    await first.check(answer, true);
    await timeBare(first);

    // V8 needs some rounds to optimise Kiln, and more for a compiler that is already warm here.
    const warmUpMs = typeof first.bare === "function" ? WARM_UP_MS.compiler : WARM_UP_MS.usual;
    for (const end = performance.now() + warmUpMs - firstMs; performance.now() < end; )
      await timeKiln(work.next());

    const watched = work.next();
    const peakMiB = await peakMiBDuring(pid, () => timeKiln(watched));
    await watched.check(answer, false);

    const [kiln, baseline, node]: [number[], number[], number[]] = [[], [], []];
    const end = performance.now() + ROUNDS.budgetMs;
    while (kiln.length < (performance.now() < end ? ROUNDS.most : ROUNDS.least)) {
      const attempt = work.next();
      await sleep(PAUSE_MS);
      kiln.push(await timeKiln(attempt));
      await attempt.check(answer, false);
      // Kiln starts tools for its next job, which must not slow the baseline down.
      await sleep(3 * PAUSE_MS);
      baseline.push(await timeBare(attempt));
      node.push(work.isCli ? await shell.time(`${process.execPath} -e 0`) : 0);
    }
    return { firstMs, idleMiB, peakMiB, kiln, baseline, node };
  } catch (cause) {
    throw new Error(`${work.name} went wrong`, { cause });
  } finally {
    connection?.close();
    await server?.remove();
  }
}
