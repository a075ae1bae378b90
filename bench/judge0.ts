// Judge0's and Piston's protocols, against the same work through /v1. Every source is new to the cache.

import { setTimeout as sleep } from "node:timers/promises";
import { Connection, httpRequest } from "./clients.ts";
import type { Bench } from "./race.ts";
import { quantile, reportTimes, type Samples } from "./report.ts";

const INPUTS = 20;
const ALLOWANCE = { factor: 1.3, msPerInput: 5 };
const [PAUSE_MS, POLL_MS] = [30, 5];
const CLANG = { c: 75, cpp: 76 };

const SOURCES = {
  c: (factor: number) =>
    `#include <stdio.h>\nint main(void) { long a; scanf("%ld", &a); printf("%ld", a * ${factor}); }\n`,
  cpp: (factor: number) =>
    `#include <iostream>\nint main() { long a; std::cin >> a; std::cout << a * ${factor}; }\n`,
};

/** Gives what the program printed for the input 1. */
type Way = (source: string) => Promise<unknown>;

interface Shown {
  readonly token: string;
  readonly stdout: string;
  readonly status: { readonly id: number };
}

export async function benchJudge0({ url, random }: Bench): Promise<void> {
  const connection = new Connection(new URL(url));
  const ask = async <Answer>(request: Buffer): Promise<Answer> =>
    JSON.parse((await connection.send(request)).toString()) as Answer;
  const post = <Answer = Shown>(path: string, body: object): Promise<Answer> =>
    ask(httpRequest(new URL(path, url), "application/json", JSON.stringify(body)));
  const get = <Answer = Shown>(path: string): Promise<Answer> =>
    ask(Buffer.from(`GET ${path} HTTP/1.1\r\nhost: localhost\r\n\r\n`));

  async function race(
    kind: keyof typeof SOURCES,
    rounds: number,
    ways: Record<keyof Samples, Way>,
  ): Promise<Samples> {
    const samples: Samples = { kiln: [], baseline: [] };
    for (let round = -Math.ceil(rounds / 10); round < rounds; round++) {
      for (const side of ["baseline", "kiln"] as const) {
        const factor = 2 + random(1e9);
        await sleep(PAUSE_MS);
        const start = performance.now();
        const printed = await ways[side](SOURCES[kind](factor));
        if (round >= 0) samples[side].push(performance.now() - start);
        if (printed !== `${factor}`) throw new Error(`the program printed ${String(printed)}`);
      }
    }
    return samples;
  }

  const own =
    (language: string, flags: string[] = []): Way =>
    async (source) =>
      (await post("/v1/run", { language, source, flags, optimize: 0, stdin: "1" })).stdout;
  const single =
    (language_id: number): Way =>
    async (source_code) =>
      (await post("/submissions?wait=true", { language_id, source_code, stdin: "1" })).stdout;
  const piston: Way = async (content) => {
    const body = { language: "c", version: "*", files: [{ content }], stdin: "1" };
    return (await post<{ run: Shown }>("/api/v2/execute", body)).run.stdout;
  };
  const batch: Way = async (source_code) => {
    const submissions = Array.from({ length: INPUTS }, (_, index) => ({
      language_id: CLANG.cpp,
      source_code,
      stdin: `${index + 1}`,
    }));
    const tokens = (await post<Shown[]>("/submissions/batch", { submissions })).map(
      ({ token }) => token,
    );
    while ((await get(`/submissions/${tokens.at(-1)}`)).status.id < 3) await sleep(POLL_MS);
    const { submissions: all } = await get<{ submissions: Shown[] }>(
      `/submissions/batch?tokens=${tokens.join()}`,
    );
    return all.every(({ status }) => status.id === 3) && all[0]?.stdout;
  };

  reportTimes(
    "Judge0: small C, compile and run",
    "`/v1/run`",
    await race("c", 100, { kiln: single(CLANG.c), baseline: own("c") }),
    1.1,
  );
  const hasGcc = (await get<{ id: string }[]>("/v1/languages")).some(({ id }) => id === "c-gcc");
  const samePiston = own(hasGcc ? "c-gcc" : "c", ["-std=c11"]);
  reportTimes(
    "Piston: small C, compile and run",
    "`/v1/run`",
    await race("c", 100, { kiln: piston, baseline: samePiston }),
    1.1,
  );

  const samples = await race("cpp", 30, { kiln: batch, baseline: single(CLANG.cpp) });
  const target =
    ALLOWANCE.factor + (INPUTS * ALLOWANCE.msPerInput) / quantile(samples.baseline, 0.5);
  reportTimes(
    `Judge0: a batch of one C++ source and ${INPUTS} inputs`,
    `one submission; the target is ${ALLOWANCE.factor}x that, plus ${ALLOWANCE.msPerInput} ms for each input`,
    samples,
    Math.floor(100 * target) / 100,
  );
  connection.close();
}
