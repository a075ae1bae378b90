// Joins a problem's harness to a submission, and keeps its text out of what the submitter sees.

import type { Diagnostic } from "../compiler/source/diagnostic.ts";
import { printable } from "../compiler/source/excerpt.ts";
import { quote } from "../compiler/source/wording.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { extensionOf, type Languages, stemOf } from "../toolchain/languages.ts";
import { RequestError } from "./refusal.ts";
import type { BuildRequest } from "./request.ts";
import { checkDistinct, type HashedFile, type Source, sortFiles } from "./sources.ts";

/** What a submission's only source is called when its own name will not do. */
export const SOLUTION = "solution";

/** The harness's files replace the submission's of the same name. */
export function withHarness(
  request: BuildRequest,
  files: readonly InputFile[],
  languages: Languages,
): BuildRequest {
  if (files.length === 0) return request;
  const { language } = request;
  const harness = sortFiles(files, language, languages, "as data");
  const all = [...harness.sources, ...harness.headers, ...harness.data];
  const isKept = ({ name }: HashedFile): boolean => !all.some((file) => file.name === name);
  const text = [...harness.sources, ...harness.headers].map(({ content }) => content).join("\n");
  const included = new Set(
    Array.from(text.matchAll(/#\s*include\s*"(?:\.\/)?([^"\n]+)"/g), ([, name]) => name),
  );

  const renamed = (source: Source): Source => {
    const name = SOLUTION + extensionOf(source.name);
    const words = new Set(text.match(/\w+/g));
    const isExpected = language.dialect
      ? included.has(name) && !included.has(source.name)
      : !language.stemOf && words.has(SOLUTION) && !words.has(stemOf(source.name));
    return isExpected || !isKept(source)
      ? { ...source, name, givenName: source.givenName ?? source.name }
      : source;
  };
  const own = request.sources.length === 1 ? [renamed(request.sources[0])] : request.sources;
  const reader =
    harness.sources.length > 0 &&
    own.find(({ content }) => language.readsFiles?.test(content.toString()));
  if (reader)
    throw new RequestError(
      `${quote(reader.name)} may not read files while it compiles, as this problem has a harness`,
    );

  const marked = <File extends HashedFile>(file: File): File => ({ ...file, isHarness: true });
  const candidates = [...own.filter(isKept), ...harness.sources.map(marked)];
  const [first, ...rest] = candidates.filter(({ name }) => !included.has(name));
  if (!first) throw new RequestError("there is no source file to compile");
  const headers = [
    ...request.headers.filter(isKept),
    ...harness.headers.map(marked),
    ...candidates.filter(({ name }) => included.has(name)),
  ];
  const data = [...request.data.filter(isKept), ...harness.data];
  checkDistinct([first, ...rest, ...headers, ...data]);
  return { ...request, sources: [first, ...rest], headers, data };
}

/** A harness sees the submission's headers only if it asks for one, so that it usually compiles once. */
export function headersFor(source: Source, headers: readonly HashedFile[]): readonly HashedFile[] {
  if (!source.isHarness) return headers;
  const own = headers.filter(({ isHarness }) => isHarness);
  const isAskedFor = ({ name, isHarness }: HashedFile): boolean =>
    !isHarness &&
    [source, ...own].some(({ content }) => content.includes(`${name.split("/").at(-1)}"`));
  return headers.some(isAskedFor) ? headers : own;
}

/** Whatever touches a harness's source keeps its first line, and loses the code that it quotes. */
export function forSubmitter(
  diagnostics: readonly Diagnostic[],
  { sources, headers }: BuildRequest,
): Diagnostic[] {
  const secrets = sources.filter(({ isHarness }) => isHarness).map(({ name }) => name);
  return diagnostics.flatMap((diagnostic) => {
    const { severity, line, column, help } = diagnostic;
    const file =
      [...sources, ...headers].find(({ name }) => name === diagnostic.file)?.givenName ??
      diagnostic.file;
    const isInHarness = secrets.includes(diagnostic.file);
    if (isInHarness && severity === "warning") return [];
    if (!isInHarness && !secrets.some((name) => diagnostic.rendered.includes(name)))
      return { ...diagnostic, file };
    const message =
      diagnostic.message.replace(/\n[^]*/, "") + (isInHarness ? " (in the problem's harness)" : "");
    const rendered = `${file}:${line}:${column}: ${severity}: ${message}${help ? `\n  help: ${help}` : ""}`;
    return { ...diagnostic, file, message, rendered: printable(rendered) };
  });
}
