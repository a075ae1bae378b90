// A named text, and the way from offsets to lines and columns.
//
// Tokens and nodes carry offsets only. The line table is built when a position is first needed.

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface SourceText {
  readonly name: string;
  readonly text: string;
}

/** Counted from 1; a column counts code points. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

export class SourceFile {
  readonly name: string;
  readonly text: string;
  #lineStarts: number[] | undefined;
  #surrogatePairs: number[] | undefined;

  constructor(name: string, text: string) {
    this.name = name;
    this.text = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  }

  position(offset: number): Position {
    const line = countBelow(this.#lines(), offset + 1);
    const { start } = this.line(line);
    this.#surrogatePairs ??= offsetsOf(this.text, /[\uD800-\uDBFF]/g);
    const pairs =
      countBelow(this.#surrogatePairs, offset) - countBelow(this.#surrogatePairs, start);
    return { line, column: offset - start - pairs + 1 };
  }

  /** The span of a line, without its line break. */
  line(line: number): Span {
    const starts = this.#lines();
    const next = starts[line] ?? this.text.length + 1;
    return { start: starts[line - 1] ?? this.text.length, end: next - 1 };
  }

  #lines(): number[] {
    this.#lineStarts ??= [0, ...offsetsOf(this.text, /\n/g).map((offset) => offset + 1)];
    return this.#lineStarts;
  }
}

function offsetsOf(text: string, pattern: RegExp): number[] {
  return Array.from(text.matchAll(pattern), (match) => match.index);
}

export function countBelow(sorted: readonly number[], limit: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? limit) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
