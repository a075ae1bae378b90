// The parser's view of the tokens: one at a time, within blocks that indentation delimits.

import type { Reporter } from "../source/diagnostic.ts";
import type { Span } from "../source/source-file.ts";
import { quote } from "../source/wording.ts";
import type * as ast from "./ast.ts";
import { attempt, Fault, MAX_NESTING, reject } from "./fault.ts";
import { Lexer, type Token } from "./lexer.ts";

const HINTS: Readonly<Record<string, string>> = {
  "{": "a block starts with `:` at the end of a line, and is indented",
  "}": "a block ends where its indentation does",
  "~": "`!` flips the bits of an integer",
  ";": "statements need no separator",
  "=": "`==` compares, and `:=` defines",
  else: "`else` lines up with its `if`",
  elif: "`elif` lines up with its `if`",
};

export class TokenReader {
  protected readonly lexer: Lexer;
  protected token: Token;
  protected previous: Token;
  /** That of the innermost open block. */
  protected indentation = -1;
  protected brackets = 0;
  readonly #reporter: Reporter;
  #depth = 0;

  constructor(reporter: Reporter) {
    this.#reporter = reporter;
    this.lexer = new Lexer(reporter.source.text);
    this.token = this.lexer.next();
    this.previous = this.token;
  }

  protected take(): Token {
    this.previous = this.token;
    this.token = this.lexer.next();
    return this.previous;
  }

  /** Whether the next token is of this kind, and on the current line. */
  protected sees(kind: string): boolean {
    return this.token.kind === kind && !this.token.startsLine;
  }

  protected accept(kind: string): boolean {
    return this.sees(kind) && Boolean(this.take());
  }

  /** Line breaks are skipped before a closing bracket. */
  protected expect(kind: string, what = quote(kind)): Token {
    const isThere = kind === ")" || kind === "]" ? this.token.kind === kind : this.sees(kind);
    return isThere ? this.take() : this.unexpected(what, this.token.startsLine);
  }

  protected name(what: string): ast.Name {
    if (this.token.kind !== "name") this.unexpected(what);
    const { text, start, end } = this.take();
    return { kind: "Name", start, end, name: text };
  }

  protected unexpected(wanted: string, isAtLineEnd = false): never {
    const { kind, text } = this.token;
    if (isAtLineEnd || kind === "end") {
      const at = { start: this.previous.end, end: this.previous.end };
      reject(
        "syntax",
        `expected ${wanted}, found the end of the ${kind === "end" ? "file" : "line"}`,
        at,
      );
    }
    const isKeyword = kind === text && /^\w/.test(text) && wanted.endsWith("name");
    const help = isKeyword ? `${quote(text)} is a keyword` : HINTS[kind];
    return reject("syntax", `expected ${wanted}, found ${quote(text)}`, this.token, help);
  }

  protected since({ start }: Span): Span {
    return { start, end: this.previous.end };
  }

  protected deeper(): void {
    if (++this.#depth > MAX_NESTING)
      reject("too-deep", `this is nested more than ${MAX_NESTING} deep`, this.token);
  }

  /** Undoes every `deeper` inside `parse`. */
  protected nested<T>(parse: () => T): T {
    const depth = this.#depth;
    this.deeper();
    const result = parse();
    this.#depth = depth;
    return result;
  }

  /** Items between commas, after the opening bracket and through the closing one. */
  protected bracketed<T>(closer: string, item: () => T): T[] {
    const items: T[] = [];
    this.brackets++;
    while (this.token.kind !== closer) {
      items.push(item());
      if (!this.accept(",")) break;
    }
    this.expect(closer);
    this.brackets--;
    return items;
  }

  /** block = ":" NEWLINE INDENT item { item } DEDENT */
  protected block<T>(item: () => T): T[] {
    const colon = this.expect(":");
    if (!this.token.startsLine) {
      reject(
        "syntax",
        "nothing may follow the `:` that opens a block",
        this.token,
        "start a new line, and indent it",
      );
    }
    if (this.token.indentation <= this.indentation) {
      reject(
        "empty-block",
        "expected an indented block after this `:`",
        colon,
        "write `..` to do nothing",
      );
    }
    return this.nested(() => this.lines(item));
  }

  /** After a fault it skips to the block's next line, so that one run finds them all. */
  protected lines<T>(item: () => T): T[] {
    const { indentation: outer, brackets } = this;
    const own = this.token.indentation;
    const depth = this.#depth;
    const items: T[] = [];
    const isOver = ({ kind, startsLine, indentation }: Token): boolean =>
      kind === "end" ||
      (startsLine && indentation <= outer) ||
      (brackets > 0 && (kind === ")" || kind === "]"));
    while (!isOver(this.token)) {
      const first = this.token;
      this.indentation = own;
      const result = attempt(() => {
        if (!first.startsLine || first.indentation === own) return item();
        const help = `the lines of this block are indented by ${own}, and this one by ${first.indentation}`;
        return reject("bad-indentation", "this line's indentation fits no open block", first, help);
      });
      if (!(result instanceof Fault)) {
        items.push(result);
        continue;
      }
      this.#reporter.report(result.finding);
      this.#depth = depth;
      this.brackets = brackets;
      if (this.token === first) this.take();
      while (!this.token.startsLine || this.token.indentation > own) this.take();
    }
    this.indentation = outer;
    return items;
  }
}
