// A launcher for runs, which starts each sandbox ahead of its run. See lane-policy.ts for what is inside.

import * as fs from "node:fs";
import type { Cgroups, Group } from "./cgroups.ts";
import { HUGE_BYTES, laneLayout, TIME, type View } from "./lane-policy.ts";
import { SandboxError } from "./launch.ts";
import { Launcher, START_MS } from "./launcher.ts";
import { seccompFilter } from "./seccomp.ts";
import {
  createFolder,
  createStagingFolder,
  emptyFolder,
  removeFile,
  type SharedFile,
  stage,
} from "./staging.ts";

/** Beneath the lane's folder. */
export const FILES = "files";

export class Lane {
  readonly view: View;
  /** What a run sees as /kiln. */
  readonly folder = createStagingFolder();
  readonly #cgroups: Cgroups | undefined;
  readonly #launcher: Launcher;
  #group: Group | undefined;
  #ready: Promise<void>;
  #staged = "";
  #script = "";
  #heard = "";
  #isClosed = false;
  #listener: ((message: string | SandboxError) => void) | undefined;

  constructor(view: View, cgroups: Cgroups | undefined) {
    this.view = view;
    this.#cgroups = cgroups;
    this.#launcher = new Launcher(this.folder, laneLayout(view, this.folder, cgroups));
    this.#launcher.listener = {
      onSaid: (text) => this.#onSaid(text),
      onGone: (fault) => this.#listener?.(fault),
    };
    this.#ready = this.#start();
    this.#ready.catch(() => {});
  }

  /** Resolves once a sandbox waits for its run. */
  async whenReady(): Promise<void> {
    await this.#ready;
    if (this.#launcher.fault) throw this.#launcher.fault;
  }

  /** The cgroup of the sandbox that waits or runs. */
  get group(): Group | undefined {
    return this.#group;
  }

  /** Process 1 of that sandbox. */
  readonly init = (): number | undefined => this.#launcher.init();

  /** A run finds these files and no others. The tests of one program find them in place. */
  hold(files: readonly SharedFile[]): void {
    const wanted = JSON.stringify(files.map(({ name, content }) => [name, content.key]));
    if (wanted === this.#staged) return;
    this.#staged = "";
    emptyFolder(`${this.folder}/${FILES}`);
    stage(`${this.folder}/${FILES}`, files);
    this.#staged = wanted;
  }

  /** Resolves with what GNU time said, once every process of the run is gone. */
  start(script: string): Promise<string> {
    // The script is sent as a file because the shell reads a socket one byte at a time.
    if (script !== this.#script) {
      removeFile(`${this.folder}/script`);
      stage(this.folder, [{ name: "script", content: Buffer.from(script) }]);
      this.#script = script;
    }
    return this.#ask("go");
  }

  /** Starts the next sandbox, once the last one's result has been dealt with: that may close the lane. */
  renew(): this {
    this.#ready = new Promise(setImmediate).then(() =>
      this.#isClosed ? undefined : this.#prepare(),
    );
    this.#ready.catch(() => {});
    return this;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#ready.catch(() => {});
    await this.#launcher.close();
    this.#group?.remove();
  }

  async #start(): Promise<void> {
    if (!fs.existsSync(TIME)) throw new SandboxError(`${TIME} is missing`);
    stage(this.folder, [
      { name: "time", content: fs.readFileSync(TIME) },
      { name: "filter", content: seccompFilter(HUGE_BYTES) },
    ]);
    fs.chmodSync(`${this.folder}/time`, 0o111);
    createFolder(`${this.folder}/${FILES}`);
    await this.#launcher.started;
    if (this.#launcher.pid !== undefined) await this.#cgroups?.admit(this.#launcher.pid);
    await this.#prepare();
  }

  #onSaid(text: string): void {
    this.#heard += text;
    if (!/^(ready|over)\n$/m.test(this.#heard)) return;
    const message = this.#heard;
    this.#heard = "";
    // The sandbox has died while it waited, so the lane would take the next word for a cgroup.
    if (this.#listener) this.#listener(message);
    else this.#launcher.kill();
  }

  async #prepare(): Promise<void> {
    this.#group?.remove();
    this.#group = this.#cgroups?.create();
    const late = setTimeout(() => this.#launcher.kill(), START_MS);
    const said = await this.#ask(this.#group?.name ?? "").finally(() => clearTimeout(late));
    if (said !== "ready\n") throw new SandboxError(said.replace(/over\n$/, "").trim());
  }

  #ask(line: string): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.#launcher.fault) throw this.#launcher.fault;
      this.#listener = (message) => {
        this.#listener = undefined;
        if (message instanceof SandboxError) reject(message);
        else resolve(message);
      };
      this.#launcher.say(line);
    });
  }
}
