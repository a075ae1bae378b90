// Sorts the lines of clang's or GCC's assembly by what they are, and by what they belong to.
// Debug information goes into places, and is not among the lines. Nor are the directives and
// comments that are not asked for.

import { type Place, pathOf, type Reading, unescaped, withoutComment } from "./listing.ts";

/** A function, or a label of data with what follows it. It is shown or hidden as one. */
export interface Unit {
  readonly name: string;
  readonly isFunction: boolean;
  readonly statements: Statement[];
  hasOwnCode: boolean;
  hasLibraryCode: boolean;
}

/** What a line says. Most instructions come up many times, and then share one of these. */
export interface Wording {
  readonly kind: "label" | "instruction" | "data" | "directive" | "comment";
  readonly text: string;
  /** The text before its comment. */
  readonly code: string;
  readonly defines: string | undefined;
  /** Counts from 0, for tables of what is worked out once for each. */
  readonly id: number;
}

export interface Statement {
  readonly wording: Wording;
  readonly unit: Unit | undefined;
  readonly source: Place | undefined;
}

export interface Assembly {
  readonly statements: readonly Statement[];
  readonly units: readonly Unit[];
  readonly wordingCount: number;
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
  instruction: /^\t[a-z]+(?:\t|$)/,
  label: /^\.L[\w.]+:$/,
  frame: /^\t\.cfi_(?!sections)\w+(?: |$)/,
  place: /^\t\.loc[\t ](\d+) (\d+) (\d+)(?!\S)/,
  data: /^\t\.(byte|short|long|quad|asci[iz]|string|[su]leb128)\s/,
};
const STRING = /"((?:[^"\\]|\\.){0,4096})"/g;

export function parseAssembly(text: string, marker: string, reading: Reading): Assembly {
  const parser = new Parser(marker, reading);
  // Most lines are dropped at once, and a list of them all would keep the collector busy.
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = text.indexOf("\n", start);
    if (end < 0) end = text.length;
    parser.read(text.slice(start, end).trimEnd());
  }
  return parser;
}

type Section = "code" | "data" | "debug";

class Parser implements Assembly {
  readonly statements: Statement[] = [];
  readonly units: Unit[] = [];
  wordingCount = 0;
  readonly exported = new Set<string>();
  readonly weak = new Set<string>();
  readonly #marker: string;
  readonly #reading: Reading;
  readonly #files = new Map<string, string>();
  readonly #instructions = new Map<string, Wording>();
  readonly #locals = new Set<string>();
  #section: Section = "code";
  /** Those that `.previous` and `.popsection` go back to. */
  #previous: Section = "code";
  readonly #pushed: Section[] = [];
  /** A function goes on after its table of jumps, which GCC puts in the middle of it. */
  #function: Unit | undefined;
  #data: Unit | undefined;
  #source: Place | undefined;
  #lastCode = "";

  constructor(marker: string, reading: Reading) {
    this.#marker = marker;
    this.#reading = reading;
  }

  read(text: string): void {
    if (this.#section === "debug") {
      if (PLAIN.data.test(text) || PLAIN.label.test(text)) return;
    } else if (PLAIN.instruction.test(text)) return this.#instruction(text);
    const place = PLAIN.place.exec(text);
    if (place) return this.#locate(place[1], place[2], place[3]);
    if (PLAIN.label.test(text)) return this.#label(text.slice(0, -1), text, text);
    if (!this.#reading.options.directives && PLAIN.frame.test(text)) return;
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
      return this.#add("data", text, code, name, this.#unit(name, false));
    }
    this.#add(directive ? this.#kindOf(directive, operands) : "instruction", text, code);
    if (directive === "size" && operands.startsWith(`${this.#function?.name},`))
      this.#function = undefined;
  }

  #instruction(text: string): void {
    let wording = this.#instructions.get(text);
    if (!wording) {
      wording = this.#wording("instruction", text, withoutComment(text, this.#marker));
      this.#instructions.set(text, wording);
    }
    this.#append(wording, this.#currentUnit());
  }

  #label(name: string, text: string, code: string): void {
    if (this.#section !== "code") this.#data = this.#unit(name, false);
    else if (!LOCAL_LABEL.test(name)) {
      this.#function = this.#unit(name, true);
      this.#source = undefined;
    }
    this.#add("label", text, code, name);
  }

  #kindOf(directive: string, operands: string): Wording["kind"] {
    if (DATA.test(directive)) return this.#section === "code" ? "instruction" : "data";
    // WebAssembly says in directives what a function takes, and which locals it has.
    const isSignature =
      (directive === "functype" && operands.startsWith(`${this.#function?.name} `)) ||
      (directive === "local" && this.#lastCode.includes(".functype"));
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
    kind: Wording["kind"],
    text: string,
    code: string,
    defines?: string,
    unit = this.#currentUnit(),
  ): void {
    const { directives, comments } = this.#reading.options;
    if (kind === "directive" ? directives : kind !== "comment" || comments)
      this.#append(this.#wording(kind, text, code, defines), unit);
    this.#lastCode = code;
  }

  #append(wording: Wording, unit: Unit | undefined): void {
    const source = wording.kind === "instruction" ? this.#source : undefined;
    const statement = { wording, unit, source };
    this.statements.push(statement);
    unit?.statements.push(statement);
    this.#lastCode = wording.code;
  }

  #wording(kind: Wording["kind"], text: string, code: string, defines?: string): Wording {
    return { kind, text, code, defines, id: this.wordingCount++ };
  }

  #currentUnit(): Unit | undefined {
    return this.#section === "code" ? this.#function : this.#data;
  }

  #unit(name: string, isFunction: boolean): Unit {
    const unit = { name, isFunction, statements: [], hasOwnCode: false, hasLibraryCode: false };
    this.units.push(unit);
    return unit;
  }
}

function sectionCalled(operands: string): Section {
  if (DEBUG_SECTION.test(operands)) return "debug";
  return CODE_SECTION.test(operands) ? "code" : "data";
}
