// Sorts the lines of clang's or GCC's assembly by what they are, and by what they belong to.
// Debug information goes into places, and is not among the lines.

import { linesOf, type Place, pathOf, type Reading, unescaped, withoutComment } from "./listing.ts";

/** A function, or a label of data with what follows it. It is shown or hidden as one. */
export interface Unit {
  readonly name: string;
  readonly isFunction: boolean;
  readonly statements: Statement[];
  hasOwnCode: boolean;
  hasLibraryCode: boolean;
}

export interface Statement {
  readonly kind: "label" | "instruction" | "data" | "directive" | "comment";
  readonly text: string;
  /** The text before its comment. */
  readonly code: string;
  readonly defines: string | undefined;
  readonly unit: Unit | undefined;
  readonly source: Place | undefined;
}

export interface Assembly {
  readonly statements: readonly Statement[];
  /** The symbols that other files can name, and those of them that are theirs to replace. */
  readonly exported: ReadonlySet<string>;
  readonly weak: ReadonlySet<string>;
}

export const SYMBOL = String.raw`"[^"]*"|[\p{L}_.][\p{L}\p{N}_.$]*`;
const LABEL = new RegExp(String.raw`^\s*(${SYMBOL}|\d+):$`, "u");
const DEFINITION = new RegExp(
  String.raw`^\s*(?:\.(?:l?comm|set)\s+(${SYMBOL})\s*,|(${SYMBOL}) = )`,
  "u",
);
/** Mach-O's have no dot. */
const LOCAL_LABEL = /^(\.L|\d|L(BB|CPI|JTI|tmp|func_\w+|loh)\d[\d_]*$)/;
const DIRECTIVE = /^\s*\.(\w+)(?:\s+(.*))?$/s;
const DATA =
  /^([248]?byte|short|value|[hdx]?word|long|int\d*|quad|octa|float|single|double|asci[iz]|string\d*|base64|zero|skip|space|fill|[su]leb128|ins[nt])$/;
const DEBUG_SECTION = /^"?(\.z?debug|__DWARF)/;
const CODE_SECTION = /^"?(\.text|__TEXT,__(text|StaticInit))|^[^,]*,\s*"\w*x/;
/** Most lines are one of these, as compilers lay them out, and need none of the other tests. */
const PLAIN = {
  instruction: /^\t[a-z]+\t/,
  place: /^\t\.loc[\t ](\d+) (\d+) (\d+)(?!\S)/,
  data: /^\t\.(byte|short|long|quad|asci[iz]|string|[su]leb128)\s/,
};
const STRING = /"((?:[^"\\]|\\.){0,4096})"/g;

export function parseAssembly(text: string, marker: string, reading: Reading): Assembly {
  const parser = new Parser(marker, reading);
  for (const line of linesOf(text)) parser.read(line.trimEnd());
  return parser;
}

type Section = "code" | "data" | "debug";

class Parser implements Assembly {
  readonly statements: Statement[] = [];
  readonly exported = new Set<string>();
  readonly weak = new Set<string>();
  readonly #marker: string;
  readonly #reading: Reading;
  readonly #files = new Map<string, string>();
  readonly #locals = new Set<string>();
  #section: Section = "code";
  /** Those that `.previous` and `.popsection` go back to. */
  #previous: Section = "code";
  readonly #pushed: Section[] = [];
  /** A function goes on after its table of jumps, which GCC puts in the middle of it. */
  #function: Unit | undefined;
  #data: Unit | undefined;
  #source: Place | undefined;

  constructor(marker: string, reading: Reading) {
    this.#marker = marker;
    this.#reading = reading;
  }

  read(text: string): void {
    const place = PLAIN.place.exec(text);
    if (place) return this.#locate(place[1], place[2], place[3]);
    if (this.#section === "debug") {
      if (PLAIN.data.test(text)) return;
    } else if (PLAIN.instruction.test(text))
      return this.#add("instruction", text, withoutComment(text, this.#marker));
    const code = /^\s*#/.test(text) ? "" : withoutComment(text, this.#marker);
    const label = LABEL.exec(code)?.[1];
    const [, directive, operands = ""] = (label === undefined && DIRECTIVE.exec(code)) || [];
    if (directive && this.#takes(directive, operands)) return;
    if (this.#section === "debug" || text === "") return;
    if (code === "") {
      if (!/^\s*\S+ ?DEBUG_(VALUE|LABEL)/.test(text)) this.#add("comment", text, code);
      return;
    }
    if (label !== undefined) return this.#label(label, text, code);
    const [, common, alias] = DEFINITION.exec(code) ?? [];
    const name = common ?? alias;
    if (name !== undefined) {
      if (directive === "comm" && !this.#locals.has(name)) this.exported.add(name);
      return this.#add("data", text, code, name, unitCalled(name, false));
    }
    this.#add(directive ? this.#kindOf(directive, operands) : "instruction", text, code);
    if (directive === "size" && operands.startsWith(`${this.#function?.name},`))
      this.#function = undefined;
  }

  #label(name: string, text: string, code: string): void {
    if (this.#section !== "code") this.#data = unitCalled(name, false);
    else if (!LOCAL_LABEL.test(name)) {
      this.#function = unitCalled(name, true);
      this.#source = undefined;
    }
    this.#add("label", text, code, name);
  }

  #kindOf(directive: string, operands: string): Statement["kind"] {
    if (DATA.test(directive)) return this.#section === "code" ? "instruction" : "data";
    // WebAssembly says in directives what a function takes, and which locals it has.
    const isSignature =
      (directive === "functype" && operands.startsWith(`${this.#function?.name} `)) ||
      (directive === "local" && this.statements.at(-1)?.code.includes(".functype"));
    return isSignature ? "data" : "directive";
  }

  /** Acts on a directive, and says whether it is debug information. */
  #takes(directive: string, operands: string): boolean {
    switch (directive) {
      case "loc":
        this.#locate(...operands.split(/\s+/, 3));
        return true;
      case "file":
        return this.#noteFile(operands);
      case "cfi_sections":
        return operands.includes(".debug_frame");
      case "globl":
      case "global":
        this.exported.add(operands);
        return false;
      case "weak":
      case "weak_definition":
        this.weak.add(operands);
        return false;
      case "local":
        this.#locals.add(operands);
        return false;
      case "pushsection":
        this.#pushed.push(this.#section);
        return this.#enter(sectionCalled(operands));
      case "section":
        return this.#enter(sectionCalled(operands));
      case "popsection":
        return this.#enter(this.#pushed.pop() ?? "code");
      case "previous":
        return this.#enter(this.#previous);
      case "text":
        return this.#enter("code");
      case "data":
      case "bss":
        return this.#enter("data");
      default:
        return false;
    }
  }

  #enter(section: Section): boolean {
    [this.#previous, this.#section, this.#data] = [this.#section, section, undefined];
    return section === "debug";
  }

  #noteFile(operands: string): boolean {
    const number = /^\d+/.exec(operands)?.[0];
    if (number === undefined) return false;
    const [first = "", second] = Array.from(operands.matchAll(STRING), ([, each]) => each);
    const path = second === undefined ? first : pathOf(first, second);
    this.#files.set(number, unescaped(path, /\\([0-7]{3})/, 8));
    return true;
  }

  #locate(file = "", line?: string, column?: string): void {
    const path = this.#files.get(file) ?? "";
    const place = this.#reading.placeOf(path, Number(line), Number(column) || 0);
    this.#source = place?.line ? place : undefined;
    if (this.#function) this.#function[place ? "hasOwnCode" : "hasLibraryCode"] = true;
  }

  #add(
    kind: Statement["kind"],
    text: string,
    code: string,
    defines?: string,
    unit = this.#section === "code" ? this.#function : this.#data,
  ): void {
    const source = kind === "instruction" ? this.#source : undefined;
    const statement = { kind, text, code, defines, unit, source };
    this.statements.push(statement);
    unit?.statements.push(statement);
  }
}

function unitCalled(name: string, isFunction: boolean): Unit {
  return { name, isFunction, statements: [], hasOwnCode: false, hasLibraryCode: false };
}

function sectionCalled(operands: string): Section {
  if (DEBUG_SECTION.test(operands)) return "debug";
  return CODE_SECTION.test(operands) ? "code" : "data";
}
