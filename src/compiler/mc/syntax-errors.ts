// What the parser says about text that is not MC.

import type { Finding } from "../source/diagnostic.ts";
import type { Span } from "../source/source-file.ts";
import { didYouMean, quote } from "../source/wording.ts";
import { isKeyword, type Lexer } from "./lexer.ts";

export const MAX_NESTING = 1000;

const INVISIBLE: Readonly<Record<string, string>> = {
  "\u3000": "full-width space",
  "\u00A0": "non-breaking space",
  "\u200B": "zero-width space",
  "\uFEFF": "byte order mark",
};

const STRAY_HELP: Readonly<Record<string, string>> = {
  "\0": "the file may be binary or UTF-16; save it as UTF-8",
  "\u001B": "this looks like a terminal's colour code; copy the text without colours",
  ".": "a float needs digits on both sides of its point, as in `0.5`",
  "'": "MC has no character literals; write the character's code",
  "\u201C": 'use the plain quotation mark `"`',
  "\u201D": 'use the plain quotation mark `"`',
  "\u2212": "use the ASCII `-`",
};

export function unexpected(lexer: Lexer, expected: string, source: string): Finding {
  const { token, spelling, previousEnd } = lexer;
  const at = { start: lexer.start, end: lexer.end };
  if (token === "stray") return strayCharacter(spelling, at);
  if (token === "unclosed string") {
    return { code: "unclosed-string", message: "this string has no closing quote on its line", at };
  }
  const found = token === "end" ? "the end of the file" : quote(spelling);
  const message = `expected ${expected}, found ${found}`;
  let help: string | undefined;
  if (/\/[/*]/.test(source.slice(Math.max(0, previousEnd - 1), at.end + 1))) {
    help = "a comment starts with `#`";
  } else if (expected === "a name" && isKeyword(token)) help = `${found} is a keyword`;
  else if (token === "name") help = didYouMean(spelling, expected.match(/(?<=`)\w+/g) ?? []);
  if (expected === "`else`") help ??= "every `if` yields a value, so it needs an `else`";
  return { code: "syntax", message, at, help };
}

function strayCharacter(character: string, at: Span): Finding {
  const code = "stray-character";
  const point = `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  const invisible = INVISIBLE[character];
  if (invisible) {
    const help = "delete it, or type an ordinary space";
    return { code, message: `unexpected ${invisible} (${point})`, at, help };
  }
  if (/[\uFF01-\uFF5E]/.test(character)) {
    const message = `unexpected full-width character ${quote(character)} (${point})`;
    return { code, message, at, help: `use the ASCII ${quote(character.normalize("NFKC"))}` };
  }
  const shown = /[\p{C}\p{Z}]/u.test(character) ? point : `${quote(character)} (${point})`;
  return { code, message: `unexpected character ${shown}`, at, help: STRAY_HELP[character] };
}

export function tooDeep(at: Span): Finding {
  return {
    code: "nesting-limit",
    message: `expressions are nested more than ${MAX_NESTING} levels deep`,
    at,
    help: "move the inner part into a function or a variable",
  };
}

export function integerTooLarge(at: Span): Finding {
  const help = "the largest integer is 9223372036854775807";
  return { code: "literal-range", message: "this integer does not fit in 64 bits", at, help };
}

export function floatTooLarge(at: Span): Finding {
  const message = "this number is too large for `f64`, and becomes infinity";
  return { severity: "warning", code: "literal-range", message, at };
}

export function unknownEscape(escape: string, at: Span): Finding {
  const help = 'the escapes are `\\n`, `\\t`, `\\\\` and `\\"`';
  return { code: "unknown-escape", message: `unknown escape ${quote(escape)}`, at, help };
}

export function reservedName(name: string, at: Span): Finding {
  const message = `${quote(name)} starts with \`__\`, and such names are reserved`;
  return { code: "reserved-name", message, at };
}
