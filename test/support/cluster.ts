// The parts of a server on several machines, as processes on loopback that share no folder.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { S3Store } from "../../src/store/s3.ts";
import { type Env, environment, KILN, run, temporaryFolder } from "./kiln.ts";
import { installedTool } from "./tools.ts";

const installed = installedTool("seaweedfs/bin");
export const WEED = [installed, ...(process.env.PATH ?? "").split(delimiter)]
  .map((folder) => join(folder, "weed"))
  .find(existsSync);
export const NO_WEED = "SeaweedFS is missing; scripts/install-tools.sh seaweedfs installs it";

const START_MS = 120_000;

/** A process that can be killed and started again in the same place. */
export class Part {
  readonly folder = temporaryFolder();
  /** Every id that it has had. */
  readonly pids: number[] = [];
  readonly #command: readonly [string, ...string[]];
  readonly #env: Env;
  readonly #isReady: (log: string) => boolean | Promise<boolean>;
  #child: ChildProcess | undefined;

  constructor(
    command: readonly [string, ...string[]],
    env: Env,
    isReady: (log: string) => boolean | Promise<boolean>,
  ) {
    this.#command = command;
    this.#env = env;
    this.#isReady = isReady;
  }

  get pid(): number {
    return this.pids.at(-1) as number;
  }

  log(): string {
    return readFileSync(join(this.folder, "log"), "utf8");
  }

  async start(): Promise<this> {
    const log = openSync(join(this.folder, "log"), "a");
    const earlier = this.log().length;
    const env = environment({ KILN_DATA_DIR: join(this.folder, "data"), ...this.#env });
    // It must not outlive a test that is killed.
    const child = spawn("setpriv", ["--pdeathsig", "KILL", ...this.#command], {
      cwd: this.folder,
      env,
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    this.#child = child;
    this.pids.push(child.pid as number);
    for (
      const deadline = Date.now() + START_MS;
      !(await this.#isReady(this.log().slice(earlier)));
      await sleep(25)
    ) {
      if (child.exitCode !== null || Date.now() > deadline)
        throw new Error(`it did not start: ${this.log().slice(-2000)}`);
    }
    return this;
  }

  signal(signal: NodeJS.Signals): void {
    this.#child?.kill(signal);
  }

  async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    if (this.#child?.kill(signal)) await once(this.#child, "exit");
  }
}

const isListening = (server: Server): Promise<unknown> =>
  once(server, "listening").catch(() => undefined);

/** Ports below those that the kernel hands to clients, so that a part finds its own free when it starts again. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 20_000);
    // An abstract socket keeps every other test off the port, for as long as this process lives.
    if (!(await isListening(createServer().listen(`\0kiln-test-port-${port}`).unref()))) continue;
    const probe = createServer().listen(port, "127.0.0.1");
    if (!(await isListening(probe))) continue;
    await once(probe.close(), "close");
    return port;
  }
}

export class Cluster {
  readonly parts: Part[] = [];
  readonly env: Env = {};
  #storePorts: number[] = [];

  async redis(): Promise<Part> {
    const port = await freePort();
    this.env.KILN_REDIS_URL = `redis://127.0.0.1:${port}`;
    const options = [
      "--bind",
      "127.0.0.1",
      "--port",
      String(port),
      "--appendonly",
      "yes",
      "--appendfsync",
      "no",
      "--save",
      "",
    ];
    return this.#add(
      new Part(["redis-server", ...options], {}, (log) => /ready to accept/i.test(log)),
    );
  }

  async store(): Promise<Part> {
    if (!WEED) throw new Error(NO_WEED);
    const ports = new Map<string, number>();
    for (const name of ["master", "volume", "filer", "s3"]) {
      for (const option of ["port", "port.grpc"]) ports.set(`-${name}.${option}`, await freePort());
    }
    this.#storePorts = [...ports.values()];
    const host = `127.0.0.1:${ports.get("-s3.port")}`;
    this.env.KILN_S3_URL = `http://kiln:not%2Fsecret@${host}/kiln`;
    const options = [
      "-dir=.",
      "-ip=127.0.0.1",
      "-ip.bind=127.0.0.1",
      "-master.telemetry=false",
      "-master.volumeSizeLimitMB=64",
      "-volume.max=64",
      "-s3",
      "-s3.port.iceberg=0",
      "-s3.iam=false",
      ...[...ports].map(([option, port]) => `${option}=${port}`),
    ];
    const env = {
      AWS_ACCESS_KEY_ID: "kiln",
      AWS_SECRET_ACCESS_KEY: "not/secret",
    };
    const bucket = {
      endpoint: `http://${host}/kiln`,
      region: "us-east-1",
      accessKeyId: "kiln",
      secretAccessKey: "not/secret",
    };
    // It answers well before it can store anything.
    const isReady = (): Promise<boolean> =>
      new S3Store(bucket, "")
        .open()
        .then((store) => store.put("probe", "\n"))
        .then(
          () => true,
          () => false,
        );
    return this.#add(new Part([WEED, "-logtostderr", "server", ...options], env, isReady));
  }

  async api(env: Env = {}): Promise<Part & { url: string }> {
    const port = await freePort();
    const settings = { ...this.env, KILN_PORT: String(port), KILN_WORKERS: "0", ...env };
    const part = new Part([process.execPath, KILN, "serve"], settings, (log) =>
      log.includes("listening on"),
    );
    return Object.assign(await this.#add(part), { url: `http://127.0.0.1:${port}` });
  }

  worker(env: Env = {}): Promise<Part> {
    const settings = { ...this.env, KILN_SLOTS: "1", ...env };
    return this.#add(
      new Part([process.execPath, KILN, "worker"], settings, (log) =>
        log.includes('"msg":"ready"'),
      ),
    );
  }

  async keys(...args: string[]): Promise<string> {
    const env = environment({ KILN_DATA_DIR: temporaryFolder(), ...this.env });
    const { status, stdout, stderr } = await run(process.execPath, [KILN, "keys", ...args], {
      env,
    });
    if (status !== 0) throw new Error(stderr);
    return stdout.trim();
  }

  /** The last comes first, and Kiln's own get to clear up. */
  async stop(signal: NodeJS.Signals = "SIGQUIT"): Promise<void> {
    for (const part of this.parts.toReversed()) {
      part.signal("SIGCONT");
      await part.stop(existsSync(join(part.folder, "data")) ? signal : "SIGKILL");
    }
    const isStoresSocket = (name: string): boolean =>
      this.#storePorts.includes(Number(/^seaweedfs-.*-(\d+)\.sock$/.exec(name)?.[1]));
    for (const name of readdirSync("/tmp").filter(isStoresSocket)) rmSync(`/tmp/${name}`);
  }

  #add(part: Part): Promise<Part> {
    this.parts.push(part);
    return part.start();
  }
}
