// Watches the processes of a cluster, for their memory and for what they leave behind.

import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import type { Cluster } from "../test/support/cluster.ts";
import { descendantsOf, isAlive } from "../test/support/processes.ts";

export function proportionalMiB(pid: number): number {
  return (
    Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1]) / 1024
  );
}

/** A process id may come round again, but not with the same time of birth. */
function birthOf(pid: number): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ")[19];
  } catch {
    return undefined;
  }
}

export class Remains {
  readonly #cluster: Cluster;
  readonly #births = new Map<number, string | undefined>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Call it just before a kill, while the orphans-to-be can still be told from other processes. */
  noteProcesses(): void {
    for (const { pid } of descendantsOf(process.pid)) this.#births.set(pid, birthOf(pid));
  }

  processes(): number[] {
    const own = new Set(
      descendantsOf(process.pid)
        .filter(({ command }) => command.includes("esbuild"))
        .map(({ pid }) => pid),
    );
    return [...this.#births]
      .filter(([pid, birth]) => !own.has(pid) && isAlive(pid) && birthOf(pid) === birth)
      .map(([pid]) => pid);
  }

  cgroups(): string[] {
    return this.#ours(foldersBelow("/sys/fs/cgroup"));
  }

  files(): string[] {
    return this.#ours([...new Set(["/tmp", tmpdir()])].flatMap((folder) => readdirSync(folder)));
  }

  /** Kiln names each after the process that made it. */
  #ours(names: readonly string[]): string[] {
    const pids = new Set(this.#cluster.parts.flatMap((part) => part.pids));
    return names.filter((name) =>
      pids.has(Number(/^kiln-(?:sandboxes-)?\d+-(\d+)-/.exec(name)?.[1])),
    );
  }
}

function foldersBelow(folder: string): string[] {
  try {
    const folders = readdirSync(folder, { withFileTypes: true }).filter((entry) =>
      entry.isDirectory(),
    );
    return folders.flatMap(({ name }) => [name, ...foldersBelow(`${folder}/${name}`)]);
  } catch {
    // Someone else's group has just gone.
    return [];
  }
}
