// Lists assembly: decides which lines are shown, and spells their symbols.

import {
  type Assembly,
  parseAssembly,
  type Statement,
  SYMBOL,
  type Unit,
} from "./assembly-parser.ts";
import type { LabelUse, Line, ListingOptions, Reading } from "./listing.ts";

/** Not a register, a relocation's name, or the rest of a number. */
const USE = new RegExp(String.raw`(?<![\p{L}\p{N}_.%@])(?:${SYMBOL})`, "gu");
const TEXT = /^\s*\.(asci[iz]|string\d*|base64|ident|file)\b/;
/** What LLVM and GCC add for their line tables. */
const DEBUG_LABEL = /^\.?L(tmp|func_begin|sec_end|e?text|VL)\d+$|^\.LB[BEI]\d+$/;
const TAB_STOP = 8;

/** `marker` starts a comment. */
export function listAssembly(text: string, marker: string, reading: Reading): Line[] {
  const assembly = parseAssembly(text, marker, reading);
  const shown = select(assembly, reading);
  const labels = new Set(shown.map(({ defines }) => defines));
  // Most instructions come up many times.
  const spelt = new Map<string, Line>();
  return shown.map((statement) => {
    const { kind, text, source } = statement;
    if (kind !== "instruction") return spell(statement, labels, reading);
    const line = spelt.get(text) ?? spell(statement, labels, reading);
    spelt.set(text, line);
    return { text: line.text, source, defines: undefined, uses: line.uses };
  });
}

function select(
  { statements, exported, weak }: Assembly,
  { options, builtIns }: Reading,
): Statement[] {
  const isLibrary = ({ isFunction, name, hasOwnCode, hasLibraryCode }: Unit): boolean =>
    !options.libraryCode && isFunction && !hasOwnCode && (hasLibraryCode || builtIns.has(name));
  const isWanted = ({ kind }: Statement): boolean =>
    (kind !== "directive" || options.directives) && (kind !== "comment" || options.comments);
  const isRoot = ({ isFunction, name }: Unit): boolean =>
    isFunction ||
    options.unusedLabels ||
    (weak.has(name) ? options.libraryCode : exported.has(name));

  const units = new Map<string, Unit>();
  for (const { unit } of statements) if (unit && !isLibrary(unit)) units.set(unit.name, unit);
  const live = new Set([...units.values()].filter(isRoot));
  const used = new Set<string>();
  const followed = new Set<string>();
  const follow = (statement: Statement): void => {
    if (!isWanted(statement) || statement.kind === "label" || followed.has(statement.code)) return;
    // Each symbol has directives such as `.type` and `.size`, which do not make it used.
    if (statement.kind === "directive" && !statement.unit?.isFunction) return;
    followed.add(statement.code);
    for (const [name] of symbolsIn(statement.code)) {
      used.add(name);
      const unit = units.get(name);
      if (unit) live.add(unit);
    }
  };
  for (const statement of statements)
    if (!statement.unit && statement.kind === "instruction") follow(statement);
  // The set grows as it is read.
  for (const unit of live) unit.statements.forEach(follow);

  return statements.filter((statement) => {
    const { kind, unit, defines = "" } = statement;
    if (!isWanted(statement)) return false;
    if (unit ? isLibrary(unit) : kind === "data" && !options.directives) return false;
    if (kind !== "label" && kind !== "data") return true;
    if (unit && !live.has(unit) && !unit.isFunction && units.get(unit.name) === unit) return false;
    if (kind === "data" || used.has(defines) || /^\d/.test(defines)) return true;
    return !DEBUG_LABEL.test(defines) && (options.unusedLabels || unit?.name === defines);
  });
}

/** Those among the operands, or the label that the line defines. */
function symbolsIn(code: string): RegExpExecArray[] {
  if (TEXT.test(code)) return [];
  // `matchAll` would copy the pattern for each line.
  const all: RegExpExecArray[] = [];
  for (let found = USE.exec(code); found; found = USE.exec(code)) all.push(found);
  return /^\S+( = |:$)/.test(code) ? all : all.slice(1);
}

function spell(
  { text, code, kind, defines, source }: Statement,
  labels: ReadonlySet<string | undefined>,
  { options, demangled }: Reading,
): Line {
  const nameOf = (symbol: string): string => demangled.get(symbol) ?? symbol;
  const operands = spaced(code, options);
  const whole = options.comments ? spaced(text, options) : operands;
  const uses: LabelUse[] = [];
  let [spelt, from] = ["", 0];
  for (const { 0: symbol, index } of symbolsIn(operands)) {
    const label = nameOf(symbol);
    spelt += whole.slice(from, index);
    const column = spelt.length + 1;
    if (labels.has(symbol) && symbol !== defines && kind !== "directive")
      uses.push({ label, column, endColumn: column + label.length });
    spelt += label;
    from = index + symbol.length;
  }
  return {
    text: spelt + whole.slice(from),
    source,
    defines: defines && nameOf(defines),
    uses: uses.length > 0 ? uses : undefined,
  };
}

export function spaced(text: string, { compact }: ListingOptions): string {
  return compact ? compacted(text) : expanded(text);
}

function expanded(text: string): string {
  return text
    .split("\t")
    .reduce((line, part) => line + " ".repeat(TAB_STOP - (line.length % TAB_STOP)) + part);
}

/** What follows a quotation mark may be a string, and stays as it is. */
function compacted(text: string): string {
  const [head = ""] = text.split('"', 1);
  return head.replace(/\s+/g, (_, at: number) => (at === 0 ? "  " : " ")) + text.slice(head.length);
}
