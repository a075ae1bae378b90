// Keeps sandboxes started ahead, since loading a compiler takes longer than most compiles do.

import { SandboxError } from "./launch.ts";
import { Reserve } from "./reserve.ts";
import { Sandbox } from "./sandbox.ts";
import { ToolLauncher } from "./tool-launcher.ts";
import { layoutKindOf, type SandboxSpec } from "./tool-policy.ts";

/** Loading a tool takes a core for a while, so it waits until nothing runs and the answer has left. */
const REFILL_MS = { whenIdle: 3, atLatest: 40 };
/** A sandbox with many turns gets its successor this many turns before its end. */
const TURNS_TO_SPARE = 16;

export class SandboxPool {
  /** Undefined if it failed to start; whoever needs it then tries again and sees the error. */
  readonly #waiting: Reserve<Promise<Sandbox | undefined>>;
  readonly #launchers: Reserve<ToolLauncher>;
  readonly #replaced = new WeakSet<Sandbox>();
  readonly #slots: number;
  readonly #startsAhead: boolean;
  readonly #isIdle: () => boolean;

  /** `slots` is how many sandboxes the caller will use at once. */
  constructor(slots: number, startAhead: boolean, isIdle: () => boolean) {
    this.#slots = slots;
    this.#isIdle = isIdle;
    this.#startsAhead = startAhead;
    this.#waiting = new Reserve(3 * slots + 3, async (each) => (await each)?.close());
    this.#launchers = new Reserve(3 * slots + 3, (launcher) => launcher.close());
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  /** Starts one more, unless `enough` are waiting. */
  prepare(spec: SandboxSpec, enough: number): void {
    if (!this.#waiting.isOpen || this.#waiting.count(spec.id) >= enough) return;
    this.#waiting.keep(
      spec.id,
      this.#start(spec).catch(() => undefined),
    );
  }

  /** A sandbox that still has turns afterwards is used again, unless `work` closes it. */
  async use<T>(spec: SandboxSpec, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    const waiting = await this.#takeWaiting(spec.id);
    const sandbox = waiting ?? (await this.#start(spec));
    try {
      return await work(sandbox);
    } catch (error) {
      // It may have been killed while it waited, which is no reason to fail the job.
      if (waiting && error instanceof SandboxError) return await this.useOnce(spec, work);
      throw error;
    } finally {
      if (sandbox.turnsLeft > 0) this.#waiting.keep(spec.id, Promise.resolve(sandbox));
      else this.#discard(sandbox);
      if (
        this.#startsAhead &&
        sandbox.turnsLeft <= TURNS_TO_SPARE &&
        !this.#replaced.has(sandbox)
      ) {
        this.#replaced.add(sandbox);
        this.#refill(spec);
      }
    }
  }

  /** For work that is too rare to keep a sandbox waiting for. */
  async useOnce<T>(spec: SandboxSpec, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    const sandbox = await this.#start(spec);
    return work(sandbox).finally(() => this.#discard(sandbox));
  }

  async close(): Promise<void> {
    await this.#waiting.close();
    await this.#launchers.close();
  }

  async #start(spec: SandboxSpec): Promise<Sandbox> {
    const kind = layoutKindOf(spec);
    const used = this.#launchers.take(kind);
    const launcher = used ?? new ToolLauncher(spec);
    try {
      return await Sandbox.start(spec, launcher, () =>
        launcher.empty() ? this.#launchers.keep(kind, launcher) : this.#launchers.discard(launcher),
      );
    } catch (error) {
      this.#launchers.discard(launcher);
      // It may have been killed or cleaned away while it was idle.
      if (used) return this.#start(spec);
      throw error;
    }
  }

  #refill(spec: SandboxSpec): void {
    const asked = performance.now();
    let wasIdle = false;
    const timer = setInterval(() => {
      const isDue = (wasIdle && this.#isIdle()) || performance.now() - asked > REFILL_MS.atLatest;
      wasIdle = this.#isIdle();
      if (!isDue) return;
      clearInterval(timer);
      this.prepare(spec, Math.max(2, this.#slots));
    }, REFILL_MS.whenIdle).unref();
  }

  async #takeWaiting(id: string): Promise<Sandbox | undefined> {
    const waiting = this.#waiting.take(id);
    const sandbox = await waiting;
    if (!waiting || sandbox?.turnsLeft) return sandbox;
    this.#discard(sandbox);
    return this.#takeWaiting(id);
  }

  #discard(sandbox: Sandbox | undefined): void {
    this.#waiting.discard(Promise.resolve(sandbox));
  }
}
