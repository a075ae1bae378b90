// The TypeScript runtime. What stands between « and » is left out of JavaScript.

import type { Runtime } from "../../codegen/backend.ts";
import { MAX_OUTPUT_BYTES, MIXED_PACKING, TOO_LARGE, TRUNCATED } from "../../ir/stream.ts";

const printer = (name: string, parameter: string, text: string): Runtime => ({
  [name]: `function ${name}(${parameter})«: bigint» {\n  print(${text});\n  return 0n;\n}`,
});

export const RUNTIME: Runtime = {
  CodecError: `export class CodecError extends Error {«
  readonly field: string;
  readonly offset: number;
»
  constructor(field«: string», message«: string», offset«: number») {
    super(\`\${field}: \${message} (at byte \${offset})\`);
    this.field = field;
    this.offset = offset;
  }
}`,

  NO_BYTES: "const NO_BYTES«: Uint8Array» = new Uint8Array(0);",

  Stream: `/** One decode or encode in progress. */
export class Stream {
  data«: Uint8Array»;
  words«: DataView»;
  buffer«: ArrayBufferLike»;
  base«: number»;
  size«: number»;
  end«: number»;
  position = 0;
  bit = 0;
  lsb = false;
  start = 0;
  bounded = false;
  depth = 0;
  idle = 0;
  retries = 0;
  largest = 0;

  constructor(data«: Uint8Array» = NO_BYTES) {
    this.data = data;
    this.buffer = data.buffer;
    this.base = data.byteOffset;
    this.size = data.length;
    this.end = data.length;
    this.words = new DataView(this.buffer, this.base, this.size);
  }
}`,

  setInput: `function setInput(io«: Stream», bytes«: Uint8Array»)«: void» {
  const { data, words, buffer, base, size } = new Stream(bytes);
  Object.assign(io, { data, words, buffer, base, size });
}`,
  wholeInput: "function wholeInput(io«: Stream»)«: Uint8Array» {\n  return io.data;\n}",
  bitOffset: "function bitOffset(io«: Stream»)«: number» {\n  return io.position * 8 + io.bit;\n}",
  bitsLeft:
    "function bitsLeft(io«: Stream»)«: number» {\n  return io.position < io.end ? (io.end - io.position) * 8 - io.bit : 0;\n}",

  failure: `function failure(io«: Stream», field«: string», message«: string», back = 0)«: CodecError» {
  return new CodecError(field, message, Math.floor((bitOffset(io) - back) / 8));
}`,

  truncated: `/** Names the first field that is cut short, given a run such as "Format.a:16 b:8". */
function truncated(io«: Stream», run«: string»)«: CodecError» {
  const prefix = run.slice(0, run.indexOf(".") + 1);
  let bits = 0;
  for (const [name, width] of run.slice(prefix.length).split(" ").map((field) => field.split(":"))) {
    if (!(bits + Number(width) <= bitsLeft(io))) return failure(io, prefix + name, "${TRUNCATED}", -bits);
    bits += Number(width);
  }
  return failure(io, run, "${TRUNCATED}");
}`,

  take: `function take(io«: Stream», count«: number», run«: string»)«: number» {
  const at = io.position;
  if (count > io.end - at) throw truncated(io, run);
  io.position = at + count;
  return at;
}`,

  reserve: `function reserve(io«: Stream», count«: number», field«: string»)«: number» {
  const at = io.position;
  const end = at + count;
  if (end > io.data.length) {
    if (end > ${MAX_OUTPUT_BYTES}) throw failure(io, field, "${TOO_LARGE}");
    const grown = new Uint8Array(Math.min(Math.max(64, end * 2), ${MAX_OUTPUT_BYTES}));
    grown.set(io.data);
    io.data = grown;
    io.buffer = grown.buffer;
    io.words = new DataView(grown.buffer);
  }
  if (end > io.size) io.size = end;
  io.position = end;
  return at;
}`,

  readBits: `function readBits(io«: Stream», count«: number», lsb«: boolean», field«: string»)«: number» {
  if (count > bitsLeft(io)) throw failure(io, field, "${TRUNCATED}");
  if (io.bit > 0 && io.lsb !== lsb) throw failure(io, field, "${MIXED_PACKING}");
  let value = 0;
  for (let done = 0, size = 0; done < count; done += size) {
    size = Math.min(8 - io.bit, count - done);
    const piece = (io.words.getUint8(io.position) >> (lsb ? io.bit : 8 - io.bit - size)) & ((1 << size) - 1);
    value = lsb ? value | (piece << done) : (value << size) | piece;
    io.position += (io.bit + size) >> 3;
    io.bit = (io.bit + size) & 7;
  }
  io.lsb = lsb;
  return value >>> 0;
}`,

  writeBits: `function writeBits(io«: Stream», value«: number», count«: number», lsb«: boolean», field«: string»)«: void» {
  if (io.bit > 0 && io.lsb !== lsb) throw failure(io, field, "${MIXED_PACKING}");
  io.position = reserve(io, (io.bit + count + 7) >> 3, field);
  for (let done = 0, size = 0; done < count; done += size) {
    size = Math.min(8 - io.bit, count - done);
    const shift = lsb ? io.bit : 8 - io.bit - size;
    const mask = ((1 << size) - 1) << shift;
    const piece = (value >>> (lsb ? done : count - done - size)) << shift;
    io.words.setUint8(io.position, (io.words.getUint8(io.position) & ~mask) | (piece & mask));
    io.position += (io.bit + size) >> 3;
    io.bit = (io.bit + size) & 7;
  }
  io.lsb = lsb;
}`,

  writeBytes: `function writeBytes(io«: Stream», bytes«: Uint8Array», field«: string»)«: void» {
  const at = reserve(io, bytes.length, field);
  io.data.set(bytes, at);
}`,

  view: `function view(io«: Stream», at«: number», length«: number»)«: Uint8Array» {
  return length === 0 ? NO_BYTES : new Uint8Array(io.buffer, io.base + at, length);
}`,

  sameBytes: `function sameBytes(a«: Uint8Array», b«: Uint8Array»)«: boolean» {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}`,

  findBytes: `function findBytes(all«: Uint8Array», part«: Uint8Array»)«: number» {
  if (part.length === 0) return 0;
  for (let at = -1; (at = all.indexOf(part[0]«!», at + 1)) >= 0; ) {
    if (part.every((byte, i) => all[at + i] === byte)) return at;
  }
  return all.length;
}`,

  toBytes:
    "function toBytes(list«: readonly number[]»)«: Uint8Array» {\n  return Uint8Array.from(list);\n}",
  holds:
    "function holds(variant«: { $kind: string } | null», kind«: string»)«: boolean» {\n  return variant !== null && variant.$kind === kind;\n}",
  fits: "function fits(value«: number», low«: number», high«: number»)«: boolean» {\n  return Number.isInteger(value) && value >= low && value <= high;\n}",

  clone: `/** A deep copy. Bytes never change, so they are shared. */
function clone«<T>»(value«: T»)«: T» {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  if (Array.isArray(value)) return value.map(clone)« as T»;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, clone(item)]))« as T»;
}`,

  Float: `«/** JavaScript cannot keep the bits of a NaN, so any but the usual one is held as those bits. */
export type Float = number | { readonly nan: bigint };»`,
  SCRATCH: "const SCRATCH = new DataView(new ArrayBuffer(8));",
  toFloat16: `function toFloat16(bits«: number»)«: Float» {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  if (exponent === 31 && fraction > 0) return bits === 0x7e00 ? NaN : { nan: BigInt(bits) };
  const size = exponent === 31 ? Infinity : (exponent > 0 ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
  return bits & 0x8000 ? -size : size;
}`,
  fromFloat16: `function fromFloat16(value«: Float»)«: number» {
  if (typeof value === "object") return Number(value.nan);
  if (Number.isNaN(value)) return 0x7e00;
  const size = Math.min(Math.abs(value), 65536);
  const exponent = Math.max(Math.floor(Math.log2(size)), -14);
  // Adding 2^52 rounds half to even.
  const steps = size * 2 ** (10 - exponent) + 2 ** 52 - 2 ** 52;
  return (value < 0 || Object.is(value, -0) ? 0x8000 : 0) | ((exponent + 14) * 1024 + steps);
}`,
  ...Object.fromEntries(
    [
      [32, "Uint32", "number", "0x7fc00000", "Number(value.nan)"],
      [64, "BigUint64", "bigint", "0x7ff8000000000000n", "value.nan"],
    ].flatMap(([bits, word, type, usual, kept]) => [
      [
        `toFloat${bits}`,
        `function toFloat${bits}(bits«: ${type}»)«: Float» {
  SCRATCH.set${word}(0, bits);
  const value = SCRATCH.getFloat${bits}(0);
  return Number.isNaN(value) && bits !== ${usual} ? { nan: BigInt(bits) } : value;
}`,
      ],
      [
        `fromFloat${bits}`,
        `function fromFloat${bits}(value«: Float»)«: ${type}» {
  if (typeof value === "object") return ${kept};
  SCRATCH.setFloat${bits}(0, value);
  return Number.isNaN(value) ? ${usual} : SCRATCH.get${word}(0);
}`,
      ],
    ]),
  ),

  host: `«declare const process: { getBuiltinModule(name: string): any };
»const host = process.getBuiltinModule("node:process");`,
  files: 'const files = host.getBuiltinModule("node:fs");',
  send: `function send(descriptor«: number», bytes«: Uint8Array»)«: void» {
  for (let at = 0; at < bytes.length; ) {
    try {
      at += files.writeSync(descriptor, bytes, at);
    } catch (error) {
      if ((error« as { code?: string }»).code !== "EAGAIN") throw error;
    }
  }
}`,
  report: 'function report(message«: string»)«: void» {\n  files.writeSync(2, message + "\\n");\n}',

  flush:
    "const pending«: number[]» = [];\n\nfunction flush()«: void» {\n  send(1, Uint8Array.from(pending.splice(0)));\n}",
  print: `/** Each character is one byte. */
function print(text«: string»)«: void» {
  for (let i = 0; i < text.length; i++) pending.push(text.charCodeAt(i));
  if (pending.length > 65536) flush();
}`,
  ...printer("printd", "x«: bigint»", "String(x)"),
  ...printer("printdln", "x«: bigint»", "`${x}\\n`"),
  ...printer("printdclean", "x«: bigint»", "String(x).padStart(3)"),
  ...printer("println", "", '"\\n"'),
  ...printer("putchard", "c«: bigint»", "String.fromCharCode(Number(c & 255n))"),
  ...printer(
    "prints",
    "text«: string»",
    'host.getBuiltinModule("node:buffer").Buffer.from(text).toString("latin1")',
  ),
  fixed: `/** Exact, and rounded half to even, as C's \`%f\` is. */
function fixed(x«: number»)«: string» {
  if (x < 0 || Object.is(x, -0)) return \`-\${fixed(-x)}\`;
  if (!Number.isFinite(x)) return x > 0 ? "inf" : "nan";
  if (x >= 1e21) return \`\${BigInt(x)}.000000\`;
  // Only an odd multiple of 1/128 lies halfway, and toFixed would round it up.
  const exact = x.toFixed(7);
  return (x * 128) % 2 === 1 && Number(exact.at(-2)) % 2 === 0 ? exact.slice(0, -1) : x.toFixed(6);
}`,
  ...printer("printfloat", "x«: number»", "fixed(x)"),
  peek: `let unread«: Uint8Array | undefined»;
let consumed = 0;

function peek()«: number» {
  unread ??= files.readFileSync(0)« as Uint8Array»;
  return unread[consumed] ?? -1;
}`,
  getchard:
    "function getchard()«: bigint» {\n  const byte = peek();\n  consumed++;\n  return BigInt(byte);\n}",
  readd: `function readd()«: bigint» {
  while (peek() === 32 || (peek() >= 9 && peek() <= 13)) consumed++;
  const negative = peek() === 45;
  if (negative) consumed++;
  let sum = 0n;
  while (peek() >= 48 && peek() <= 57) sum = BigInt.asIntN(64, sum * 10n + getchard() - 48n);
  return BigInt.asIntN(64, negative ? -sum : sum);
}`,
  sqrt: "function sqrt(x«: number»)«: number» {\n  return Math.sqrt(x);\n}",
  f64: "function f64(n«: bigint»)«: number» {\n  return Number(n);\n}",
  i64: `function i64(x«: number»)«: bigint» {
  if (Number.isNaN(x)) return 0n;
  return x >= 2 ** 63 ? 2n ** 63n - 1n : BigInt(Math.trunc(Math.max(x, -(2 ** 63))));
}`,
  trap: "function trap(message«: string»)«: void» {\n  flush();\n  report(message);\n  host.exit(70);\n}",
};
