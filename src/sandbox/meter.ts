// What a run has used. A cgroup knows it exactly; without one, /proc is polled.

import { cpuMsOf, descendantsOf, residentOf } from "./process-tree.ts";

export interface Usage {
  readonly cpuMs: number;
  readonly memoryKiB: number;
  readonly isOutOfMemory: boolean;
}

/** What GNU time saw of the first process, and of the children that it waited for. */
export interface Rusage {
  readonly cpuMs: number;
  readonly residentKiB: number;
  readonly faults: number;
}

export interface Meter {
  readonly intervalMs: number;
  /** `init` gives process 1 of the sandbox. */
  sample(init: () => number | undefined): Usage;
  total(rusage: Rusage): Usage;
}

const PAGE_KIB = 4;
/** More than a runtime maps of its own files. */
const LIBRARIES_KIB = 64 * 1024;

export class PollingMeter implements Meter {
  /** A program can take about 10 MiB in this time. */
  readonly intervalMs = 10;
  readonly #limitKiB: number;
  readonly #inputKiB: number;
  #cpuMs = 0;
  #peakKiB = 0;
  #mappedKiB = 0;

  constructor(limitKiB: number, inputKiB: number) {
    this.#limitKiB = limitKiB;
    this.#inputKiB = inputKiB;
  }

  // As in a cgroup, the pages of libraries and of a mapped input are not the program's.
  sample(init: () => number | undefined): Usage {
    const pid = init();
    const processes = pid === undefined ? [] : descendantsOf(pid);
    let [cpuMs, ownKiB] = [pid === undefined ? 0 : cpuMsOf(pid), 0];
    for (const each of processes) {
      const { own, files, shared } = residentOf(each);
      const input = Math.min(shared, this.#inputKiB);
      cpuMs += cpuMsOf(each);
      ownKiB += own + shared - input;
      this.#mappedKiB = Math.max(this.#mappedKiB, files + input);
    }
    return this.#note(cpuMs, ownKiB);
  }

  /**
   * The peak may have come between two samples. It includes mapped files, but those come in by many
   * pages at a time, whereas each page of its own costs a fault, unless it is a huge one.
   */
  total({ cpuMs, residentKiB, faults }: Rusage): Usage {
    const byFaults = Math.min(residentKiB - this.#mappedKiB, PAGE_KIB * faults);
    const atLeast = residentKiB - this.#inputKiB - Math.max(this.#mappedKiB, LIBRARIES_KIB);
    return this.#note(cpuMs, Math.max(byFaults, atLeast));
  }

  #note(cpuMs: number, memoryKiB: number): Usage {
    this.#cpuMs = Math.max(this.#cpuMs, cpuMs);
    this.#peakKiB = Math.max(this.#peakKiB, memoryKiB);
    const isOutOfMemory = this.#peakKiB > this.#limitKiB;
    return { cpuMs: this.#cpuMs, memoryKiB: this.#peakKiB, isOutOfMemory };
  }
}
