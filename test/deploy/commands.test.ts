// Runs the commands and health checks of docker-compose.yml outside Docker. Only what a container
// would give them is changed: every host is loopback, and each port and /data is one of the test's.

import { randomBytes } from "node:crypto";
import { existsSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Cluster, freePort, NO_WEED, Part, WEED } from "../support/cluster.ts";
import { client } from "../support/http.ts";
import { type Env, environment, KILN, run } from "../support/kiln.ts";
import { COMPOSE, readServices, type Service } from "./compose-file.ts";

const HAS_CURL = existsSync("/usr/bin/curl");
if (!WEED) console.warn(NO_WEED);
if (!HAS_CURL) console.warn("curl is missing, so the compose file's commands are not run.");

const STORE_PORTS = { master: 9333, volume: 8080, filer: 8888, s3: 8333 };

class Container extends Part {
  readonly #env: Env;
  readonly #check: string[];

  /** `image` is the environment that the Dockerfile gives. */
  constructor(service: Service, ports: Env, options: string[], image: Env = {}) {
    const here: Service = JSON.parse(
      JSON.stringify(service)
        .replace(/\b\d{4}\b/g, (number) => ports[number] ?? number)
        .replace(/(?<=@)(redis|store)|0\.0\.0\.0/g, "127.0.0.1")
        .replaceAll("/data", "."),
    );
    const entrypoint = here.build ? [KILN] : (here.entrypoint ?? []);
    const [program = "", ...args] = [...entrypoint, ...here.command, ...options];
    const env = { ...image, ...here.environment };
    super([program === "weed" ? `${WEED}` : program, ...args], env, () =>
      sleep(250).then(() => this.isHealthy()),
    );
    const [kind, ...words] = here.healthcheck.test;
    this.#check = kind === "CMD" ? words : ["sh", "-c", ...words];
    this.#env = { ...env, KILN_DATA_DIR: join(this.folder, "data") };
  }

  async isHealthy(): Promise<boolean> {
    return (await this.exec(this.#check)).status === 0;
  }

  exec([program = "", ...args]: string[]) {
    return run(program, args, { env: environment(this.#env) });
  }
}

describe.skipIf(!COMPOSE || !WEED || !HAS_CURL)("the services of docker-compose.yml", () => {
  const cluster = new Cluster();
  const ports: Env = {};
  const sockets: string[] = [];
  const PROGRAM = { language: "c", source: 'int puts(const char *); int main() { puts("hi"); }' };
  let redis: Container, store: Container, api: Container, workers: Container[];
  let http: ReturnType<typeof client>;
  let url: string;

  beforeAll(async () => {
    const secret = () => randomBytes(24).toString("hex");
    const services = await readServices(`REDIS_PASSWORD=${secret()}\nS3_SECRET=${secret()}`);
    for (const port of [6379, ...Object.values(STORE_PORTS)]) ports[port] = `${await freePort()}`;
    const further = [];
    for (const [name, port] of Object.entries(STORE_PORTS)) {
      const grpc = await freePort();
      further.push(`-${name}.port.grpc=${grpc}`);
      sockets.push(`${name}-${ports[port]}`, `${name}-grpc-${grpc}`);
    }
    const apiPort = `${await freePort()}`;
    url = `http://127.0.0.1:${apiPort}`;
    redis = new Container(services.redis, ports, ["--bind", "127.0.0.1"]);
    store = new Container(services.store, ports, further);
    const image = { KILN_WORKERS: "0", KILN_LLVM_DIR: "/nowhere" };
    api = new Container(services.api, { ...ports, 8080: apiPort }, [], image);
    workers = [1, 2].map(() => new Container(services.worker, ports, [], { KILN_SLOTS: "1" }));
    cluster.parts.push(redis, store, api, ...workers);
  });

  afterAll(async () => {
    await cluster.stop();
    for (const name of sockets) rmSync(`/tmp/seaweedfs-${name}.sock`, { force: true });
  });

  test("are unhealthy until they start, and then run a program", async () => {
    const health = await Promise.all(
      [redis, store, api, ...workers].map((each) => each.isHealthy()),
    );
    expect(health).toEqual([false, false, false, false, false]);

    await Promise.all([redis.start(), store.start()]);
    const added = await api.exec([KILN, "keys", "add", "me", "--role", "admin"]);
    expect(added.status, added.stderr).toBe(0);
    http = client({ url }, added.stdout.trim());
    await api.start();
    expect((await http.send("/readyz")).status).toBe(503);

    await Promise.all(workers.map((each) => each.start()));
    expect((await http.json(http.send("/readyz"))).body).toMatchObject({ workers: 2 });
    expect((await http.post("/v1/run", PROGRAM)).body).toMatchObject({ stdout: "hi\n" });
  });

  test("each ask for their secret", async () => {
    const asked = await run("redis-cli", ["-p", `${ports[6379]}`, "dbsize"]);
    expect(asked.stdout).toContain("NOAUTH");
    expect((await fetch(`http://127.0.0.1:${ports[8333]}/kiln/kept/secret`)).status).toBe(403);
    expect((await client({ url }).post("/v1/run", PROGRAM)).status).toBe(401);
  });

  test("keep a job and its artifact when Redis and the API are killed", async () => {
    const { body } = await http.compile({ ...PROGRAM, emit: "object" });
    await Promise.all([redis.stop(), api.stop()]);
    await redis.start();
    await api.start();
    await http.reaches(body.id, "done");
    const artifact = await http.send(`/v1/artifacts/${body.artifact.sha256}`);
    expect((await artifact.arrayBuffer()).byteLength).toBe(body.artifact.size);
  });

  test("do not take a worker's old heartbeat for health", async () => {
    const [worker] = workers as [Container];
    await worker.stop("SIGTERM");
    const past = new Date(Date.now() - 15_000);
    utimesSync(join(worker.folder, "data/heartbeat"), past, past);
    expect(await worker.isHealthy()).toBe(false);
  });
});
