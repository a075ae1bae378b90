// One method for each rule of the grammar.

import type { Reporter } from "../source/diagnostic.ts";
import type * as ast from "./ast.ts";
import { isWildcard } from "./ast.ts";
import { reject } from "./fault.ts";
import { bytesOf, characterOf, integerOf } from "./lexer.ts";
import { TokenReader } from "./token-reader.ts";

const COMPARISON_LEVEL = 2;
const LEVELS = ["||", "&&", "== != < <= > >=", "+ - | ^", "* / % << >> &"];
const LEVEL_OF = new Map(
  LEVELS.flatMap((row, level) => row.split(" ").map((operator) => [operator, level])),
);
const ASSIGNMENTS = new Set("= := ::= += -= *= /= %= &= |= ^= <<= >>=".split(" "));
const OPERAND_STARTS = new Set(
  "name integer string character true false input output config ( - ! if match".split(" "),
);

export function parse(reporter: Reporter): ast.Block {
  return new Parser(reporter).file();
}

class Parser extends TokenReader {
  /** file = { stmt } */
  file(): ast.Block {
    return this.lines(() => this.#statement());
  }

  #body(): ast.Block {
    return this.block(() => this.#statement());
  }

  #statement(): ast.Statement {
    const { token } = this;
    switch (token.kind) {
      case "format":
      case "state":
        return this.#format(true);
      case "enum":
        return this.#enum();
      case "fn":
        return this.#function();
      case "for":
        return this.#for();
      case "return": {
        this.take();
        const value = this.token.startsLine ? null : this.#expression();
        return { kind: "Return", ...this.since(token), value };
      }
      case "break":
      case "continue":
        return { kind: token.kind === "break" ? "Break" : "Continue", ...this.since(this.take()) };
      default:
        return token.kind === ":" || (token.kind === "name" && this.lexer.isBeforeColon())
          ? this.#field()
          : this.#expression();
    }
  }

  /** format = ( "format" | "state" ) NAME [ "[" NAME { "," NAME } "]" ] block */
  #format(needsName: boolean): ast.Format {
    const keyword = this.take();
    const isState = keyword.kind === "state";
    const name = needsName || this.sees("name") ? this.name(`the ${keyword.kind}'s name`) : null;
    const parameters =
      !isState && this.accept("[")
        ? this.bracketed("]", () => this.name("a parameter's name"))
        : [];
    return {
      kind: "Format",
      ...this.since(keyword),
      name,
      isState,
      parameters,
      body: this.#body(),
    };
  }

  /** enum = "enum" NAME ":" NEWLINE INDENT [ ":" type ] { NAME [ "=" expr [ "," expr ] ] } DEDENT */
  #enum(): ast.Enum {
    const keyword = this.take();
    const name = this.name("the enum's name");
    const at = this.since(keyword);
    let base: ast.Type | null = null;
    let lines = 0;
    const members = this.block(() => {
      if (lines++ === 0 && this.token.kind === ":") {
        this.take();
        base = this.#type();
        return [];
      }
      const member = this.name("a member's name");
      const values = this.accept("=") ? [this.#range()] : [];
      if (values.length > 0 && this.accept(",")) values.push(this.#range());
      return [{ name: member, values }];
    });
    return { kind: "Enum", ...at, name, base, members: members.flat() };
  }

  /** fn = "fn" NAME signature block */
  #function(): ast.Fn {
    const keyword = this.take();
    const name = this.name("the function's name");
    const signature = this.#signature();
    return { kind: "Fn", ...this.since(keyword), name, ...signature, body: this.#body() };
  }

  /** signature = "(" [ [NAME] ":" type { "," [NAME] ":" type } [","] ] ")" [ "->" type ] */
  #signature(): Pick<ast.Fn, "parameters" | "result"> {
    this.expect("(");
    const parameters = this.bracketed(")", () => this.#typed());
    return { parameters, result: this.accept("->") ? this.#type() : null };
  }

  #typed(): ast.Parameter {
    const { token } = this;
    const name = token.kind === ":" ? null : this.name("a name");
    if (name) this.expect(":");
    else this.take();
    if (this.token.startsLine) this.unexpected("a type", true);
    const type = this.#type();
    return { start: token.start, end: type.end, name, type };
  }

  /** for = "for" [ expr | NAME "in" expr | [expr] ";" [expr] [ ";" [expr] ] ] block */
  #for(): ast.For | ast.ForIn {
    const keyword = this.take();
    const part = (): ast.Expression | null =>
      this.sees(":") || this.sees(";") ? null : this.#expression();
    const first = part();
    if (first?.kind === "Name" && this.sees("name") && this.token.text === "in") {
      this.take();
      const over = this.#expression();
      return { kind: "ForIn", ...this.since(keyword), name: first, over, body: this.#body() };
    }
    const [initial, condition] = this.accept(";") ? [first, part()] : [null, first];
    const step = this.accept(";") ? part() : null;
    return { kind: "For", ...this.since(keyword), initial, condition, step, body: this.#body() };
  }

  /** field = [NAME] ":" type [ "(" [list] ")" ] */
  #field(): ast.Field {
    const typed = this.#typed();
    if (!this.accept("(")) return { kind: "Field", ...typed, args: [] };
    const args = this.bracketed(")", () => this.#expression());
    return { kind: "Field", ...typed, ...this.since(typed), args };
  }

  #type(): ast.Type {
    return this.nested((): ast.Type => {
      const { token } = this;
      switch (token.kind) {
        case "[": {
          this.take();
          const count = this.token.kind === "]" ? null : this.#enclosed();
          this.expect("]");
          if (this.token.startsLine) this.unexpected("the element's type", true);
          const element = this.#type();
          return { kind: "ArrayType", start: token.start, end: element.end, count, element };
        }
        case "string":
        case "/":
        case "/=":
          return this.#primary() as ast.Type;
        case "format":
          return this.#format(false);
        case "fn":
          this.take();
          this.#signature();
          return { kind: "FunctionType", ...this.since(token) };
        default: {
          const first = this.name("a type");
          const name = this.accept(".") ? this.name("a type") : first;
          const args = this.accept("[") ? this.bracketed("]", () => this.#type()) : [];
          return {
            kind: "NamedType",
            ...this.since(token),
            module: name === first ? null : first,
            name,
            args,
          };
        }
      }
    });
  }

  #enclosed(): ast.Expression {
    this.brackets++;
    const inner = this.#expression();
    this.brackets--;
    return inner;
  }

  /** expr = range [ assignment-operator expr ] */
  #expression(): ast.Expression {
    return this.nested(() => {
      const target = this.#range();
      if (this.token.startsLine || !ASSIGNMENTS.has(this.token.kind)) return target;
      const { kind: operator } = this.take();
      const value = this.#expression();
      return { kind: "Assign", start: target.start, end: value.end, operator, target, value };
    });
  }

  /** range = [ternary] ( ".." | "..=" ) [ternary] | ternary */
  #range(): ast.Expression {
    const { token } = this;
    const low = token.kind === ".." || token.kind === "..=" ? null : this.#ternary();
    if (low && !this.sees("..") && !this.sees("..=")) return low;
    const inclusive = this.take().kind === "..=";
    const high =
      !this.token.startsLine && OPERAND_STARTS.has(this.token.kind) ? this.#ternary() : null;
    return { kind: "Range", ...this.since(token), low, high, inclusive };
  }

  /** ternary = { binary "?" expr ":" } binary */
  #ternary(): ast.Expression {
    const arms: ast.Ternary["arms"][number][] = [];
    const { token } = this;
    let last = this.#binary(0);
    while (this.accept("?")) {
      arms.push({ condition: last, value: this.#expression() });
      if (this.token.kind !== ":") this.unexpected("the `:` of `?:`");
      this.take();
      last = this.#binary(0);
    }
    return arms.length === 0
      ? last
      : { kind: "Ternary", ...this.since(token), arms, otherwise: last };
  }

  #binary(lowest: number): ast.Expression {
    const levelAhead = (): number =>
      this.token.startsLine ? -1 : (LEVEL_OF.get(this.token.kind) ?? -1);
    let first = this.#unary();
    for (let level = levelAhead(); level >= lowest; level = levelAhead()) {
      const rest: ast.Operation[] = [];
      while (levelAhead() === level) {
        if (level === COMPARISON_LEVEL && rest.length > 0) {
          reject("syntax", "comparisons do not chain", this.token, "join them with `&&`");
        }
        const { kind: operator, start, end } = this.take();
        rest.push({ start, end, operator, operand: this.#binary(level + 1) });
      }
      first = { kind: "Binary", ...this.since(first), first, rest };
    }
    return first;
  }

  /** unary = { "-" | "!" } primary { "(" [list] ")" | "." NAME | "[" expr "]" } */
  #unary(): ast.Expression {
    const { token } = this;
    if (token.kind === "-" || token.kind === "!") {
      this.take();
      const operand = this.nested(() => this.#unary());
      return { kind: "Unary", ...this.since(token), operator: token.kind, operand };
    }
    const primary = this.#primary();
    return this.sees("(") || this.sees(".") || this.sees("[")
      ? this.nested(() => this.#postfix(primary))
      : primary;
  }

  #postfix(primary: ast.Expression): ast.Expression {
    for (let node = primary; ; this.deeper()) {
      if (this.accept("(")) {
        const args = this.bracketed(")", () => this.#expression());
        node = { kind: "Call", ...this.since(node), callee: node, args };
      } else if (this.accept(".")) {
        const member = this.name("a member's name");
        node = { kind: "Member", ...this.since(node), object: node, member };
      } else if (this.accept("[")) {
        const index = this.#enclosed();
        this.expect("]");
        node = { kind: "Index", ...this.since(node), array: node, index };
      } else return node;
    }
  }

  #primary(): ast.Expression {
    const { token } = this;
    switch (token.kind) {
      case "name":
        return this.name("a name");
      case "integer":
        return { kind: "Int", value: integerOf(token), ...this.since(this.take()) };
      case "character":
        return { kind: "Int", value: characterOf(token), ...this.since(this.take()) };
      case "string":
        return { kind: "String", bytes: bytesOf(token), ...this.since(this.take()) };
      case "true":
      case "false":
        return { kind: "Bool", value: token.kind === "true", ...this.since(this.take()) };
      case "input":
      case "output":
      case "config":
        return { kind: "Special", name: token.kind, ...this.since(this.take()) };
      case "/":
      case "/=":
        this.token = this.lexer.regexAt(token);
        return { kind: "Regex", ...this.since(this.take()) };
      case "(": {
        this.take();
        const inner = this.#enclosed();
        this.expect(")");
        return { kind: "Parentheses", ...this.since(token), inner };
      }
      case "<": {
        this.take();
        const type = this.#type();
        this.expect(">");
        return { kind: "TypeValue", ...this.since(token), type };
      }
      case "if":
        return this.#if();
      case "match":
        return this.#match();
      default:
        if (token.startsLine && LEVEL_OF.has(token.kind)) {
          reject(
            "syntax",
            "a line cannot start with an operator",
            token,
            "put it at the end of the line before",
          );
        }
        return this.unexpected("an expression");
    }
  }

  /** if = "if" expr block { "elif" expr block } [ "else" block ] */
  #if(): ast.Branch {
    const first = this.token;
    const arms: ast.Arm[] = [];
    const continues = ({ kind, indentation } = this.token): boolean =>
      (kind === "elif" || kind === "else") &&
      (indentation === this.indentation || indentation === first.indentation);
    do {
      const keyword = this.take();
      if (keyword.kind === "else" && this.sees("if"))
        reject("syntax", "write `elif` for `else if`", this.token);
      const tests = keyword.kind === "else" ? [] : [this.#expression()];
      arms.push({ ...this.since(keyword), tests, body: this.#body() });
    } while (arms.at(-1)?.tests.length && continues());
    return {
      kind: "Branch",
      start: first.start,
      end: first.end,
      subject: null,
      arms,
      isTrial: false,
    };
  }

  /** match = "match" [expr] ":" NEWLINE INDENT { list ( "=>" stmt | block ) } DEDENT */
  #match(): ast.Branch {
    const { start, end } = this.take();
    const subject = this.sees(":") ? null : this.#expression();
    const arms = this.block((): ast.Arm => {
      const { token } = this;
      const tests: ast.Expression[] = [];
      do tests.push(this.#expression());
      while (this.accept(","));
      const at = this.since(token);
      if (!this.sees("=>") && !this.sees(":"))
        this.unexpected("`=>` or `:`", this.token.startsLine);
      return {
        ...at,
        tests,
        body: this.accept("=>") ? [this.nested(() => this.#statement())] : this.#body(),
      };
    });
    const wild = arms.findIndex(({ tests }) => tests.some(isWildcard));
    const later = wild < 0 ? [] : arms.slice(wild + 1);
    const dead = later.find(({ tests }) => subject || !tests.some(isWildcard));
    if (dead)
      reject(
        "unreachable-arm",
        "this arm follows `..`, which matches everything",
        dead,
        "put `..` last",
      );
    return { kind: "Branch", start, end, subject, arms, isTrial: later.length > 0 };
  }
}
