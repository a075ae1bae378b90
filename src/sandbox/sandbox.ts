// One command in bubblewrap, started before its work is known.
//
//   Kiln ── bwrap ── supervisor (process 1) ── the command
//
// The command loads, then blocks on reading its first gate. A turn writes that gate and lasts until
// the command opens the next one or ends. Most commands have one gate, and so one turn.

import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { constants } from "node:os";
import { json } from "node:stream/consumers";
import { launch, SandboxError } from "./launch.ts";
import { bubblewrapArguments, FD, type SandboxSpec } from "./policy.ts";
import { kill } from "./process-tree.ts";
import { Scratch } from "./scratch.ts";
import { seccompFilter } from "./seccomp.ts";
import {
  createStagingFolder,
  type InputFile,
  removeFolder,
  type StagedFile,
  stage,
} from "./staging.ts";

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
  readonly wallMs: number;
  /** A file that the command renames into place once it has succeeded. A large process takes long to exit. */
  readonly lastAct?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

const START_MS = 30_000;
const KILLED = 128 + constants.signals.SIGKILL;
const FILE_TOO_LARGE = 128 + constants.signals.SIGXFSZ;

export class Sandbox {
  readonly #spec: SandboxSpec;
  readonly #sources = createStagingFolder();
  readonly #child: ChildProcess;
  readonly #control: Socket;
  readonly #pid: Promise<number | undefined>;
  readonly #gone: Promise<void>;
  #scratch: Scratch | undefined;
  #gate: Socket | undefined;
  #gatesOpened = 0;
  #turnStartedAt = Infinity;
  #log: Buffer[] = [];
  #logBytes = 0;
  #complaints = "";
  #status: number | undefined;
  #logEnded = false;
  #exceeded: Limit | undefined;
  #isGone = false;
  #closing: Promise<void> | undefined;
  #settle: ((outcome: Outcome | SandboxError) => void) | undefined;

  /** Resolves once the command waits at its first gate. */
  static async start(spec: SandboxSpec): Promise<Sandbox> {
    const sandbox = new Sandbox(spec, seccompFilter());
    try {
      const outcome = await sandbox.#nextOutcome(START_MS);
      if (outcome.kind === "waiting") return sandbox;
      throw new SandboxError(
        `${spec.command[0]} did not start: ${outcome.log.trim() || outcome.kind}`,
      );
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  private constructor(spec: SandboxSpec, filter: Buffer) {
    this.#spec = spec;
    const streams = ["ignore", "ignore", "pipe", "pipe", "pipe", "pipe", "pipe"] as const;
    this.#child = launch(bubblewrapArguments(spec, this.#sources), spec.readOnly, streams);
    this.#gone = new Promise((resolve) => {
      this.#child.on("error", (error) => (this.#complaints += error.message));
      this.#child.on("close", () => resolve(this.#onGone()));
    });
    // A broken pipe means that the sandbox is ending, which "close" reports.
    const pipe = (fd: number): Socket => (this.#child.stdio[fd] as Socket).on("error", () => {});
    pipe(FD.seccomp).end(filter);
    pipe(2).on(
      "data",
      (chunk) => (this.#complaints = (this.#complaints + chunk.toString()).slice(0, 4096)),
    );
    pipe(FD.log)
      .on("data", (chunk: Buffer) => this.#onLog(chunk))
      .on("end", () => this.#onEnding({ logEnded: true }));
    this.#control = pipe(FD.control).on("data", (chunk) => this.#onControl(chunk.toString()));
    this.#pid = json(pipe(FD.info)).then(
      (info) => (info as { "child-pid": number })["child-pid"],
      () => undefined,
    );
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
    const stop = (): void => void this.#kill();
    signal?.addEventListener("abort", stop);
    const watcher = lastAct ? this.#scratch?.watch(lastAct, () => this.#onLastAct()) : undefined;
    try {
      stage(this.#sources, files);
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

  /** Reads the regular files beneath a folder that the command left there. */
  takeAll(folder: string): InputFile[] {
    return this.#scratch?.takeAll(folder, this.#spec.limits.scratchMiB * 2 ** 20) ?? [];
  }

  close(): Promise<void> {
    this.#closing ??= this.#kill().then(async () => {
      await this.#gone;
      this.#gate?.destroy();
      this.#scratch?.close();
      this.#scratch = undefined;
      removeFolder(this.#sources);
    });
    return this.#closing;
  }

  #nextOutcome(wallMs: number): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.#exceed("wall"), wallMs);
      this.#settle = (outcome) => {
        clearTimeout(timer);
        this.#settle = undefined;
        if (outcome instanceof SandboxError) reject(outcome);
        else resolve(outcome);
      };
    });
  }

  #onControl(lines: string): void {
    const status = /^exit (\d+)$/m.exec(lines)?.[1];
    if (status) this.#onEnding({ status: Number(status) });
    else this.#onReady().catch((error: Error) => this.#settle?.(new SandboxError(error.message)));
  }

  async #onReady(): Promise<void> {
    const pid = await this.#pid;
    if (pid === undefined || this.#isGone || this.#exceeded) return;
    this.#scratch ??= new Scratch(pid);
    this.#gate = this.#scratch.openGate(this.#spec.gates[this.#gatesOpened++] ?? "");
    if (!this.#gate) throw new Error("the command left its gate");
    this.#control.write("\n");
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

  // The answer does not wait for the kernel to take the namespaces apart.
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

  #onGone(): void {
    this.#isGone = true;
    if (this.#exceeded) this.#status ??= KILLED;
    this.#onEnding({ logEnded: true });
    this.#settle?.(new SandboxError(this.#complaints.trim() || "the sandbox was killed"));
  }

  #exceed(limit: Limit): void {
    this.#exceeded ??= limit;
    void this.#kill();
  }

  /** Kills process 1 rather than bwrap, which then reaps it, so no orphan is left. */
  async #kill(): Promise<void> {
    const pid = await this.#pid;
    const isRunning = this.#child.exitCode === null && this.#child.signalCode === null;
    if (pid !== undefined && isRunning && this.#status === undefined) kill(pid);
  }
}
