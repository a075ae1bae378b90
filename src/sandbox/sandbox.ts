// One tool in a fresh sandbox, started before its work is known.
//
// The command loads, then blocks on reading its first gate. A turn writes that gate and lasts until
// the command opens the next one or ends. Most commands have one gate, and so one turn.

import * as fs from "node:fs";
import { Socket } from "node:net";
import { constants } from "node:os";
import { SandboxError } from "./launch.ts";
import { START_MS } from "./launcher.ts";
import { kill } from "./process-tree.ts";
import { Scratch } from "./scratch.ts";
import { type InputFile, type StagedFile, stage } from "./staging.ts";
import type { ToolLauncher } from "./tool-launcher.ts";
import { OWN, type SandboxSpec } from "./tool-policy.ts";
import { watchWallTime } from "./wall-time.ts";

export type Limit = "cpu" | "wall" | "log" | "file";

export type Outcome =
  | { readonly kind: "waiting" }
  /** `status` is as a shell gives it: 128 and up for a signal. */
  | { readonly kind: "exited"; readonly status: number; readonly log: string }
  | { readonly kind: "limit"; readonly limit: Limit; readonly log: string };

export interface Turn {
  readonly files?: readonly StagedFile[] | undefined;
  /** What the command reads from its gate. */
  readonly input: Uint8Array | string;
  /** Without the time that it waits for a core. */
  readonly wallMs: number;
  /** A file that the command renames into place once it has succeeded. A large process takes long to exit. */
  readonly lastAct?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

const { O_RDONLY, O_WRONLY, O_NONBLOCK } = fs.constants;
const KILLED = 128 + constants.signals.SIGKILL;
const FILE_TOO_LARGE = 128 + constants.signals.SIGXFSZ;

export class Sandbox {
  readonly #spec: SandboxSpec;
  readonly #launcher: ToolLauncher;
  readonly #logPipe: Socket;
  readonly #gone: Promise<void>;
  #pid: number | undefined;
  #scratch: Scratch | undefined;
  #gate: Socket | undefined;
  #gatesOpened = 0;
  #turnStartedAt = Infinity;
  #log: Buffer[] = [];
  #logBytes = 0;
  #status: number | undefined;
  #logEnded = false;
  #exceeded: Limit | undefined;
  #isGone = false;
  #onClosed: (() => void) | undefined;
  #closing: Promise<void> | undefined;
  #settle: ((outcome: Outcome | SandboxError) => void) | undefined;

  /** Resolves once the command waits at its first gate. The launcher is then its own until `onClosed`. */
  static async start(
    spec: SandboxSpec,
    launcher: ToolLauncher,
    onClosed: () => void,
  ): Promise<Sandbox> {
    const sandbox = new Sandbox(spec, launcher);
    try {
      const outcome = await sandbox.#nextOutcome(START_MS);
      if (outcome.kind === "waiting") {
        sandbox.#onClosed = onClosed;
        return sandbox;
      }
      throw new SandboxError(
        `${spec.command[0]} did not start: ${outcome.log.trim() || outcome.kind}`,
      );
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  private constructor(spec: SandboxSpec, launcher: ToolLauncher) {
    this.#spec = spec;
    this.#launcher = launcher;
    launcher.load(spec);
    this.#logPipe = new Socket({ fd: this.#openPipe(OWN.log, O_RDONLY), writable: false })
      .on("data", (chunk: Buffer) => this.#onLog(chunk))
      .on("end", () => this.#onEnding({ logEnded: true }));
    this.#gone = new Promise((resolve) => {
      launcher.listener = {
        onSaid: (lines) => {
          const status = /^exit (\d+)$/m.exec(lines)?.[1];
          if (status) resolve(this.#onExit(Number(status)));
          else this.#onReady();
        },
        onGone: (fault) => resolve(this.#onGone(fault)),
      };
    });
    launcher.say("go");
  }

  /** Zero once the command has ended. */
  get turnsLeft(): number {
    const isWaiting = this.#gate && !this.#isGone && this.#status === undefined;
    return isWaiting ? this.#spec.gates.length - this.#gatesOpened + 1 : 0;
  }

  async turn({ files = [], input, wallMs, lastAct, signal }: Turn): Promise<Outcome> {
    signal?.throwIfAborted();
    const gate = this.#gate;
    if (!gate || this.turnsLeft === 0) throw new SandboxError("the sandbox ended while it waited");
    this.#gate = undefined;
    this.#turnStartedAt = performance.now();
    const stop = (): void => this.#kill();
    signal?.addEventListener("abort", stop);
    const watcher = lastAct ? this.#scratch?.watch(lastAct, () => this.#onLastAct()) : undefined;
    try {
      stage(`${this.#launcher.folder}/${OWN.sources}`, files);
      gate.write(input, () => gate.destroy());
      return await this.#nextOutcome(wallMs);
    } finally {
      watcher?.close();
      gate.destroy();
      signal?.removeEventListener("abort", stop);
      signal?.throwIfAborted();
    }
  }

  /** The gate that the next turn will write. */
  get nextGate(): string | undefined {
    return this.#spec.gates[this.#gatesOpened - 1];
  }

  /** Reads and removes a regular file that the command left in the scratch folder. */
  take(name: string): Buffer | undefined {
    return this.#scratch?.take(name);
  }

  /** Reads the regular files beneath a folder that the command left there, if they are within its limits. */
  takeAll(folder: string): InputFile[] | undefined {
    return this.#scratch?.takeAll(folder, this.#spec.limits.scratchMiB * 2 ** 20);
  }

  close(): Promise<void> {
    this.#kill();
    this.#closing ??= this.#gone.then(() => {
      this.#gate?.destroy();
      this.#logPipe.destroy();
      this.#scratch?.close();
      this.#scratch = undefined;
      this.#onClosed?.();
    });
    return this.#closing;
  }

  #nextOutcome(wallMs: number): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      const stopWatching = watchWallTime(
        () => this.#launcher.pid ?? 0,
        wallMs,
        (isOwnDoing) => {
          if (isOwnDoing) return this.#exceed("wall");
          this.#settle?.(new SandboxError("the machine is too busy to finish a compile"));
          this.#kill();
        },
      );
      this.#settle = (outcome) => {
        stopWatching();
        this.#settle = undefined;
        if (outcome instanceof SandboxError) reject(outcome);
        else resolve(outcome);
      };
    });
  }

  #openPipe(name: string, mode: number): number {
    return fs.openSync(`${this.#launcher.folder}/${name}`, mode | O_NONBLOCK);
  }

  #onReady(): void {
    if (this.#exceeded || this.#closing) return;
    try {
      this.#pid ??= this.#launcher.init();
      this.#scratch ??= new Scratch(this.#pid ?? 0);
      const fd = this.#openPipe(`${OWN.gates}/${this.#gatesOpened++}`, O_WRONLY);
      // A command that stops reading breaks the pipe, and its exit status then tells why.
      this.#gate = new Socket({ fd, readable: false }).on("error", () => {});
    } catch (error) {
      return this.#settle?.(new SandboxError((error as Error).message));
    }
    this.#launcher.say("");
    this.#settle?.({ kind: "waiting" });
  }

  #onLog(chunk: Buffer): void {
    const room = this.#spec.limits.logKiB * 1024 - this.#logBytes;
    if (room > 0) this.#log.push(chunk.subarray(0, room));
    this.#logBytes += chunk.length;
    if (chunk.length > room) this.#exceed("log");
  }

  // All of the log is in its pipe by now, and one more turn of the event loop reads it.
  #onLastAct(): void {
    setImmediate(() => setImmediate(() => this.#onEnding({ status: 0, logEnded: true })));
  }

  #onEnding(news: { status?: number; logEnded?: true }): void {
    this.#status ??= news.status;
    this.#logEnded ||= news.logEnded ?? false;
    const status = this.#status;
    if (status === undefined || !this.#logEnded) return;
    const limit = this.#exceeded ?? this.#limitBehind(status);
    const log = Buffer.concat(this.#log).toString();
    if (!limit && status === KILLED)
      this.#settle?.(new SandboxError("the command was killed from outside"));
    this.#settle?.(limit ? { kind: "limit", limit, log } : { kind: "exited", status, log });
  }

  // The kernel enforces the CPU limit with SIGKILL, which cannot come much sooner than the limit
  // itself: the command used only a little of it before this turn.
  #limitBehind(status: number): Limit | undefined {
    const seconds = (performance.now() - this.#turnStartedAt) / 1000;
    if (status === KILLED && seconds >= 0.8 * this.#spec.limits.cpuSeconds) return "cpu";
    return status === FILE_TOO_LARGE ? "file" : undefined;
  }

  #onExit(status: number): void {
    this.#isGone = true;
    this.#onEnding({ status });
  }

  #onGone(fault: SandboxError): void {
    this.#isGone = true;
    if (this.#exceeded) this.#status ??= KILLED;
    this.#onEnding({ logEnded: true });
    this.#settle?.(fault);
  }

  #exceed(limit: Limit): void {
    this.#exceeded ??= limit;
    this.#kill();
  }

  #kill(): void {
    if (this.#isGone) return;
    if (this.#pid === undefined) this.#launcher.kill();
    else kill(this.#pid);
  }
}
