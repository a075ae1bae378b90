// What is still starting when Kiln ends must not stay behind.

import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { PLAIN_VIEW } from "../../src/sandbox/lane-policy.ts";
import { launch } from "../../src/sandbox/launch.ts";
import { SCRATCH, SHELL } from "../../src/sandbox/policy.ts";
import { Runner } from "../../src/sandbox/runner.ts";
import { ToolLauncher } from "../../src/sandbox/tool-launcher.ts";

vi.mock("../../src/sandbox/launch.ts", { spy: true });
afterEach(() => vi.clearAllMocks());

test("a launcher that was told to start a tool ends by itself once Kiln is gone", async () => {
  const spec = {
    id: "reader",
    command: [SHELL, "-c", `read _ <${SCRATCH}/a; read _ <${SCRATCH}/b`],
    gates: ["a", "b"],
    readOnly: [],
    env: {},
    limits: { cpuSeconds: 9, memoryMiB: 64, stackMiB: 8, scratchMiB: 1, processes: 4, logKiB: 1 },
  };
  const launcher = new ToolLauncher(spec);
  onTestFinished(() => launcher.close());
  await launcher.started;
  launcher.load(spec);
  launcher.say("go");
  vi.mocked(launch).mock.results[0].value.stdio[3].destroy();
  await expect.poll(() => launcher.fault).toBeDefined();
});

test("a runner that is closed starts nothing ahead", async () => {
  const runner = new Runner(1, false);
  await runner.close();
  await runner.prepare(PLAIN_VIEW, 1);
  expect(launch).not.toHaveBeenCalled();
});
