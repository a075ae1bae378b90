// The built-in checkers. Each reads both texts as bytes: tokens, with gaps of white space between.

import { RequestError } from "../build/refusal.ts";
import { describeDifference, type Mark } from "./difference.ts";

export const COMPARISONS = ["tokens", "lines", "exact"] as const;

export interface Comparison {
  /** What the gaps must share: nothing; all but the space that ends a line or the text; or all. */
  readonly type: (typeof COMPARISONS)[number];
  readonly ignoresCase?: boolean;
  readonly absolute?: number | undefined;
  readonly relative?: number | undefined;
}

export interface ComparisonOptions {
  readonly type?: Comparison["type"] | undefined;
  readonly caseSensitive?: boolean | undefined;
  readonly tolerance?: number | undefined;
}

export function comparisonOf({
  type = "tokens",
  caseSensitive = true,
  tolerance,
}: ComparisonOptions): Comparison {
  if (type === "exact" && (!caseSensitive || tolerance !== undefined)) {
    throw new RequestError(
      "the checker `exact` compares bytes; for a tolerance or any letter case use `lines` or `tokens`",
    );
  }
  return { type, ignoresCase: !caseSensitive, absolute: tolerance, relative: tolerance };
}

const NEWLINE = 0x0a;

function isSpace(byte: number): boolean {
  return byte === 0x20 || (byte >= 0x09 && byte <= 0x0d);
}

class Scanner {
  readonly bytes: Buffer;
  /** The gap is from `gap` to `start`, and the token from there to `end`. */
  gap = 0;
  start = 0;
  end = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** False at the end, where the token is empty. */
  next(): boolean {
    const { bytes } = this;
    let at = this.end;
    this.gap = at;
    while (at < bytes.length && isSpace(bytes[at] as number)) at++;
    this.start = at;
    while (at < bytes.length && !isSpace(bytes[at] as number)) at++;
    this.end = at;
    return at > this.start;
  }

  mark(part: "gap" | "token"): Mark {
    const { bytes, gap, start, end } = this;
    return part === "gap" ? { bytes, start: gap, end: start } : { bytes, start, end };
  }
}

/** Turns the NULs among the space that ends a line into spaces, which `lines` overlooks. */
export function withoutPadding(text: Buffer): Buffer {
  if (!text.includes(0)) return text;
  const copy = Buffer.from(text);
  for (let at = copy.length - 1, isAtEnd = true; at >= 0; at--) {
    const byte = copy[at] as number;
    if (byte === 0 && isAtEnd) copy[at] = 0x20;
    else isAtEnd = byte === NEWLINE || (isAtEnd && isSpace(byte));
  }
  return copy;
}

/** Describes the first difference, if there is one. */
export function compare(
  output: Buffer,
  answer: Buffer,
  comparison: Comparison,
): string | undefined {
  if (output.equals(answer)) return undefined;
  const [found, expected] = [new Scanner(output), new Scanner(answer)];
  for (;;) {
    const [hasFound, hasExpected] = [found.next(), expected.next()];
    const isLast = !hasFound && !hasExpected;
    if (hasFound === hasExpected && !gapsMatch(found, expected, comparison.type, isLast)) {
      return describeDifference(found.mark("gap"), expected.mark("gap"));
    }
    if (isLast) return undefined;
    if (!tokensMatch(found, expected, comparison)) {
      return describeDifference(found.mark("token"), expected.mark("token"));
    }
  }
}

function gapsMatch(a: Scanner, b: Scanner, type: Comparison["type"], isLast: boolean): boolean {
  if (type === "tokens" || (type === "lines" && isLast)) return true;
  if (areEqual(a.bytes, a.gap, a.start, b.bytes, b.gap, b.start, false)) return true;
  if (type === "exact") return false;
  const [[aBreaks, aIndent], [bBreaks, bIndent]] = [lineBreaksIn(a), lineBreaksIn(b)];
  return (
    aBreaks === bBreaks && areEqual(a.bytes, aIndent, a.start, b.bytes, bIndent, b.start, false)
  );
}

/** How many the gap has, and where the last one ends. */
function lineBreaksIn({ bytes, gap, start }: Scanner): [count: number, end: number] {
  let [count, end] = [0, gap];
  for (let at = gap; at < start; at++)
    if (bytes[at] === NEWLINE) [count, end] = [count + 1, at + 1];
  return [count, end];
}

function tokensMatch(
  found: Scanner,
  expected: Scanner,
  { ignoresCase = false, absolute, relative }: Comparison,
): boolean {
  if (
    areEqual(
      found.bytes,
      found.start,
      found.end,
      expected.bytes,
      expected.start,
      expected.end,
      ignoresCase,
    )
  )
    return true;
  if (absolute === undefined && relative === undefined) return false;
  const [given, right] = [numberAt(found), numberAt(expected)];
  const allowed = Math.max(absolute ?? 0, (relative ?? 0) * Math.abs(right));
  // In binary, 0.4 - 0.3 is a little more than 0.1.
  const rounding = allowed > 0 ? Number.EPSILON * Math.abs(right) : 0;
  return Math.abs(given - right) <= allowed + rounding;
}

// A loop, since most tokens are so short that calling Buffer.compare would cost more.
function areEqual(
  a: Buffer,
  from: number,
  to: number,
  b: Buffer,
  otherFrom: number,
  otherTo: number,
  ignoresCase: boolean,
): boolean {
  if (to - from !== otherTo - otherFrom) return false;
  for (let at = from, other = otherFrom; at < to; at++, other++) {
    const [x, y] = [a[at] as number, b[other] as number];
    if (x !== y && !(ignoresCase && (x ^ y) === 0x20 && (x | 0x20) >= 0x61 && (x | 0x20) <= 0x7a))
      return false;
  }
  return true;
}

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const HEXADECIMAL = /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?(?:p([+-]?\d+))?$/i;

/** As C reads it, except that `inf` and `nan` are words. NaN if it is no number. */
function numberAt({ bytes, start, end }: Scanner): number {
  const text = bytes.toString("latin1", start, end);
  let value = DECIMAL.test(text) ? Number(text) : Number.NaN;
  const [isHex, sign, whole, fraction = "", exponent = 0] =
    (Number.isNaN(value) && HEXADECIMAL.exec(text)) || [];
  if (isHex)
    value =
      Number(`0x${whole}${fraction}`) *
      2 ** (Number(exponent) - 4 * fraction.length) *
      (sign === "-" ? -1 : 1);
  return Number.isFinite(value) ? value : Number.NaN;
}
