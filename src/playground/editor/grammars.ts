// Highlighting for every language that Kiln reads or writes.

import { HighlightStyle, StreamLanguage, type StreamParser } from "@codemirror/language";
import { c, cpp, java } from "@codemirror/legacy-modes/mode/clike";
import { go } from "@codemirror/legacy-modes/mode/go";
import { javascript, json, typescript } from "@codemirror/legacy-modes/mode/javascript";
import { python } from "@codemirror/legacy-modes/mode/python";
import { rust } from "@codemirror/legacy-modes/mode/rust";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { type Rule, simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

const words = (list: string, token: string): Rule => ({
  regex: new RegExp(`(?:${list.replaceAll(" ", "|")})\\b`),
  token,
});
const STRING = { regex: /"(?:[^"\\]|\\.)*"?/, token: "string" };
const NUMBER = { regex: /\d\w*(?:\.\d+(?:e[-+]?\d+)?)?/, token: "number" };
const CALL = { regex: /[A-Za-z_]\w*(?=\()/, token: "def" };
const NAME = { regex: /\w+/, token: null };
const BRACES = [
  { regex: /[{(]/, indent: true },
  { regex: /[})]/, dedent: true },
];

function grammar(comment: string, rules: Rule[]): StreamParser<unknown> {
  return simpleMode({
    start: [{ regex: new RegExp(`${comment}.*`), token: "comment" }, STRING, ...rules],
    languageData: { commentTokens: { line: comment }, indentOnInput: /^\s*\}$/ },
  });
}

const mc = grammar("#", [
  words("def extern var for while in if then else", "keyword"),
  words("i64 f64", "type"),
  NUMBER,
  CALL,
  NAME,
  ...BRACES,
]);

const bgn: StreamParser<unknown> = {
  ...grammar("#", [
    words("format enum state fn if elif else match for in return break continue", "keyword"),
    words("input output config true false", "atom"),
    { regex: /(?:[uif][bl]?\d+|bool|[A-Z]\w*)\b/, token: "type" },
    { regex: /'(?:[^'\\]|\\.)*'/, token: "string" },
    { regex: /\w+(?= +:[^:=])/, token: "property" },
    NUMBER,
    CALL,
    NAME,
  ]),
  // Its blocks are made by indentation, so a new line keeps that of the line before.
  indent: () => null,
};

const llvm = grammar(";", [
  { regex: /[\w.$-]+:(?=\s|$)/, token: "labelName", sol: true },
  { regex: /%(?:[\w.$-]+|"[^"]*")/, token: "property" },
  { regex: /@(?:[\w.$-]+|"[^"]*")/, token: "def" },
  { regex: /[!#][\w.]*/, token: "comment" },
  words("i\\d+ ptr void half float double label", "type"),
  words("true false null undef poison zeroinitializer", "atom"),
  NUMBER,
  { regex: /[a-z_]\w*/, token: "keyword" },
  ...BRACES,
]);

/** One grammar for all targets: `#` starts a comment unless, as on ARM, it starts a number. */
const asm = grammar("//", [
  { regex: /#(?![-\d:]).*/, token: "comment" },
  { regex: /[^\s#].*?:(?=\s|$)/, token: "labelName", sol: true },
  { regex: /\s+\.\w+/, token: "meta", sol: true },
  { regex: /\s+[a-z][\w.]*/, token: "keyword", sol: true },
  { regex: /[$#]?-?\d\w*/, token: "number" },
  { regex: /%\w+|(?:[xwvqdsat]\d+|f[ast]\d+|[xw]zr|sp|ra|zero)\b/, token: "property" },
  { regex: /[\w.$@]+/, token: "def" },
]);

const zig = grammar("//", [
  words(
    "const var fn pub return if else while for switch break continue defer errdefer try catch orelse struct enum union error comptime inline and or unreachable",
    "keyword",
  ),
  words("[uif]\\d+ usize bool void type anytype", "type"),
  words("true false null undefined", "atom"),
  { regex: /@\w+/, token: "def" },
  { regex: /'(?:[^'\\]|\\.)*'/, token: "string" },
  NUMBER,
  CALL,
  NAME,
]);

/** The lines of a diagram are faint, so that its names stand out. */
const ascii = simpleMode({
  start: [
    { regex: /[ \d]+$|=+$/, token: "contentSeparator", sol: true },
    { regex: /\w[\w.]*(?: \(.*\))?$/, token: "heading", sol: true },
    STRING,
    { regex: /\+[-+]*|[|~]/, token: "contentSeparator" },
    words("[uif][bl]?\\d+", "type"),
    NUMBER,
    NAME,
  ],
});

const PARSERS = { mc, bgn, llvm, ir: llvm, asm, zig, ascii, c, cpp, java, go, rust, python };
const LANGUAGES = new Map<string, Extension>(
  Object.entries({ ...PARSERS, bash: shell, javascript, typescript, json, ast: json }).map(
    ([id, parser]) => [
      id,
      // The JSON mode gives a key two names at once, and then the old one is unknown.
      StreamLanguage.define({ ...parser, tokenTable: { property: tags.propertyName } }),
    ],
  ),
);

/** For the id of a language, such as `c-gcc`, or of an output. */
export function grammarOf(id: string): Extension {
  return LANGUAGES.get(id.replace(/-.*/, "")) ?? [];
}

export const HIGHLIGHTS = HighlightStyle.define([
  { tag: tags.keyword, class: "t-keyword" },
  { tag: tags.comment, class: "t-comment" },
  { tag: tags.meta, class: "t-meta" },
  { tag: tags.contentSeparator, class: "t-rule" },
  { tag: tags.string, class: "t-string" },
  { tag: [tags.number, tags.atom, tags.bool], class: "t-number" },
  { tag: tags.typeName, class: "t-type" },
  { tag: tags.propertyName, class: "t-property" },
  { tag: [tags.definition(tags.variableName), tags.standard(tags.variableName)], class: "t-name" },
  { tag: [tags.labelName, tags.heading], class: "t-label" },
]);
