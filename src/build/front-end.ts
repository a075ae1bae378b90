// Runs Kiln's own compiler where it cannot stall the process: anything but a small source goes to a
// thread that has limits on its heap and time, and can be stopped.

import { once } from "node:events";
import { runInNewContext } from "node:vm";
import { Worker } from "node:worker_threads";
import { QUIET_MS } from "../sandbox/reserve.ts";
import { sizeOf } from "../sandbox/staging.ts";
import { timed } from "../timing.ts";
import { installedFile } from "../toolchain/installation.ts";
import { type Cause, MAX_MEMORY_MIB, MAX_OUTPUT_MIB, timeFor } from "../toolchain/tools.ts";
import { type FrontEndResult, type FrontEndTask, load } from "./front-end-task.ts";
import { BuildStopped } from "./stopped.ts";

/** Without templates the work is linear in the source, so this much takes a few milliseconds. */
const INLINE_BYTES = 16 * 1024;
/** Listing is some eight times as quick, and a command has no other job to hold up. */
const MORE_INLINE_BYTES = 128 * 1024;
/** Nothing but the thread's limits bounds generating, so a command that takes this long starts again there. */
const INLINE_MS = 1000;
/** A thread keeps the heap that it grew, so one that saw a source this large is not used again. */
const RETIRE_BYTES = { source: 2 * 2 ** 20, listing: 16 * 2 ** 20 };

export class FrontEnd {
  readonly #idle: Worker[] = [];
  /** After a busy spell, one warm thread is enough. */
  readonly #quiet = setTimeout(
    () => this.#idle.splice(1).map((thread) => thread.terminate()),
    QUIET_MS,
  ).unref();
  readonly #seconds: number;
  readonly #isShared: boolean;

  /** `isShared` says that the process serves many jobs. */
  constructor(seconds: number, isShared: boolean) {
    this.#isShared = isShared;
    this.#seconds = seconds;
  }

  run(task: FrontEndTask, signal?: AbortSignal): Promise<FrontEndResult> {
    return timed("front-end", () => this.#run(task, signal));
  }

  async #run(task: FrontEndTask, signal: AbortSignal | undefined): Promise<FrontEndResult> {
    if (this.#isQuick(task)) {
      const work = await load(task);
      try {
        return task.generation
          ? runInNewContext("work()", { work }, { timeout: INLINE_MS })
          : work();
      } catch (error) {
        // Deep nesting needs the thread's larger stack.
        const { name, code } = error as NodeJS.ErrnoException;
        if (name !== "RangeError" && code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      }
    }
    return this.#inThread(task, signal);
  }

  #isQuick({ files, templates, generation, listing }: FrontEndTask): boolean {
    if (templates || (generation && this.#isShared)) return false;
    const mayBeMore = listing || !(generation || this.#isShared);
    return sizeOf(files) <= (mayBeMore ? MORE_INLINE_BYTES : INLINE_BYTES);
  }

  async #inThread(task: FrontEndTask, cancelled: AbortSignal | undefined): Promise<FrontEndResult> {
    const time = timeFor(task.files, this.#seconds);
    const stopped = (cause: Cause): BuildStopped =>
      new BuildStopped(cause, task.files[0]?.name ?? "", time);
    const thread = this.#idle.pop() ?? startThread();
    const late = AbortSignal.timeout(1000 * time.wallSeconds);
    const signal = cancelled ? AbortSignal.any([cancelled, late]) : late;
    let result: FrontEndResult | undefined;
    try {
      thread.ref();
      thread.postMessage(task);
      [result] = (await once(thread, "message", { signal })) as [FrontEndResult];
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (late.aborted) throw stopped("wall");
      if (code === "ERR_WORKER_OUT_OF_MEMORY") throw stopped("memory");
      if (/^Invalid (string|array) length/.test(message)) throw stopped("file");
      throw error;
    } finally {
      // An idle thread does not keep the process alive.
      thread.unref();
      this.#quiet.refresh();
      const most = RETIRE_BYTES[task.listing ? "listing" : "source"];
      if (result && sizeOf(task.files) < most && !task.templates) this.#idle.push(thread);
      else void thread.terminate();
    }
    if (result.value?.outputs.some(({ length }) => length > MAX_OUTPUT_MIB * 2 ** 20))
      throw stopped("file");
    return result;
  }
}

function startThread(): Worker {
  return new Worker(installedFile("dist/front-end-thread.js"), {
    resourceLimits: { maxOldGenerationSizeMb: MAX_MEMORY_MIB, stackSizeMb: 128 },
  });
}
