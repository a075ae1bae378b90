// Reads one token at a time, as only the parser knows whether `/` divides or starts a regex.

import type { Span } from "../source/source-file.ts";
import { quote } from "../source/wording.ts";
import { reject } from "./fault.ts";

export interface Token extends Span {
  /** A keyword or punctuation is its own kind. */
  readonly kind: string;
  readonly text: string;
  readonly startsLine: boolean;
  /** That of its line. */
  readonly indentation: number;
}

const KEYWORDS = new Set(
  "format enum state fn if elif else match for return break continue input output config true false".split(
    " ",
  ),
);
const PUNCTUATION =
  /::=|<<<=?|>>>=?|\.\.=?|=>|->|&&|\|\||(?:<<|>>|[-+*/%&|^:=!<>])=?|[;,()[\].?{}$~]/y;
const WORD = /[^ \t\n"'#:;,()[\].=\-?!<>+*/%&|^{}$~]+/y;
const QUOTED = /"(?:[^"\\\n]|\\[^\n])*"?|'(?:[^'\\\n]|\\[^\n])*'?/y;
const REGEX = /\/(?:[^/\\\n]|\\[^\n])*\/(?:[dgimsuy]+(?!\w))?/y;
const INTEGER = /^(?:\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i;
const ESCAPE = /\\x([\da-fA-F]{1,2})|\\([0-7]{1,3})|((?:\\u[\da-fA-F]{4})+)|\\([^])|[^\\]+/gu;
const CONTROLS: Readonly<Record<string, number>> = {
  n: 10,
  r: 13,
  t: 9,
  a: 7,
  b: 8,
  v: 11,
  f: 12,
  e: 27,
};
const MAX_DIGITS = 1024;
const utf8 = new TextEncoder();

export class Lexer {
  readonly #text: string;
  #offset = 0;
  #indentation = 0;

  constructor(text: string) {
    this.#text = text;
  }

  next(): Token {
    const text = this.#text;
    let start = this.#offset;
    let lineStart = start === 0 ? 0 : -1;
    for (; start < text.length; start++) {
      const character = text[start];
      if (character === "#") start = (text.indexOf("\n", start) + 1 || text.length + 1) - 2;
      else if (character === "\n") lineStart = start + 1;
      else if (character !== " " && character !== "\t") break;
    }
    if (lineStart >= 0) this.#indentation = start - lineStart;
    if (start >= text.length) {
      const end = text.trimEnd().length;
      return { kind: "end", text: "", start: end, end, startsLine: true, indentation: -1 };
    }
    const word = this.#match(WORD, start);
    const found = word ?? this.#match(PUNCTUATION, start) ?? this.#match(QUOTED, start) ?? "";
    let kind = found;
    if (word) kind = KEYWORDS.has(word) ? word : /^\d/.test(word) ? "integer" : "name";
    else if (found.startsWith('"')) kind = "string";
    else if (found.startsWith("'")) kind = "character";
    this.#offset = start + found.length;
    return {
      kind,
      text: found,
      start,
      end: this.#offset,
      startsLine: lineStart >= 0,
      indentation: this.#indentation,
    };
  }

  /** Reads the last token again, as the start of a regex. */
  regexAt(slash: Token): Token {
    const text =
      this.#match(REGEX, slash.start) ??
      reject("unterminated", "this regex has no closing `/`", slash);
    this.#offset = slash.start + text.length;
    return { ...slash, kind: "regex", text, end: this.#offset };
  }

  /** Whether a field's colon follows the last token. */
  isBeforeColon(): boolean {
    return this.#match(/[ \t]*:(?!:?=)/y, this.#offset) !== undefined;
  }

  #match(pattern: RegExp, at: number): string | undefined {
    pattern.lastIndex = at;
    return pattern.test(this.#text) ? this.#text.slice(at, pattern.lastIndex) : undefined;
  }
}

export function integerOf(token: Token): bigint {
  if (token.text.length > MAX_DIGITS)
    reject("bad-number", `a number may have ${MAX_DIGITS} digits`, token);
  if (INTEGER.test(token.text)) return BigInt(token.text);
  const help = "write it in decimal or after 0x, 0o or 0b, with no separators or suffix";
  return reject("bad-number", `${quote(token.text)} is not a number`, token, help);
}

export function bytesOf(token: Token): Uint8Array {
  const { text } = token;
  const isClosed =
    text.length > 1 && text.at(-1) === text[0] && text.replace(/\\[^]/g, "_").at(-1) === text[0];
  if (!isClosed)
    reject("unterminated", `this ${token.kind} has no closing quote on its line`, token);
  const bytes: number[] = [];
  for (const [run, hex, octal, units, escaped] of text.slice(1, -1).matchAll(ESCAPE)) {
    if (escaped === "x" || escaped === "u") {
      reject(
        "bad-escape",
        `\`\\${escaped}\` needs ${escaped === "x" ? "1 or 2" : "4"} hex digits`,
        token,
      );
    }
    const byte = hex
      ? Number.parseInt(hex, 16)
      : octal
        ? Number.parseInt(octal, 8)
        : CONTROLS[escaped ?? ""];
    if (byte !== undefined && byte > 255)
      reject("bad-escape", `${quote(run)} is more than one byte`, token);
    const characters = units ? (JSON.parse(`"${units}"`) as string) : (escaped ?? run);
    for (const each of byte === undefined ? utf8.encode(characters) : [byte]) bytes.push(each);
  }
  return Uint8Array.from(bytes);
}

export function characterOf(token: Token): bigint {
  const bytes = bytesOf(token);
  if (bytes.length === 1) return BigInt(bytes[0] ?? 0);
  const point = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes).codePointAt(0) ?? 0;
  if (utf8.encode(String.fromCodePoint(point)).join() === bytes.join()) return BigInt(point);
  return reject(
    "bad-character",
    "a character is one code point or one byte",
    token,
    'write a string between `"`',
  );
}
