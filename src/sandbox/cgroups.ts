// A fresh cgroup for each run, which limits its memory and counts for its whole process tree.

import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { writeFile } from "node:fs/promises";
import { type CgroupHome, findCgroupHome } from "./cgroup-home.ts";
import { SandboxError } from "./launch.ts";
import { abandonedIn, ownName } from "./leftovers.ts";
import type { Meter, Rusage, Usage } from "./meter.ts";
import { UNPRIVILEGED_ID } from "./policy.ts";

const FILES = {
  1: {
    // A thread that moves itself is spared a lock that takes milliseconds to get.
    join: "tasks",
    limit: "memory.limit_in_bytes",
    swap: "memory.memsw.limit_in_bytes",
    peak: "memory.max_usage_in_bytes",
    kills: "memory.oom_control",
    cpu: "cpuacct.usage",
  },
  2: {
    join: "cgroup.procs",
    limit: "memory.max",
    swap: "memory.swap.max",
    peak: "memory.peak",
    kills: "memory.events",
    cpu: "cpu.stat",
  },
} as const;

const KIND = "kiln";
/** Where the lanes wait, on v2. */
const LANES = "lanes";

export class Cgroups {
  readonly version: 1 | 2;
  readonly memory: string;
  readonly cpu: string;
  /** One for each hierarchy. */
  readonly folders: readonly string[];
  readonly files: (typeof FILES)[1 | 2];
  readonly hasSwap: boolean;
  /** On v2, from Linux 5.19 on. */
  readonly hasPeak: boolean;
  #count = 0;

  static async open(): Promise<Cgroups> {
    return new Cgroups(await findCgroupHome());
  }

  private constructor({ version, memory, cpu }: CgroupHome) {
    const name = ownName(KIND) + randomBytes(3).toString("hex");
    this.version = version;
    this.files = FILES[version];
    this.memory = `${memory}/${name}`;
    this.cpu = `${cpu}/${name}`;
    this.folders = [...new Set([this.memory, this.cpu])];
    for (const home of [memory, cpu]) abandonedIn(home, KIND).forEach(removeTree);
    process.once("exit", this.close);
    // On v2, moving a process needs the right to the group above both places.
    for (const folder of this.folders) create(folder, this.files.join);
    if (version === 2) {
      fs.writeFileSync(`${this.memory}/cgroup.subtree_control`, "+memory");
      fs.mkdirSync(`${this.memory}/${LANES}`);
    }
    this.hasSwap = fs.existsSync(`${this.memory}/${this.files.swap}`);
    this.hasPeak = fs.existsSync(`${this.memory}/${this.files.peak}`);
  }

  /** Lets the process's future children join groups. */
  async admit(pid: number): Promise<void> {
    if (this.version === 2) await writeFile(`${this.memory}/${LANES}/cgroup.procs`, `${pid}`);
  }

  create(): Group {
    return new Group(this, `${++this.#count}`);
  }

  readonly close = (): void => {
    process.off("exit", this.close);
    this.folders.forEach(removeTree);
  };
}

export class Group implements Meter {
  readonly name: string;
  readonly intervalMs = 20;
  readonly #parent: Cgroups;
  #limitKiB = 0;

  constructor(parent: Cgroups, name: string) {
    this.#parent = parent;
    this.name = name;
    for (const folder of parent.folders) create(`${folder}/${name}`, parent.files.join);
  }

  limitMemory(kiB: number): this {
    const { memory, files, version, hasSwap } = this.#parent;
    this.#limitKiB = kiB;
    fs.writeFileSync(`${memory}/${this.name}/${files.limit}`, `${kiB}K`);
    // v1 limits memory and swap together, and v2 swap alone.
    if (hasSwap)
      fs.writeFileSync(`${memory}/${this.name}/${files.swap}`, version === 1 ? `${kiB}K` : "0");
    return this;
  }

  sample(): Usage {
    const { memory, cpu, files, version, hasPeak } = this.#parent;
    const number = (folder: string, file: string, pattern = /(\d+)/): number =>
      Number(pattern.exec(fs.readFileSync(`${folder}/${this.name}/${file}`, "utf8"))?.[1] ?? 0);
    return {
      cpuMs: number(cpu, files.cpu) / (version === 1 ? 1e6 : 1e3),
      memoryKiB: hasPeak ? Math.ceil(number(memory, files.peak) / 1024) : 0,
      isOutOfMemory: number(memory, files.kills, /^oom_kill (\d+)/m) > 0,
    };
  }

  total({ residentKiB }: Rusage): Usage {
    const usage = this.sample();
    if (!this.#parent.hasPeak) return { ...usage, memoryKiB: residentKiB };
    if (usage.isOutOfMemory && usage.memoryKiB < 0.9 * this.#limitKiB) {
      throw new SandboxError(
        "the machine ran out of memory, and killed a run that was within its limit",
      );
    }
    return usage;
  }

  remove(): void {
    for (const folder of this.#parent.folders) removeGroup(`${folder}/${this.name}`);
  }
}

function create(folder: string, join: string): void {
  fs.mkdirSync(folder);
  if (UNPRIVILEGED_ID === undefined) return;
  fs.chmodSync(folder, 0o755);
  fs.chownSync(`${folder}/${join}`, UNPRIVILEGED_ID, UNPRIVILEGED_ID);
}

function removeTree(folder: string): void {
  const entries = fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  for (const entry of entries) if (entry.isDirectory()) removeGroup(`${folder}/${entry.name}`);
  removeGroup(folder);
}

function removeGroup(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch {
    // It is gone, or its processes are still dying and the next Kiln will remove it.
  }
}
