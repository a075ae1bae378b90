// Descriptors that Kiln's own parent left open across exec. Neither Node nor bubblewrap closes
// them, so each would be a way out of the sandbox.

import type { StdioOptions } from "node:child_process";
import { openSync, readdirSync, readFileSync } from "node:fs";

const CLOSE_ON_EXEC = 0o2000000;

let inherited: { descriptors: ReadonlySet<number>; nothing: number } | undefined;

/** Extends a child's streams so that it finds /dev/null in the place of each such descriptor. */
export function maskingInherited(streams: readonly ("ignore" | "pipe")[]): StdioOptions {
  inherited ??= {
    descriptors: new Set(readdirSync("/proc/self/fd").map(Number).filter(survivesExec)),
    nothing: openSync("/dev/null", "r"),
  };
  const { descriptors, nothing } = inherited;
  const length = Math.max(streams.length - 1, ...descriptors) + 1;
  return Array.from(
    { length },
    (_, fd) => streams[fd] ?? (descriptors.has(fd) ? nothing : "ignore"),
  );
}

function survivesExec(fd: number): boolean {
  const path = `/proc/self/fdinfo/${fd}`;
  try {
    const flags = /^flags:\s*(\d+)/m.exec(readFileSync(path, "latin1"))?.[1] ?? "0";
    return (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
  } catch (error) {
    // The one through which the list was read, for example, is closed by now.
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw error;
  }
}
