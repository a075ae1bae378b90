// One line of JSON for each event, on stdout. No source text, and no message that may quote any.

import pino, { type Logger } from "pino";

/** A pipe keeps writes up to this size whole, and several processes share stdout. */
const ATOMIC_WRITE = 4096;

const MAX_UNWRITTEN = 16 * 2 ** 20;

export function createLogger(name: string, level: string): Logger {
  const options = { name, level, base: { pid: process.pid }, redact: ["err.command"] };
  const destination = pino.destination({
    sync: false,
    minLength: ATOMIC_WRITE - 512,
    maxWrite: ATOMIC_WRITE,
    maxLength: MAX_UNWRITTEN,
    periodicFlush: 50,
  });
  // A log on a full disk must not take the service down with it.
  return pino(
    options,
    destination.on("error", () => {}),
  );
}
