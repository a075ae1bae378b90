// Generated decoders against their peers on one capture, and the generator against clang.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { javascript } from "../src/compiler/backends/typescript/index.ts";
import {
  compileFormats,
  type FormatOptions,
  renderDiagnostics,
  type SourceText,
} from "../src/compiler/index.ts";
import { hasCorpus, withImports } from "../test/support/corpus.ts";
import type { Random } from "./programs.ts";
import type { Bench } from "./race.ts";
import { quantile, reportTimes, row, type Samples, verdict } from "./report.ts";

const PACKETS = 1_000_000;
const ROUNDS = 7;
const HERE = join(import.meta.dirname, "capture");

export async function benchFormats(bench: Bench): Promise<void> {
  const capture = join(bench.folder, "capture.pcap");
  writeFileSync(capture, captureOf(bench.random));
  const definition = withImports("capture.bgn", HERE);
  const save = (name: string, options: FormatOptions): void =>
    writeFileSync(join(bench.folder, name), generate(definition, options));

  save("capture.mjs", { output: javascript });
  for (const [packetsEach, work] of [
    [PACKETS, "in one capture"],
    [1000, "in captures of 1,000"],
  ] as const) {
    const args = [capture, `${packetsEach}`, join(bench.folder, "capture.mjs")];
    const commands = ["kiln", "views", "binary-parser", "kaitai"].map((decoder) => [
      process.execPath,
      join(HERE, "decode.mjs"),
      decoder,
      ...args,
    ]);
    const [kiln = [], views = [], ...peers] = inTurns(commands);
    const [first = 0, second = 0] = peers.map((samples) => quantile(samples, 0.5));
    const faster =
      first <= second ? "binary-parser, the faster peer" : "Kaitai Struct, the faster peer";
    const baseline = peers[Number(first > second)] ?? [];
    reportRates(`Generated TypeScript, a million packets ${work}`, faster, { kiln, baseline }, 2);
    reportRates("Only their byte arrays, with no fields", faster, { kiln: views, baseline });
  }

  save("capture.c", { output: "c" });
  const program = join(bench.folder, "decode");
  execFileSync(`${bench.llvm}/bin/clang`, [
    "-O2",
    "-I",
    bench.folder,
    join(HERE, "decode.c"),
    "-o",
    program,
  ]);
  const [generated = [], byHand = []] = inTurns(
    ["kiln", "hand"].map((decoder) => [program, decoder, capture]),
  );
  reportRates(
    "Generated C, a million packets",
    "C written for that layout",
    { kiln: generated, baseline: byHand },
    0.9,
  );

  if (hasCorpus) await benchGenerator(bench);
}

function generate(files: readonly SourceText[], options: FormatOptions): string {
  const { value, diagnostics } = compileFormats(files, options);
  if (value === undefined) throw new Error(renderDiagnostics(diagnostics));
  return value;
}

/** Each prints its time and a sum of the fields, which must be the same for all. */
function inTurns(commands: readonly string[][]): number[][] {
  const times = commands.map((): number[] => []);
  const sums = new Set<string | undefined>();
  for (let round = 0; round < ROUNDS; round++) {
    commands.forEach(([command = "", ...args], index) => {
      const [ms, sum] = execFileSync(command, args, { encoding: "utf8" }).trim().split(" ");
      times[index]?.push(Number(ms));
      if (!args.includes("views")) sums.add(sum);
    });
  }
  if (sums.size !== 1) throw new Error(`the decoders disagree: ${[...sums].join(", ")}`);
  return times;
}

function reportRates(
  work: string,
  against: string,
  { kiln, baseline }: Samples,
  target?: number,
): void {
  const [own = 0, theirs = 0] = [kiln, baseline].map((samples) => quantile(samples, 0.5));
  const shown = (ms: number): string => `${(PACKETS / ms / 1000).toFixed(2)} M packets/s`;
  row(work, against, shown(own), shown(theirs), ...verdict(theirs / own, "at least", target));
}

async function benchGenerator({ folder, shell, llvm }: Bench): Promise<void> {
  const [{ name, text }, ...imports] = withImports("formats/bgp.bgn") as [SourceText];
  const names = new Set(text.match(/(?<=^(?:format|enum|state|fn) +)\w+|^\w+(?= *:)/gm));
  const tenfold = Array.from({ length: 10 }, (_, copy) =>
    text.replace(/"[^"\n]*"|\w+/g, (word) => (names.has(word) ? `${word}_${copy}` : word)),
  ).join("\n");
  const timed = (source: string): number => {
    const start = performance.now();
    const output = generate([{ name, text: source }, ...imports], { output: "cpp", lenient: true });
    const ms = performance.now() - start;
    if (source === text) writeFileSync(join(folder, "bgp.cpp"), output);
    return ms;
  };
  const [once, large, clang]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < 20; round++) timed(text);
  for (let round = 0; round < ROUNDS; round++) {
    once.push(timed(text));
    large.push(timed(tenfold));
    clang.push(await shell.time(`${llvm}/bin/clang++ -std=c++20 -fsyntax-only bgp.cpp`));
  }
  reportTimes(
    "bgp.bgn to C++",
    "`clang++ -fsyntax-only` on the result",
    { kiln: once, baseline: clang },
    0.1,
  );
  reportTimes("Ten times that definition", "Kiln on one", { kiln: large, baseline: once }, 12);
}

/** Ethernet, IPv4 and UDP, with payloads of 8 to 71 bytes. */
function captureOf(random: Random): Buffer {
  const packets = Array.from({ length: 4096 }, () => {
    const size = 8 + random(64);
    const packet = Buffer.from(Array.from({ length: 58 + size }, () => random(256)));
    packet.writeUInt32LE(1_700_000_000 + random(1000), 0);
    packet.writeUInt32LE(random(1_000_000), 4);
    for (const at of [8, 12]) packet.writeUInt32LE(42 + size, at);
    packet.set([0x08, 0x00, 0x45], 28);
    packet.writeUInt16BE(28 + size, 32);
    packet[39] = 17;
    packet.writeUInt16BE(8 + size, 54);
    return packet;
  });
  const header = Buffer.from("d4c3b2a1020004000000000000000000ffff000001000000", "hex");
  return Buffer.concat([
    header,
    ...Array.from({ length: PACKETS }, () => packets[random(packets.length)] as Buffer),
  ]);
}
