// Finds the cgroups beneath which Kiln may make its own.
//
// Invariant: those are the groups that this process is in, so whatever limits Kiln also limits
// its runs. The one exception is a scope that systemd makes for this process on request.

import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export interface CgroupHome {
  readonly version: 1 | 2;
  readonly memory: string;
  readonly cpu: string;
}

/** A v2 group cannot both hold processes and limit its children, so Kiln moves into this one. */
const LEAF = "kiln-processes";
const SYSTEMD_MS = 10_000;
const USER_MANAGER = /\/user@\d+\.service\//;

/** Throws an error that says why there is none. */
export async function findCgroupHome(): Promise<CgroupHome> {
  const [memory, cpu] = [ownGroup("memory"), ownGroup("cpuacct")];
  if (memory && cpu) return { version: 1, memory, cpu };
  const own = ownGroup("");
  if (!own || memory) throw new Error("no mounted cgroups count both memory and CPU time");
  const home = await claim(own);
  return { version: 2, memory: home, cpu: home };
}

/** The folder of this process's group for a v1 controller, or with "" for v2. */
function ownGroup(controller: string): string | undefined {
  const lines = (file: string): string[] =>
    fs.readFileSync(`/proc/self/${file}`, "utf8").split("\n");
  const path = lines("cgroup")
    .map((line) => /^\d+:([^:]*):(.*)/.exec(line))
    .find((match) => match?.[1]?.split(",").includes(controller))?.[2];
  for (const line of lines("mountinfo")) {
    const [, root = "", point = "", type, options = ""] =
      /^(?:\S+ ){3}(\S+) (\S+) .* - (\S+) \S+ (\S+)/.exec(line) ?? [];
    const isIt = controller
      ? type === "cgroup" && options.split(",").includes(controller)
      : type === "cgroup2";
    if (isIt && path?.startsWith(root)) return join(point, path.slice(root.length));
  }
  return undefined;
}

async function claim(own: string): Promise<string> {
  const home = await chooseHome(own);
  if (!words(home, "cgroup.controllers").includes("memory")) {
    throw new Error(`${home} has no memory controller`);
  }
  for (let attempt = 1; !words(home, "cgroup.subtree_control").includes("memory"); attempt++) {
    try {
      if (!isRoot(home)) vacate(home);
      fs.writeFileSync(join(home, "cgroup.subtree_control"), "+memory");
    } catch (error) {
      // A process has begun in between, or is ending and cannot be moved.
      if ((error as NodeJS.ErrnoException).code !== "EBUSY" || attempt === 20) throw error;
      await sleep(5 * attempt);
    }
  }
  return home;
}

async function chooseHome(own: string): Promise<string> {
  // Another process of this server has moved this one, though it may not have finished.
  if (basename(own) === LEAF) return dirname(own);
  return isRoot(own) || !hasSystemd() || (await isDelegated(own)) ? own : askForScope(own);
}

/** The machine's root group may keep its processes. A container's only looks like it. */
function isRoot(group: string): boolean {
  return !fs.existsSync(join(group, "cgroup.type"));
}

function vacate(group: string): void {
  // A recursive mkdir reports a read-only mount as a missing file.
  fs.accessSync(group, fs.constants.W_OK);
  fs.mkdirSync(join(group, LEAF), { recursive: true });
  for (const pid of words(group, "cgroup.procs")) {
    try {
      fs.writeFileSync(join(group, LEAF, "cgroup.procs"), pid);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
    }
  }
}

async function isDelegated(group: string): Promise<boolean> {
  const manager = USER_MANAGER.test(group) ? "--user" : "--system";
  const args = [manager, "show", "--property=Delegate", "--value", "--", unitOf(group)];
  return (await call("systemctl", args).catch(() => "")).trim() === "yes";
}

async function askForScope(own: string): Promise<string> {
  // A scope would be outside the service's limits, and would outlive its stop.
  if (unitOf(own).endsWith(".service") && !USER_MANAGER.test(own)) {
    throw new Error(`the service ${unitOf(own)} needs Delegate=yes`);
  }
  const scope = `kiln-${process.pid}.scope`;
  const manager = process.getuid?.() === 0 ? "--system" : "--user";
  const method =
    "org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager StartTransientUnit";
  const properties = `3 PIDs au 1 ${process.pid} Delegate b true CollectMode s inactive-or-failed`;
  await call(
    "busctl",
    `${manager} call ${method} ssa(sv)a(sa(sv)) ${scope} fail ${properties} 0`.split(" "),
  );
  for (const start = performance.now(); performance.now() - start < SYSTEMD_MS; await sleep(5)) {
    const group = ownGroup("");
    if (group && basename(group) === scope) return group;
  }
  throw new Error("systemd did not make a scope in time");
}

/** A unit may be in any slice, and may have groups of its own beneath it. */
function unitOf(group: string): string {
  return group.split("/").findLast((name) => /\.(service|scope)$/.test(name)) ?? basename(group);
}

function hasSystemd(): boolean {
  return fs.existsSync("/run/systemd/system");
}

async function call(program: string, args: readonly string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { timeout: SYSTEMD_MS })).stdout;
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new Error(`systemd gives no cgroup: ${stderr?.trim() || message}`);
  }
}

function words(group: string, file: string): string[] {
  return fs.readFileSync(join(group, file), "utf8").match(/\S+/g) ?? [];
}
