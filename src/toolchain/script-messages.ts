// Reads the messages of a language that is built by a script into diagnostics.

import { type Diagnostic, MAX_DIAGNOSTICS, mostImportant } from "../compiler/source/diagnostic.ts";
import { printable } from "../compiler/source/excerpt.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { clangDiagnostics, inCodePoints } from "./clang-messages.ts";
import type { Language } from "./languages.ts";

const MAX = { log: 256 * 1024, line: 400, rendered: 4000 };
/** What follows the last message, and is no part of it. */
const SUMMARY =
  /\n(\d+ (error|warning)s?$|(error: aborting|warning: \d+ warnings? emitted)|\s+at .*\(node:)[^]*/m;

export function scriptDiagnostics(
  { id, messages }: Language,
  log: string,
  files: readonly InputFile[],
): Diagnostic[] {
  if (!messages) return clangDiagnostics(log, files);
  const lines = log.slice(0, MAX.log).split("\n");
  const text = lines.map((line) => line.slice(0, MAX.line)).join("\n");
  const matches = [...text.matchAll(messages)].slice(0, 10 * MAX_DIAGNOSTICS);
  return mostImportant(
    matches.map(({ groups = {}, index, 0: heading }, at): Diagnostic => {
      const own = files.find(({ name }) => name === groups.file);
      const position = (digits: string | undefined): number => (own && Number(digits)) || 1;
      const passage = text.slice(index, matches[at + 1]?.index).replace(SUMMARY, "");
      return {
        severity: groups.severity === "warning" ? "warning" : "error",
        code: id,
        message: groups.message ?? heading,
        file: (own ?? files[0])?.name ?? "",
        line: position(groups.line),
        column: groups.byte
          ? inCodePoints(own?.content, position(groups.line), position(groups.byte))
          : position(groups.column ?? columnOfCaret(passage)),
        rendered: printable(passage.slice(0, MAX.rendered).trimEnd()),
      };
    }),
  );
}

/** For a tool that only quotes the line, with a caret beneath it. */
function columnOfCaret(passage: string): string | undefined {
  const [, quoted, indent] = /^(.*)\r?\n([ \t]*)\^/m.exec(passage) ?? [];
  return quoted && String(Array.from(quoted.slice(0, indent?.length)).length + 1);
}
