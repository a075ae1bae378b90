// Reads the global symbols of a 64-bit little-endian ELF file. The file came out of a sandbox, so
// nothing in it is trusted; Buffer checks every offset.

export interface Symbols {
  readonly defined: readonly string[];
  /** Defined, unless another file defines them too. */
  readonly weak: readonly string[];
  readonly needed: readonly string[];
}

const [SECTION_SIZE, SYMBOL_SIZE] = [64, 24];
const SYMBOL_TABLE = 2;
const [LOCAL, GLOBAL] = [0, 1];
const LONGEST_NAME = 4096;

/** A file that is malformed has no symbols; the linker then says what is wrong with it. */
export function readSymbols(elf: Buffer): Symbols {
  try {
    return parse(elf);
  } catch (error) {
    if (error instanceof RangeError) return { defined: [], weak: [], needed: [] };
    throw error;
  }
}

function parse(elf: Buffer): Symbols {
  const symbols = { defined: [] as string[], weak: [] as string[], needed: [] as string[] };
  const offsetAt = (at: number): number => elf.readUIntLE(at, 6);
  const header = (index: number): number => offsetAt(0x28) + index * SECTION_SIZE;
  const content = (index: number): Buffer => {
    const start = offsetAt(header(index) + 24);
    return elf.subarray(start, start + offsetAt(header(index) + 32));
  };
  // With very many sections, the count moves into the first header.
  const sections = elf.readUInt16LE(0x3c) || offsetAt(header(0) + 32);
  let table = 0;
  while (table < sections && elf.readUInt32LE(header(table) + 4) !== SYMBOL_TABLE) table++;
  if (table === sections) return symbols;

  const [entries, names] = [content(table), content(elf.readUInt32LE(header(table) + 40))];
  for (let at = 0; at < entries.length; at += SYMBOL_SIZE) {
    const binding = entries.readUInt8(at + 4) >> 4;
    if (binding === LOCAL) continue;
    const start = entries.readUInt32LE(at);
    const window = names.subarray(start, start + LONGEST_NAME);
    const name = window.toString("utf8", 0, Math.max(0, window.indexOf(0)));
    if (entries.readUInt16LE(at + 6) === 0) symbols.needed.push(name);
    else symbols[binding === GLOBAL ? "defined" : "weak"].push(name);
  }
  return symbols;
}
