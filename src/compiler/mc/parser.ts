// MC's grammar, one method for each rule.
//
// After a syntax error the parser resumes at the next `def` or `extern`, the only tokens that
// cannot occur inside an expression, so one run reports the faults of many functions. Outside a
// function it also resumes at a line that is not indented.

import type { Finding, Reporter } from "../source/diagnostic.ts";
import type { Span } from "../source/source-file.ts";
import type * as ast from "./ast.ts";
import { Lexer, type Token } from "./lexer.ts";
import * as errors from "./syntax-errors.ts";

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", "\\": "\\", '"': '"' };
const STARTERS = new Set<Token>(["var", "name", "for", "if"]);
const DECLARERS = new Set<Token>(["def", "extern", "var", ",", "stray"]);
const BRACKETS: Partial<Record<Token, number>> = { "(": 1, "{": 1, ")": -1, "}": -1 };
const MAX_INT = 2n ** 63n - 1n;
/** Unwinds to the top level. Made once, as a stack trace for each syntax error is slow. */
const ABANDON_ITEM = new Error("syntax error");

export function parse(reporter: Reporter): ast.File {
  const { text } = reporter.source;
  let parser = new Parser(text, "keyword");
  // `while` is an ordinary name in a file that declares it, and a syntax error may hide that.
  if (parser.declaresWhile || (parser.findings.length > 0 && text.includes("while"))) {
    const second = new Parser(text, "name");
    if (second.declaresWhile) parser = second;
  }
  for (const finding of parser.findings) reporter.report(finding);
  return { items: parser.items, unparsedNames: parser.unparsedNames };
}

class Parser {
  readonly items: ast.Item[] = [];
  readonly findings: Finding[] = [];
  readonly unparsedNames = new Set<string>();
  declaresWhile = false;
  readonly #text: string;
  readonly #lexer: Lexer;
  readonly #whileIsKeyword: boolean;
  #depth = 0;

  // file = { item | ";" }
  constructor(text: string, whileIs: "keyword" | "name") {
    this.#text = text;
    this.#lexer = new Lexer(text);
    this.#whileIsKeyword = whileIs === "keyword";
    while (!this.#at("end")) {
      const { start, token } = this.#lexer;
      try {
        if (!this.#accept(";")) this.#item();
      } catch (error) {
        if (error !== ABANDON_ITEM) throw error;
        this.#recover(start, token === "def");
      }
    }
  }

  #recover(itemStart: number, isFunction: boolean): void {
    const lexer = this.#lexer;
    const fault = lexer.start;
    this.#depth = 0;
    let brackets = 0;
    let previous: Token = "end";
    for (lexer.resumeAt(itemStart); !this.#at("end"); lexer.next()) {
      const { token, start } = lexer;
      const startsLine = this.#text[start - 1] === "\n" && start > fault && brackets <= 0;
      const startsItem =
        token === "def" || token === "extern" || (!isFunction && startsLine && STARTERS.has(token));
      if (startsItem && start > itemStart) return;
      if (token === "name" && DECLARERS.has(previous)) this.unparsedNames.add(lexer.spelling);
      brackets += BRACKETS[token] ?? 0;
      previous = token;
    }
  }

  // item = "def" proto expr | "extern" proto | "var" bindings "in" | expr
  #item(): void {
    const { start } = this.#lexer;
    if (this.#accept("def")) {
      const definition = this.#prototype("Def", start);
      this.items.push(definition);
      definition.body = this.#body();
    } else if (this.#accept("extern")) {
      this.items.push(this.#prototype("Extern", start));
    } else if (this.#accept("var")) {
      const bindings = this.#bindings([]);
      this.items.push({ kind: "Globals", start, end: this.#end, bindings });
    } else {
      this.items.push(this.#expression());
    }
  }

  // Parsing a body again when it is wanted costs less than keeping thousands of them alive.
  #body(): () => ast.Expression {
    const { start } = this.#lexer;
    this.#expression();
    return () => {
      this.#lexer.resumeAt(start);
      return this.#expression();
    };
  }

  // proto = NAME "(" [ param { [ "," ] param } ] ")" [ ":" scalar ]
  // param = NAME [ ":" scalar ]
  #prototype(kind: ast.Prototype["kind"], start: number): ast.Prototype {
    const name = this.#declaredName();
    const parameters: ast.Parameter[] = [];
    this.#expect("(");
    while (!this.#accept(")")) {
      const afterComma = parameters.length > 0 && this.#accept(",");
      if (!afterComma && !this.#at("name")) this.#fail("a parameter or `)`");
      parameters.push({ name: this.#declaredName(), type: this.#annotation() });
    }
    const result = this.#annotation();
    return { kind, start, end: this.#end, name, parameters, result, body: null };
  }

  // bindings = binding { "," binding } "in"
  // binding  = NAME [ ":" scalar ] [ "=" expr ] | NAME ":" scalar "[" INT "]"
  #bindings(bindings: ast.Binding[]): ast.Binding[] {
    do {
      const name = this.#declaredName();
      const type = this.#annotation();
      const length = type && this.#accept("[") ? this.#closedBy("]", this.#int()) : null;
      const initial = !length && this.#accept("=") ? this.#expression() : null;
      bindings.push({ name, type, length, initial });
    } while (this.#accept(","));
    this.#expect("in");
    return bindings;
  }

  #annotation(): ast.Name | null {
    return this.#accept(":") ? this.#name("a type") : null;
  }

  // expr = binary [ "=" expr | "?" expr ":" expr ]
  #expression(): ast.Expression {
    this.#deepen();
    const left = this.#binary(1);
    const result = this.#at("?") ? this.#conditional(left) : this.#assignment(left);
    this.#depth--;
    return result;
  }

  #assignment(target: ast.Expression): ast.Expression {
    if (!this.#at("=")) return target;
    const equals = this.#take();
    const value = this.#expression();
    return { kind: "Assign", start: target.start, end: value.end, target, equals, value };
  }

  // Both forms take everything after their `else` or `:`, so a run of them is one list of arms.
  #conditional(firstCondition: ast.Expression | null): ast.If {
    const start = firstCondition?.start ?? this.#lexer.start;
    const arms = [this.#arm(firstCondition)];
    for (;;) {
      const left = this.#at("if") ? null : this.#binary(1);
      if (left && !this.#at("?")) {
        const otherwise = this.#assignment(left);
        return { kind: "If", start, end: otherwise.end, arms, otherwise };
      }
      arms.push(this.#arm(left));
    }
  }

  // arm = "if" expr "then" expr "else" | binary "?" expr ":"
  #arm(beforeQuestionMark: ast.Expression | null): ast.Arm {
    const { start, end } = this.#take();
    const condition = beforeQuestionMark ?? this.#closedBy("then", this.#expression());
    const value = this.#closedBy(beforeQuestionMark ? ":" : "else", this.#expression());
    return { start, end, form: beforeQuestionMark ? "ternary" : "if", condition, value };
  }

  // binary = operand { OPERATOR operand }, by precedence
  #binary(loosest: number): ast.Expression {
    const lexer = this.#lexer;
    let first = this.#operand();
    for (let level = lexer.precedence; level >= loosest; level = lexer.precedence) {
      const rest = [this.#operation(level)];
      while (lexer.precedence === level) rest.push(this.#operation(level));
      first = { kind: "Binary", start: first.start, end: this.#end, first, rest };
    }
    return first;
  }

  #operation(level: number): ast.Operation {
    const { token, start, end } = this.#lexer;
    this.#lexer.next();
    return { start, end, operator: token as ast.Operator, operand: this.#binary(level + 1) };
  }

  #operand(): ast.Expression {
    const { token, start } = this.#lexer;
    switch (token) {
      case "name":
        return this.#reference();
      case "int":
        return this.#int();
      case "float":
        return this.#float();
      case "string":
        return this.#string();
      case "-":
      case "!":
      case "~":
        return this.#unary(token);
      case "(": {
        this.#take();
        const inner = this.#closedBy(")", this.#expression());
        return { kind: "Parentheses", start, end: this.#end, inner };
      }
      case "{":
        return this.#block();
      case "if":
        return this.#conditional(null);
      case "for":
        return this.#for();
      case "var":
        return this.#var();
      default:
        return this.#fail("an expression");
    }
  }

  // unary = ( "-" | "!" | "~" ) operand
  #unary(operator: ast.Unary["operator"]): ast.Unary {
    this.#deepen();
    const { start } = this.#take();
    const operand = this.#operand();
    this.#depth--;
    return { kind: "Unary", start, end: operand.end, operator, operand };
  }

  // reference = NAME [ "(" [ expr { "," expr } ] ")" | "[" expr "]" ]
  #reference(): ast.Expression {
    const name = this.#name("a name");
    if (name.name === "while" && this.#whileIsKeyword) return this.#while(name.start);
    if (this.#at("[")) {
      const bracket = this.#take();
      const index = this.#closedBy("]", this.#expression());
      return { kind: "Index", start: name.start, end: this.#end, array: name, bracket, index };
    }
    if (!this.#accept("(")) return name;
    const args: ast.Expression[] = [];
    while (!this.#accept(")")) {
      if (args.length > 0 && !this.#accept(",")) this.#fail("`,` or `)`");
      args.push(this.#expression());
    }
    return { kind: "Call", start: name.start, end: this.#end, callee: name, args };
  }

  // block = "{" { ";" } expr { expr | ";" } "}"
  #block(): ast.Block {
    const { start } = this.#take();
    const items: ast.Expression[] = [];
    while (this.#at(";")) this.#take();
    let last = this.#expression();
    while (!this.#accept("}")) {
      if (this.#at("end") || this.#at("def") || this.#at("extern")) this.#fail("`}`");
      if (this.#accept(";")) continue;
      items.push(last);
      last = this.#expression();
    }
    return { kind: "Block", start, end: this.#end, items, last };
  }

  // for = "for" NAME "=" expr "," expr [ "," expr ] "in" expr
  #for(): ast.For {
    const { start } = this.#take();
    const variable = this.#closedBy("=", this.#declaredName());
    const initial = this.#closedBy(",", this.#expression());
    const condition = this.#expression();
    const step = this.#closedBy("in", this.#accept(",") ? this.#expression() : null);
    const body = this.#expression();
    return { kind: "For", start, end: body.end, variable, initial, condition, step, body };
  }

  // while = "while" expr "in" expr
  #while(start: number): ast.While {
    const condition = this.#closedBy("in", this.#expression());
    const body = this.#expression();
    return { kind: "While", start, end: body.end, condition, body };
  }

  // var = "var" bindings { "var" bindings } expr
  #var(): ast.Var {
    const { start } = this.#lexer;
    const bindings: ast.Binding[] = [];
    while (this.#accept("var")) this.#bindings(bindings);
    const body = this.#expression();
    return { kind: "Var", start, end: body.end, bindings, body };
  }

  #int(): ast.Int {
    if (!this.#at("int")) this.#fail("an integer");
    const { spelling, start, end } = this.#lexer;
    this.#lexer.next();
    if (spelling.length < 10) return { kind: "Int", start, end, value: BigInt(Number(spelling)) };
    // BigInt is slow on a very long run of digits, and 20 of them are too many already.
    let value = BigInt(spelling.replace(/^0+/, "").slice(0, 20));
    if (value > MAX_INT) {
      this.findings.push(errors.integerTooLarge({ start, end }));
      value = 1n;
    }
    return { kind: "Int", start, end, value };
  }

  #float(): ast.Float {
    const value = Number(this.#lexer.spelling);
    const at = this.#take();
    if (value === Infinity) this.findings.push(errors.floatTooLarge(at));
    return { kind: "Float", ...at, value };
  }

  #string(): ast.Text {
    const inside = this.#lexer.spelling.slice(1, -1);
    const at = this.#take();
    const value = inside.replace(/\\(.)/gsu, (escape: string, letter: string, offset: number) => {
      const start = at.start + 1 + offset;
      const meaning = ESCAPES[letter];
      if (meaning) return meaning;
      this.findings.push(errors.unknownEscape(escape, { start, end: start + escape.length }));
      return "";
    });
    return { kind: "String", ...at, value };
  }

  #declaredName(): ast.Name {
    const node = this.#name("a name");
    if (node.name === "while") this.declaresWhile = true;
    if (node.name.startsWith("__")) this.findings.push(errors.reservedName(node.name, node));
    return node;
  }

  #name(expected: string): ast.Name {
    const { start, end, spelling } = this.#lexer;
    if (!this.#accept("name")) this.#fail(expected);
    return { kind: "Name", start, end, name: spelling };
  }

  get #end(): number {
    return this.#lexer.previousEnd;
  }

  #deepen(): void {
    // The outermost expression is not nested in anything.
    if (this.#depth++ > errors.MAX_NESTING) this.#abandon(errors.tooDeep(this.#take()));
  }

  #at(token: Token): boolean {
    return this.#lexer.token === token;
  }

  #take(): Span {
    const { start, end } = this.#lexer;
    this.#lexer.next();
    return { start, end };
  }

  #accept(token: Token): boolean {
    if (!this.#at(token)) return false;
    this.#lexer.next();
    return true;
  }

  #expect(token: Token): void {
    if (!this.#accept(token)) this.#fail(`\`${token}\``);
  }

  #closedBy<T>(token: Token, parsed: T): T {
    this.#expect(token);
    return parsed;
  }

  #fail(expected: string): never {
    return this.#abandon(errors.unexpected(this.#lexer, expected, this.#text));
  }

  #abandon(finding: Finding): never {
    this.findings.push(finding);
    throw ABANDON_ITEM;
  }
}
