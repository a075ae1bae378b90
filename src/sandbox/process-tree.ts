// What /proc says about a process and its descendants. Any of them may end at any moment.

import { readdirSync, readFileSync } from "node:fs";

/** Linux gives these times in hundredths of a second on every architecture. */
const MS_PER_TICK = 10;

function unlessGone<T>(look: () => T, nothing: T): T {
  try {
    return look();
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return nothing;
    throw error;
  }
}

function read(path: string): string {
  return unlessGone(() => readFileSync(`/proc/${path}`, "utf8"), "");
}

function threadsOf(pid: number): string[] {
  return unlessGone(() => readdirSync(`/proc/${pid}/task`), []).map((id) => `${pid}/task/${id}`);
}

export function childrenOf(pid: number): number[] {
  return threadsOf(pid).flatMap(
    (thread) => read(`${thread}/children`).match(/\d+/g)?.map(Number) ?? [],
  );
}

export function descendantsOf(pid: number): number[] {
  return childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** The fields from the state on. */
function statOf(path: string): string[] {
  const stat = read(`${path}/stat`);
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

/** Its own, and that of the children which it has waited for. */
export function cpuMsOf(pid: number): number {
  return (
    MS_PER_TICK *
    statOf(`${pid}`)
      .slice(11, 15)
      .reduce((sum, ticks) => sum + Number(ticks), 0)
  );
}

/** Whether it or a descendant is running, or waits only for a core. */
export function hasRunnableThread(pid: number): boolean {
  return (
    threadsOf(pid).some((thread) => statOf(thread)[0] === "R") ||
    childrenOf(pid).some(hasRunnableThread)
  );
}

export interface ResidentKiB {
  readonly own: number;
  readonly files: number;
  /** Shared memory, and files on a tmpfs. */
  readonly shared: number;
}

export function residentOf(pid: number): ResidentKiB {
  // The first thread may have ended before the others, and then tells nothing.
  let status = "";
  for (const thread of threadsOf(pid)) {
    status = read(`${thread}/status`);
    if (status.includes("\nRssAnon")) break;
  }
  const kiB = (field: string): number =>
    Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(status)?.[1] ?? 0);
  return { own: kiB("RssAnon") + kiB("VmSwap"), files: kiB("RssFile"), shared: kiB("RssShmem") };
}

export function kill(pid: number): void {
  unlessGone(() => process.kill(pid, "SIGKILL"), true);
}
