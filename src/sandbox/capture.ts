// Reads what a run writes to its named pipes, up to a limit for all of them together.

import * as fs from "node:fs";
import { Socket } from "node:net";

const { O_RDONLY, O_WRONLY, O_NONBLOCK } = fs.constants;
/** Most runs are over by then, with all of their output still in the pipe. */
const LISTEN_AFTER_MS = 10;
const rest = Buffer.allocUnsafeSlow(64 * 1024);

/** Both ends of a named pipe. While Kiln holds the writing end, its reader sees no end of file. */
export function openPipe(path: string): { reader: number; writer: number } {
  const reader = fs.openSync(path, O_RDONLY | O_NONBLOCK);
  return { reader, writer: fs.openSync(path, O_WRONLY | O_NONBLOCK) };
}

export class Capture {
  readonly #finishers: (() => Buffer)[];
  readonly #onFlood: () => void;
  readonly #maxBytes: number;
  /** How much has been written so far. */
  size = 0;

  constructor(paths: readonly string[], maxBytes: number, onFlood: () => void) {
    this.#maxBytes = maxBytes;
    this.#onFlood = onFlood;
    this.#finishers = paths.map((path) => this.#read(path));
  }

  /** Call this once every process of the run is gone. */
  finish(): Buffer[] {
    return this.#finishers.map((finish) => finish());
  }

  #read(path: string): () => Buffer {
    const { reader, writer } = openPipe(path);
    const chunks: Buffer[] = [];
    const keep = (chunk: Buffer): void => {
      if (this.size < this.#maxBytes) chunks.push(chunk.subarray(0, this.#maxBytes - this.size));
      this.size += chunk.length;
      if (this.size > this.#maxBytes) this.#onFlood();
    };
    let socket: Socket | undefined;
    const listening = setTimeout(() => {
      socket = new Socket({ fd: reader, writable: false }).on("data", keep);
    }, LISTEN_AFTER_MS);
    return () => {
      clearTimeout(listening);
      fs.closeSync(writer);
      try {
        for (let size = fs.readSync(reader, rest); size > 0; size = fs.readSync(reader, rest)) {
          keep(Buffer.from(rest.subarray(0, size)));
        }
      } catch (error) {
        // A writer is left, as when a lane is dying.
        if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      } finally {
        if (socket) socket.destroy();
        else fs.closeSync(reader);
      }
      return Buffer.concat(chunks);
    };
  }
}
