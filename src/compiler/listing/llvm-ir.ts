// Lists LLVM IR: reads its debug information into places, and then leaves that out.

import {
  type Line,
  linesOf,
  type Place,
  pathOf,
  type Reading,
  unescaped,
  withoutComment,
} from "./listing.ts";

const NODE = /^(!\d+) = (?:distinct )?(.*)/;
const NAMED_NODE = /^![\w.$-]+ = /;
const FILE = /^!DIFile\(filename: "([^"]*)", directory: "([^"]*)"/;
const ATTACHMENT = /^(![\w.$-]+) (!\d+)$/;
const DEBUG_LINE = /^\s+#dbg_|^(declare|\s+(tail )?call) void @llvm\.dbg\.|^!llvm\.dbg\./;
const DEBUG_NODE = /^!DI|^!\{i32 \d+, !"(Dwarf Version|Debug Info Version|debug-info-[\w-]+)"/;
const DIRECTIVE = /^(source_filename|target \w+) = |^\$.* = comdat \w+$/;
/** Strings come first, so that nothing is found within one. */
const GLOBAL_NAME = /"[^"]*"|@([\w.$]+)/g;
const ANY_GLOBAL = /@("[^"]*"|[\w.$-]+)/g;
const OPTIONAL = /^(declare |@\S+ = (private|external) )/;
const ATTRIBUTE_GROUP = /("[^"]*")| #\d+\b/g;
const REFERENCE = /"[^"]*"|(!\d+)/g;

interface Split {
  readonly code: string;
  readonly comment: string;
  readonly debug: string | undefined;
}

export function listIr(text: string, reading: Reading): Line[] {
  const { options, demangled, builtIns } = reading;
  const all = linesOf(text);
  const metadata = new Metadata(all, reading);
  const lines: Line[] = [];
  let isHidden = false;
  let start: number | undefined;
  for (const line of all) {
    if (NODE.test(line) || DEBUG_LINE.test(line)) continue;
    let { code, comment, debug } = split(line, metadata, options.metadata);
    if (code.startsWith("define ") && !options.libraryCode) {
      const name = /@([\w.$]+)\(/.exec(code)?.[1] ?? "";
      isHidden = debug ? !metadata.isOwn(debug) : builtIns.has(name);
      while (isHidden && lines.at(-1)?.text.startsWith(";")) lines.pop();
    }
    if (isHidden) {
      isHidden = code !== "}";
      continue;
    }
    if (NAMED_NODE.test(code)) code = options.metadata ? metadata.shown(code) : "";
    if (DIRECTIVE.test(code) && !options.directives) code = "";
    if (!options.attributes)
      code = code.startsWith("attributes #") ? "" : code.replace(ATTRIBUTE_GROUP, "$1");
    if (demangled.size > 0) {
      code = code.replace(GLOBAL_NAME, (whole, name: string) =>
        demangled.has(name) ? `@"${demangled.get(name)}"` : whole,
      );
    }
    const shown = options.comments ? code + comment : code;
    if (shown === "" && line !== "") continue;
    // An instruction of several lines has its location on the last.
    if (/^ {2}[^ \]]/.test(code)) start = lines.length;
    else if (!code.startsWith("  ")) start = undefined;
    const source = debug ? metadata.placeOf(debug) : undefined;
    lines.push({ text: shown, source });
    for (let at = start ?? lines.length; source && at < lines.length - 1; at++)
      lines[at] = { text: lines[at]?.text ?? "", source };
  }
  const nodes = ["", ...metadata.definitions()].map((each) => ({ text: each }));
  return withSingleBlanks([...(options.unusedLabels ? lines : withoutUnused(lines)), ...nodes]);
}

/** Leaves out the declarations and the private constants that no other line leads to. */
function withoutUnused(lines: readonly Line[]): Line[] {
  const namesIn = ({ text }: Line): string[] => text.match(ANY_GLOBAL) ?? [];
  const optional = new Map<string | undefined, Line>();
  const kept = new Set<Line>();
  for (const line of lines) {
    if (OPTIONAL.test(line.text)) optional.set(namesIn(line)[0], line);
    else kept.add(line);
  }
  // The set grows as it is read.
  for (const line of kept) for (const name of namesIn(line)) kept.add(optional.get(name) ?? line);
  const isItsComment = (line: Line, next: Line | undefined): boolean =>
    line.text.startsWith(";") && next !== undefined && !kept.has(next);
  return lines.filter((line, index) => kept.has(line) && !isItsComment(line, lines[index + 1]));
}

function withSingleBlanks(lines: readonly Line[]): Line[] {
  const single = lines.filter(({ text }, index) => text || lines[index - 1]?.text);
  return single.at(-1)?.text ? single : single.slice(0, -1);
}

/** Takes the attachments off the end of a line, and puts back those that are to be shown. */
function split(line: string, metadata: Metadata, keepsMetadata: boolean): Split {
  const whole = withoutComment(line.replaceAll("\\", "/"), ";").length;
  const comment = line.slice(whole);
  const opening = line.startsWith("define ") && line.endsWith(" {", whole) ? " {" : "";
  // A declaration has its attachment at the front.
  let code = line.slice(0, whole - opening.length).replace(/^declare !dbg !\d+/, "declare");
  let [kept, debug]: [string, string | undefined] = ["", undefined];
  for (;;) {
    const at = code.lastIndexOf(" !", code.lastIndexOf(" !") - 1);
    const [, kind, node] = (at > 0 && ATTACHMENT.exec(code.slice(at + 1))) || [];
    if (!node) return { code: code + kept + opening, comment, debug };
    const from = code[at - 1] === "," ? at - 1 : at;
    if (kind === "!dbg") debug = node;
    else if (keepsMetadata && metadata.show(node)) kept = code.slice(from) + kept;
    code = code.slice(0, from);
  }
}

class Metadata {
  readonly #nodes = new Map<string, { readonly line: string; readonly content: string }>();
  readonly #paths = new Map<string | undefined, string>();
  readonly #shown = new Set<string>();
  readonly #reading: Reading;

  constructor(lines: readonly string[], reading: Reading) {
    this.#reading = reading;
    for (const line of lines) {
      const [, id, content = ""] = NODE.exec(line) ?? [];
      if (id) this.#nodes.set(id, { line, content });
      const [, name, folder] = FILE.exec(content) ?? [];
      if (name === undefined) continue;
      this.#paths.set(id, unescaped(pathOf(folder, name), /\\([\dA-F]{2})/, 16));
    }
  }

  isOwn(id: string): boolean {
    return this.#directPlaceOf(id) !== undefined;
  }

  /** Code that is inlined from a library is shown where the request's own code calls it. */
  placeOf(id: string): Place | undefined {
    let at: string | undefined = id;
    for (let depth = 0; at && depth < 100; depth++, at = this.#field(at, "inlinedAt")) {
      const place = this.#directPlaceOf(at);
      if (place) return place.line > 0 ? place : undefined;
    }
    return undefined;
  }

  /** Notes that a node is to be shown, unless it is there for debug information alone. */
  show(id: string): boolean {
    const content = this.#nodes.get(id)?.content ?? "";
    const members = /^!\{(!\d+(?:, !\d+){1,2})\}$/.exec(content)?.[1]?.split(", ");
    const isOnlyLocated = members?.every((each) => each === id || this.#isDebug(each));
    if (isOnlyLocated || this.#isDebug(id)) return false;
    this.#shown.add(id);
    return true;
  }

  /** A list of nodes, without those that are not shown. */
  shown(line: string): string {
    const gone = "\0";
    const marked = line.replace(REFERENCE, (whole, id: string | undefined) =>
      !id || this.show(id) ? whole : gone,
    );
    return marked
      .replaceAll(`, ${gone}`, "")
      .replace(`${gone}, `, "")
      .replace(gone, "")
      .replace(/^![a-z].* = !\{\}$/, "");
  }

  definitions(): string[] {
    const lines = new Map<string, string>();
    // The set grows as it is read.
    for (const id of this.#shown) lines.set(id, this.shown(this.#nodes.get(id)?.line ?? ""));
    return [...this.#nodes.keys()].flatMap((id) => lines.get(id) ?? []);
  }

  #isDebug(id: string): boolean {
    return DEBUG_NODE.test(this.#nodes.get(id)?.content ?? "");
  }

  #directPlaceOf(id: string): Place | undefined {
    const file = this.#field(id, "file") ?? this.#field(this.#field(id, "scope"), "file");
    const path = this.#paths.get(file);
    if (path === undefined) return undefined;
    const [line, column] = [this.#field(id, "line"), this.#field(id, "column")];
    return this.#reading.placeOf(path, Number(line ?? 0), Number(column ?? 0));
  }

  #field(id: string | undefined, name: keyof typeof FIELDS): string | undefined {
    return FIELDS[name].exec(this.#nodes.get(id ?? "")?.content ?? "")?.[1];
  }
}

const FIELDS = {
  file: /\bfile: (!\d+)/,
  scope: /\bscope: (!\d+)/,
  inlinedAt: /\binlinedAt: (!\d+)/,
  line: /\bline: (\d+)/,
  column: /\bcolumn: (\d+)/,
};
