// One line of JSON for each event, on stdout. No source text, and no message that may quote any.

import pino, { type Logger } from "pino";

/** A pipe keeps writes up to this size whole, and several processes share stdout. */
const ATOMIC_WRITE = 4096;

const MAX_UNWRITTEN = 16 * 2 ** 20;

export function createLogger(name: string, level: string): Logger {
  const options = { name, level, base: { pid: process.pid }, redact: ["err.command"] };
  const destination = pino.destination({
    sync: false,
    // With strings it would measure all that waits again for each line.
    contentMode: "buffer",
    minLength: ATOMIC_WRITE - 512,
    maxWrite: ATOMIC_WRITE,
    maxLength: MAX_UNWRITTEN,
    periodicFlush: 50,
  });
  // A log on a full disk must not take the service down with it.
  destination.on("error", () => {});
  return pino(options, { write: (line) => destination.write(Buffer.from(line) as never) });
}
