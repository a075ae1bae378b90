// The global symbols and the static size of a 64-bit little-endian ELF file. The file came out of a sandbox, so nothing
// in it is trusted; Buffer checks every offset.

export interface Symbols {
  readonly defined: readonly string[];
  /** Defined, unless another file defines them too. */
  readonly weak: readonly string[];
  readonly needed: readonly string[];
}

interface Entry {
  readonly name: string;
  readonly kind: keyof Symbols;
  readonly offset: number;
}

interface Table {
  readonly entries: readonly Entry[];
  readonly names: Buffer;
  /** The offset of the header of the section that holds the names. */
  readonly namesHeader: number;
}

const FILE = { segmentHeaders: 0x20, sectionHeaders: 0x28, segmentCount: 0x38, sectionCount: 0x3c };
const SEGMENT = { flags: 4, memorySize: 40, length: 56 };
const [LOADED, WRITABLE] = [1, 2];
const SECTION = { type: 4, offset: 24, size: 32, link: 40, length: 64 };
const SYMBOL = { binding: 4, section: 6, length: 24 };
const SYMBOL_TABLE = 2;
const [LOCAL, GLOBAL] = [0, 1];
const LONGEST_NAME = 8192;

export function readSymbols(elf: Buffer): Symbols {
  const symbols = { defined: [] as string[], weak: [] as string[], needed: [] as string[] };
  for (const { name, kind } of readTable(elf)?.entries ?? []) symbols[kind].push(name);
  return symbols;
}

/** The names move to the end of a copy of the object, with the new ones after the old. */
export function renameSymbols(elf: Buffer, renames: ReadonlyMap<string, string>): Buffer {
  const table = renames.size > 0 && readTable(elf);
  if (!table) return elf;
  const copy = Buffer.from(elf);
  const names = [table.names];
  let size = table.names.length;
  for (const { name, offset } of table.entries) {
    if (!renames.has(name)) continue;
    const added = Buffer.from(`${renames.get(name)}\0`);
    copy.writeUInt32LE(size, offset);
    names.push(added);
    size += added.length;
  }
  copy.writeUIntLE(elf.length, table.namesHeader + SECTION.offset, 6);
  copy.writeUIntLE(size, table.namesHeader + SECTION.size, 6);
  return Buffer.concat([copy, ...names]);
}

/** The memory that an executable's writable segments take, which is where its static arrays are. */
export function staticBytesOf(elf: Buffer): number {
  const first = elf.readUIntLE(FILE.segmentHeaders, 6);
  let bytes = 0;
  for (let index = 0; index < elf.readUInt16LE(FILE.segmentCount); index++) {
    const at = first + index * SEGMENT.length;
    const isWritable =
      elf.readUInt32LE(at) === LOADED && elf.readUInt32LE(at + SEGMENT.flags) & WRITABLE;
    if (isWritable) bytes += Number(elf.readBigUInt64LE(at + SEGMENT.memorySize));
  }
  return bytes;
}

/** A file that is malformed has no symbols; the linker then says what is wrong with it. */
function readTable(elf: Buffer): Table | undefined {
  try {
    return parse(elf);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function parse(elf: Buffer): Table | undefined {
  const wide = (at: number): number => elf.readUIntLE(at, 6);
  const header = (index: number): number => wide(FILE.sectionHeaders) + index * SECTION.length;
  const extent = (at: number): [number, number] => {
    const start = wide(at + SECTION.offset);
    return [start, start + wide(at + SECTION.size)];
  };
  // With very many sections, the count moves into the first header.
  const sections = elf.readUInt16LE(FILE.sectionCount) || wide(header(0) + SECTION.size);
  let table = 0;
  while (table < sections && elf.readUInt32LE(header(table) + SECTION.type) !== SYMBOL_TABLE)
    table++;
  if (table === sections) return undefined;

  const namesHeader = header(elf.readUInt32LE(header(table) + SECTION.link));
  const names = elf.subarray(...extent(namesHeader));
  const entries: Entry[] = [];
  for (let [offset, end] = extent(header(table)); offset < end; offset += SYMBOL.length) {
    const binding = elf.readUInt8(offset + SYMBOL.binding) >> 4;
    if (binding === LOCAL) continue;
    const start = elf.readUInt32LE(offset);
    const window = names.subarray(start, start + LONGEST_NAME);
    const name = window.toString("utf8", 0, Math.max(0, window.indexOf(0)));
    const ifDefined = binding === GLOBAL ? "defined" : "weak";
    entries.push({
      name,
      offset,
      kind: elf.readUInt16LE(offset + SYMBOL.section) ? ifDefined : "needed",
    });
  }
  return { entries, names, namesHeader };
}
