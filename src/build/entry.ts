// Finds the source that starts a program of several files.

import { stemOf } from "../toolchain/languages.ts";
import { SOLUTION } from "./harness.ts";
import type { BuildRequest } from "./request.ts";
import type { Source } from "./sources.ts";

/** There is more than one if nothing tells them apart. */
export function entriesOf({ sources, language }: BuildRequest): readonly [Source, ...Source[]] {
  if (sources.length === 1) return sources;
  const isCalledMain = ({ name }: Source): boolean => /^(main|__main__|index)$/i.test(stemOf(name));
  const looksLikeEntry = ({ content }: Source): boolean =>
    language.entry?.test(content.toString()) ?? false;
  const isNoHelper = ({ name }: Source): boolean =>
    !/^(__init__|tests?(_.*)?|.*[._]test)$/i.test(stemOf(name));
  const imported = new Map(sources.map((source) => [source, importedWords(source)]));
  const isImported = (source: Source, by: readonly Source[] = sources): boolean =>
    by.some((other) => other !== source && imported.get(other)?.has(stemOf(source.name)));
  // The other kind of harness is a library for the submission.
  const modules = [
    SOLUTION,
    ...sources.filter(({ isHarness }) => !isHarness).map(({ name }) => stemOf(name)),
  ];
  const isDriver = (source: Source): boolean =>
    source.isHarness === true &&
    (isCalledMain(source) ||
      modules.some((name) => imported.get(source)?.has(name)) ||
      (looksLikeEntry(source) && (language.build !== undefined || !isImported(source))));

  // Each sign narrows the choice, unless it would leave nothing.
  const hasDriver = sources.some(isDriver);
  const signs = [
    hasDriver ? isDriver : ({ isHarness }: Source) => !isHarness,
    isCalledMain,
    isNoHelper,
    (source: Source) => !isImported(source, sources.filter(isNoHelper)),
    looksLikeEntry,
  ];
  let left = sources;
  for (const sign of signs) {
    const [first, ...rest] = left.filter(sign);
    if (first) left = [first, ...rest];
  }
  return left;
}

function importedWords({ content }: Source): Set<string> {
  const lines = content
    .toString()
    .split("\n")
    .filter((line) => /\b(import|require|mod|from)\b/.test(line));
  return new Set(lines.flatMap((line) => line.match(/[\w-]+/g) ?? []));
}
