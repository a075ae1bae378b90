// Reads what a run writes to its named pipes, up to a limit.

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

export interface CaptureOptions {
  readonly maxBytes: number;
  /** Otherwise the limit is for all pipes together. */
  readonly isForEach?: boolean | undefined;
  /** Reads from the start, as the order between the pipes is only known from when they are read. */
  readonly keepsOrder: boolean;
}

export class Capture {
  readonly #finishers: (() => Buffer)[];
  readonly #onFlood: () => void;
  readonly #options: CaptureOptions;
  readonly #inOrder: Buffer[] = [];
  /** How much has been written so far. */
  size = 0;

  constructor(paths: readonly string[], options: CaptureOptions, onFlood: () => void) {
    this.#options = options;
    this.#onFlood = onFlood;
    this.#finishers = paths.map((path) => this.#read(path));
  }

  /** Call this once every process of the run is gone. */
  finish(): Buffer[] {
    return this.#finishers.map((finish) => finish());
  }

  /** What all pipes gave, in the order in which it was read. */
  interleaved(): Buffer {
    return Buffer.concat(this.#inOrder);
  }

  #read(path: string): () => Buffer {
    const { reader, writer } = openPipe(path);
    const chunks: Buffer[] = [];
    const { maxBytes, isForEach, keepsOrder } = this.#options;
    let ownSize = 0;
    const keep = (chunk: Buffer): void => {
      const room = maxBytes - (isForEach ? ownSize : this.size);
      if (room > 0) for (const list of [chunks, this.#inOrder]) list.push(chunk.subarray(0, room));
      ownSize += chunk.length;
      this.size += chunk.length;
      if (chunk.length > room) this.#onFlood();
    };
    let socket: Socket | undefined;
    const listen = (): void => {
      socket = new Socket({ fd: reader, writable: false }).on("data", keep);
    };
    if (keepsOrder) listen();
    const listening = keepsOrder ? undefined : setTimeout(listen, LISTEN_AFTER_MS);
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
