// A hard limit on the stack is inherited, and would end deep recursion before the memory limit does.

import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";

let lifted: Promise<string | undefined> | undefined;

/** Lifts it, as root may, once for this process. Gives a warning if it stays. */
export function liftStackLimit(): Promise<string | undefined> {
  return (lifted ??= lift());
}

async function lift(): Promise<string | undefined> {
  const bytes = /^Max stack size +\S+ +(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1];
  if (bytes === undefined) return undefined;
  return promisify(execFile)("prlimit", ["--stack=:unlimited", `--pid=${process.pid}`]).then(
    () => undefined,
    () =>
      `a program's stack can grow only to ${Math.round(Number(bytes) / 2 ** 20)} MiB, the hard limit that Kiln inherited; in its shell, run: sudo prlimit --stack=:unlimited --pid=$$`,
  );
}
