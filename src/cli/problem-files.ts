// A problem on this machine.

import { basename, resolve } from "node:path";
import { plural } from "../compiler/source/wording.ts";
import { PROBLEM_BOUNDS, readProblem } from "../judge/packages/read-problem.ts";
import { readTree, type Tree } from "../judge/packages/tree.ts";
import type { Problem } from "../judge/problem.ts";
import { type Settlement, settle, settled } from "../judge/references.ts";
import { inert } from "../judge/reports/sheet.ts";
import { type Summary, summaryOf } from "../judge/summary.ts";
import { keyOf } from "../store/hash.ts";
import { usageError } from "./failure.ts";
import { reasonOf } from "./files.ts";
import type { Local } from "./local.ts";

export function nameOf(path: string): string {
  return basename(resolve(path)).replace(/\.(zip|kpp)$/i, "");
}

export function readProblemFiles(path: string): Promise<Tree> {
  return readTree(path, PROBLEM_BOUNDS).catch((error: unknown) => {
    throw usageError(`cannot read the problem ${path}: ${reasonOf(error)}`);
  });
}

/** A time limit that was derived is remembered, so that everyone who is graded later gets the same. */
export async function openProblem(
  { judge, cache, signal }: Local,
  path: string,
  timing: "remembered" | "afresh",
  showsNotes: boolean,
): Promise<Problem> {
  const tree = await readProblemFiles(path);
  const unsettled = readProblem(tree);
  const multipliers = judge.languages.all.map(({ timeMultiplier }) => timeMultiplier);
  const files = [...tree.files].map(([name, { key }]) => [name, key]);
  const key = keyOf(judge.builder.tools.toolchain.fingerprint, "settlement", files, multipliers);
  const known = timing === "remembered" ? (cache.record(key) as Settlement | undefined) : undefined;
  const settlement = known ?? (await settle(judge, unsettled, signal));
  if (!known && settlement.isDerived) cache.putRecord(key, settlement);
  const problem = settled(unsettled, settlement);
  describe(nameOf(path), summaryOf(problem), showsNotes ? problem.notes : []);
  return problem;
}

export function describe(
  name: string,
  {
    tests,
    limits,
    checker,
    interactive,
  }: Omit<Summary, "limits"> & { limits: Partial<Summary["limits"]> },
  notes: readonly string[] = [],
): void {
  const how = interactive ? "interactive" : `checked by ${checker}`;
  console.error(
    inert(`${name}: ${plural(tests, "test")}, ${limits.cpuMs} ms, ${limits.memoryMiB} MiB, ${how}`),
  );
  for (const note of notes) console.error(inert(`note: ${note}`).replaceAll("\n", "\n  | "));
}
