import { expect, onTestFinished, test } from "vitest";
import { PLAIN_VIEW } from "../../src/sandbox/lane-policy.ts";
import { Runner } from "../../src/sandbox/runner.ts";

function open() {
  const runner = new Runner(2, true);
  onTestFinished(() => runner.close());
  return runner;
}

test("the lane that proves the sandbox is the one that the first run needs", async () => {
  const runner = open();
  await runner.prepare({ id: "own", readOnly: [], hasProc: true }, 1);
  expect(runner.waiting).toBe(1);
});

test("a first view that cannot be mounted spoils neither later runs nor their accounting", async () => {
  const runner = open();
  const broken = { id: "broken", readOnly: ["/usr/no-such-folder"], hasProc: false };
  await expect(runner.prepare(broken, 1)).rejects.toThrow("no-such-folder");
  expect(await runner.open(PLAIN_VIEW)).toEqual(await open().open());
});
