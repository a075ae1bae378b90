// A small process that starts one fresh sandbox after another, each ahead of its run. Kiln's own
// process is too large to fork for every test. See lane-policy.ts for what is inside.

import { type ChildProcess, execFile } from "node:child_process";
import * as fs from "node:fs";
import type { Socket } from "node:net";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import type { Cgroups, Group } from "./cgroups.ts";
import { HUGE_BYTES, laneArguments, TIME, type View } from "./lane-policy.ts";
import { launch, SandboxError } from "./launch.ts";
import { MKFIFO } from "./policy.ts";
import { childrenOf, kill } from "./process-tree.ts";
import { seccompFilter } from "./seccomp.ts";
import { createStagingFolder, removeFolder, type SharedFile, stage } from "./staging.ts";

/** Beneath the lane's folder. */
export const FILES = "files";
const START_MS = 30_000;

export class Lane {
  readonly view: View;
  /** What a run sees as /kiln. */
  readonly folder = createStagingFolder();
  readonly #cgroups: Cgroups | undefined;
  #group: Group | undefined;
  #pid: number | undefined;
  #control: Socket | undefined;
  #gone: Promise<void> = Promise.resolve();
  #ready: Promise<void>;
  #staged = "";
  #script = "";
  #heard = "";
  #fault: SandboxError | undefined;
  #listener: ((message: string | SandboxError) => void) | undefined;

  constructor(view: View, cgroups: Cgroups | undefined) {
    this.view = view;
    this.#cgroups = cgroups;
    this.#ready = this.#start();
    this.#ready.catch(() => {});
  }

  /** Resolves once a sandbox waits for its run. */
  async whenReady(): Promise<void> {
    await this.#ready;
    if (this.#fault) throw this.#fault;
  }

  /** The cgroup of the sandbox that waits or runs. */
  get group(): Group | undefined {
    return this.#group;
  }

  /** Process 1 of that sandbox. */
  readonly init = (): number | undefined =>
    this.#pid === undefined ? undefined : childrenOf(this.#pid).flatMap(childrenOf)[0];

  /** A run finds these files and no others. The tests of one program find them in place. */
  hold(files: readonly SharedFile[]): void {
    const wanted = JSON.stringify(files.map(({ name, content }) => [name, content.key]));
    if (wanted === this.#staged) return;
    this.#staged = "";
    removeFolder(`${this.folder}/${FILES}`);
    stage(`${this.folder}/${FILES}`, files);
    this.#staged = wanted;
  }

  /** Resolves with what GNU time said, once every process of the run is gone. */
  start(script: string): Promise<string> {
    // The script is sent as a file because the shell reads a socket one byte at a time.
    if (script !== this.#script) {
      fs.rmSync(`${this.folder}/script`, { force: true });
      stage(this.folder, [{ name: "script", content: Buffer.from(script) }]);
      this.#script = script;
    }
    return this.#ask("go");
  }

  /** Starts the next sandbox. */
  renew(): this {
    this.#ready = this.#prepare();
    this.#ready.catch(() => {});
    return this;
  }

  async close(): Promise<void> {
    await this.#ready.catch(() => {});
    this.#kill();
    await this.#gone;
    this.#group?.remove();
    removeFolder(this.folder);
  }

  async #start(): Promise<void> {
    if (!fs.existsSync(TIME)) throw new SandboxError(`${TIME} is missing`);
    stage(this.folder, [
      { name: "time", content: fs.readFileSync(TIME) },
      { name: "filter", content: seccompFilter(HUGE_BYTES) },
    ]);
    fs.chmodSync(`${this.folder}/time`, 0o111);
    const args = laneArguments(this.view, this.folder, this.#cgroups);
    const mounted = [...this.view.readOnly, ...(this.#cgroups?.folders ?? [])];
    const pid = this.#listenTo(launch(args, mounted, ["ignore", "ignore", "pipe", "pipe", "pipe"]));
    const pipes = promisify(execFile)(MKFIFO, ["-m", "666", "stdout", "stderr"], {
      cwd: this.folder,
    });
    await Promise.all([pipes, pid]);
    if (this.#pid !== undefined) await this.#cgroups?.admit(this.#pid);
    await this.#prepare();
  }

  /** Resolves once the lane's process id is known, or never will be. */
  async #listenTo(child: ChildProcess): Promise<void> {
    let complaints = "";
    // A broken pipe means that the lane is ending, which "close" reports.
    const pipe = (fd: number): Socket => (child.stdio[fd] as Socket).on("error", () => {});
    this.#gone = new Promise((resolve) => {
      child.on("error", (error) => (complaints += error.message));
      child.on("close", () => {
        this.#fault = new SandboxError(complaints.trim() || "the sandbox was killed");
        this.#listener?.(this.#fault);
        resolve();
      });
    });
    pipe(2).on("data", (chunk) => (complaints = (complaints + chunk.toString()).slice(0, 4096)));
    this.#control = pipe(3).on("data", (chunk) => {
      this.#heard += chunk.toString();
      if (!/^(ready|over)\n$/m.test(this.#heard)) return;
      const message = this.#heard;
      this.#heard = "";
      // The sandbox has died while it waited, so the lane would take the next word for a cgroup.
      if (this.#listener) this.#listener(message);
      else this.#kill();
    });
    const info = (await json(pipe(4)).catch(() => ({}))) as { "child-pid"?: number };
    this.#pid = info["child-pid"];
  }

  async #prepare(): Promise<void> {
    this.#group?.remove();
    this.#group = this.#cgroups?.create();
    const late = setTimeout(() => this.#kill(), START_MS);
    const said = await this.#ask(this.#group?.name ?? "").finally(() => clearTimeout(late));
    if (said !== "ready\n") throw new SandboxError(said.replace(/over\n$/, "").trim());
  }

  /** The lane is process 1 of the outer sandbox, so all else goes with it. */
  #kill(): void {
    if (this.#pid !== undefined && !this.#fault) kill(this.#pid);
  }

  #ask(line: string): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.#fault) throw this.#fault;
      this.#listener = (message) => {
        this.#listener = undefined;
        if (message instanceof SandboxError) reject(message);
        else resolve(message);
      };
      this.#control?.write(`${line}\n`);
    });
  }
}
