// The memory of a tree of processes, from /proc.

import { readdirSync, readFileSync } from "node:fs";

const POLL_MS = 4;

/** Mapped files are left out, or each waiting clang would count LLVM's code again. */
export function memoryMiBOf(pid: number | string): number {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "latin1");
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "latin1").match(/\d+/g) ?? [],
    );
    const own = Number(/^RssAnon:\s*(\d+)/m.exec(status)?.[1] ?? 0) / 1024;
    return children.reduce((sum, child) => sum + memoryMiBOf(child), own);
  } catch {
    // It ended meanwhile.
    return 0;
  }
}

/** Looking takes time, so `work` must not be timed as well. */
export async function peakMiBDuring(pid: number, work: () => Promise<unknown>): Promise<number> {
  let peak = 0;
  const look = (): void => void (peak = Math.max(peak, memoryMiBOf(pid)));
  const timer = setInterval(look, POLL_MS);
  await work().finally(() => clearInterval(timer));
  look();
  return peak;
}
