// Installs the units of deploy/ as docs/deploying.md says, and uses, kills and stops them.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

const SERVER = "http://127.0.0.1:8080";
/** From the heap, as a static array would be refused before it ran. */
const TOUCHING = `void *malloc(unsigned long);
  int main() { volatile char *a = malloc(64 << 20); for (int i = 0; i < 64 << 20; i += 4096) a[i] = 1; }`;
const SLEEPING = "int sleep(int); int main() { sleep(8); }";

const KILN_AS_SERVICE = `systemd-run --quiet --pipe --wait -p User=kiln -p StateDirectory=kiln \
  -p EnvironmentFile=-/etc/kiln.env -E KILN_DATA_DIR=/var/lib/kiln /opt/kiln/dist/kiln.js`;

const shell = (command: string): string => execSync(command, { encoding: "utf8" }).trim();

async function eventually(what: string, isSo: () => Promise<unknown>): Promise<void> {
  for (let tries = 0; !(await isSo().catch(() => false)); tries++) {
    assert.ok(tries < 120, `never ${what}`);
    await sleep(1000);
  }
}

async function verdictOf(source: string): Promise<string> {
  const response = await fetch(`${SERVER}/v1/run`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ language: "c", source, limits: { memoryMiB: 16, wallMs: 20_000 } }),
  });
  assert.equal(response.status, 200);
  return ((await response.json()) as { verdict: string }).verdict;
}

async function expectJudging(): Promise<void> {
  const readiness = async (): Promise<string> => (await fetch(`${SERVER}/readyz`)).text();
  await eventually("ready on v2", async () => (await readiness()).includes('"cgroup v2"'));
  assert.equal(await verdictOf(TOUCHING), "memory_limit");
}

async function exercise(unit: string): Promise<void> {
  const property = (name: string): string => shell(`systemctl show --value -p ${name} ${unit}`);
  shell(`systemctl start ${unit}`);
  await expectJudging();
  assert.equal(property("NRestarts"), "0", "a run's end by the kernel is no failure of the unit");

  shell(`systemctl kill --kill-who=main --signal=KILL ${unit}`);
  await eventually(
    "restarted",
    async () => property("SubState") === "running" && property("NRestarts") === "1",
  );
  await expectJudging();

  const inHand = verdictOf(SLEEPING);
  await eventually("running", async () => shell("grep -lsa '^/kiln/files/' /proc/[0-9]*/cmdline"));
  shell(`systemctl stop --no-block ${unit}`);
  assert.equal(await inHand, "accepted");
  await eventually("stopped", async () => property("ActiveState") === "inactive");
  assert.deepEqual([property("Result"), property("ControlGroup")], ["success", ""]);
}

try {
  shell("useradd --system --home-dir /var/lib/kiln kiln");
  shell("cp /opt/kiln/deploy/*.service /etc/systemd/system && systemctl daemon-reload");
  await exercise("kiln");

  // In place of a shared Redis and a store, an API without workers uses the worker's folder.
  shell("install -m 600 /dev/null /etc/kiln.env");
  shell(`systemd-run --unit kiln-api -p User=kiln -p CacheDirectory=kiln-worker -E KILN_WORKERS=0 \
    -E KILN_DATA_DIR=/var/cache/kiln-worker /opt/kiln/dist/kiln.js serve`);
  await eventually("alive", async () => (await fetch(`${SERVER}/healthz`)).ok);
  await exercise("kiln-worker");
  shell("systemctl stop kiln-api");

  shell(`${KILN_AS_SERVICE} keys add me --role admin`);
  shell("systemctl start kiln");
  await eventually("closed", async () => (await fetch(`${SERVER}/v1/languages`)).status === 401);
  shell("systemctl stop kiln");

  shell("echo KILN_PORT=http >/etc/kiln.env && systemctl start kiln");
  await eventually("given up", async () => shell("systemctl is-failed kiln"));
  assert.equal(shell("systemctl show --value -p NRestarts kiln"), "0");
} finally {
  console.log(shell("journalctl --no-pager --output cat --unit 'kiln*'"));
}
