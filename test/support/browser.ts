// Debian's Chromium, for the tests and the benchmark of the playground.

import { spawnSync } from "node:child_process";
import { type Browser, chromium } from "playwright-core";

const name = process.env.KILN_CHROMIUM ?? "chromium";
export const CHROMIUM = spawnSync("sh", ["-c", 'command -v "$0"', name]).stdout.toString().trim();
if (!CHROMIUM)
  console.warn(
    "Chromium is missing, so the playground is not driven. scripts/install-tools.sh chromium installs it.",
  );

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}
