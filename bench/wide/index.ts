// Every language, `emit` and interface against the bare tools, the worst first.

import { type Emit, emitsOf } from "../../src/build/request.ts";
import { type Bench, chosenBy } from "../race.ts";
import { heading, quantile, row } from "../report.ts";
import { installedSubjects, type Subject } from "./bare-tools.ts";
import { type Attempt, measure, type Work } from "./trial.ts";
import { Attempts, type Runner } from "./works.ts";

/** Kiln may take this much more than the bare tools, besides Node's start for a command. */
const BOUND = { share: 1.1, ms: 10 };

type Size = "small" | "large";

/** Functions, formats or records. */
const SIZES: Readonly<Record<string, Record<Size, number>>> = {
  bgn: { small: 3, large: 60 },
  python: { small: 5, large: 5000 },
  javascript: { small: 5, large: 5000 },
  bash: { small: 5, large: 5000 },
  records: { small: 5, large: 20_000 },
};
const USUAL_SIZES = { small: 5, large: 300 };

/** The other protocols only translate, so each takes a share of the languages. */
const SHARES: Readonly<Record<string, readonly string[]>> = {
  "judge0 run small": ["c-gcc", "cpp", "python", "java", "bash"],
  "judge0 run large": ["python"],
  "piston run small": ["cpp-gcc", "javascript", "go", "rust"],
  "piston run large": ["c-gcc"],
  "explorer run small": ["mc", "c"],
  "explorer asm small": ["mc", "llvm", "c", "cpp", "c-gcc", "go", "rust"],
  "explorer asm large": ["mc", "c", "cpp-gcc", "rust"],
  // The part `cli` has the other small ones.
  "cli run small": ["bash"],
  "cli run large": ["mc", "c", "python"],
  "cli object large": ["mc"],
  "cli asm small": ["go", "rust"],
};

/** Whatever else a language emits takes the same way through Kiln as one of these. */
const LARGE_EMITS: Readonly<Record<string, readonly Emit[]>> = {
  mc: ["ir", "object", "executable", "json", "c", "python"],
  bgn: ["executable", "cpp", "typescript"],
  go: ["executable"],
  rust: ["executable"],
};

function worksOf(attempts: Attempts, subjects: readonly Subject[]): Work[] {
  const works: Work[] = [];
  const add = (name: string, next: () => Attempt): void =>
    void works.push({ name, isCli: name.startsWith("cli"), next });
  for (const size of ["small", "large"] as const) {
    for (const subject of subjects) {
      const { id } = subject.language;
      const count = (SIZES[id] ?? USUAL_SIZES)[size];
      const offer = (through: Runner, what: string, next: () => Attempt): void => {
        if (through === "http" || SHARES[`${through} ${what} ${size}`]?.includes(id))
          add(`${through} ${id} ${what === "run" ? what : `emit=${what}`} ${size}`, next);
      };
      for (const through of ["http", "judge0", "piston", "explorer", "cli"] as const)
        if (id !== "bgn") offer(through, "run", () => attempts.running(through, subject, count));
      for (const emit of emitsOf(subject.language)) {
        if (size === "large" && !(LARGE_EMITS[id] ?? ["object"]).includes(emit)) continue;
        for (const through of ["http", "cli"] as const)
          offer(through, emit, () => attempts.compiling(through, subject, emit, count));
      }
      offer("explorer", "asm", () => attempts.listing(subject, count));
    }
    if (!subjects.some(({ language }) => language.id === "javascript")) continue;
    for (const verb of ["decode", "encode"] as const) {
      for (const through of ["http", "cli"] as const) {
        const records = (SIZES.records ?? USUAL_SIZES)[size];
        add(`${through} bgn ${verb} ${size}`, () => attempts.coding(through, verb, records));
      }
    }
  }
  return works;
}

export async function benchWide(bench: Bench): Promise<void> {
  const works = worksOf(new Attempts(bench), await installedSubjects(bench.llvm));
  const rows: { distance: number; cells: string[] }[] = [];
  for (const work of works.filter(({ name }) => chosenBy(bench, name))) {
    const { firstMs, peakMiB, kiln, baseline, node } = await measure(bench, work);
    const [median, bare] = [quantile(kiln, 0.5), quantile(baseline, 0.5)];
    const bound = BOUND.share * bare + BOUND.ms + quantile(node, 0.5);
    const distance = median / bound;
    const cells = [
      work.name,
      ...[firstMs, median, quantile(kiln, 0.99), bare, bound].map((ms) => ms.toFixed(1)),
      `${distance.toFixed(2)}x${distance > 1 ? ": MISSED" : ""}`,
      peakMiB.toFixed(0),
      `${kiln.length}`,
    ];
    rows.push({ distance, cells });
    console.error(cells.join("  "));
  }
  console.log();
  heading(
    "Work",
    "First, ms",
    "Median",
    "p99",
    "Bare tools",
    "Bound",
    "Of the bound",
    "Peak MiB",
    "Samples",
  );
  for (const { cells } of rows.sort((a, b) => b.distance - a.distance)) row(...cells);
}
