// Tells those who follow a grading of its tests, a few at a time. A quick job ends before the first report.

import type { Job } from "bullmq";
import type { Progress } from "../src/jobs/contract.ts";
import type { TestResult } from "../src/judge/results.ts";

const EVERY_MS = 50;

export class TestFeed {
  readonly #job: Job;
  readonly #untold: TestResult[] = [];
  #timer: NodeJS.Timeout | undefined;
  #told = 0;

  constructor(job: Job) {
    this.#job = job;
  }

  readonly add = (test: TestResult): void => {
    this.#untold.push(test);
    // The result has every test, so a report that is lost costs nothing.
    this.#timer ??= setTimeout(() => void this.#report().catch(() => {}), EVERY_MS);
  };

  close(): void {
    clearTimeout(this.#timer);
  }

  #report(): Promise<unknown> {
    this.#timer = undefined;
    const lines = this.#untold.splice(0).map((test) => this.#job.log(JSON.stringify(test)));
    this.#told += lines.length;
    return Promise.all([
      ...lines,
      this.#job.updateProgress({ tests: this.#told } satisfies Progress),
    ]);
  }
}
