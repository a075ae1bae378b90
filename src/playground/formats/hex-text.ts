// Bytes as text: bare digits, a C array, or a dump by xxd, `hexdump -C` or Wireshark.

/** A dump starts with an offset of zero, set apart from its bytes. */
const DUMP = /^\s*0{4,}(:|  +[\da-f]{2} [\da-f]{2}\b|  +[\da-f]{2}( {2}|\s*$))/i;

export function hexOf(number: number, digits = 2): string {
  return number.toString(16).padStart(digits, "0");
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

function readDumpLine(line: string, into: number[]): void {
  if (line === "*") throw new Error("`*` stands for lines that were left out; dump with -v");
  const [, offset = "", colon, rest = ""] = /^([\da-f]*)(:?)\s*(.*)$/i.exec(line) ?? [];
  if (Number.parseInt(offset, 16) !== into.length)
    throw new Error(`the offset should be ${hexOf(into.length, 4)}`);
  // The column of characters is not data.
  readDigits(rest.split(colon ? / {2}/ : / {3}|\|/)[0] ?? "", into);
}

export function fromHexText(text: string): Uint8Array<ArrayBuffer> {
  const read = DUMP.test(text) ? readDumpLine : readDigits;
  const bytes: number[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    try {
      if (line.trim()) read(line.trim(), bytes);
    } catch (error) {
      throw new Error(`Line ${index + 1} of the hex: ${(error as Error).message}`);
    }
  }
  return Uint8Array.from(bytes);
}
