// The `kiln` command with no server, against Node's own start and the bare tools.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "../src/compiler/index.ts";
import { installationOf } from "../src/toolchain/installed.ts";
import { BUILT_IN } from "../src/toolchain/language-table.ts";
import type { Language } from "../src/toolchain/languages.ts";
import { KILN, ROOT } from "../test/support/kiln.ts";
import { program } from "./programs.ts";
import { type Bench, chosenBy } from "./race.ts";
import { quantile, reportTimes, type Samples } from "./report.ts";

const NODE = `${process.execPath} -e 0`;
const ROUNDS = { warmUp: 2, quick: 9, slow: 3, headline: 50 };
/** Kiln may take this much more than the bare tools, besides Node's start. */
const ALLOWANCE = { share: 1.1, ms: 10 };

interface Work {
  readonly language: string;
  /** What follows `kiln`, without the file. */
  readonly command: string;
  /** Absent where only Kiln's own compiler works, and then there is no target. */
  readonly bare?: string;
  readonly rounds?: number;
}

const example = (path: string): string => readFileSync(join(ROOT, "examples", path), "utf8");

/** Each gives a source that no cache has seen. */
const SOURCES: Readonly<Record<string, (n: number, bench: Bench) => string>> = {
  mc: (_, { random }) => program(5, random),
  bgn: (n) => `${example("formats/png.bgn")}\nformat Extra:\n    tag :u32(${n})\n`,
  llvm: (n) => `@n = global i32 ${n}\ndefine i32 @main() { ret i32 0 }`,
  c: (n) => `#include <stdio.h>\nint main(void) { printf("%d\\n", ${n}); }`,
  cpp: (n) => `#include <iostream>\nint main() { std::cout << ${n} << "\\n"; }`,
  python: (n) => `print(${n})`,
  javascript: (n) => `console.log(${n})`,
  java: (n) => `class x { public static void main(String[] a) { System.out.println(${n}); } }`,
  go: (n) => `package main\nimport "fmt"\nfunc main() { fmt.Println(${n}) }`,
  rust: (n) => `fn main() { println!("{}", ${n}); }`,
};

function worksFor(llvm: string): Work[] {
  const stages = { ir: "-S -emit-llvm", asm: "-S", object: "-c", executable: "-static" };
  const compiled = (
    language: string,
    tool: string,
    file: string,
    rounds = ROUNDS.quick,
  ): Work[] => [
    ...Object.entries(stages)
      .filter(([emit]) => emit !== "ir" || !(language === "mc" || language.endsWith("gcc")))
      .map(([emit, flags]) => ({
        language,
        command: `compile --emit ${emit} -o y`,
        bare: `${tool} -w ${flags} ${file} -o x`,
        rounds,
      })),
    { language, command: "run", bare: `${tool} -w -O2 ${file} -o x && ./x`, rounds },
  ];
  const own = (language: string, emits: string): Work[] =>
    emits.split(" ").map((emit) => ({ language, command: `compile --emit ${emit} -o y` }));
  const clang = `${llvm}/bin/clang`;
  return [
    ...own("mc", "ast json c cpp zig typescript python"),
    ...own("bgn", "c cpp zig typescript python ascii"),
    ...compiled("mc", clang, "mc.ll"),
    ...compiled("llvm", clang, "x.ll"),
    ...compiled("c", clang, "x.c"),
    ...compiled("cpp", `${clang}++`, "x.cpp", ROUNDS.slow),
    ...compiled("c-gcc", "gcc", "x.c"),
    ...compiled("cpp-gcc", "g++", "x.cpp", ROUNDS.slow),
    { language: "python", command: "run", bare: "python3 x.py" },
    { language: "javascript", command: "run", bare: "node x.js" },
    { language: "java", command: "run", bare: "javac x.java && java x", rounds: ROUNDS.slow },
    { language: "go", command: "run", bare: "go build -o x x.go && ./x", rounds: ROUNDS.slow },
    { language: "rust", command: "run", bare: "rustc -O x.rs -o x && ./x", rounds: ROUNDS.slow },
  ];
}

/** Times each command once in a round, after `prepare`. */
async function timeInTurns(
  { shell }: Bench,
  rounds: number,
  commands: readonly string[],
  prepare: () => void,
): Promise<number[][]> {
  const times = commands.map((): number[] => []);
  for (let round = -ROUNDS.warmUp; round < rounds; round++) {
    prepare();
    for (const [index, command] of commands.entries()) {
      const ms = await shell.time(`{ ${command}; }`);
      if (round >= 0) times[index]?.push(ms);
    }
  }
  return times;
}

async function measure(bench: Bench, work: Work, language: Language): Promise<void> {
  const { command, bare, rounds = ROUNDS.quick } = work;
  const name = `x${language.extensions[0]}`;
  const commands = [`kiln ${command} ${name} -l ${language.id}`, NODE, ...(bare ? [bare] : [])];
  const [kiln = [], node = [], tools] = await timeInTurns(bench, rounds, commands, () => {
    const text = SOURCES[language.dialect ?? language.id]?.(bench.random(1e9), bench) ?? "";
    writeFileSync(join(bench.folder, name), text);
    if (language.id !== "mc") return;
    const ir = compile([{ name, text }], { foreign: { defined: [], needed: [] } }).value;
    writeFileSync(join(bench.folder, "mc.ll"), ir?.outputs[0] ?? "");
  });
  const baseline = node.map((ms, index) => ms + (tools?.[index] ?? 0));
  const slack = (ALLOWANCE.share - 1) * quantile(tools ?? [0], 0.5) + ALLOWANCE.ms;
  reportTimes(
    `${language.title}: \`kiln ${command.replace(" -o y", "")}\``,
    `\`node -e 0\`${bare ? `, and \`${bare.replace(/^\S*\//, "")}\`` : ""}`,
    { kiln, baseline },
    tools && Number((1 + slack / quantile(baseline, 0.5)).toFixed(2)),
  );
}

async function compileFib(bench: Bench): Promise<Samples> {
  const [kiln = [], baseline = []] = await timeInTurns(
    bench,
    ROUNDS.headline,
    ["kiln compile fib.mc", NODE],
    () => writeFileSync(join(bench.folder, "fib.mc"), `${example("fib.mc")}# ${bench.random(1e9)}`),
  );
  return { kiln, baseline };
}

export async function benchCli(bench: Bench): Promise<void> {
  // Node reads extra certificates as it starts, which would double the baseline and flatter Kiln.
  await bench.shell.time(
    `unset NODE_EXTRA_CA_CERTS KILN_URL; export KILN_DATA_DIR=$PWD/cli-data; kiln() { ${process.execPath} ${KILN} "$@"; }; true`,
  );
  reportTimes("`kiln compile fib.mc`", "`node -e 0`", await compileFib(bench), 2);
  for (const work of worksFor(bench.llvm)) {
    if (!chosenBy(bench, `${work.language} ${work.command}`)) continue;
    const language = BUILT_IN.get(work.language) as Language;
    const isHere = !language.find || (await installationOf(language).then(Boolean, () => false));
    if (isHere) await measure(bench, work, language);
  }
}
