// What is started ahead: how long it stays, and how its time is counted.

import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { QUIET_MS, Reserve } from "../../src/sandbox/reserve.ts";
import { watchWallTime } from "../../src/sandbox/wall-time.ts";
import { statusOf } from "../support/processes.ts";

test("after a quiet spell, only the newest of each of the last three kinds waits", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const closed: string[] = [];
  const reserve = new Reserve<string>(6, async (item) => void closed.push(item));
  for (const item of ["a1", "a2", "b1", "c1", "d1", "b2", "d2"]) {
    reserve.keep(item[0], item);
    vi.advanceTimersByTime(QUIET_MS - 1);
  }
  expect(closed).toEqual(["a1"]);
  vi.advanceTimersByTime(1);
  expect(closed.toSorted()).toEqual(["a1", "a2", "b1", "d1"]);
  expect([reserve.take("b"), reserve.take("b")]).toEqual(["b2", undefined]);
  await reserve.close();
  expect(closed.slice(4).sort()).toEqual(["c1", "d2"]);
});

/** All of these share one core. */
function start(niceness: number, script: string) {
  const core = `${Number.parseInt(statusOf(process.pid).Cpus_allowed_list, 10)}`;
  const child = spawn("taskset", ["-c", core, "nice", `-${niceness}`, "dash", "-c", script], {
    timeout: 30_000,
  });
  onTestFinished(() => void child.kill());
  return child.pid as number;
}

const SPIN = "ulimit -t 30; while :; do :; done";

test("wall time counts sleep and work, but not waiting for a core", async () => {
  const pids = [start(0, "exec sleep 30"), start(0, SPIN), start(19, SPIN)];
  // Loading a program may sleep, on the disk.
  await expect.poll(() => pids.map((pid) => statusOf(pid).Name)).toEqual(["sleep", "dash", "dash"]);
  const watched = pids.map((pid) => {
    const onPassed = vi.fn();
    onTestFinished(watchWallTime(() => pid, 500, onPassed));
    return onPassed;
  });
  const [asleep, working, starved] = watched;
  await expect.poll(() => working.mock.calls[0], { timeout: 20_000 }).toEqual([true]);
  await expect.poll(() => asleep.mock.calls[0]).toEqual([true]);
  await sleep(500);
  expect(starved).not.toHaveBeenCalledWith(true);
});
