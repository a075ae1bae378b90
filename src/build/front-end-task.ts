// One run of Kiln's own compiler, in a form that can cross to a thread and back.

import { isUtf8 } from "node:buffer";
import type { FormatOptions } from "../compiler/bgn/compile.ts";
import { type Compiled, compile, type SourceText } from "../compiler/compile.ts";
import { withDebugInfo } from "../compiler/listing/debug-info.ts";
import { explorerJson } from "../compiler/listing/explorer.ts";
import type { ListingJob } from "../compiler/listing/index.ts";
import type { Line, Places } from "../compiler/listing/listing.ts";
import type { ForeignSymbols } from "../compiler/mc/lower.ts";
import { type Diagnostic, locate, type Result } from "../compiler/source/diagnostic.ts";
import { SourceFile } from "../compiler/source/source-file.ts";
import type { InputFile } from "../sandbox/staging.ts";

export interface Generation {
  readonly language: string;
  readonly output: Exclude<FormatOptions["output"], object>;
  readonly entry?: string | undefined;
  readonly lenient?: boolean | undefined;
  /** Gives a listing in place of the text. It needs `map`. */
  readonly isListed?: boolean;
}

export interface FrontEndTask {
  /** Present unless this is MC on its way to LLVM IR or a dump. */
  readonly generation?: Generation | undefined;
  readonly files: readonly InputFile[];
  readonly output?: "ast" | "json" | undefined;
  readonly flags?: Readonly<Record<string, string>> | undefined;
  readonly templates?: Readonly<Record<string, string>> | undefined;
  readonly foreign?: ForeignSymbols | undefined;
  /** Keeps track of where each line comes from. LLVM IR then has debug information. */
  readonly map?: boolean;
  /** The one file is LLVM IR, which is to get debug information that points at its own lines. */
  readonly locatesItself?: boolean;
  /** The one file is a compiler's output, which is to be listed. */
  readonly listing?: ListingJob;
}

/** What the linker has to know of the MC files. */
export type LinkNotes = Omit<Compiled, "outputs" | "places">;

interface Written extends LinkNotes {
  readonly outputs: readonly Uint8Array[];
  /** Those of generated source. */
  readonly places?: Places;
}

export type FrontEndResult = Result<Written>;

export function single(output: string | Buffer): Written {
  const bytes = typeof output === "string" ? Buffer.from(output) : output;
  return { outputs: [bytes], imports: [], aliases: new Map() };
}

export function listed(lines: readonly Line[], explorerMain?: string): Written {
  if (explorerMain === undefined) return single(JSON.stringify({ lines }));
  const parts = Array.from(explorerJson(lines, explorerMain), (part) => Buffer.from(part));
  return single(Buffer.concat(parts));
}

/** Loads the code that the task needs, and gives the work itself. */
export async function load(task: FrontEndTask): Promise<() => FrontEndResult> {
  const { generation, listing, files } = task;
  if (generation) {
    const { runGeneration } = await import("./generate-task.ts");
    return () => runGeneration(task, generation);
  }
  if (!listing) return () => compileFiles(task);
  const { list } = await import("../compiler/listing/index.ts");
  return () => {
    const lines = list(utf8.decode(files[0]?.content), listing);
    return { value: listed(lines, listing.options.explorerMain), diagnostics: [] };
  };
}

export function compileFiles({ files, locatesItself, ...options }: FrontEndTask): FrontEndResult {
  const [first] = files;
  const sources = decode(files);
  if (!sources.value) return { diagnostics: sources.diagnostics };
  if (first && locatesItself) {
    const { name: file } = first;
    const text = withDebugInfo(utf8.decode(first.content), file, (at) => ({ file, line: at + 1 }));
    return { value: single(text), diagnostics: [] };
  }
  const { value, diagnostics } = compile(sources.value, options);
  if (!value) return { diagnostics };
  const { imports, aliases, places } = value;
  const outputs = value.outputs.map((text, index) =>
    Buffer.from(
      options.map
        ? withDebugInfo(text, files[index]?.name ?? "", (at) => places[index]?.[at])
        : text,
    ),
  );
  return { value: { outputs, imports, aliases }, diagnostics };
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
