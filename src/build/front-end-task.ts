// One run of Kiln's own compiler, in a form that can cross to a thread and back.

import { isUtf8 } from "node:buffer";
import type { FormatOptions } from "../compiler/bgn/compile.ts";
import { type Compiled, compile, type SourceText } from "../compiler/compile.ts";
import type { ForeignSymbols } from "../compiler/mc/lower.ts";
import { type Diagnostic, locate, type Result } from "../compiler/source/diagnostic.ts";
import { SourceFile } from "../compiler/source/source-file.ts";
import type { InputFile } from "../sandbox/staging.ts";

export interface Generation {
  readonly language: string;
  readonly output: Exclude<FormatOptions["output"], object>;
  readonly entry?: string | undefined;
  readonly lenient?: boolean | undefined;
}

export interface FrontEndTask {
  /** Present unless this is MC on its way to LLVM IR or a dump. */
  readonly generation?: Generation | undefined;
  readonly files: readonly InputFile[];
  readonly output?: "ast" | "json" | undefined;
  readonly flags?: Readonly<Record<string, string>> | undefined;
  readonly templates?: Readonly<Record<string, string>> | undefined;
  readonly foreign?: ForeignSymbols | undefined;
}

/** What the linker has to know of the MC files. */
export type LinkNotes = Omit<Compiled, "outputs">;

export type FrontEndResult = Result<LinkNotes & { readonly outputs: readonly Uint8Array[] }>;

export function runFrontEnd({ files, ...options }: FrontEndTask): FrontEndResult {
  const sources = decode(files);
  if (!sources.value) return { diagnostics: sources.diagnostics };
  const { value, diagnostics } = compile(sources.value, options);
  if (!value) return { diagnostics };
  return {
    value: { ...value, outputs: value.outputs.map((text) => Buffer.from(text)) },
    diagnostics,
  };
}

export function decode(files: readonly InputFile[]): Result<SourceText[]> {
  const diagnostics = files.filter(({ content }) => !isUtf8(content)).map(notUtf8);
  if (diagnostics.length > 0) return { diagnostics };
  return {
    value: files.map(({ name, content }) => ({ name, text: utf8.decode(content) })),
    diagnostics,
  };
}

const utf8 = new TextDecoder();

function notUtf8({ name, content }: InputFile): Diagnostic {
  const text = utf8.decode(content);
  const again = Buffer.from(text);
  const sound = content.subarray(
    0,
    content.findIndex((byte, at) => byte !== again[at]),
  );
  const start = new SourceFile(name, utf8.decode(sound).replace(/\uFFFD$/, "")).text.length;
  return locate(new SourceFile(name, text), {
    code: "not-utf8",
    message: "these bytes are not valid UTF-8",
    at: { start, end: start + 1 },
    help: "save the file with the encoding UTF-8, not as Shift JIS, Latin-1 or UTF-16",
  });
}
