// What a person would type to do the same work without Kiln.

import type { Emit } from "../../src/build/request.ts";
import { installationOf } from "../../src/toolchain/installed.ts";
import { BUILT_IN } from "../../src/toolchain/language-table.ts";
import type { Language } from "../../src/toolchain/languages.ts";

export interface Subject {
  readonly language: Language;
  /** The name of its source. */
  readonly file: string;
  /** Makes `bare.out`, except for Go. Kiln's own languages start from their finished IR or C. */
  compile(emit: Emit, optimize: number, isListed?: boolean): string;
  /** Builds and runs, reading `in`. */
  run(optimize: number): string;
}

type Stages = Partial<Record<Emit, string>>;

const CC: Stages = { ir: "-S -emit-llvm", asm: "-S", object: "-c", executable: "-static" };
const RUSTC: Stages = { ir: "--emit llvm-ir", asm: "--emit asm" };
const FINISHED: Readonly<Record<string, string>> = { mc: "finished.ll", bgn: "finished.c" };

/** The tools are called by their own paths, as a version manager's shim would flatter Kiln. */
function subjectOf(language: Language, tool: string): Subject {
  const { id, extensions } = language;
  const file = `${id === "java" ? "Main" : "main"}${extensions[0]}`;
  const build = (emit: Emit | undefined, optimize: number, isListed = false): string => {
    // Go overwrites only what is a program.
    const output = id === "go" || !emit ? "bare.exe" : "bare.out";
    if (id === "go") {
      const flags = emit === "asm" ? "-gcflags=-S 2>bare.s" : "";
      return `${tool} build ${flags} -o ${output} ${file}`;
    }
    if (id === "rust") {
      const flags = `-C opt-level=${optimize} -C debuginfo=${Number(isListed)}`;
      return `${tool} --edition 2021 ${flags} ${(emit && RUSTC[emit]) ?? ""} -o ${output} ${file}`;
    }
    const flags = `-w -O${optimize} ${isListed ? "-g1" : ""} ${emit ? CC[emit] : ""}`;
    return `${tool} ${flags} ${FINISHED[id] ?? file} -o ${output}`;
  };
  const run = (optimize: number): string => {
    if (id === "java") return `${tool}c ${file} && ${tool} Main <in`;
    return language.run ? `${tool} ${file} <in` : `${build(undefined, optimize)} && ./bare.exe <in`;
  };
  return { language, file, compile: build, run };
}

export async function installedSubjects(llvm: string): Promise<Subject[]> {
  const subjects = BUILT_IN.all.map(async (language) => {
    const tool = language.find
      ? (await installationOf(language).catch(() => undefined))?.tool
      : `${llvm}/bin/clang${language.id === "cpp" ? "++" : ""}`;
    return tool ? [subjectOf(language, tool)] : [];
  });
  return (await Promise.all(subjects)).flat();
}
