// Bytes as text: bare digits, a C array, or a dump by xxd, `hexdump -C` or Wireshark.

/** A dump starts with an offset, set apart from its bytes. */
const DUMP =
  /^\s*(?:0{4,}:|(?:0[\da-f]{3,}|[\da-f]{8})(?:: | {2,}[\da-f]{2}(?: [\da-f]{2}\b| {2}|\s*$)))/i;
const C_COMMENT = /\/\/.*|\/\*[^]*?(?:\*\/|$)/g;
/** With its declaration, if it has one, and whatever follows it, as the length that `xxd -i` adds. */
const C_ARRAY = /^([^{]*=\s*|\s*)\{([^}]*)\}(?:;[^{]*|\s*)$/;

export function hexOf(number: number, digits = 2): string {
  return number.toString(16).padStart(digits, "0");
}

export function isPrintable(byte: number): boolean {
  return byte >= 0x20 && byte < 0x7f;
}

export function toHexText(bytes: Uint8Array): string {
  return Array.from(bytes, (byte, at) => hexOf(byte) + (at % 16 === 15 ? "\n" : " "))
    .join("")
    .trimEnd();
}

function readDigits(text: string, into: number[]): void {
  for (const [word] of text.replaceAll("\\x", " 0x").matchAll(/[^\s,:;"'[\]{}-]+/g)) {
    const digits = word.replace(/^0x(.)$/i, "0$1").replace(/^0x(?=.)/i, "");
    const shown = `“${word.slice(0, 20)}”`;
    if (/[^\da-f]/i.test(digits)) throw new Error(`${shown} is not hexadecimal`);
    if (digits.length % 2)
      throw new Error(`${shown} has an odd number of digits, and a byte takes two`);
    for (let at = 0; at < digits.length; at += 2)
      into.push(Number.parseInt(digits.slice(at, at + 2), 16));
  }
}

/** In C a number without `0x` is not hex. */
function readNumbers(text: string, into: number[]): void {
  for (const [word] of text.matchAll(/[^\s,]+/g)) {
    const byte = /^(0x[\da-f]+|0|[1-9]\d*)$/i.test(word) ? Number(word) : Number.NaN;
    if (!(byte < 256)) throw new Error(`“${word.slice(0, 20)}” is not a byte such as 0x1f or 31`);
    into.push(byte);
  }
}

function readDumpLine(line: string, into: number[], start: number): void {
  if (line === "*") throw new Error("`*` stands for lines that were left out; dump with -v");
  const [, offset = "", colon, rest = ""] = /^([\da-f]*)(:?)\s*(.*)$/i.exec(line) ?? [];
  if (Number.parseInt(offset, 16) !== start + into.length)
    throw new Error(`the offset should be ${hexOf(start + into.length, 4)}`);
  // The column of characters is not data.
  readDigits(rest.split(colon ? / {2}/ : / {3}|\|/)[0] ?? "", into);
}

/** The part of a text that holds the bytes, on the lines where it was, and the way to read a line. */
function formOf(text: string): { data: string; read: (line: string, into: number[]) => void } {
  if (DUMP.test(text)) {
    const start = Number.parseInt(text, 16);
    return { data: text, read: (line, into) => readDumpLine(line, into, start) };
  }
  const blanked = (part: string): string => part.replace(/[^\r\n]+/g, " ");
  const [, declaration = "", array] = C_ARRAY.exec(text.replace(C_COMMENT, blanked)) ?? [];
  if (array === undefined) return { data: text, read: readDigits };
  const isC = declaration.includes("=") || array.includes(",");
  return { data: blanked(declaration) + array, read: isC ? readNumbers : readDigits };
}

export function fromHexText(text: string): Uint8Array<ArrayBuffer> {
  const { data, read } = formOf(text);
  const bytes: number[] = [];
  for (const [index, line] of data.split(/\r\n?|\n/).entries()) {
    try {
      if (line.trim()) read(line.trim(), bytes);
    } catch (error) {
      throw new Error(`Line ${index + 1} of the hex: ${(error as Error).message}`);
    }
  }
  return Uint8Array.from(bytes);
}
