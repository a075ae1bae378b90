// Runs compilers and linkers, always in a sandbox.

import { basename } from "node:path";
import { serialize } from "node:v8";
import pLimit, { type LimitFunction } from "p-limit";
import { SandboxError } from "../sandbox/launch.ts";
import { SCRATCH, SHELL, systemPrograms } from "../sandbox/policy.ts";
import { SandboxPool } from "../sandbox/pool.ts";
import type { Limit, Outcome, Sandbox } from "../sandbox/sandbox.ts";
import { commandLine } from "../sandbox/shell.ts";
import { type InputFile, type StagedFile, sizeOf } from "../sandbox/staging.ts";
import type { Limits, SandboxSpec } from "../sandbox/tool-policy.ts";
import type { Toolchain } from "./discover.ts";
import type { Installed } from "./installed.ts";

/** Where a tool is told to write its result. */
export const OUTPUT = `${SCRATCH}/output`;
/** Just under the longest string that V8 can hold. */
export const MAX_OUTPUT_MIB = 500;
/** A named pipe, from which a compiler reads a source that no `#include` is to find. */
export const PIPED = `${SCRATCH}/source`;
export const MAX_MEMORY_MIB = 4096;

export type ToolResult =
  | { readonly kind: "succeeded"; readonly output: Buffer | undefined; readonly log: string }
  | { readonly kind: "rejected"; readonly log: string }
  /** It might end otherwise another time, so this is never cached. */
  | {
      readonly kind: "stopped";
      readonly cause: Cause;
      readonly time: TimeLimit;
      readonly log: string;
    };

export type Cause = Limit | "memory" | "crash";

export interface ToolOptions {
  /** How many tools may run at once. */
  readonly slots: number;
  /** Whether to keep tools waiting for the next job. */
  readonly startAhead: boolean;
  /** For each MiB of a step's input. */
  readonly cpuSeconds: number;
}

export interface Call {
  readonly signal?: AbortSignal | undefined;
  /** What the tool reads from PIPED. */
  readonly piped?: Uint8Array | undefined;
  /** The output is a folder, and is given as its files, serialised. */
  readonly makesFolder?: boolean;
  readonly cpuSeconds?: number;
}

export interface TimeLimit {
  readonly cpuSeconds: number;
  readonly wallSeconds: number;
}

/** The time that a step gets for its input. */
export function timeFor(files: readonly InputFile[], secondsPerMiB: number): TimeLimit {
  const cpuSeconds = secondsPerMiB * Math.min(10, Math.max(1, Math.ceil(sizeOf(files) / 2 ** 20)));
  return { cpuSeconds, wallSeconds: 2 * cpuSeconds };
}

const GATE = "arguments";
const SHARED = { modules: 256, maxBytes: 128 * 1024, wallMs: 5000 };

export class Tools {
  readonly toolchain: Toolchain;
  /** Runs take their turns here too, so that all work together fits the cores. */
  readonly slots: LimitFunction;
  readonly #cpuSeconds: number;
  readonly #pool: SandboxPool;
  readonly #clang: SandboxSpec;
  readonly #shell: SandboxSpec;
  readonly #shared: Map<string, SandboxSpec> | undefined;

  constructor(toolchain: Toolchain, { slots, startAhead, cpuSeconds }: ToolOptions) {
    this.toolchain = toolchain;
    this.#cpuSeconds = cpuSeconds;
    this.#pool = new SandboxPool(slots, startAhead, () => this.slots.activeCount === 0);
    this.slots = pLimit(slots);
    this.#shared = startAhead ? new Map() : undefined;
    this.#clang = this.#spec("clang", [toolchain.clang, `@${SCRATCH}/${GATE}`], [GATE]);
    this.#shell = this.#spec("shell", [SHELL, `${SCRATCH}/${GATE}`], [GATE]);
  }

  /** Sees to it that a sandbox waits for the next call of `clang`, of `run`, or of `script` with this. */
  prepare(tool: "clang" | "shell" | Installed): void {
    const spec =
      typeof tool === "object"
        ? this.#scriptSpec(tool)
        : tool === "clang"
          ? this.#clang
          : this.#shell;
    this.#pool.prepare(spec, 1);
  }

  /** Runs a clang that is already loaded and waits for its arguments. */
  clang(
    args: readonly string[],
    files: readonly StagedFile[],
    call: Call = {},
  ): Promise<ToolResult> {
    const words = args.map((word) => `"${word.replace(/["\\]/g, "\\$&")}"`);
    return this.#runOnce(this.#clang, words.join(" "), files, call);
  }

  /** Gives a line for each symbol, from a tool that is already loaded as clang is. */
  demangle(symbols: readonly string[], call: Call): Promise<ToolResult> {
    const tool = commandLine([`${this.toolchain.llvm}/bin/llvm-cxxfilt`, `@${SCRATCH}/${GATE}`]);
    const spec = this.#spec("demangle", [SHELL, "-c", `exec ${tool} >${OUTPUT}`], [GATE]);
    return this.#runOnce(spec, symbols.join("\n"), [], call);
  }

  run(
    command: readonly string[],
    files: readonly InputFile[],
    call: Call = {},
  ): Promise<ToolResult> {
    return this.#runOnce(this.#shell, `exec ${commandLine(command)}\n`, files, call);
  }

  /** Runs a script that sees /usr/bin and a language's installation. */
  script(
    installed: Installed,
    script: string,
    files: readonly StagedFile[],
    call: Call = {},
  ): Promise<ToolResult> {
    return this.#runOnce(this.#scriptSpec(installed), `${script}\n`, files, call);
  }

  /**
   * Compiles a module that one of Kiln's own front ends wrote, in a `clang -cc1` that stays warm
   * from one such module to the next. Gives nothing if the module is large or anything goes wrong;
   * the caller then compiles it alone, so no module can fail another.
   */
  async shared(
    cc1: readonly string[],
    module: Uint8Array,
    extension: string,
  ): Promise<Buffer | undefined> {
    if (!this.#shared || module.length > SHARED.maxBytes) return undefined;
    const id = cc1.join(" ");
    const spec = this.#shared.get(id) ?? this.#sharedSpec(id, cc1);
    if (this.#shared.size > 64) this.#shared.clear();
    this.#shared.set(id, spec);
    const compile = (): Promise<Buffer | undefined> =>
      this.#pool.use(spec, async (sandbox) => {
        // clang names each output after its input.
        const name = sandbox.nextGate?.replace(".in", extension) ?? "";
        const outcome = await sandbox.turn({ input: module, wallMs: SHARED.wallMs });
        const isSound =
          outcome.kind === "waiting" || (outcome.kind === "exited" && outcome.status === 0);
        const output = isSound ? sandbox.take(name) : undefined;
        if (!output) await sandbox.close();
        return output;
      });
    return this.slots(compile).catch(() => undefined);
  }

  get waiting(): number {
    return this.#pool.waiting;
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  #runOnce(
    spec: SandboxSpec,
    input: string,
    files: readonly StagedFile[],
    call: Call,
  ): Promise<ToolResult> {
    const { signal, piped, makesFolder } = call;
    const own = files.filter((file): file is InputFile => file.content instanceof Uint8Array);
    const time = timeFor(own, call.cpuSeconds ?? this.#cpuSeconds);
    const { cpuSeconds } = time;
    const wallMs = 1000 * time.wallSeconds;
    const work = async (sandbox: Sandbox): Promise<ToolResult> => {
      const turn = { wallMs, signal, lastAct: spec === this.#clang ? "output" : undefined };
      let outcome = await sandbox.turn({ ...turn, files, input });
      if (piped && outcome.kind === "waiting")
        outcome = await sandbox.turn({ ...turn, input: piped });
      const result = interpret(outcome, time, () => {
        if (!makesFolder) return sandbox.take("output");
        const made = sandbox.takeAll("output");
        return made && serialize(made);
      });
      const isTooMuch = makesFolder && result.kind === "succeeded" && !result.output;
      return isTooMuch ? { kind: "stopped", cause: "file", time, log: result.log } : result;
    };
    return this.slots(() => {
      signal?.throwIfAborted();
      if (cpuSeconds === spec.limits.cpuSeconds && !piped) return this.#pool.use(spec, work);
      const gates = piped ? [GATE, basename(PIPED)] : spec.gates;
      return this.#pool.useOnce({ ...spec, gates, limits: { ...spec.limits, cpuSeconds } }, work);
    });
  }

  #scriptSpec({ identity, paths }: Installed): SandboxSpec {
    return {
      ...this.#shell,
      id: identity,
      readOnly: [...systemPrograms(), ...paths],
      env: { PATH: "/usr/bin", LANG: "C.UTF-8", SOURCE_DATE_EPOCH: "0" },
      // Each thread's stack counts in full.
      limits: { ...this.#shell.limits, stackMiB: 64, processes: 256 },
      isRuntime: true,
    };
  }

  #sharedSpec(id: string, cc1: readonly string[]): SandboxSpec {
    const gates = Array.from({ length: SHARED.modules }, (_, index) => `${index}.in`);
    const inputs = gates.map((gate) => `${SCRATCH}/${gate}`);
    return this.#spec(id, [this.toolchain.clang, ...cc1, ...inputs], gates);
  }

  #spec(id: string, command: readonly string[], gates: readonly string[]): SandboxSpec {
    const limits: Limits = {
      cpuSeconds: this.#cpuSeconds,
      memoryMiB: MAX_MEMORY_MIB,
      // clang recurses once for each term of a long sum.
      stackMiB: 1024,
      scratchMiB: MAX_OUTPUT_MIB,
      processes: 16,
      logKiB: 8192,
    };
    const env = {
      // Without /proc the loader cannot find an LLVM's libraries beside its programs.
      LD_LIBRARY_PATH: `${this.toolchain.llvm}/lib`,
      LLVM_DISABLE_SYMBOLIZATION: "1",
      // A heap of huge pages spares a short run a thousand page faults.
      GLIBC_TUNABLES: "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304",
      // Fixes __DATE__ and __TIME__, so that equal requests give equal bytes.
      SOURCE_DATE_EPOCH: "0",
    };
    return { id, command, gates, readOnly: this.toolchain.paths, env, limits };
  }
}

function interpret(
  outcome: Outcome,
  time: TimeLimit,
  output: () => Buffer | undefined,
): ToolResult {
  if (outcome.kind === "waiting") throw new Error("a tool with one gate asked for a second");
  const { log } = outcome;
  // The shell's own statuses, for a program that it could not start.
  if (outcome.kind === "exited" && [126, 127].includes(outcome.status))
    throw new SandboxError(log.trim());
  if (outcome.kind === "exited" && outcome.status === 0)
    return { kind: "succeeded", output: output(), log };
  const cause = outcome.kind === "limit" ? outcome.limit : causeOf(outcome.status, log);
  return cause ? { kind: "stopped", cause, time, log } : { kind: "rejected", log };
}

const OUT_OF_MEMORY =
  /(: out of memory|what\(\): +std::bad_alloc|: Cannot allocate memory|: memory exhausted)$/m;
const OUT_OF_SPACE = /: (No space left on device|File too large)$/m;

function causeOf(status: number, log: string): Cause | undefined {
  // A message about a place in the source may quote anything, and so may the lines below it.
  const own = log
    .split("\n")
    .filter((line) => !/^\s|:\d+:\d+: /.test(line))
    .join("\n");
  if (OUT_OF_MEMORY.test(own)) return "memory";
  if (OUT_OF_SPACE.test(own)) return "file";
  // GCC's driver outlives the compiler that the limit ends.
  if (/: fatal error: Killed signal terminated program /.test(own)) return "cpu";
  // The verifier ends LLVM as a crash would, but what it finds is an ordinary fault in the IR.
  if (/Broken (module|function) found/.test(own)) return undefined;
  return status > 2 || own.includes("frontend command failed") ? "crash" : undefined;
}
