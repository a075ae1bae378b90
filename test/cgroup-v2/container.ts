// Checks under a real Docker engine that the worker's options in docker-compose.yml are enough for
// the sandbox, and that it needs each of them. The guest's own files stand in for the image.

import assert from "node:assert/strict";
import { execSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parse } from "yaml";

interface Worker {
  readonly security_opt: readonly string[];
  readonly cap_drop: readonly string[];
  readonly tmpfs: readonly string[];
}

process.chdir("/opt/kiln");
const worker: Worker = parse(readFileSync("docker-compose.yml", "utf8"), { merge: true }).services
  .worker;

function statusOf(options: readonly string[], command: string): number | null {
  const args = [
    ["run", "--rm", "--init", "--network=none", "--user=10001:10001", "--workdir=/opt/kiln"],
    ["/usr", "/opt/kiln", "/var/lib/dpkg"].map((path) => `--volume=${path}:${path}:ro`),
    worker.cap_drop.map((each) => `--cap-drop=${each}`),
    worker.tmpfs.map((each) => `--tmpfs=${each}`),
    options.map((each) => `--security-opt=${each}`),
    ["--env=KILN_DATA_DIR=/tmp/data", "stand-in", "sh", "-c", command],
  ];
  return spawnSync("docker", args.flat(), { stdio: "inherit" }).status;
}

execSync("systemctl start docker && tar -C / -c bin lib lib64 etc | docker import - stand-in");
const PROBE = "node test/cgroup-v2/probe.js polling";
assert.equal(statusOf(worker.security_opt, `${PROBE} && dist/kiln.js doctor`), 0);
for (const option of worker.security_opt.filter((each) => !each.startsWith("no-new-privileges"))) {
  console.log(`without ${option}`);
  const others = worker.security_opt.filter((each) => each !== option);
  assert.equal(statusOf(others, `${PROBE} 2>&1 | grep 'SandboxError: bwrap'`), 0);
}
execSync("systemctl stop docker.socket docker containerd");
