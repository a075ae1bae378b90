// Reads clang's and LLVM's messages into diagnostics.

import { type Diagnostic, mostImportant } from "../compiler/source/diagnostic.ts";
import { printable } from "../compiler/source/excerpt.ts";
import type { InputFile } from "../sandbox/staging.ts";

const HEADING =
  /^(?:(\S.*?):(\d+):(\d+): |[\w.+-]+: )?(?:(?:fatal )?(error|warning|note)|LLVM ERROR): (.*)$/;
const INCLUDED_FROM = /^In file included from (.*):(\d+):$/;
const SUMMARY = /^\d+ (warning|error)s? .*generated\.$|^PLEASE submit a bug report/;
const MAX = { message: 2000, line: 400, lines: 40 };

interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

interface Message {
  readonly severity: "error" | "warning";
  readonly text: string;
  readonly lines: string[];
  /** Where it points, then where its notes do. */
  readonly places: Place[];
  readonly includedFrom: Place[];
}

/** The first of `files` is the one that was compiled. */
export function clangDiagnostics(log: string, files: readonly InputFile[]): Diagnostic[] {
  const own = new Map(files.map(({ name, content }) => [name, content]));
  const all = mostImportant(verifierComplaint(log) ?? split(log)).map<Diagnostic>(
    ({ severity, text, lines, places, includedFrom }) => {
      // A fault inside a system header is shown where the request's own code leads to it.
      const place = [...places, ...includedFrom].find(({ file }) => own.has(file));
      const { file, line, column } = place ?? { file: files[0]?.name ?? "", line: 1, column: 1 };
      const [, message = text, option] = /^(.*) \[(?:-Werror,)?(-[\w+=#-]+)\]$/.exec(text) ?? [];
      const shown = lines.slice(0, MAX.lines).map((each) => each.slice(0, MAX.line));
      return {
        severity,
        code: option ?? "clang",
        message: message.slice(0, MAX.message),
        file,
        line: Math.max(1, line),
        column: inCodePoints(own.get(file), line, column),
        rendered: printable(shown.join("\n").trimEnd()),
      };
    },
  );
  // One mistake can fail in many places of a header.
  const gist = ({ file, line, column, message }: Diagnostic): string =>
    `${file}:${line}:${column}:${message}`;
  return all.filter(
    (each, index) => all.findIndex((other) => gist(other) === gist(each)) === index,
  );
}

/** LLVM's verifier gives its reason first, with no heading and no position. */
function verifierComplaint(log: string): Message[] | undefined {
  const end = log.search(/^fatal error: error in backend: Broken (module|function) found/m);
  if (end < 0) return undefined;
  const [reason = "", ...instructions] = log.slice(0, end).split("\n");
  const text = `invalid IR: ${reason}`;
  return [
    {
      severity: "error",
      text,
      lines: [`error: ${text}`, ...instructions],
      places: [],
      includedFrom: [],
    },
  ];
}

function split(log: string): Message[] {
  const messages: Message[] = [];
  let includes: { line: string; place: Place }[] = [];
  const placeOf = (file: string, line = "1", column = "1"): Place => ({
    file: file.replace(/^(\.\/)+/, ""),
    line: Number(line),
    column: Number(column),
  });
  for (const line of log.split("\n").map((each) => each.slice(0, 2 * MAX.message))) {
    const included = INCLUDED_FROM.exec(line);
    if (included) includes.push({ line, place: placeOf(included[1] ?? "", included[2]) });
    if (included || SUMMARY.test(line)) continue;
    const [heading, file, row, column, severity = "error", text = ""] = HEADING.exec(line) ?? [];
    if (heading && severity !== "note") {
      messages.push({
        severity: severity as Message["severity"],
        text,
        lines: [],
        places: [],
        includedFrom: [],
      });
    }
    const current = messages.at(-1);
    current?.lines.push(...includes.map((each) => each.line), line);
    if (file) current?.places.push(placeOf(file, row, column));
    current?.includedFrom.push(...includes.reverse().map((each) => each.place));
    includes = [];
  }
  return messages;
}

/** For a column that counts bytes, as clang's do. */
export function inCodePoints(
  content: Uint8Array | undefined,
  line: number,
  column: number,
): number {
  if (!content || column <= 1) return 1;
  let start = 0;
  for (let row = 1; row < line; row++) {
    start = content.indexOf(0x0a, start) + 1;
    if (start === 0) return column;
  }
  const startsCodePoint = (byte: number): boolean => (byte & 0xc0) !== 0x80;
  return content.subarray(start, start + column - 1).filter(startsCodePoint).length + 1;
}
