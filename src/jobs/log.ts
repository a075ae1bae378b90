// One line of JSON for each event, on stdout. No source text, and no message that may quote any.

import pino, { type Logger } from "pino";

/** A pipe keeps writes up to this size whole, and several processes share stdout. */
const ATOMIC_WRITE = 4096;

export function createLogger(name: string, level: string): Logger {
  const options = { name, level, base: { pid: process.pid }, redact: ["err.command"] };
  return pino(
    options,
    pino.destination({
      sync: false,
      minLength: ATOMIC_WRITE - 512,
      maxWrite: ATOMIC_WRITE,
      periodicFlush: 50,
    }),
  );
}
