// `kiln setup`, for an installed package, which has no `npm start` to do it.

import { spawnSync } from "node:child_process";
import { installedFile } from "../toolchain/installation.ts";
import { EXIT } from "./failure.ts";

export function setupCommand(): void {
  const script = installedFile("scripts/setup.sh");
  const { status } = spawnSync("/bin/sh", [script, "--system"], { stdio: "inherit" });
  if (status === 0) console.error("Nothing is missing. `kiln doctor` tries it all.");
  else process.exitCode = EXIT.kilnFailed;
}
