// The steps that join files: objects into an executable, and IR into one module.

import { readFileSync } from "node:fs";
import type { Result } from "../compiler/source/diagnostic.ts";
import { commandLine } from "../sandbox/shell.ts";
import { ToolchainError } from "../toolchain/discover.ts";
import { readSymbols, renameSymbols } from "../toolchain/elf.ts";
import { SANITIZE } from "../toolchain/flags.ts";
import { installedFile } from "../toolchain/installation.ts";
import type { Installed } from "../toolchain/installed.ts";
import { NATIVE } from "../toolchain/targets.ts";
import { OUTPUT } from "../toolchain/tools.ts";
import type { LinkNotes } from "./front-end-task.ts";
import { linkerDiagnostics } from "./linker-messages.ts";
import { type HashedFile, hashed, identify, type Source } from "./sources.ts";
import { PLACEHOLDER, type ToolSteps } from "./tool-steps.ts";
import { translateC } from "./translate.ts";

/** What a source was translated to. */
export interface Part {
  readonly source: Source;
  readonly content: Buffer;
}

export function linkModules(
  steps: ToolSteps,
  parts: readonly Part[],
  signal: AbortSignal | undefined,
): Promise<Result<Buffer>> {
  const files = parts.map(({ source, content }) => hashed(source.name, content));
  const sources = parts.map(({ source }) => source);
  const names = files.map(({ name }) => name);
  const command = [
    steps.tools.toolchain.llvmLink,
    "-S",
    "--suppress-warnings",
    "-o",
    OUTPUT,
    ...names,
  ];
  return steps.cached(["llvm-link", identify(files), identify(sources)], signal, async () => {
    const result = await steps.tools.run(command, files, { signal });
    const said = linkerDiagnostics(result.log, sources, []);
    return steps.conclude(result, names[0] ?? "", said);
  });
}

export interface LinkOptions {
  readonly isForRunning: boolean;
  /** Links in clang's place, as it knows where its own libraries are. */
  readonly gcc: Installed | undefined;
  readonly signal: AbortSignal | undefined;
}

export class Linker {
  readonly #steps: ToolSteps;
  #bareLibrary: Promise<{ object: HashedFile; symbols: ReadonlySet<string> }> | undefined;

  constructor(steps: ToolSteps) {
    this.#steps = steps;
  }

  /**
   * An executable that is downloaded is static, so it runs on any Linux of this architecture. One
   * that Kiln runs itself uses the shared libraries, which takes less than half as long to link.
   */
  async link(
    parts: readonly Part[],
    { imports, aliases }: LinkNotes,
    { isForRunning, gcc, signal }: LinkOptions,
  ): Promise<Result<Buffer>> {
    const steps = this.#steps;
    const objects = parts.map(({ source, content }, index) =>
      hashed(`${index}.o`, source.language === "mc" ? content : renameSymbols(content, aliases)),
    );
    const symbols = objects.map(({ content }) => readSymbols(content));
    const defined = new Set(symbols.flatMap((each) => [...each.defined, ...each.weak]));
    const needed = symbols.flatMap((each) => each.needed).filter((name) => !defined.has(name));
    const isPlainMc =
      !gcc && imports.length === 0 && parts.every(({ source }) => source.language === "mc");
    const bare = isPlainMc ? await this.#bareLibraryFor(needed) : undefined;

    const files = bare ? [...objects, bare] : objects;
    // An import is looked for even if the optimiser has removed every call to it.
    const inputs = [
      ...files.map(({ name }) => name),
      ...imports.flatMap(({ symbol }) => ["-u", symbol]),
    ];
    const isCpp = needed.some((name) => /^(_Z|__cxa_|__gxx_|__dynamic_cast)/.test(name));
    const isSanitized = isForRunning && needed.some((name) => /^__(a|ub)san_/.test(name));
    // A GCC in a home folder has shared libraries that the loader would not find.
    const isStatic =
      !isSanitized && (!isForRunning || (gcc !== undefined && !gcc.tool.startsWith("/usr/bin/")));
    const style = [
      ...(isStatic ? ["-static"] : ["-no-pie", "-Wl,--as-needed"]),
      ...(isSanitized ? [SANITIZE] : []),
    ];
    const { linker } = steps.tools.toolchain;
    let command = [linker, "-static", "-o", OUTPUT, ...inputs];
    if (gcc) {
      const libraries = [
        ...(isCpp ? ["-lstdc++"] : []),
        "-lm",
        "-static-libasan",
        "-static-libubsan",
      ];
      const choice = linker.endsWith("gold") ? ["-fuse-ld=gold"] : [];
      command = [gcc.tool, ...choice, ...style, "-o", OUTPUT, ...inputs, ...libraries];
    } else if (!bare)
      command = [linker, ...(await this.#withSystemLibraries(inputs, style, isCpp))];
    const sources = parts.map(({ source }) => source);

    // Messages point into the sources, so those are part of the key.
    return steps.cached(
      ["link", gcc?.identity, command, identify(files), identify(sources)],
      signal,
      async () => {
        const result = await (gcc
          ? steps.tools.script(gcc, `exec ${commandLine(command)}`, files, { signal })
          : steps.tools.run(command, files, { signal }));
        const runtime = /cannot (?:open|find) (\S*(?:libclang_rt\.|-l:?|lib)(?:a|ub)san\S*)/.exec(
          result.log,
        )?.[1];
        if (isSanitized && runtime)
          throw new ToolchainError(`the sanitizers' library is missing: ${runtime}`);
        const said = linkerDiagnostics(result.log, sources, imports);
        const linked = steps.conclude(result, sources[0]?.name ?? "", said);
        if (!linked.value || imports.length === 0 || !isStatic) return linked;
        const { defined: strong, weak } = readSymbols(linked.value);
        const found = new Set([...strong, ...weak]);
        const missing = imports.filter(({ symbol }) => !found.has(symbol));
        return missing.length > 0
          ? { diagnostics: missing.map(({ ifMissing }) => ifMissing) }
          : linked;
      },
    );
  }

  async #withSystemLibraries(
    inputs: readonly string[],
    style: readonly string[],
    isCpp: boolean,
  ): Promise<string[]> {
    const driver = [`--driver-mode=${isCpp ? "g++" : "gcc"}`, `--target=${NATIVE.triple}`];
    const args = [...driver, ...style, "-Wl,--build-id=none", "-o", OUTPUT, PLACEHOLDER, "-lm"];
    const plan = await this.#steps.plan(args, "link");
    if (!plan.value) throw new Error(`clang cannot link: ${plan.diagnostics[0]?.message}`);
    return plan.value.flatMap((word) => (word === PLACEHOLDER ? inputs : [word]));
  }

  /** The C library takes six times as long to link as the few calls that most MC programs need. */
  async #bareLibraryFor(needed: readonly string[]): Promise<HashedFile | undefined> {
    if (NATIVE.architecture !== "x86_64") return undefined;
    this.#bareLibrary ??= this.#compileBareLibrary().catch((error: unknown) => {
      this.#bareLibrary = undefined;
      throw error;
    });
    const { object, symbols } = await this.#bareLibrary;
    return needed.every((name) => symbols.has(name)) ? object : undefined;
  }

  async #compileBareLibrary(): Promise<{ object: HashedFile; symbols: ReadonlySet<string> }> {
    const source = hashed("bare.c", readFileSync(installedFile("runtime/bare.c")));
    const flags = ["-ffreestanding", "-fno-stack-protector", "-fno-asynchronous-unwind-tables"];
    const options = { stage: "object", optimize: 2, target: NATIVE, flags } as const;
    const { value, diagnostics } = await translateC(this.#steps, "c", [source], options, undefined);
    if (!value) throw new Error(`the MC runtime does not compile: ${diagnostics[0]?.message}`);
    const symbols = new Set([...readSymbols(value).defined, "_GLOBAL_OFFSET_TABLE_"]);
    return { object: hashed("bare.o", value), symbols };
  }
}
