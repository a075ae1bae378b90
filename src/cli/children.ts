// The processes that `kiln serve` starts, restarts and stops.
//
// Each has a process group of its own, so that Ctrl-C reaches only `serve`, which stops them in
// order. Each also ends by itself if `serve` is killed.

import { type ChildProcess, fork, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Logger } from "pino";
import { SOCKET_NAME } from "../jobs/redis.ts";
import type { DataFolder } from "../store/data-folder.ts";
import { installedFile } from "../toolchain/installation.ts";
import { CommandError, EXIT } from "./failure.ts";

const RESTART_MS = 500;

export interface Recipe {
  readonly name: string;
  launch(): ChildProcess;
  ready(child: ChildProcess): Promise<unknown>;
  /** Says why it ended before it was ready. */
  failure(): string;
}

export class Child {
  readonly #recipe: Recipe;
  readonly #log: Logger;
  #process: ChildProcess | undefined;
  #restart: NodeJS.Timeout | undefined;
  #shouldRun = false;

  constructor(recipe: Recipe, log: Logger) {
    this.#recipe = recipe;
    this.#log = log;
  }

  /** Only a child that has once been ready is restarted. */
  async start(): Promise<void> {
    const child = this.#run();
    const failed = once(child, "close").then(() => {
      throw new CommandError(EXIT.kilnFailed, this.#recipe.failure());
    });
    await Promise.race([this.#recipe.ready(child), failed]);
    this.#shouldRun = true;
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.#shouldRun = false;
    clearTimeout(this.#restart);
    if (this.#process?.kill(signal)) await once(this.#process, "exit");
  }

  #run(): ChildProcess {
    this.#process = this.#recipe.launch().once("exit", (status, signal) => {
      if (!this.#shouldRun) return;
      this.#log.error({ child: this.#recipe.name, status, signal }, "a child ended; restarting it");
      this.#restart = setTimeout(() => this.#run(), RESTART_MS);
    });
    return this.#process;
  }
}

export function workerRecipe(slots: number): Recipe {
  const env = { ...process.env, KILN_SLOTS: String(slots) };
  return {
    name: "worker",
    launch: () => fork(installedFile("dist/kiln.js"), ["worker"], { env, detached: true }),
    ready: (worker) => once(worker, "message"),
    failure: () => "a worker could not start",
  };
}

export function redisRecipe(data: DataFolder): Recipe {
  const command = [
    ["--pdeathsig", "TERM"],
    // The lock keeps a second server off the same files.
    ["flock", "--no-fork", "--timeout", "2", join(data.redis, "lock")],
    ["redis-server", "--port", "0", "--unixsocket", SOCKET_NAME, "--unixsocketperm", "600"],
    // With `everysec`, a slow disk makes Redis answer before it has written, and a kill then loses jobs.
    [
      "--appendonly",
      "yes",
      "--appendfsync",
      "no",
      "--save",
      "",
      "--maxmemory-policy",
      "noeviction",
    ],
  ].flat();
  let said = "";
  const listen = (chunk: Buffer): void => void (said = (said + chunk.toString()).slice(-600));
  return {
    name: "redis",
    launch() {
      const redis = spawn("setpriv", command, { cwd: data.redis, detached: true });
      redis.stdout.on("data", listen);
      redis.stderr.on("data", listen);
      return redis;
    },
    ready: (redis) =>
      new Promise((resolve) =>
        redis.stdout?.on("data", () => /ready to accept/i.test(said) && resolve(true)),
      ),
    failure() {
      if (!said.trim())
        return "another Kiln is serving this data folder; give this one its own KILN_DATA_DIR";
      if (said.includes("failed to execute redis-server"))
        return "Redis is not installed. Run `kiln setup`, or set KILN_REDIS_URL to use another.";
      const fix = /append only file|AOF/.test(said)
        ? `Repair that file with redis-check-aof --fix, or delete ${data.redis}, which holds only jobs.`
        : "Run `kiln doctor` for the fix.";
      return `redis-server did not start: ${said.trim()}\n${fix}`;
    },
  };
}
