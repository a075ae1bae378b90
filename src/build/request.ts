// Checks what was asked for, and fills in the defaults. Every interface builds its request here.

import { didYouMean, quote } from "../compiler/source/wording.ts";
import { type InputFile, sizeOf } from "../sandbox/staging.ts";
import { keyOf, sha256 } from "../store/hash.ts";
import { isAllowedFlag } from "../toolchain/flags.ts";
import {
  HEADER_EXTENSIONS,
  LANGUAGE_IDS,
  LANGUAGES,
  type LanguageId,
  languageOf,
} from "../toolchain/languages.ts";
import { ARCHITECTURES, parseTarget, type Target } from "../toolchain/targets.ts";

export const OUTPUTS = {
  ir: { extension: ".ll", mediaType: "text/plain; charset=utf-8" },
  asm: { extension: ".s", mediaType: "text/plain; charset=utf-8" },
  object: { extension: ".o", mediaType: "application/octet-stream" },
  executable: { extension: "", mediaType: "application/octet-stream" },
  ast: { extension: ".ast.json", mediaType: "application/json; charset=utf-8" },
  json: { extension: ".ir.json", mediaType: "application/json; charset=utf-8" },
} as const;

export type Emit = keyof typeof OUTPUTS;
export const EMITS = Object.keys(OUTPUTS) as [Emit, ...Emit[]];

export function isTextual(emit: Emit): boolean {
  return emit !== "object" && emit !== "executable";
}

/** The dumps of Kiln's own syntax tree and IR. */
export function showsOwnCompiler(emit: Emit): emit is "ast" | "json" {
  return emit === "ast" || emit === "json";
}

const MIB = 2 ** 20;
export const LIMITS = {
  requestBytes: 64 * MIB,
  mcBytes: 8 * MIB,
  files: 256,
  nameBytes: 255,
  flags: 64,
  flagLength: 1024,
  templateLength: 16_384,
} as const;

export class RequestError extends Error {
  readonly isTooLarge: boolean;

  constructor(message: string, { isTooLarge = false } = {}) {
    super(message);
    this.isTooLarge = isTooLarge;
  }
}

export interface BuildOptions {
  /** The language of files whose names do not tell. */
  readonly language?: LanguageId | undefined;
  readonly emit?: Emit | undefined;
  readonly optimize?: number | undefined;
  readonly flags?: readonly string[] | undefined;
  readonly target?: string | undefined;
  readonly templates?: Readonly<Record<string, string>> | undefined;
}

export interface HashedFile extends InputFile {
  readonly content: Buffer;
  readonly sha256: string;
}

export interface Source extends HashedFile {
  readonly language: LanguageId;
}

export interface BuildRequest {
  readonly sources: readonly [Source, ...Source[]];
  readonly headers: readonly HashedFile[];
  readonly emit: Emit;
  readonly optimize: number;
  readonly flags: readonly string[];
  /** Undefined means the machine that builds it. */
  readonly target: Target | undefined;
  readonly templates: Readonly<Record<string, string>> | undefined;
  readonly artifactName: string;
  /** Covers all of the above. Who asked, and when, is not part of it. */
  readonly digest: string;
}

/** Names a source that came without a name. */
export function unnamedSource(content: Uint8Array, language: LanguageId | undefined): InputFile {
  if (!language) throw new RequestError(`name the source's language: ${LANGUAGE_IDS.join(", ")}`);
  return { name: `main${LANGUAGES[language].extensions[0]}`, content };
}

export function resolveRequest(files: readonly InputFile[], options: BuildOptions): BuildRequest {
  const { emit = "ir", optimize = 0, flags = [] } = options;
  const { sources, headers } = sortFiles(files, options.language);
  const [first, ...rest] = sources;
  if (!first) throw new RequestError("there is no source file to compile");
  if (showsOwnCompiler(emit) && (rest.length > 0 || first.language !== "mc")) {
    throw new RequestError(`emit=${emit} shows one MC file; for other programs use emit=ir`);
  }
  for (const flag of flags) checkFlag(flag);
  const target = options.target === undefined ? ownTarget(sources) : checkTarget(options.target);
  const overrides = Object.entries(options.templates ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  const templates = overrides.length > 0 ? options.templates : undefined;

  const stem = /([^/]+?)(\.[^./]*)?$/.exec(first.name)?.[1];
  const contents = [sources.map(({ language }) => language), identify(sources), identify(headers)];
  return {
    sources: [first, ...rest],
    headers,
    emit,
    optimize,
    flags,
    target,
    templates,
    artifactName: `${stem}${OUTPUTS[emit].extension}`,
    digest: keyOf(contents, emit, optimize, flags, target?.triple, overrides),
  };
}

export function hashed(name: string, bytes: Uint8Array): HashedFile {
  const content = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return { name, content, sha256: sha256(content) };
}

/** What stands for the files in a cache key. */
export function identify(files: readonly HashedFile[]): string[][] {
  return files.map(({ name, sha256: hash }) => [name, hash]);
}

function sortFiles(
  files: readonly InputFile[],
  fallback: LanguageId | undefined,
): { sources: Source[]; headers: HashedFile[] } {
  if (files.length > LIMITS.files) throw tooLarge(`a request may have ${LIMITS.files} files`);
  const sources: Source[] = [];
  const headers: HashedFile[] = [];
  for (const { name, content } of files) {
    const file = hashed(checkName(name), withoutByteOrderMark(content));
    const language = languageOf(file.name) ?? fallback ?? unknownExtension(file.name);
    if (language === "header") headers.push(file);
    else sources.push({ name: file.name, content: file.content, sha256: file.sha256, language });
  }
  if (files.length > 1) checkDistinct([...sources, ...headers].map(({ name }) => name));
  if (sizeOf(files) > LIMITS.requestBytes) {
    throw tooLarge(`the files may be ${LIMITS.requestBytes / MIB} MiB together`);
  }
  if (sizeOf(sources.filter(({ language }) => language === "mc")) > LIMITS.mcBytes) {
    throw tooLarge(`the MC files may be ${LIMITS.mcBytes / MIB} MiB together`);
  }
  return { sources, headers: headers.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

function withoutByteOrderMark(content: Uint8Array): Uint8Array {
  const hasMark = content[0] === 0xef && content[1] === 0xbb && content[2] === 0xbf;
  return hasMark ? content.subarray(3) : content;
}

function checkName(given: string): string {
  const name = given.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
  const refuse = (rule: string): never => {
    throw new RequestError(`the file name ${quote(JSON.stringify(given).slice(1, -1))} ${rule}`);
  };
  if (Buffer.byteLength(name) > LIMITS.nameBytes)
    refuse(`is longer than ${LIMITS.nameBytes} bytes`);
  if (/[\p{Cc}\p{Cs}]/u.test(name)) refuse("has a control character");
  if (/(^|\/)\.{0,2}(\/|$)/.test(name)) refuse("must be a relative path without `..`");
  if (/(^|\/)[-@]/.test(name)) refuse("must not start with `-` or `@`");
  return name;
}

function checkDistinct(names: readonly string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name) || names.some((other) => other.startsWith(`${name}/`))) {
      throw new RequestError(`the name ${quote(name)} is used twice`);
    }
    seen.add(name);
  }
}

function unknownExtension(name: string): never {
  const known = [...LANGUAGE_IDS.flatMap((id) => LANGUAGES[id].extensions), ...HEADER_EXTENSIONS];
  throw new RequestError(
    `cannot tell the language of ${quote(name)}; name the language, or use one of ${known.join(" ")}`,
  );
}

function checkFlag(flag: string): void {
  if (isAllowedFlag(flag)) return;
  let hint = "the manual lists the allowed flags";
  if (flag.startsWith("-O")) hint = "use the option `optimize`";
  else if (flag.includes(" -")) hint = "give each flag separately";
  throw new RequestError(`the flag ${quote(flag)} is not allowed; ${hint}`);
}

function checkTarget(text: string): Target {
  const target = parseTarget(text);
  if (target) return target;
  const names = Object.keys(ARCHITECTURES);
  const hint =
    didYouMean(text, names) ?? `use ${names.join(", ")}, or a triple that starts with one`;
  throw new RequestError(`unknown target ${quote(text)}; ${hint}`);
}

/** LLVM IR may name its own target, as it may for `llc`. */
function ownTarget(sources: readonly Source[]): Target | undefined {
  const head = sources
    .find(({ language }) => language === "llvm")
    ?.content.toString("latin1", 0, 65_536);
  const triple = head && /^target triple\s*=\s*"(.+)"/m.exec(head)?.[1];
  return triple ? checkTarget(triple) : undefined;
}

function tooLarge(message: string): RequestError {
  return new RequestError(message, { isTooLarge: true });
}
