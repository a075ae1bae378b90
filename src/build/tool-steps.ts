// What every step that runs a tool shares: its cache key, and the meaning of the tool's result.

import { LRUCache } from "lru-cache";
import { type Diagnostic, fileError, type Result } from "../compiler/source/diagnostic.ts";
import { keyOf } from "../store/hash.ts";
import { timed } from "../timing.ts";
import { plannedCommand } from "../toolchain/clang-arguments.ts";
import { clangDiagnostics } from "../toolchain/clang-messages.ts";
import type { ToolResult, Tools } from "../toolchain/tools.ts";
import type { StepResult, Steps } from "./steps.ts";
import { BuildStopped } from "./stopped.ts";

/** The input that a planned command names. */
export const PLACEHOLDER = "placeholder";

export class ToolSteps {
  readonly tools: Tools;
  readonly #steps: Steps;
  readonly #plans = new Map<string, Result<string[]>>();
  #held: LRUCache<string, StepResult> | undefined;

  constructor(tools: Tools, steps: Steps) {
    this.tools = tools;
    this.#steps = steps;
  }

  /** `inputs` is all that the result depends on, and the first names the step. */
  cached(
    inputs: readonly unknown[],
    signal: AbortSignal | undefined,
    work: () => Promise<Result<Buffer>>,
  ): Promise<StepResult> {
    return this.#steps.run(this.#keyOf(inputs), signal, () => timed(String(inputs[0]), work));
  }

  /** For a large result that many builds need, and that would take long to read and check again. */
  async cachedAndHeld(
    inputs: readonly unknown[],
    signal: AbortSignal | undefined,
    work: () => Promise<Result<Buffer>>,
  ): Promise<StepResult> {
    this.#held ??= new LRUCache({
      maxSize: 128 * 2 ** 20,
      sizeCalculation: ({ value }) => 1024 + (value?.length ?? 0),
      ttl: 60_000,
      ttlAutopurge: true,
      updateAgeOnGet: true,
    });
    const key = this.#keyOf(inputs);
    const result = this.#held.get(key) ?? (await this.#steps.run(key, signal, work));
    this.#held.set(key, result);
    return result;
  }

  hasComeUp(inputs: readonly unknown[], times: number): boolean {
    return this.#steps.hasComeUp(this.#keyOf(inputs), times);
  }

  /** Asks clang's driver, once, what it would run, so that the step can be called directly. */
  async plan(args: readonly string[], file: string): Promise<Result<string[]>> {
    const id = args.join("\0");
    const known = this.#plans.get(id);
    if (known) return known;
    const { value, diagnostics } = await this.cached(["plan", args, file], undefined, async () => {
      const content = Buffer.alloc(0);
      const result = await this.tools.clang(["-###", ...args], [{ name: PLACEHOLDER, content }]);
      const said = clangDiagnostics(result.log, [{ name: file, content }]);
      const planned =
        result.kind === "succeeded" ? { ...result, output: Buffer.from(result.log) } : result;
      return this.conclude(planned, file, said);
    });
    if (!value) return { diagnostics };
    const plan = { value: plannedCommand(value.toString()), diagnostics };
    if (this.#plans.size > 256) this.#plans.clear();
    this.#plans.set(id, plan);
    return plan;
  }

  conclude(result: ToolResult, file: string, diagnostics: readonly Diagnostic[]): Result<Buffer> {
    if (result.kind === "stopped") {
      throw new BuildStopped(result.cause, file, result.time, diagnostics);
    }
    if (diagnostics.some(({ severity }) => severity === "error")) return { diagnostics };
    if (result.kind === "rejected") {
      const said = result.log.trim().slice(0, 2000) || "the tool failed without a message";
      return { diagnostics: [fileError(file, "tool", said), ...diagnostics] };
    }
    if (!result.output) throw new Error("a tool succeeded, but left no output");
    return { value: result.output, diagnostics };
  }

  #keyOf(inputs: readonly unknown[]): string {
    return keyOf(this.tools.toolchain.fingerprint, inputs);
  }
}
