// Runs programs, each in a fresh sandbox with fresh accounting.

import { closeSync } from "node:fs";
import { Socket } from "node:net";
import { openPipe } from "./capture.ts";
import { Cgroups } from "./cgroups.ts";
import { Lane } from "./lane.ts";
import { PLAIN_VIEW, type View } from "./lane-policy.ts";
import { SandboxError } from "./launch.ts";
import { Reserve } from "./reserve.ts";
import { Run, type RunResult, type RunSpec } from "./run.ts";
import { liftStackLimit } from "./stack.ts";

export interface Accounting {
  readonly method: "cgroup v1" | "cgroup v2" | "polling";
  /** Why there is no cgroup. */
  readonly reason?: string;
  /** What would make a verdict wrong here. */
  readonly warning?: string | undefined;
}

export interface Conversation {
  readonly results: readonly [RunResult, RunResult];
  /** The index of the one that ended first. */
  readonly first: number;
}

interface Party {
  readonly lane: Lane;
  readonly run: Run;
}

const ATTEMPTS = 3;

export class Runner {
  readonly #idle: Reserve<Lane>;
  readonly #slots: number;
  readonly #mayUseCgroups: boolean;
  #cgroups: Cgroups | undefined;
  #accounting: Promise<Accounting> | undefined;

  /** `slots` is how many runs the caller will have at once. */
  constructor(slots: number, mayUseCgroups: boolean) {
    this.#slots = slots;
    this.#idle = new Reserve(4 * slots + 4, (lane) => lane.close());
    this.#mayUseCgroups = mayUseCgroups;
  }

  /** The first call proves that a sandbox starts, and leaves it waiting. */
  open(view = PLAIN_VIEW): Promise<Accounting> {
    this.#accounting ??= liftStackLimit().then(async (warning) => {
      try {
        return { ...(await this.#chooseAccounting(view)), warning };
      } catch (error) {
        // The fault may be the view's.
        this.#accounting = undefined;
        throw error;
      }
    });
    return this.#accounting;
  }

  /** A second lane for each slot sets up its sandbox while the first one runs. */
  async prepare(view: View, runs: number): Promise<void> {
    if (!this.#idle.isOpen) return;
    await this.open(view);
    const waiting = this.#idle.count(view.id);
    for (let count = waiting; count < Math.min(runs, 2 * this.#slots); count++) {
      this.#keep(new Lane(view, this.#cgroups));
    }
  }

  run(spec: RunSpec, signal?: AbortSignal): Promise<RunResult> {
    return this.#withRuns([spec], signal, ([{ run }]) => run.perform());
  }

  /** Joins each program's stdout to the other's stdin. `settles` says if one's end makes the other moot. */
  converse(
    specs: readonly [RunSpec, RunSpec],
    settles: (index: number, result: RunResult) => boolean,
    signal?: AbortSignal,
  ): Promise<Conversation> {
    return this.#withRuns(specs, signal, async (parties) => {
      // Kiln holds both pipes open, so that neither program learns of the other's end before Kiln
      // does. That makes the order of their ends certain, and spares both a SIGPIPE.
      const pipes = parties.map(({ lane }) => openPipe(`${lane.folder}/stdout`));
      const drains: Socket[] = [];
      let first: number | undefined;
      const perform = async (index: 0 | 1): Promise<RunResult> => {
        const [{ run }, { run: partner }] = [parties[index], parties[index ? 0 : 1]];
        let result: RunResult | undefined;
        try {
          result = await run.perform(partner);
          return result;
        } finally {
          first ??= index;
          if (!result || settles(index, result)) partner.stop();
          closeSync(pipes[index]?.writer as number);
          drains.push(new Socket({ fd: pipes[1 - index]?.reader, writable: false }).resume());
        }
      };
      const both = [perform(0), perform(1)] as const;
      await Promise.allSettled(both);
      for (const drain of drains) drain.destroy();
      return { results: await Promise.all(both), first: first ?? 0 };
    });
  }

  get waiting(): number {
    return this.#idle.size;
  }

  async close(): Promise<void> {
    await this.#accounting?.catch(() => {});
    await this.#idle.close();
    this.#cgroups?.close();
  }

  async #chooseAccounting(view: View): Promise<Accounting> {
    let reason = "they are turned off";
    if (this.#mayUseCgroups) {
      try {
        this.#cgroups = await Cgroups.open();
        this.#keep(await this.#readyLane(view));
        return { method: `cgroup v${this.#cgroups.version}` };
      } catch (error) {
        await this.#idle.settled();
        this.#cgroups?.close();
        this.#cgroups = undefined;
        reason = (error as Error).message;
      }
    }
    this.#keep(await this.#readyLane(view));
    return { method: "polling", reason };
  }

  async #withRuns<const Specs extends readonly RunSpec[], T>(
    specs: Specs,
    signal: AbortSignal | undefined,
    work: (parties: { [Index in keyof Specs]: Party }) => Promise<T>,
  ): Promise<T> {
    await this.open();
    for (let attempt = 1; ; attempt++) {
      signal?.throwIfAborted();
      const parties: Party[] = [];
      const lanes: Lane[] = [];
      const stop = (): void => parties.forEach(({ run }) => run.stop());
      let result: T;
      try {
        for (const { view } of specs) lanes.push(await this.#readyLane(view));
        parties.push(
          ...lanes.map((lane, index) => ({ lane, run: new Run(lane, specs[index] as RunSpec) })),
        );
        signal?.addEventListener("abort", stop);
        if (signal?.aborted) stop();
        result = await work(parties as Parameters<typeof work>[0]);
      } catch (error) {
        for (const lane of lanes) this.#idle.discard(lane);
        // A lane may have been killed or cleaned away, which is no reason to fail the job.
        const isPassing = error instanceof SandboxError || "syscall" in (error as Error);
        if (isPassing && attempt < ATTEMPTS) continue;
        throw error;
      } finally {
        signal?.removeEventListener("abort", stop);
      }
      for (const lane of lanes) this.#keep(lane.renew());
      signal?.throwIfAborted();
      return result;
    }
  }

  async #readyLane(view: View): Promise<Lane> {
    const waiting = this.#idle.take(view.id);
    const lane = waiting ?? new Lane(view, this.#cgroups);
    try {
      await lane.whenReady();
      return lane;
    } catch (error) {
      this.#idle.discard(lane);
      if (waiting) return this.#readyLane(view);
      throw error;
    }
  }

  #keep(lane: Lane): void {
    this.#idle.keep(lane.view.id, lane);
  }
}
