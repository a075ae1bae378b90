// MC's tokens. The lexer holds one token at a time, as a kind and two offsets.

const KEYWORDS = ["def", "extern", "var", "for", "in", "if", "then", "else"] as const;
const PAIRS = ["<=", ">=", "==", "!=", "<<", ">>", "&&", "||"] as const;
// biome-ignore format: a table
const SINGLES = [
  "(", ")", "{", "}", "[", "]", ",", ";", ":", "?", "=",
  "+", "-", "*", "/", "%", "<", ">", "&", "|", "^", "!", "~",
] as const;

export type Token =
  | (typeof KEYWORDS | typeof PAIRS | typeof SINGLES)[number]
  | "name"
  | "int"
  | "float"
  | "string"
  | "unclosed string"
  | "stray"
  | "end";

const code = (character: string): number => character.charCodeAt(0);
const pairCode = (first: number, second: number): number => (first << 16) | second;

const keywords = new Map<string, Token>(KEYWORDS.map((word) => [word, word]));
const pairs = new Map(PAIRS.map((pair) => [pairCode(code(pair), pair.charCodeAt(1)), pair]));
const singles = new Map(SINGLES.map((single) => [code(single), single]));

const [SPACE, TAB, RETURN, NEWLINE] = [code(" "), code("\t"), code("\r"), code("\n")];
const [HASH, QUOTE, BACKSLASH, POINT] = [code("#"), code('"'), code("\\"), code(".")];
const FRACTION = /\.[0-9]+(?:[eE][+-]?[0-9]+)?/y;

const isDigit = (c: number): boolean => c >= 0x30 && c <= 0x39;
const isLetter = (c: number): boolean => ((c | 0x20) >= 0x61 && (c | 0x20) <= 0x7a) || c === 0x5f;

export function isKeyword(token: Token): boolean {
  return keywords.has(token);
}

export class Lexer {
  token: Token = "end";
  start = 0;
  end = 0;
  /** Where the token before this one ended. */
  previousEnd = 0;
  /** The spelling of the latest name. */
  word = "";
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
    this.start = this.#skipBlanks(this.end);
    this.token = this.#scan(this.start);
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
    const pair = pairs.get(pairCode(c, this.#at(start + 1)));
    if (pair) return this.#until(start + 2, pair);
    const single = singles.get(c);
    if (single) return this.#until(start + 1, single);
    const isAstral = (this.#text.codePointAt(start) ?? 0) > 0xffff;
    return this.#until(start + (isAstral ? 2 : 1), "stray");
  }

  #scanWord(start: number): Token {
    let at = start + 1;
    while (isLetter(this.#at(at)) || isDigit(this.#at(at))) at++;
    this.word = this.#text.slice(start, at);
    return this.#until(at, keywords.get(this.word) ?? "name");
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
