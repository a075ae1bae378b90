// Keeps sandboxes started ahead, since loading a compiler takes longer than most compiles do.

import { SandboxError } from "./launch.ts";
import type { SandboxSpec } from "./policy.ts";
import { Sandbox } from "./sandbox.ts";

/**
 * Starting a sandbox blocks this process briefly and takes a core for a while. So it waits until
 * nothing runs and the answer has left. Failing that it waits for a free slot, and then no more.
 */
const REFILL_MS = { whenIdle: 3, whenSlotIsFree: 40, whenever: 500 };
/** A sandbox with many turns gets its successor this many turns before its end. */
const TURNS_TO_SPARE = 16;

interface Waiting {
  readonly id: string;
  /** Undefined if it failed to start; whoever needs it then tries again and sees the error. */
  readonly sandbox: Promise<Sandbox | undefined>;
}

export class SandboxPool {
  /** The least recently used come first. */
  readonly #waiting: Waiting[] = [];
  readonly #closing = new Set<Promise<void>>();
  readonly #replaced = new WeakSet<Sandbox>();
  readonly #load: () => number;
  #capacity: number;

  /** With a capacity of 0, each sandbox starts when it is needed. `load` is the share of slots in use. */
  constructor(capacity: number, load: () => number) {
    this.#load = load;
    this.#capacity = capacity;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  prepare(spec: SandboxSpec): void {
    if (this.#capacity === 0) return;
    this.#keep({ id: spec.id, sandbox: Sandbox.start(spec).catch(() => undefined) });
  }

  /** A sandbox that still has turns afterwards is used again, unless `work` closes it. */
  async use<T>(spec: SandboxSpec, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    const waiting = await this.#takeWaiting(spec.id);
    const sandbox = waiting ?? (await Sandbox.start(spec));
    try {
      return await work(sandbox);
    } catch (error) {
      // It may have been killed while it waited, which is no reason to fail the job.
      if (waiting && error instanceof SandboxError) return await this.useOnce(spec, work);
      throw error;
    } finally {
      if (sandbox.turnsLeft > 0) this.#keep({ id: spec.id, sandbox: Promise.resolve(sandbox) });
      else this.#discard(sandbox);
      if (sandbox.turnsLeft <= TURNS_TO_SPARE && !this.#replaced.has(sandbox)) {
        this.#replaced.add(sandbox);
        this.#refill(spec);
      }
    }
  }

  /** For work that is too rare to keep a sandbox waiting for. */
  async useOnce<T>(spec: SandboxSpec, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    const sandbox = await Sandbox.start(spec);
    return work(sandbox).finally(() => this.#discard(sandbox));
  }

  async close(): Promise<void> {
    this.#capacity = 0;
    for (const { sandbox } of this.#waiting.splice(0)) this.#discard(sandbox);
    await Promise.all(this.#closing);
  }

  #refill(spec: SandboxSpec): void {
    const asked = performance.now();
    let wasIdle = false;
    const timer = setInterval(() => {
      const [load, waitedMs] = [this.#load(), performance.now() - asked];
      const isDue =
        (load === 0 && wasIdle) ||
        waitedMs > (load < 1 ? REFILL_MS.whenSlotIsFree : REFILL_MS.whenever);
      wasIdle = load === 0;
      if (!isDue) return;
      clearInterval(timer);
      this.prepare(spec);
    }, REFILL_MS.whenIdle).unref();
  }

  async #takeWaiting(id: string): Promise<Sandbox | undefined> {
    const index = this.#waiting.findIndex((waiting) => waiting.id === id);
    if (index < 0) return undefined;
    const sandbox = await this.#waiting.splice(index, 1)[0]?.sandbox;
    if (sandbox?.turnsLeft) return sandbox;
    this.#discard(sandbox);
    return this.#takeWaiting(id);
  }

  #keep(waiting: Waiting): void {
    this.#waiting.push(waiting);
    if (this.#waiting.length > this.#capacity) this.#discard(this.#waiting.shift()?.sandbox);
  }

  #discard(sandbox: Waiting["sandbox"] | Sandbox | undefined): void {
    const closing: Promise<void> = Promise.resolve(sandbox)
      .then((each) => each?.close())
      .finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
