// A built program, with all that a sandbox needs to run it.

import type { Diagnostic, Result } from "../compiler/source/diagnostic.ts";
import { PLAIN_VIEW, type View } from "../sandbox/lane-policy.ts";
import { RUN_FILES } from "../sandbox/run.ts";
import { type SharedFile, share } from "../sandbox/staging.ts";
import { staticBytesOf } from "../toolchain/elf.ts";
import { SANITIZE } from "../toolchain/flags.ts";
import { installationOf } from "../toolchain/installed.ts";
import type { Language } from "../toolchain/languages.ts";
import type { Builder } from "./builder.ts";
import { forSubmitter } from "./harness.ts";
import type { BuildRequest } from "./request.ts";
import { mainOf, unpackFolder } from "./scripted.ts";
import type { HashedFile } from "./sources.ts";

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
  /** An interpreted language is checked only once it has failed, which spares the others a start. */
  findSyntaxErrors(): Promise<readonly Diagnostic[]>;
}

const EXECUTABLE = "program";

export function usesSanitizers({ flags, sources }: BuildRequest): boolean {
  return (
    flags.includes(SANITIZE) &&
    sources.some(({ language }) => language === "c" || language === "cpp")
  );
}

export async function buildProgram(
  builder: Builder,
  request: BuildRequest,
  signal?: AbortSignal,
): Promise<Result<Program>> {
  const { language, sources, headers, data } = request;
  const shared = ({ name, content, sha256 }: HashedFile): SharedFile => ({
    name,
    content: share(content, sha256),
  });
  const built =
    language.dialect || language.build ? await builder.build(request, signal) : undefined;
  const diagnostics = forSubmitter(built?.diagnostics ?? [], request);
  if (built && !built.value) return { diagnostics };

  const isSanitized = usesSanitizers(request);
  const own = isSanitized ? [...sources, ...headers].filter(({ isHarness }) => !isHarness) : [];
  const common = {
    language,
    data: data.map(shared),
    isSanitized,
    sourceLines: new Map(
      own.map(({ name, content }) => [name, content.toString("latin1").split("\n").length]),
    ),
    findSyntaxErrors: async () =>
      language.check ? forSubmitter(await builder.check(request, signal), request) : [],
  };
  if (built?.value && !language.run) {
    const native = {
      ...(isSanitized
        ? sanitized(builder.tools.toolchain.llvm)
        : { view: PLAIN_VIEW, variables: {}, script: "" }),
      files: [{ name: EXECUTABLE, content: share(built.value, built.blob?.sha256) }],
      // Only C's kind of program has its arrays there; Go's runtime reserves some for itself.
      staticBytes: language.dialect ? staticBytesOf(built.value) : 0,
    };
    const script = `${native.script}exec ${RUN_FILES}/${EXECUTABLE} "$@"`;
    return { value: { ...common, ...native, script }, diagnostics };
  }
  const { tool, paths, identity } = await installationOf(language);
  const scripted = {
    view: { id: identity, readOnly: paths, hasProc: true },
    files: built ? unpackFolder(built) : [...sources, ...headers, ...data].map(shared),
    script: language.run ?? "",
    variables: { TOOL: tool, PROGRAM: RUN_FILES, MAIN: mainOf(request).name },
    staticBytes: 0,
  };
  return { value: { ...common, ...scripted }, diagnostics };
}

/** The leak checker would need ptrace. The symbolizer turns addresses into lines. */
function sanitized(llvm: string): Pick<Program, "view" | "variables" | "script"> {
  return {
    view: { id: "sanitized", readOnly: [llvm], hasProc: true },
    variables: { SYMBOLIZER: `${llvm}/bin/llvm-symbolizer` },
    script: `export ASAN_OPTIONS=detect_leaks=0:print_legend=0:quarantine_size_mb=32:external_symbolizer_path=$SYMBOLIZER
      export UBSAN_OPTIONS=print_stacktrace=1\n`,
  };
}
