// Checks which accounting Kiln gets in the caller's cgroup, and that a memory limit holds under it.
// It compiles nothing, as each set-up would spend most of its time on that.
//
//   probe.js METHOD [REASON]
//
// STARVED=1 says that the caller's own cgroup has less than 256 MiB.

import assert from "node:assert/strict";
import { PLAIN_VIEW } from "../../src/sandbox/lane-policy.ts";
import { Runner } from "../../src/sandbox/runner.ts";

const [method, reason = ""] = process.argv.slice(2);
const runner = new Runner(1, true);

async function exceededByTouching(miB: number, memoryMiB = 16): Promise<string | undefined> {
  const limits = { cpuMs: 20_000, wallMs: 20_000, memoryMiB, outputKiB: 1, processes: 1 };
  const script = `exec dd if=/dev/zero of=/dev/null bs=${miB}M count=1 status=none`;
  return (await runner.run({ view: PLAIN_VIEW, files: [], script, limits })).exceeded;
}

try {
  const accounting = await runner.open();
  console.log(accounting);
  assert.equal(accounting.method, method);
  assert.ok((accounting.reason ?? "").includes(reason));
  assert.deepEqual(
    [await exceededByTouching(8), await exceededByTouching(64)],
    [undefined, "memory"],
  );
  if (process.env.STARVED) await assert.rejects(exceededByTouching(256, 512), /ran out of memory/);
} finally {
  await runner.close();
}
