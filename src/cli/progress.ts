// A progress bar on stderr. In a log it is a line for each tenth.

import { tell } from "./files.ts";

const WIDTH = 30;

export class Progress {
  readonly #total: number;
  readonly #start = performance.now();
  #done = 0;

  constructor(total: number) {
    this.#total = total;
    if (process.stderr.isTTY) this.#draw();
  }

  advance(): void {
    const tenth = (): number => Math.floor((10 * this.#done) / this.#total);
    const before = tenth();
    this.#done++;
    if (process.stderr.isTTY || tenth() > before) this.#draw();
  }

  close(): void {
    if (process.stderr.isTTY) tell("\n");
  }

  #draw(): void {
    const bar = "#".repeat(Math.floor((WIDTH * this.#done) / this.#total)).padEnd(WIDTH, "-");
    const line = `[${bar}] ${this.#done}/${this.#total} in ${((performance.now() - this.#start) / 1000).toFixed(1)} s`;
    tell(process.stderr.isTTY ? `\r${line}` : `${line}\n`);
  }
}
