// Sorts a request's files into sources, headers and data, and checks their names and sizes.

import { quote } from "../compiler/source/wording.ts";
import { asBuffer, type InputFile, sizeOf } from "../sandbox/staging.ts";
import { sha256 } from "../store/hash.ts";
import {
  extensionOf,
  HEADER_EXTENSIONS,
  type Language,
  type Languages,
} from "../toolchain/languages.ts";
import { LIMITS, RequestError } from "./refusal.ts";

export interface HashedFile extends InputFile {
  readonly content: Buffer;
  readonly sha256: string;
  /** It came with the problem, and not from the submitter. */
  readonly isHarness?: boolean;
  /** The submitter's name for it, if Kiln had to give it another. */
  readonly givenName?: string;
}

export interface Source extends HashedFile {
  /** A dialect, or the id of a language that has none. */
  readonly language: string;
}

export interface SortedFiles {
  readonly sources: Source[];
  readonly headers: HashedFile[];
  readonly data: HashedFile[];
  /** The one that decides how they are built. Undefined if there is no source. */
  readonly language: Language | undefined;
}

const MIB = 2 ** 20;

export function hashed(name: string, bytes: Uint8Array): HashedFile {
  const content = asBuffer(bytes);
  return { name, content, sha256: sha256(content) };
}

/** What stands for the files in a cache key. */
export function identify(files: readonly HashedFile[]): string[][] {
  return files.map(({ name, sha256: hash }) => [name, hash]);
}

/** `strangers` says what becomes of a file whose name tells no language. */
export function sortFiles(
  files: readonly InputFile[],
  chosen: Language | undefined,
  languages: Languages,
  strangers: "as sources" | "as data",
): SortedFiles {
  if (files.length > LIMITS.files) throw tooLarge(`a request may have ${LIMITS.files} files`);
  if (sizeOf(files) > LIMITS.requestBytes) {
    throw tooLarge(`the files may be ${LIMITS.requestBytes / MIB} MiB together`);
  }
  const sources: Source[] = [];
  const headers: HashedFile[] = [];
  const data: HashedFile[] = [];
  let lead = chosen?.find ? chosen : undefined;
  for (const { name: given, content } of files) {
    const name = checkName(given);
    const known = languages.ofFile(name, chosen);
    if (!known && HEADER_EXTENSIONS.includes(extensionOf(name)))
      headers.push(hashed(name, withoutByteOrderMark(content)));
    else if (!known && strangers === "as data") data.push(hashed(name, content));
    else {
      const language = known ?? chosen ?? unknownExtension(name, languages);
      lead ??= language;
      if (language !== lead && !(language.dialect && lead.dialect)) {
        throw new RequestError(
          `${quote(name)} is ${language.title} and ${quote(sources[0]?.name ?? "")} is ${lead.title}, which do not make one program; name the language`,
        );
      }
      sources.push(sourceOf(hashed(name, withoutByteOrderMark(content)), language));
    }
  }
  if (files.length > 1) checkDistinct([...sources, ...headers, ...data]);
  if (sizeOf(sources.filter(({ language }) => language === "mc")) > LIMITS.mcBytes) {
    throw tooLarge(`the MC files may be ${LIMITS.mcBytes / MIB} MiB together`);
  }
  if (lead?.id === "bgn" && sizeOf(sources) > LIMITS.bgnBytes) {
    throw tooLarge(`the .bgn files may be ${LIMITS.bgnBytes / MIB} MiB together`);
  }
  headers.sort((a, b) => (a.name < b.name ? -1 : 1));
  return { sources, headers, data, language: sources.length > 0 ? lead : undefined };
}

function sourceOf(
  { name, content, sha256: hash }: HashedFile,
  { id, dialect, extensions, stemOf }: Language,
): Source {
  const source = { name, content, sha256: hash, language: dialect ?? id };
  if (dialect || id === "bgn") return source;
  // Unlike clang, these compilers go by the file's name, and mind its letter case.
  const [, folder = "", stem = ""] = /^(.*\/)?([^/]+?)(\.[^./]*)?$/.exec(name) ?? [];
  const extension = extensions.find((each) => each === extensionOf(name)) ?? extensions[0];
  const needed = folder + (stemOf?.(content.toString()) ?? stem) + extension;
  return needed === name ? source : { ...source, name: needed, givenName: name };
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

export function checkDistinct(files: readonly InputFile[]): void {
  const names = files.map(({ name }) => name);
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name) || names.some((other) => other.startsWith(`${name}/`))) {
      throw new RequestError(`the name ${quote(name)} is used twice`);
    }
    seen.add(name);
  }
}

function unknownExtension(name: string, languages: Languages): never {
  const known = new Set([
    ...languages.all.flatMap(({ extensions }) => extensions),
    ...HEADER_EXTENSIONS,
  ]);
  throw new RequestError(
    `cannot tell the language of ${quote(name)}; name the language, or use one of ${[...known].join(" ")}`,
  );
}

function tooLarge(message: string): RequestError {
  return new RequestError(message, { isTooLarge: true });
}
