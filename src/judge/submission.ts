// Turns a submitter's files, or a checker's, into what the builder takes, by the problem's rules.

import { withHarness } from "../build/harness.ts";
import { RequestError } from "../build/refusal.ts";
import { type BuildRequest, resolveProgram } from "../build/request.ts";
import { type InputFile, type SharedFile, sizeOf } from "../sandbox/staging.ts";
import {
  extensionOf,
  HEADER_EXTENSIONS,
  type Language,
  type Languages,
} from "../toolchain/languages.ts";
import type { Problem } from "./problem.ts";

export interface Submission {
  readonly files: readonly InputFile[];
  readonly language?: string | undefined;
}

export function readAll(files: readonly SharedFile[]): InputFile[] {
  return files.map(({ name, content }) => ({ name, content: content.read() }));
}

export function namesOf({ id, aliases = [] }: Language): string[] {
  return [id, ...aliases];
}

export function requestFor(
  problem: Problem,
  { files, language }: Submission,
  languages: Languages,
): BuildRequest {
  const { optimize, flags, maxCodeKiB, harnesses } = problem;
  const complete = [...files, ...companionOfHeaders(problem, files, languages)];
  const request = resolveProgram(
    complete,
    { language: language ?? demanded(problem, complete, languages), optimize, flags },
    languages,
  );
  const names = namesOf(request.language);
  if (problem.languages && !names.some((name) => problem.languages?.includes(name))) {
    throw new RequestError(
      `this problem takes ${problem.languages.join(", ")}, and not ${request.language.title}`,
    );
  }
  if (
    maxCodeKiB !== undefined &&
    sizeOf([...request.sources, ...request.headers]) > maxCodeKiB * 1024
  ) {
    throw new RequestError(`this problem takes up to ${maxCodeKiB} KiB of code`);
  }
  const harness = [...names, "default"].map((name) => harnesses?.get(name)).find(Boolean);
  return withHarness(request, readAll(harness ?? []), languages);
}

/** A problem that takes `cpp-gcc` and not `cpp` means its C++ files for GCC. */
function demanded(
  { languages: taken = [] }: Problem,
  files: readonly InputFile[],
  languages: Languages,
): string | undefined {
  const suits = (id: string, name: string): boolean =>
    languages.get(id)?.extensions.includes(extensionOf(name)) ?? false;
  const unusual = files.filter(({ name }) => !taken.includes(languages.ofFile(name)?.id ?? ""));
  return taken.find(
    (id) => languages.get(id)?.dialect && unusual.some(({ name }) => suits(id, name)),
  );
}

/** A submission may be only headers, for the harness to include. An empty source gives it a language. */
function companionOfHeaders(
  { harnesses }: Problem,
  files: readonly InputFile[],
  languages: Languages,
): InputFile[] {
  const dialect = ["cpp", "c"].find((each) => harnesses?.has(each));
  const hasHeader = files.some(({ name }) => HEADER_EXTENSIONS.includes(extensionOf(name)));
  const isNeeded = dialect && hasHeader && !files.some(({ name }) => languages.ofFile(name));
  return isNeeded ? [{ name: `headers-only.${dialect}`, content: Buffer.alloc(0) }] : [];
}
