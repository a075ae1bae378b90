// The steps that join files: objects into an executable, and IR into one module.

import { existsSync, readFileSync } from "node:fs";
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

interface RuntimeObject {
  readonly object: HashedFile;
  readonly symbols: ReadonlySet<string>;
}

const MISSING_SANITIZER = /cannot (?:open|find) (\S*(?:libclang_rt\.|-l:?|lib)(?:a|ub)san\S*)/;

/** gold begins by listing every folder that it might search, which is a third of a small link. */
function withoutSearching(words: readonly string[]): string[] {
  const folders = words.filter((word) => word.startsWith("-L")).map((word) => word.slice(2));
  const endings = words.includes("-static") ? [".a"] : [".so", ".a"];
  const located = (name: string): string | undefined => {
    // libgcc_s.so is a script that would have gold search for this.
    const files = name === "gcc_s" ? ["libgcc_s.so.1"] : endings.map((end) => `lib${name}${end}`);
    return folders.flatMap((folder) => files.map((file) => `${folder}/${file}`)).find(existsSync);
  };
  const named = words
    .filter((word) => !word.startsWith("-L"))
    .map((word) => (word.startsWith("-l") ? (located(word.slice(2)) ?? word) : word));
  return ["-nostdlib", ...named];
}

export class Linker {
  readonly #steps: ToolSteps;
  readonly #runtime = new Map<string, Promise<RuntimeObject>>();
  readonly #located = new WeakMap<readonly string[], readonly string[]>();

  constructor(steps: ToolSteps) {
    this.#steps = steps;
  }

  async link(
    parts: readonly Part[],
    { imports, aliases }: LinkNotes,
    options: LinkOptions,
  ): Promise<Result<Buffer>> {
    const steps = this.#steps;
    const { gcc, signal } = options;
    const sources = parts.map(({ source }) => source);
    const objects = parts.map(({ source, content }, index) =>
      hashed(`${index}.o`, source.language === "mc" ? content : renameSymbols(content, aliases)),
    );
    const symbols = objects.map(({ content }) => readSymbols(content));
    const defined = new Set(symbols.flatMap((each) => [...each.defined, ...each.weak]));
    const needed = symbols.flatMap((each) => each.needed).filter((name) => !defined.has(name));
    const isMc = ({ language }: Source): boolean => language === "mc";
    const bare =
      imports.length === 0 && sources.every(isMc) ? await this.#bareLibraryFor(needed) : undefined;
    const isPrompting = !bare && sources.some(isMc) && needed.includes("getchar");
    const runtime = isPrompting ? (await this.#runtimeObject("prompt")).object : bare;

    const files = runtime ? [...objects, runtime] : objects;
    const inputs = [
      ...files.map(({ name }) => name),
      // An import is looked for even if the optimiser has removed every call to it.
      ...imports.flatMap(({ symbol }) => ["-u", symbol]),
    ];
    const command = bare
      ? [steps.tools.toolchain.linker, "-static", "-nostdlib", "-o", OUTPUT, ...inputs]
      : await this.#withSystemLibraries(
          inputs,
          needed,
          isPrompting ? ["-Wl,--wrap=getchar"] : [],
          options,
        );

    // Messages point into the sources, so those are part of the key.
    const key = ["link", gcc?.identity, command, identify(files), identify(sources)];
    return steps.cached(key, signal, async () => {
      const result = await (gcc && !bare
        ? steps.tools.script(gcc, `exec ${commandLine(command)}`, files, { signal })
        : steps.tools.run(command, files, { signal }));
      const library = MISSING_SANITIZER.exec(result.log)?.[1];
      if (library) throw new ToolchainError(`the sanitizers' library is missing: ${library}`);
      const said = linkerDiagnostics(result.log, sources, imports);
      const linked = steps.conclude(result, sources[0]?.name ?? "", said);
      if (!linked.value || imports.length === 0 || !command.includes("-static")) return linked;
      const { defined: strong, weak } = readSymbols(linked.value);
      const found = new Set([...strong, ...weak]);
      const missing = imports.filter(({ symbol }) => !found.has(symbol));
      return missing.length > 0
        ? { diagnostics: missing.map(({ ifMissing }) => ifMissing) }
        : linked;
    });
  }

  /**
   * An executable that is downloaded is static, so it runs on any Linux of this architecture. One
   * that Kiln runs itself uses the shared libraries, which takes less than half as long to link.
   */
  async #withSystemLibraries(
    inputs: readonly string[],
    needed: readonly string[],
    flags: readonly string[],
    { isForRunning, gcc }: LinkOptions,
  ): Promise<string[]> {
    const { linker } = this.#steps.tools.toolchain;
    const isGold = linker.endsWith("gold");
    const isCpp = needed.some((name) => /^(_Z|__cxa_|__gxx_|__dynamic_cast)/.test(name));
    const isSanitized = isForRunning && needed.some((name) => /^__(a|ub)san_/.test(name));
    // The loader would not find the shared libraries of a GCC that is not the system's.
    const isShared = isSanitized || (isForRunning && (gcc?.tool.startsWith("/usr/bin/") ?? true));
    const style = [
      ...(isShared ? ["-no-pie", "-Wl,--as-needed"] : ["-static"]),
      ...(isSanitized ? [SANITIZE] : []),
      ...flags,
    ];
    if (gcc) {
      const choice = isGold ? ["-fuse-ld=gold"] : [];
      const libraries = [
        ...(isCpp ? ["-lstdc++"] : []),
        "-lm",
        "-static-libasan",
        "-static-libubsan",
      ];
      return [gcc.tool, ...choice, ...style, "-o", OUTPUT, ...inputs, ...libraries];
    }
    const driver = [`--driver-mode=${isCpp ? "g++" : "gcc"}`, `--target=${NATIVE.triple}`];
    const args = [...driver, ...style, "-Wl,--build-id=none", "-o", OUTPUT, PLACEHOLDER, "-lm"];
    const plan = await this.#steps.plan(args, "link");
    if (!plan.value) throw new Error(`clang cannot link: ${plan.diagnostics[0]?.message}`);
    // Reading the little that it needs of a shared library is quicker for gold than mapping it all.
    const tuning = isShared && isGold ? ["--no-map-whole-files"] : [];
    const words =
      this.#located.get(plan.value) ?? (isGold ? withoutSearching(plan.value) : plan.value);
    this.#located.set(plan.value, words);
    return [
      linker,
      ...tuning,
      ...words.flatMap((word) => (word === PLACEHOLDER ? inputs : [word])),
    ];
  }

  /** The C library takes six times as long to link as the few calls that most MC programs need. */
  async #bareLibraryFor(needed: readonly string[]): Promise<HashedFile | undefined> {
    if (NATIVE.architecture !== "x86_64") return undefined;
    const { object, symbols } = await this.#runtimeObject("bare");
    return needed.every((name) => symbols.has(name)) ? object : undefined;
  }

  #runtimeObject(name: "bare" | "prompt"): Promise<RuntimeObject> {
    const object = this.#runtime.get(name) ?? this.#compileRuntime(name);
    this.#runtime.set(name, object);
    object.catch(() => this.#runtime.delete(name));
    return object;
  }

  async #compileRuntime(name: string): Promise<RuntimeObject> {
    const source = hashed(`${name}.c`, readFileSync(installedFile(`runtime/${name}.c`)));
    const flags = ["-ffreestanding", "-fno-stack-protector", "-fno-asynchronous-unwind-tables"];
    const options = { stage: "object", optimize: 2, target: NATIVE, flags } as const;
    const { value, diagnostics } = await translateC(this.#steps, "c", [source], options, undefined);
    if (!value) throw new Error(`the MC runtime does not compile: ${diagnostics[0]?.message}`);
    const symbols = new Set([...readSymbols(value).defined, "_GLOBAL_OFFSET_TABLE_"]);
    return { object: hashed(`${name}.o`, value), symbols };
  }
}
