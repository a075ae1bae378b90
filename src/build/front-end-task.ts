// One run of Kiln's own compiler, in a form that can cross to a thread and back.

import { isUtf8 } from "node:buffer";
import { compile, type SourceText } from "../compiler/compile.ts";
import type { ForeignSymbols, Import } from "../compiler/mc/link.ts";
import { type Diagnostic, locate, type Result } from "../compiler/source/diagnostic.ts";
import { SourceFile } from "../compiler/source/source-file.ts";
import type { InputFile } from "../sandbox/staging.ts";

export interface FrontEndTask {
  readonly files: readonly InputFile[];
  readonly output?: "ast" | "json" | undefined;
  readonly flags?: Readonly<Record<string, string>> | undefined;
  readonly templates?: Readonly<Record<string, string>> | undefined;
  readonly foreign?: ForeignSymbols | undefined;
}

export type FrontEndResult = Result<{
  readonly outputs: readonly Uint8Array[];
  readonly imports: readonly Import[];
}>;

export function runFrontEnd({ files, ...options }: FrontEndTask): FrontEndResult {
  const sources = decode(files);
  const { value, diagnostics } = sources.value
    ? compile(sources.value, options)
    : { ...sources, value: undefined };
  if (!value) return { diagnostics };
  const outputs = value.outputs.map((text) => Buffer.from(text));
  return { value: { outputs, imports: value.imports }, diagnostics };
}

export function decode(files: readonly InputFile[]): Result<SourceText[]> {
  const decoder = new TextDecoder();
  const sources = files.map(({ name, content }) => ({ name, text: decoder.decode(content) }));
  const diagnostics = sources
    .filter((_, index) => !isUtf8(files[index]?.content as Uint8Array))
    .map(notUtf8);
  return diagnostics.length > 0 ? { diagnostics } : { value: sources, diagnostics };
}

function notUtf8({ name, text }: SourceText): Diagnostic {
  const source = new SourceFile(name, text);
  const start = source.text.indexOf("\uFFFD");
  return locate(source, {
    code: "not-utf8",
    message: "these bytes are not valid UTF-8",
    at: { start, end: start + 1 },
    help: "save the file with the encoding UTF-8, not as Shift JIS, Latin-1 or UTF-16",
  });
}
