// `npm run soak -- [SEED] [SUBMISSIONS]`: a deadline, with faults, on loopback. It stops by itself.

import { setMaxListeners } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Random, seeded } from "../bench/programs.ts";
import { Kiln } from "../src/client/index.ts";
import { Cluster, type Part } from "../test/support/cluster.ts";
import { proportionalMiB, Remains } from "./remains.ts";
import { Students } from "./students.ts";
import { PROBLEM, problemZip, submissions } from "./submissions.ts";

const [seed = 1, count = 2000] = process.argv.slice(2).map(Number);
const KEYS = 5;
const LONGEST_MS = 180_000 + 400 * count;
const SUBMISSIONS_PER_ROUND = 700;
/** V8 sizes its heap in steps, so memory is flat if the last third peaks no further than this above the second. */
const DRIFT = { share: 0.15, leastSubmissions: 1000 };

interface Victim {
  readonly name: string;
  readonly part: Part;
}

/** In each round every victim is killed once, at evenly spread points of the work. */
async function makeTrouble(
  victims: readonly Victim[],
  students: Students,
  remains: Remains,
  random: Random,
): Promise<void> {
  const rounds = Math.ceil(count / SUBMISSIONS_PER_ROUND);
  const shuffled = (): Victim[] =>
    victims
      .map((victim) => ({ victim, place: random(1000) }))
      .sort((a, b) => a.place - b.place)
      .map(({ victim }) => victim);
  const plan = Array.from({ length: rounds }, shuffled).flat();
  for (const [index, { name, part }] of plan.entries()) {
    while (students.ended < (0.9 * count * (index + 1)) / (plan.length + 1)) await sleep(10);
    console.log(`after ${students.ended} submissions: SIGKILL to ${name}`);
    remains.noteProcesses();
    await part.stop();
    await sleep(random(1500));
    await part.start();
  }
}

/** The peak of each part's memory in the second and in the last third of the work. */
async function watchMemory(parts: readonly Part[], students: Students): Promise<number[][]> {
  const peaks = parts.map(() => [0, 0, 0]);
  for (; students.ended < count; await sleep(250)) {
    const third = Math.floor((3 * students.ended) / count);
    for (const [index, each] of peaks.entries())
      each[third] = Math.max(each[third] ?? 0, proportionalMiB((parts[index] as Part).pid));
  }
  return peaks.map((each) => each.slice(1).map(Math.round));
}

async function soak(cluster: Cluster): Promise<boolean> {
  const random = seeded(seed);
  const [redis] = await Promise.all([cluster.redis(), cluster.store()]);
  const admin = await cluster.keys("add", "teacher", "--role", "admin");
  const keys = await Promise.all(
    Array.from({ length: KEYS }, (_, index) => cluster.keys("add", `class ${index}`)),
  );
  const allowed = { KILN_CALLBACK_ALLOW: "127.0.0.1" };
  const [steadyApi, api] = await Promise.all([cluster.api(allowed), cluster.api(allowed)]);
  const [steadyWorker, ...workers] = await Promise.all([
    cluster.worker(),
    cluster.worker(),
    cluster.worker(),
  ]);
  await new Kiln({ url: api.url, key: admin }).putProblem(PROBLEM, problemZip());

  const students = new Students([steadyApi.url, api.url], keys);
  const remains = new Remains(cluster);
  const victims = [
    { name: "Redis", part: redis },
    { name: "an API", part: api },
    ...workers.map((part) => ({ name: "a worker", part })),
  ];
  const deadline = AbortSignal.timeout(LONGEST_MS);
  setMaxListeners(0, deadline);
  const started = performance.now();
  const [peaks] = await Promise.all([
    watchMemory([steadyApi, steadyWorker], students),
    students.submit(submissions(count, random), deadline),
    makeTrouble(victims, students, remains, random),
  ]);
  console.log(
    `${count} submissions in ${Math.round((performance.now() - started) / 1000)} s, with seed ${seed}`,
  );
  remains.noteProcesses();
  await cluster.stop("SIGTERM");
  await sleep(500);

  const faults = {
    lost: students.lost,
    "wrong verdicts": students.wrong,
    "leftover processes": remains.processes(),
    "leftover cgroups": remains.cgroups(),
    "leftover files": remains.files(),
  };
  for (const [name, found] of Object.entries(faults))
    console.log([`${found.length} ${name}`, ...found.slice(0, 10)].join("\n  "));
  const areFlat = peaks.map(([second = 0, last = 0], index) => {
    const isFlat = last <= second * (1 + DRIFT.share);
    const verdict =
      count < DRIFT.leastSubmissions ? "too short a run to judge" : isFlat ? "flat" : "GROWING";
    console.log(
      `memory of ${index ? "a worker" : "an API"}: ${second} MiB, then ${last} MiB; ${verdict}`,
    );
    return verdict !== "GROWING";
  });
  return areFlat.every(Boolean) && Object.values(faults).every((found) => found.length === 0);
}

if (
  ![seed, count].every((number) => Number.isSafeInteger(number) && number > 0) ||
  count > 100_000
) {
  console.error("usage: npm run soak -- [SEED] [SUBMISSIONS, up to 100000]");
  process.exit(2);
}
const folder = mkdtempSync("/tmp/kiln-soak-");
chmodSync(folder, 0o755);
process.env.KILN_TEST_FOLDER = folder;
const cluster = new Cluster();
const hasPassed = await soak(cluster).finally(() => cluster.stop());
if (hasPassed) rmSync(folder, { recursive: true });
else console.log(`The logs are in ${folder}`);
process.exitCode = hasPassed ? 0 : 1;
