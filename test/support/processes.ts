// Looks at processes through /proc.

import { readdirSync, readFileSync } from "node:fs";

function read(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

export function statusOf(pid: number): Record<string, string> {
  return Object.fromEntries(
    read(pid, "status")
      .split("\n")
      .map((line) => line.split(/:\s*/)),
  );
}

export function isAlive(pid: number): boolean {
  return /^[^ZX]/.test(statusOf(pid).State ?? "");
}

export function descendantsOf(root: number): { pid: number; command: string }[] {
  const all = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(Number);
  const parents = new Map(all.map((pid) => [pid, Number(statusOf(pid).PPid)]));
  const isBelow = (pid: number): boolean => {
    const parent = parents.get(pid);
    return parent === root || (parent !== undefined && parent > 0 && isBelow(parent));
  };
  return all
    .filter(isBelow)
    .map((pid) => ({ pid, command: read(pid, "cmdline").replaceAll("\0", " ") }));
}
