// What the files for Docker and systemd promise. scripts/test-cgroup-v2.sh starts them for real.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { KILN, ROOT, run, temporaryFolder } from "../support/kiln.ts";
import { COMPOSE, configure, readServices, type Service, type Services } from "./compose-file.ts";

const SECRETS = "REDIS_PASSWORD=one\nS3_SECRET=two\n";
const read = (path: string) => readFileSync(join(ROOT, path), "utf8");

describe.skipIf(!COMPOSE)("docker-compose.yml", () => {
  let services: Services;
  const having = (wanted: (service: Service) => unknown) =>
    Object.entries(services).flatMap(([name, service]) => (wanted(service) ? name : []));

  beforeAll(async () => {
    services = await readServices(SECRETS);
  });

  test.each([
    ["S3_SECRET=two", "REDIS_PASSWORD"],
    ["REDIS_PASSWORD=one", "S3_SECRET"],
    ["REDIS_PASSWORD=\nS3_SECRET=two", "REDIS_PASSWORD"],
  ])("has no default secret: %j lacks %s", async (dotEnv, name) => {
    const { status, stderr } = await configure(dotEnv);
    expect(status).not.toBe(0);
    expect(stderr).toContain(`${name} is missing a value: set it in .env`);
  });

  test("publishes the API alone, on loopback", () => {
    expect(having(({ ports, network_mode }) => ports ?? network_mode)).toEqual(["api"]);
    expect(services.api.ports).toMatchObject([{ host_ip: "127.0.0.1", published: "8080" }]);
  });

  test("gives no container a privilege, a device or a folder of the host", () => {
    expect(having((each) => each.privileged ?? each.cap_add ?? each.devices ?? each.pid)).toEqual(
      [],
    );
    expect(having(({ cap_drop }) => `${cap_drop}` !== "ALL")).toEqual([]);
    expect(
      having(({ volumes = [] }) => volumes.some(({ type }: any) => type !== "volume")),
    ).toEqual([]);
    expect(having(({ security_opt }) => `${security_opt}` !== "no-new-privileges=true")).toEqual([
      "worker",
    ]);
    expect(services.worker.security_opt).toEqual([
      "no-new-privileges=true",
      "seccomp=deploy/seccomp.json",
      "apparmor=unconfined",
      "systempaths=unconfined",
    ]);
  });

  test("checks the health of each, and keeps Redis and the store in volumes", () => {
    expect(having(({ healthcheck }) => !healthcheck?.test)).toEqual([]);
    expect(having(({ volumes }) => volumes?.[0].target === "/data")).toEqual(["redis", "store"]);
  });

  test("builds stages that the Dockerfile has", () => {
    const stages = [...read("Dockerfile").matchAll(/^FROM \S+ AS (\S+)/gm)].map(([, name]) => name);
    expect(stages).toContain(services.api.build?.target);
    expect(stages).toContain(services.worker.build?.target);
  });

  test("takes settings from .env, as Windows saves it too", async () => {
    const dotEnv = `\uFEFF${SECRETS}\nWORKERS=3\nPUBLISH=0.0.0.0:81\nKILN_SLOTS=2\n`;
    const { api, worker } = await readServices(dotEnv.replaceAll("\n", "\r\n"));
    expect(api.ports).toMatchObject([{ host_ip: "0.0.0.0", published: "81", target: 8080 }]);
    expect(worker).toMatchObject({
      scale: 3,
      environment: { KILN_SLOTS: "2", KILN_REDIS_URL: "redis://:one@redis:6379" },
    });
  });
});

const ANALYZE = "/usr/bin/systemd-analyze";

test.for(["kiln.service", "kiln-worker.service"])("systemd accepts %s", async (name, { skip }) => {
  skip(!existsSync(ANALYZE), "systemd-analyze is missing");
  const unit = join(temporaryFolder(), name);
  writeFileSync(unit, read(`deploy/${name}`).replace("/opt/kiln/dist/kiln.js", `"${KILN}"`));
  const { status, stderr } = await run(ANALYZE, ["verify", unit]);
  // A misspelt key is only a warning, and the machine's own units may have some too.
  const complaints = stderr.split("\n").filter((line) => line.includes(name));
  expect({ status, complaints }).toEqual({ status: 0, complaints: [] });
});
