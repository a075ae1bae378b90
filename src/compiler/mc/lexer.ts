// MC's tokens. The lexer holds one token at a time, as a kind and two offsets.

const KEYWORDS = ["def", "extern", "var", "for", "in", "if", "then", "else"] as const;
/** The binary operators, loosest first. */
const LEVELS = [
  ["||"],
  ["&&"],
  ["<", "<=", ">", ">=", "==", "!="],
  ["|"],
  ["^"],
  ["&"],
  ["<<", ">>"],
  ["+", "-"],
  ["*", "/", "%"],
] as const;
const PUNCTUATION = ["(", ")", "{", "}", "[", "]", ",", ";", ":", "?", "=", "!", "~"] as const;

export type Token =
  | (typeof KEYWORDS | typeof PUNCTUATION | (typeof LEVELS)[number])[number]
  | "name"
  | "int"
  | "float"
  | "string"
  | "unclosed string"
  | "stray"
  | "end";

const code = (character: string): number => character.charCodeAt(0);

interface Fixed {
  readonly token: Token;
  readonly precedence: number;
}

const FIXED: readonly Fixed[] = [
  ...[...KEYWORDS, ...PUNCTUATION].map((token) => ({ token, precedence: 0 })),
  ...LEVELS.flatMap((tokens, level) => tokens.map((token) => ({ token, precedence: level + 1 }))),
].sort((a, b) => b.token.length - a.token.length);

/** The tokens that are spelt as they are named, by their first character, longest first. */
const BY_INITIAL = Array.from({ length: 128 }, (_, c) =>
  FIXED.filter(({ token }) => code(token) === c),
);

const [SPACE, TAB, RETURN, NEWLINE] = [code(" "), code("\t"), code("\r"), code("\n")];
const [HASH, QUOTE, BACKSLASH, POINT] = [code("#"), code('"'), code("\\"), code(".")];
const FRACTION = /\.[0-9]+(?:[eE][+-]?[0-9]+)?/y;

const isDigit = (c: number): boolean => c >= 0x30 && c <= 0x39;
const isLetter = (c: number): boolean => ((c | 0x20) >= 0x61 && (c | 0x20) <= 0x7a) || c === 0x5f;

export function isKeyword(token: Token): boolean {
  return (KEYWORDS as readonly Token[]).includes(token);
}

export class Lexer {
  token: Token = "end";
  start = 0;
  end = 0;
  /** Where the token before this one ended. */
  previousEnd = 0;
  /** Zero unless the token is a binary operator. */
  precedence = 0;
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
    this.next();
  }

  get spelling(): string {
    return this.#text.slice(this.start, this.end);
  }

  next(): void {
    this.previousEnd = this.end;
    this.precedence = 0;
    this.start = this.#skipBlanks(this.end);
    this.token = this.#scan(this.start);
  }

  resumeAt(offset: number): void {
    this.end = offset;
    this.next();
  }

  #skipBlanks(from: number): number {
    const text = this.#text;
    let at = from;
    while (at < text.length) {
      const c = text.charCodeAt(at);
      if (c === SPACE || (c >= TAB && c <= RETURN)) at++;
      else if (c === HASH) at = text.indexOf("\n", at) + 1 || text.length;
      else break;
    }
    return at;
  }

  #scan(start: number): Token {
    if (start === this.#text.length) return this.#until(start, "end");
    const c = this.#at(start);
    if (isLetter(c)) return this.#scanWord(start);
    if (isDigit(c)) return this.#scanNumber(start);
    if (c === QUOTE) return this.#scanString(start);
    for (const { token, precedence } of BY_INITIAL[c] ?? []) {
      if (!this.#spells(token, start)) continue;
      this.precedence = precedence;
      return this.#until(start + token.length, token);
    }
    const isAstral = (this.#text.codePointAt(start) ?? 0) > 0xffff;
    return this.#until(start + (isAstral ? 2 : 1), "stray");
  }

  #scanWord(start: number): Token {
    let at = start + 1;
    while (isLetter(this.#at(at)) || isDigit(this.#at(at))) at++;
    for (const { token } of BY_INITIAL[this.#at(start)] ?? []) {
      if (token.length === at - start && this.#spells(token, start)) return this.#until(at, token);
    }
    return this.#until(at, "name");
  }

  /** The first character is known to match. */
  #spells(token: string, start: number): boolean {
    let index = 1;
    while (index < token.length && token.charCodeAt(index) === this.#at(start + index)) index++;
    return index === token.length;
  }

  #scanNumber(start: number): Token {
    let at = start + 1;
    while (isDigit(this.#at(at))) at++;
    FRACTION.lastIndex = at;
    const isFloat = this.#at(at) === POINT && FRACTION.test(this.#text);
    return isFloat ? this.#until(FRACTION.lastIndex, "float") : this.#until(at, "int");
  }

  #scanString(start: number): Token {
    for (let at = start + 1; ; at++) {
      const c = this.#at(at);
      if (c === NEWLINE) return this.#until(at, "unclosed string");
      if (c === QUOTE) return this.#until(at + 1, "string");
      if (c === BACKSLASH && this.#at(at + 1) !== NEWLINE) at++;
    }
  }

  /** Past the end the text reads as a line break, which ends every token. */
  #at(offset: number): number {
    return offset < this.#text.length ? this.#text.charCodeAt(offset) : NEWLINE;
  }

  #until(end: number, token: Token): Token {
    this.end = end;
    return token;
  }
}
