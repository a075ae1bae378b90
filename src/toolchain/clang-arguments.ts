// Turns a request's options into clang's command line.

import { foldersIn } from "./discover.ts";
import { flagsFor } from "./flags.ts";
import type { Dialect } from "./languages.ts";
import { ARCHITECTURES, isNative, type Target } from "./targets.ts";

export type Stage = "ir" | "asm" | "object";

export interface CodegenOptions {
  readonly stage: Stage;
  readonly optimize: number;
  readonly target: Target;
  readonly flags: readonly string[];
  /** Present if the output is for a listing, and so needs line tables. */
  readonly listing?: { readonly intel: boolean } | undefined;
}

const QUIETLY = ["-fno-crash-diagnostics", "-Qunused-arguments", "-Wno-override-module"];
const NAMES = { llvm: "ir", c: "c", cpp: "c++" } as const;
const STAGES = { ir: ["-S", "-emit-llvm"], asm: ["-S"], object: ["-c"] } as const;

export function clangArguments(
  language: Exclude<Dialect, "mc">,
  options: CodegenOptions,
): string[] {
  const { stage, optimize, target, flags, listing } = options;
  return [
    `--target=${target.triple}`,
    ...STAGES[stage],
    `-O${optimize}`,
    ...(language === "llvm" || stage === "ir" ? ["-fno-discard-value-names"] : []),
    ...QUIETLY,
    ...(listing && language !== "llvm" ? ["-gdwarf-4", "-gline-tables-only"] : []),
    // Unlike -masm=intel, this leaves the meaning of inline assembly alone.
    ...(wantsIntel(options) ? ["-mllvm", "-x86-asm-syntax=intel"] : []),
    ...flagsFor(language, flags),
    ...(language === "llvm" ? [] : headerSearch(language, target)),
    "-x",
    NAMES[language],
  ];
}

/** GCC takes nearly the same words. */
export function gccArguments(language: "c" | "cpp", options: CodegenOptions): string[] {
  const { stage, optimize, flags, listing } = options;
  const always = ["-pipe", "-fdiagnostics-column-unit=byte", "-iquote", "."];
  return [
    ...STAGES[stage],
    `-O${optimize}`,
    ...always,
    ...(listing ? ["-g1"] : []),
    ...(wantsIntel(options) ? ["-masm=intel"] : []),
    ...flagsFor(language, flags),
    "-x",
    NAMES[language],
  ];
}

function wantsIntel({ listing, stage, target, flags }: CodegenOptions): boolean {
  const isChosen = flags.some((flag) => flag.startsWith("-masm="));
  return (
    listing?.intel === true && stage === "asm" && target.architecture === "x86_64" && !isChosen
  );
}

function headerSearch(language: "c" | "cpp", target: Target): string[] {
  if (isNative(target)) return ["-iquote", "."];
  // Left alone, clang would take this machine's headers for those of the target.
  const { headers } = ARCHITECTURES[target.architecture];
  const library =
    language === "cpp"
      ? foldersIn(`${headers}/c++`, /^v?\d+$/)
          .sort()
          .at(-1)
      : undefined;
  const ofLibrary = library ? [library, ...foldersIn(library, /-linux-gnu$/)] : [];
  const ofSystem = /linux(-gnu)?$|wasi/.test(target.triple) ? ["-idirafter", headers] : [];
  return [
    "-iquote",
    ".",
    "-nostdlibinc",
    ...ofLibrary.flatMap((each) => ["-isystem", each]),
    ...ofSystem,
  ];
}

/** The last command that the driver printed for `-###`, without the program's name. */
export function plannedCommand(log: string): string[] {
  const line = log.split("\n").findLast((each) => each.startsWith(' "')) ?? "";
  const words = Array.from(line.matchAll(/"((?:[^"\\]|\\.)*)"/g), ([, word = ""]) => word);
  return words.slice(1).map((word) => word.replace(/\\(.)/g, "$1"));
}
