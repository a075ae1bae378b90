// A fault is thrown where it is found and caught at the statement, so the code between stays plain.

import type { Finding } from "../source/diagnostic.ts";
import type { Span } from "../source/source-file.ts";

/** Not an Error, as no stack trace is wanted. */
export class Fault {
  readonly finding: Finding;
  /** The construct is legal but has no meaning, and `lenient` makes it a failure at run time. */
  readonly isDeferred: boolean;
  /** Set once it is reported, so that each use of a faulty name does not repeat it. */
  isKnown = false;

  constructor(finding: Finding, isDeferred: boolean) {
    this.finding = finding;
    this.isDeferred = isDeferred;
  }
}

export function reject(code: string, message: string, at: Span, help?: Finding["help"]): never {
  throw new Fault({ code, message, at, help }, false);
}

export function defer(code: string, message: string, at: Span, help?: Finding["help"]): never {
  throw new Fault({ code, message, at, help }, true);
}

export function attempt<T>(work: () => T): T | Fault {
  try {
    return work();
  } catch (error) {
    if (error instanceof Fault) return error;
    throw error;
  }
}

export function orThrow<T>(result: T | Fault): T {
  if (result instanceof Fault) throw result;
  return result;
}

export const MAX_NESTING = 64;
/** Of formats that hold formats, and of functions or constants that use others defined later. */
export const MAX_CHAIN = 128;

export function chainTooLong(at: Span): never {
  return reject(
    "too-deep",
    `more than ${MAX_CHAIN} definitions depend on each other in a chain`,
    at,
  );
}
