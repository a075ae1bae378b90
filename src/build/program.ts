// A built program, with all that a sandbox needs to run it.

import { type Diagnostic, fileError, type Result } from "../compiler/source/diagnostic.ts";
import { quote } from "../compiler/source/wording.ts";
import { PLAIN_VIEW, type View } from "../sandbox/lane-policy.ts";
import { RUN_FILES } from "../sandbox/run.ts";
import { type Shared, type SharedFile, share } from "../sandbox/staging.ts";
import { staticBytesOf } from "../toolchain/elf.ts";
import { SANITIZE } from "../toolchain/flags.ts";
import { installationOf } from "../toolchain/installed.ts";
import type { Language } from "../toolchain/languages.ts";
import type { Builder } from "./builder.ts";
import { entriesOf } from "./entry.ts";
import { forSubmitter } from "./harness.ts";
import type { BuildRequest } from "./request.ts";
import { unpackFolder } from "./scripted.ts";
import { type HashedFile, hashed } from "./sources.ts";
import type { StepResult } from "./steps.ts";

export interface Program {
  readonly language: Language;
  readonly view: View;
  readonly files: readonly SharedFile[];
  /** The files that are neither sources nor headers, which it finds in its working folder. */
  readonly data: readonly SharedFile[];
  /** For dash, with the arguments in "$@", and these variables and MEMORY_MIB set. */
  readonly script: string;
  readonly variables: Readonly<Record<string, string>>;
  readonly staticBytes: number;
  readonly isSanitized: boolean;
  /** The number of lines in each of the submitter's own files, if it is sanitized. */
  readonly sourceLines: ReadonlyMap<string, number>;
  /** An interpreted language is checked only once it has complained of one, which spares the others a start. */
  findSyntaxErrors(): Promise<readonly Diagnostic[]>;
}

const EXECUTABLE = "program";

export function usesSanitizers({ flags, sources }: BuildRequest): boolean {
  return (
    flags.includes(SANITIZE) &&
    sources.some(({ language }) => language === "c" || language === "cpp")
  );
}

/** It is known before the program is built, so its sandbox can start meanwhile. */
export async function viewOf(request: BuildRequest, { tools }: Builder): Promise<View> {
  const { language } = request;
  if (language.run) {
    const { identity, paths } = await installationOf(language);
    return { id: identity, readOnly: paths, hasProc: true };
  }
  const { llvm } = tools.toolchain;
  return usesSanitizers(request)
    ? { id: "sanitized", readOnly: [llvm], hasProc: true }
    : PLAIN_VIEW;
}

type Launch = Pick<Program, "files" | "script" | "variables" | "staticBytes">;

export async function buildProgram(
  builder: Builder,
  request: BuildRequest,
  signal?: AbortSignal,
): Promise<Result<Program>> {
  const { language, sources, headers, data } = request;
  const built =
    language.dialect || language.build ? await builder.build(request, signal) : undefined;
  const diagnostics = forSubmitter(built?.diagnostics ?? [], request);
  if (built && !built.value) return { diagnostics };

  const launch =
    built?.value && !language.run
      ? native(request, share(built.value, built.blob?.sha256), builder)
      : await scripted(request, built);
  if (typeof launch === "string") {
    const { name, givenName = name } = sources[0];
    return { diagnostics: [fileError(givenName, "no-entry-point", launch)] };
  }
  const isSanitized = usesSanitizers(request);
  const own = isSanitized ? [...sources, ...headers].filter(({ isHarness }) => !isHarness) : [];
  const program: Program = {
    ...launch,
    view: await viewOf(request, builder),
    script: `${language.environment ?? ""}\n${launch.script}`,
    language,
    data: data.map(shared),
    isSanitized,
    sourceLines: new Map(
      own.map(({ name, content }) => [name, content.toString("latin1").split("\n").length]),
    ),
    findSyntaxErrors: async () =>
      language.check ? forSubmitter(await builder.check(request, signal), request) : [],
  };
  return { value: program, diagnostics };
}

/** Also without a byte order mark. */
export function withUnixLines({ name, content }: HashedFile): HashedFile {
  const text = content.toString("latin1").replace(/^\xef\xbb\xbf|\r(?=\n)/g, "");
  return hashed(name, Buffer.from(text, "latin1"));
}

export function shared({ name, content, sha256 }: HashedFile): SharedFile {
  return { name, content: share(content, sha256) };
}

function native(request: BuildRequest, executable: Shared, { tools }: Builder): Launch {
  const plain = { variables: {}, script: "" };
  const { script, ...rest } = usesSanitizers(request) ? sanitized(tools.toolchain.llvm) : plain;
  return {
    ...rest,
    script: `${script}exec ${RUN_FILES}/${EXECUTABLE} "$@"`,
    files: [{ name: EXECUTABLE, content: executable }],
    // Only C's kind of program has its arrays there; Go's runtime reserves some for itself.
    staticBytes: request.language.dialect ? staticBytesOf(executable.read()) : 0,
  };
}

/** Gives the reason instead, if there is no telling where the program starts. */
async function scripted(
  request: BuildRequest,
  built: StepResult | undefined,
): Promise<Launch | string> {
  const { language, sources, headers, data } = request;
  const texts = language.needsUnixLines ? sources.map(withUnixLines) : sources;
  const files = built ? unpackFolder(built) : [...texts, ...headers, ...data].map(shared);
  const [entry, rival] = entriesOf(request);
  if (rival && !built) {
    return `both ${quote(entry.name)} and ${quote(rival.name)} could start the program; call the one that does main${language.extensions[0]}`;
  }
  const main = language.mainOf ? language.mainOf(files, entry.name) : entry.name;
  if (main === undefined) return "the program has no `main`";
  const companions = Object.entries(language.companions ?? {}).map(([name, text]) =>
    shared(hashed(name, Buffer.from(text))),
  );
  const { tool } = await installationOf(language);
  return {
    files: [...files, ...companions],
    script: language.run ?? "",
    variables: { TOOL: tool, PROGRAM: RUN_FILES, MAIN: main },
    staticBytes: 0,
  };
}

/** The leak checker would need ptrace. The symbolizer turns addresses into lines. */
function sanitized(llvm: string): Pick<Program, "variables" | "script"> {
  return {
    variables: { SYMBOLIZER: `${llvm}/bin/llvm-symbolizer` },
    script: `export ASAN_OPTIONS=detect_leaks=0:print_legend=0:quarantine_size_mb=32:external_symbolizer_path=$SYMBOLIZER
      export UBSAN_OPTIONS=print_stacktrace=1\n`,
  };
}
