// Reads the messages of gold, GNU ld and llvm-link into diagnostics. A linker knows objects and
// symbols but no lines, so each message points where its source first spells the symbol.

import type { Import } from "../compiler/mc/link.ts";
import {
  type Diagnostic,
  fileError,
  locate,
  MAX_DIAGNOSTICS,
} from "../compiler/source/diagnostic.ts";
import { SourceFile } from "../compiler/source/source-file.ts";
import { quote } from "../compiler/source/wording.ts";
import type { Source } from "./sources.ts";

export const STATIC_DATA_TOO_LARGE = "static-data-too-large";

const ABOUT_SYMBOL =
  /(undefined reference to|multiple definition of|Linking globals named) [`']([^']+)'/;
const OBJECT = /(?:^|\s)(\d+)\.o[:(]/;

export function linkerDiagnostics(
  log: string,
  sources: readonly Source[],
  imports: readonly Import[],
): Diagnostic[] {
  const found = new Map<string, Diagnostic>();
  let [source] = sources;
  for (const line of log.split("\n")) {
    source = sources[Number(OBJECT.exec(line)?.[1])] ?? source;
    if (!source || found.size === MAX_DIAGNOSTICS) break;
    const [fault, kind, symbol = ""] = ABOUT_SYMBOL.exec(line) ?? [];
    // gold says the one that is left out of every program with sanitizers.
    const warning = /warning: (?!Cannot export local symbol)(.*)/.exec(line)?.[1];
    if (fault && !found.has(fault)) {
      const isMissing = kind === "undefined reference to";
      const imported = isMissing ? imports.find((each) => each.symbol === symbol) : undefined;
      // llvm-link names no file.
      const mention =
        kind?.startsWith("Linking") && sources.findLast(({ content }) => content.includes(symbol));
      const blamed = mention || source;
      found.set(fault, imported?.ifMissing ?? aboutSymbol(blamed, symbol, isMissing));
    } else if (/relocation (overflow|truncated)/.test(line)) {
      const message = "the program's static arrays take more than 2 GiB";
      found.set(message, fileError(source.name, STATIC_DATA_TOO_LARGE, message));
    } else if (warning) {
      found.set(warning, fileError(source.name, "linker", warning, "warning"));
    }
  }
  return [...found.values()];
}

function aboutSymbol(
  { name, content, language }: Source,
  symbol: string,
  isMissing: boolean,
): Diagnostic {
  if (isMissing && symbol === "main")
    return fileError(name, "no-entry-point", "an executable needs a `main`");
  const source = new SourceFile(name, content.toString());
  const word = /(\w+)(?:\(|$)/.exec(symbol.slice(0, 1000))?.[1] ?? "";
  const start = Math.max(0, source.text.search(new RegExp(`\\b${word}\\b`)));
  const isMangled = isMissing && language === "cpp" && symbol.includes("(");
  return locate(source, {
    code: isMissing ? "undefined-symbol" : "duplicate-symbol",
    message: `${quote(symbol)} is ${isMissing ? "used, but no file or library defines it" : "defined in more than one file"}`,
    at: { start, end: start + word.length },
    help: isMangled ? 'if it is an MC or C function, declare it as `extern "C"`' : undefined,
  });
}
