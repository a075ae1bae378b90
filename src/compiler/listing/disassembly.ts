// Lists code that comes with its addresses: what llvm-objdump prints, and what Go's compiler does.

import { spaced } from "./assembly.ts";
import { type Line, linesOf, type Place, type Reading, withoutComment } from "./listing.ts";

interface Routine {
  readonly lines: Line[];
  isLibrary: boolean | undefined;
}

const SYMBOL = /^[\da-f]+ <(.*)>:$/;
const POSITION = /^; (.*):(\d+)$/;
const INSTRUCTION = /^ *([\da-f]+): ([\da-f ]+)\t(.*)/;
const RELOCATION = /^\t+[\da-f]+: +(\S+)\t(.*)/;

export function listDisassembly(text: string, marker: string, reading: Reading): Line[] {
  const { options, builtIns } = reading;
  const routines: Routine[] = [];
  let source: Place | undefined;
  for (const line of linesOf(text)) {
    const routine = routines.at(-1);
    const name = SYMBOL.exec(line)?.[1];
    const [, path, row] = POSITION.exec(line) ?? [];
    const [, address = "", bytes = "", instruction] = INSTRUCTION.exec(line) ?? [];
    const [, relocation, symbol] = RELOCATION.exec(line) ?? [];
    // RISC-V keeps labels within functions, and marks every place that a linker may shorten.
    if (name?.startsWith(".L")) routine?.lines.push({ text: `${name}:`, defines: name });
    else if (relocation === "R_RISCV_RELAX") continue;
    else if (name !== undefined) {
      const isLibrary = builtIns.has(name) || undefined;
      routines.push({ lines: [{ text: `${name}:`, defines: name }], isLibrary });
      source = undefined;
    } else if (routine && path !== undefined) {
      source = reading.placeOf(path, Number(row), 0);
      routine.isLibrary = !source && routine.isLibrary !== false;
    } else if (instruction !== undefined) {
      const code = options.comments ? instruction : withoutComment(instruction, marker);
      const shown = spaced(`\t${code.trimEnd()}`, options);
      routine?.lines.push({
        text: shown,
        source,
        address: Number.parseInt(address, 16),
        bytes: bytes.trim(),
      });
    } else if (relocation)
      routine?.lines.push({ text: spaced(`\t\t${relocation} ${symbol?.trim()}`, options), source });
  }
  return routines
    .filter(({ lines, isLibrary }) => lines.length > 1 && (options.libraryCode || !isLibrary))
    .flatMap(({ lines }) => lines);
}

const GO_FUNCTION = /^(\S.*?) STEXT /;
const GO_INSTRUCTION = /^\t0x([\da-f]+) \d+ \((?:(.*?):(\d+)|<.*?>)\)(\t.*)/;
const GO_DIRECTIVE = /^\t(FUNCDATA|PCDATA)\t/;
const GO_JUMP = /^\t(J\w+|B[A-Z]*|[CT]BN?Z\w?)\t(.*, )?(\d+)$/;

/** Go's jumps name an offset in their function. Here each such offset gets a label. */
export function listGo(text: string, reading: Reading): Line[] {
  const { options } = reading;
  return text.split(/^(?=\S)/m).flatMap((symbol) => {
    const name = GO_FUNCTION.exec(symbol)?.[1];
    const steps = linesOf(symbol).flatMap((line) => {
      const [, hex = "", path = "", row = "0", code] = GO_INSTRUCTION.exec(line) ?? [];
      if (code === undefined || (GO_DIRECTIVE.test(code) && !options.directives)) return [];
      const source = reading.placeOf(path, Number(row), 0);
      return {
        offset: `${Number.parseInt(hex, 16)}`,
        code,
        source,
        target: GO_JUMP.exec(code)?.[3],
      };
    });
    if (name === undefined || !(options.libraryCode || steps.some(({ source }) => source)))
      return [];
    const targets = new Set(steps.map(({ target }) => target));
    const lines: Line[] = [{ text: `${name}:`, defines: name }];
    for (const { offset, code, source, target } of steps) {
      if (targets.delete(offset))
        lines.push({ text: `${name}_pc${offset}:`, defines: `${name}_pc${offset}` });
      const shown = spaced(target ? code.slice(0, -target.length) : code, options);
      const label = target ? `${name}_pc${target}` : "";
      const use = { label, column: shown.length + 1, endColumn: shown.length + 1 + label.length };
      lines.push({ text: shown + label, source, uses: target ? [use] : undefined });
    }
    return lines;
  });
}
