// The one pipeline from a request to its artifact. A worker calls it for each job, and the command
// line calls it when no server is named.

import type { Places } from "../compiler/listing/listing.ts";
import type { ForeignSymbols } from "../compiler/mc/lower.ts";
import {
  type Diagnostic,
  fileError,
  mostImportant,
  type Result,
} from "../compiler/source/diagnostic.ts";
import { asBuffer } from "../sandbox/staging.ts";
import type { Cache } from "../store/cache.ts";
import type { CodegenOptions, Stage } from "../toolchain/clang-arguments.ts";
import type { Toolchain } from "../toolchain/discover.ts";
import { readSymbols } from "../toolchain/elf.ts";
import { type Installed, installationOf } from "../toolchain/installed.ts";
import { isNative, NATIVE } from "../toolchain/targets.ts";
import { type ToolOptions, Tools } from "../toolchain/tools.ts";
import { FrontEnd } from "./front-end.ts";
import type { FrontEndTask, LinkNotes } from "./front-end-task.ts";
import { buildGenerated } from "./generated.ts";
import { headersFor } from "./harness.ts";
import { Linker, linkModules, type Part } from "./link.ts";
import { listOutput } from "./listing.ts";
import { type BuildRequest, isCompiled, isGeneratedFirst } from "./request.ts";
import { runScript } from "./scripted.ts";
import { type HashedFile, hashed, type Source } from "./sources.ts";
import { requestKey, type StepRecord, type StepResult, Steps } from "./steps.ts";
import { BuildStopped } from "./stopped.ts";
import { ToolSteps } from "./tool-steps.ts";
import { translateC, translateIr } from "./translate.ts";
import { warmUp } from "./warm-up.ts";

export class Builder {
  readonly tools: Tools;
  readonly #steps: Steps;
  readonly #machinery: Machinery;

  constructor(toolchain: Toolchain, cache: Cache, options: ToolOptions) {
    this.tools = new Tools(toolchain, options);
    this.#steps = new Steps(cache);
    const steps = new ToolSteps(this.tools, this.#steps);
    this.#machinery = {
      steps,
      frontEnd: new FrontEnd(options.cpuSeconds, options.startAhead),
      linker: new Linker(steps),
    };
  }

  /** A fault in the source is a result. This throws only when cancelled, or when the fault is Kiln's. */
  build(request: BuildRequest, signal?: AbortSignal): Promise<StepResult> {
    const { language, isForRunning, digest } = request;
    const isGenerated = isGeneratedFirst(request);
    if (!language.dialect && !isGenerated && request.emit === "executable")
      return orStopped(runScript(this.#machinery.steps, request, "build", signal));
    const work = (): Promise<StepRecord & Result<Buffer>> =>
      isGenerated
        ? buildGenerated(
            request,
            this.#machinery.frontEnd,
            // The key of the inner request does not cover its places.
            (inner, places) =>
              places
                ? new Build(this.#machinery, inner, signal).run(places)
                : this.build(inner, signal),
            signal,
          )
        : new Build(this.#machinery, request, signal).run();
    // A request's key is what the API looks up, and covers neither a harness nor another compiler.
    if (isForRunning || language.find)
      return orStopped(work().then((made) => ({ cached: false, ...made })));
    return orStopped(
      this.#steps.run(requestKey(this.tools.toolchain.fingerprint, digest), signal, work),
    );
  }

  /** The syntax errors of a program in an interpreted language. */
  async check(request: BuildRequest, signal?: AbortSignal): Promise<readonly Diagnostic[]> {
    return (await orStopped(runScript(this.#machinery.steps, request, "check", signal)))
      .diagnostics;
  }

  /** Gets ready for the first jobs, which a long-lived process can afford. */
  prepare(): Promise<void> {
    this.tools.prepare("clang");
    return warmUp(this.#machinery.frontEnd);
  }

  close(): Promise<void> {
    return this.tools.close();
  }
}

async function orStopped(step: Promise<StepResult>): Promise<StepResult> {
  try {
    return await step;
  } catch (error) {
    if (error instanceof BuildStopped) return { diagnostics: error.diagnostics, cached: false };
    throw error;
  }
}

/** In a process that has just started, such a file takes about as long as clang does to load. */
function isSlowToLower({ language, content }: Source): boolean {
  return language === "mc" && content.length > 8 * 1024;
}

interface Machinery {
  readonly steps: ToolSteps;
  readonly frontEnd: FrontEnd;
  readonly linker: Linker;
}

type Made = Partial<StepResult>;

/** One request on its way. Each method adds to the diagnostics, and gives no value if it failed. */
class Build {
  readonly #machinery: Machinery;
  readonly #request: BuildRequest;
  readonly #signal: AbortSignal | undefined;
  readonly #diagnostics: Diagnostic[] = [];
  readonly #made = new Map<Source, Made>();
  #gcc: Installed | undefined;
  #notes: LinkNotes = { imports: [], aliases: new Map() };

  constructor(machinery: Machinery, request: BuildRequest, signal: AbortSignal | undefined) {
    this.#machinery = machinery;
    this.#request = request;
    this.#signal = signal;
  }

  /** `places` are those of a generated source, for its listing. */
  async run(places?: Places): Promise<StepRecord & Result<Buffer>> {
    const request = this.#request;
    const { language, listing: options } = request;
    if (language.find && language.dialect) this.#gcc = await installationOf(language);
    let made = await this.#artifact();
    if (options && made.value) {
      const { steps, frontEnd } = this.#machinery;
      const listed = { request, options, output: made.value, places };
      made = this.#note(await listOutput(steps, frontEnd, listed, this.#signal));
    }
    return { ...made, diagnostics: mostImportant(this.#diagnostics) };
  }

  async #artifact(): Promise<Made> {
    const { emit, sources, language } = this.#request;
    if (emit === "executable") return this.#executable();
    if (!language.dialect)
      return this.#note(
        await runScript(this.#machinery.steps, this.#request, emit as "asm" | "ir", this.#signal),
      );
    if (!isCompiled(emit)) {
      const [dump] = await this.#frontEnd({ output: emit as "ast" | "json" });
      return dump ? { value: dump.content } : {};
    }
    const stage = sources.length > 1 ? "ir" : emit;
    await this.#translateForeign(stage);
    await this.#translateOwn(stage);
    if (sources.length === 1) return this.#made.get(sources[0]) ?? {};

    const parts = this.#parts();
    if (!parts) return {};
    const linked = this.#note(await linkModules(this.#machinery.steps, parts, this.#signal));
    if (!linked.value || emit === "ir") return linked;
    const module = hashed(sources[0].name, linked.value);
    return this.#note(await this.#translateIr(module, "foreign", emit));
  }

  async #executable(): Promise<Made> {
    const { target = NATIVE, sources, isForRunning } = this.#request;
    if (!isNative(target)) {
      const message = `executables are made for ${NATIVE.triple} only; for ${target.triple} use emit=object`;
      return this.#note({
        diagnostics: [fileError(sources[0].name, "unsupported-target", message)],
      });
    }
    // Unless the cache has every object, the linker's sandbox starts while the compiler works.
    const ahead = setImmediate(() => this.#machinery.steps.tools.prepare(this.#gcc ?? "shell"));
    // MC comes second, because what the other files define and need decides its symbols.
    await this.#translateForeign("object");
    await this.#translateOwn("object", this.#foreignSymbols());
    clearImmediate(ahead);
    const parts = this.#parts();
    const options = { isForRunning, gcc: this.#gcc, signal: this.#signal };
    return parts ? this.#note(await this.#machinery.linker.link(parts, this.#notes, options)) : {};
  }

  #foreignSymbols(): ForeignSymbols | undefined {
    const objects = [...this.#made.values()].map(({ value }) => value);
    if (!objects.every((object) => object !== undefined)) return undefined;
    const symbols = objects.map(readSymbols);
    return {
      defined: symbols.flatMap((each) => each.defined),
      needed: symbols.flatMap((each) => [...each.needed, ...each.weak]),
    };
  }

  async #translateForeign(stage: Stage): Promise<void> {
    const { sources, headers, isForRunning } = this.#request;
    const { steps } = this.#machinery;
    const options = { ...this.#options(stage), gcc: this.#gcc, mayUsePrelude: isForRunning };
    await this.#translateAll(
      sources.flatMap((source) => {
        const { language } = source;
        if (language === "mc") return [];
        const result =
          language === "c" || language === "cpp"
            ? translateC(
                steps,
                language,
                [source, ...headersFor(source, headers)],
                options,
                this.#signal,
              )
            : this.#translateWritten(source, stage);
        return [[source, result] as const];
      }),
    );
  }

  async #translateOwn(stage: Stage, foreign?: ForeignSymbols): Promise<void> {
    const { optimize, target, templates, sources, listing } = this.#request;
    // A template may lay instructions out in a way that leaves no room for their locations.
    const map = listing !== undefined && !templates;
    const isFinished = stage === "ir" && optimize === 0 && sources.length === 1;
    if (!isFinished && sources.some(isSlowToLower)) this.#machinery.steps.tools.prepare("clang");
    const modules = await this.#frontEnd({ foreign, map, flags: { triple: target?.triple ?? "" } });
    await this.#translateAll(
      modules.map(({ source, content }) => [
        source,
        isFinished
          ? Promise.resolve({ value: content, diagnostics: [] })
          : this.#translateIr(hashed(source.name, content), templates ? "foreign" : "own", stage),
      ]),
    );
  }

  /** For a listing, IR without debug information gets some that points at its own lines, if it can. */
  async #translateWritten(source: Source, stage: Stage): Promise<Result<Buffer>> {
    if (this.#request.listing && !source.content.includes("!llvm.dbg.cu")) {
      const task = { files: [source], locatesItself: true };
      const [text] = (await this.#machinery.frontEnd.run(task, this.#signal)).value?.outputs ?? [];
      const located =
        text && (await this.#translateIr(hashed(source.name, text), "foreign", stage));
      if (located?.diagnostics.length === 0) return located;
    }
    return this.#translateIr(source, "foreign", stage);
  }

  /** The results are noted in the order of the files, whichever finishes first. */
  async #translateAll(
    work: readonly (readonly [Source, Promise<Result<Buffer>>])[],
  ): Promise<void> {
    const results = await Promise.all(
      work.map(async ([source, result]) => [source, await result] as const),
    );
    for (const [source, result] of results) this.#made.set(source, this.#note(result));
  }

  async #frontEnd(options: Omit<FrontEndTask, "files">): Promise<Part[]> {
    const { sources, templates } = this.#request;
    const files = sources.filter(({ language }) => language === "mc");
    if (files.length === 0) return [];
    const { value } = this.#note(
      await this.#machinery.frontEnd.run({ ...options, files, templates }, this.#signal),
    );
    this.#notes = value ?? this.#notes;
    return (value?.outputs ?? []).map((bytes, index) => ({
      source: files[index] as Source,
      content: asBuffer(bytes),
    }));
  }

  #translateIr(
    module: HashedFile,
    origin: "own" | "foreign",
    stage: Stage,
  ): Promise<Result<Buffer>> {
    return translateIr(this.#machinery.steps, module, origin, this.#options(stage), this.#signal);
  }

  #options(stage: Stage): CodegenOptions {
    const { optimize, flags, target = NATIVE, listing } = this.#request;
    return { stage, optimize, flags, target, listing };
  }

  /** Undefined unless every source was translated. */
  #parts(): Part[] | undefined {
    const parts = this.#request.sources.map((source) => ({
      source,
      content: this.#made.get(source)?.value,
    }));
    return parts.every((part): part is Part => part.content !== undefined) ? parts : undefined;
  }

  #note<T extends Result<unknown>>(result: T): T {
    this.#diagnostics.push(...result.diagnostics);
    return result;
  }
}
