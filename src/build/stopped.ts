// A build that a limit ended. It is the submitter's to fix, but it is never cached: on a quieter or
// larger machine the same request might succeed.

import { type Diagnostic, fileError } from "../compiler/source/diagnostic.ts";
import { type Cause, MAX_MEMORY_MIB, MAX_OUTPUT_MIB, type TimeLimit } from "../toolchain/tools.ts";

export class BuildStopped extends Error {
  readonly diagnostics: readonly Diagnostic[];

  /** `said` is what the tool reported before it was stopped. */
  constructor(cause: Cause, file: string, time: TimeLimit, said: readonly Diagnostic[] = []) {
    const [code, message] = {
      cpu: ["time-limit", `compiling took more than ${time.cpuSeconds} s`],
      wall: ["time-limit", `compiling did not finish in ${time.wallSeconds} s`],
      memory: ["memory-limit", `compiling needed more than ${MAX_MEMORY_MIB} MiB of memory`],
      file: ["output-limit", `the output is larger than ${MAX_OUTPUT_MIB} MiB`],
      log: ["output-limit", "the compiler printed too many messages"],
      crash: ["compiler-crash", "the compiler crashed on this file"],
    }[cause] as [string, string];
    super(message);
    this.diagnostics = [fileError(file, code, message), ...said];
  }
}
