// Lists assembly: decides which lines are shown, and spells their symbols.

import {
  type Assembly,
  parseAssembly,
  type Statement,
  SYMBOL,
  type Unit,
  type Wording,
} from "./assembly-parser.ts";
import type { LabelUse, Line, ListingOptions, Reading } from "./listing.ts";

/** Not a register, a relocation's name, or the rest of a number. */
const USE = new RegExp(String.raw`(?<![\p{L}\p{N}_.%@])(?:${SYMBOL})`, "gu");
const TEXT = /^\s*\.(asci[iz]|string\d*|base64|ident|file)\b/;
const DEFINING = /^\S+( = |:$)/;
/** What LLVM and GCC add for their line tables. */
const DEBUG_LABEL = /^\.?L(tmp|func_begin|sec_end|e?text|VL)\d+$|^\.LB[BEI]\d+$/;
const TAB_STOP = 8;
const TABS = Array.from({ length: TAB_STOP }, (_, column) => " ".repeat(TAB_STOP - column));

/** `marker` starts a comment. */
export function listAssembly(text: string, marker: string, reading: Reading): Line[] {
  const assembly = parseAssembly(text, marker, reading);
  const shown = select(assembly, reading);
  const labels = new Set<string>();
  for (const { wording } of shown) if (wording.defines) labels.add(wording.defines);
  const spelt = Array.from<Line | undefined>({ length: assembly.wordingCount });
  return shown.map(({ wording, source }) => {
    const line = (spelt[wording.id] ??= spell(wording, labels, reading));
    return source ? { text: line.text, source, defines: undefined, uses: line.uses } : line;
  });
}

function select(
  { statements, units: all, wordingCount, exported, weak }: Assembly,
  { options, builtIns }: Reading,
): Statement[] {
  const isLibrary = ({ isFunction, name, hasOwnCode, hasLibraryCode }: Unit): boolean =>
    !options.libraryCode && isFunction && !hasOwnCode && (hasLibraryCode || builtIns.has(name));
  const isRoot = ({ isFunction, name }: Unit): boolean =>
    isFunction ||
    options.unusedLabels ||
    (weak.has(name) ? options.libraryCode : exported.has(name));

  const units = new Map<string, Unit>();
  for (const unit of all) if (!isLibrary(unit)) units.set(unit.name, unit);
  const live = new Set([...units.values()].filter(isRoot));
  const used = new Set<string>();
  const followed = new Uint8Array(wordingCount);
  const follow = ({ wording, unit }: Statement): void => {
    // Each symbol has directives such as `.type` and `.size`, which do not make it used.
    if (wording.kind === "label" || (wording.kind === "directive" && !unit?.isFunction)) return;
    if (followed[wording.id]) return;
    followed[wording.id] = 1;
    for (const [name] of symbolsIn(wording.code)) {
      used.add(name);
      const named = units.get(name);
      if (named) live.add(named);
    }
  };
  for (const statement of statements)
    if (!statement.unit && statement.wording.kind === "instruction") follow(statement);
  // The set grows as it is read.
  for (const unit of live) unit.statements.forEach(follow);

  return statements.filter(({ wording: { kind, defines = "" }, unit }) => {
    if (unit ? isLibrary(unit) : kind === "data" && !options.directives) return false;
    if (kind !== "label" && kind !== "data") return true;
    if (unit && !unit.isFunction && !live.has(unit) && units.get(unit.name) === unit) return false;
    if (kind === "data" || used.has(defines) || /^\d/.test(defines)) return true;
    return (options.unusedLabels || unit?.name === defines) && !DEBUG_LABEL.test(defines);
  });
}

/** Those among the operands, or the label that the line defines. */
function symbolsIn(code: string): RegExpExecArray[] {
  const all: RegExpExecArray[] = [];
  // The first word is otherwise the instruction. `matchAll` would copy the pattern for each line.
  if (!TEXT.test(code) && (DEFINING.test(code) || USE.test(code)))
    for (let found = USE.exec(code); found; found = USE.exec(code)) all.push(found);
  return all;
}

function spell(
  wording: Wording,
  labels: ReadonlySet<string>,
  { options, demangled }: Reading,
): Line {
  const { kind, defines } = wording;
  const code = spaced(wording.code, options);
  const whole = options.comments ? spaced(wording.text, options) : code;
  let uses: LabelUse[] | undefined;
  let [text, from] = ["", 0];
  for (const { 0: name, index } of symbolsIn(code)) {
    const label = demangled.get(name) ?? name;
    const column = text.length + index - from + 1;
    if (name !== defines && kind !== "directive" && labels.has(name)) {
      const use = { label, column, endColumn: column + label.length };
      // A first `push` would make room for seventeen.
      if (uses) uses.push(use);
      else uses = [use];
    }
    if (label === name) continue;
    text += whole.slice(from, index) + label;
    from = index + name.length;
  }
  return {
    text: text + whole.slice(from),
    source: undefined,
    defines: defines && (demangled.get(defines) ?? defines),
    uses,
  };
}

export function spaced(text: string, { compact }: ListingOptions): string {
  return compact ? compacted(text) : expanded(text);
}

function expanded(text: string): string {
  let line = "";
  let from = 0;
  for (let tab = text.indexOf("\t"); tab >= 0; tab = text.indexOf("\t", from)) {
    line += text.slice(from, tab);
    line += TABS[line.length % TAB_STOP];
    from = tab + 1;
  }
  return line + text.slice(from);
}

/** What follows a quotation mark may be a string, and stays as it is. */
function compacted(text: string): string {
  const [head = ""] = text.split('"', 1);
  return head.replace(/\s+/g, (_, at: number) => (at === 0 ? "  " : " ")) + text.slice(head.length);
}
