// Builds a problem's checker and interactor.

import type { Builder } from "../build/builder.ts";
import { buildProgram } from "../build/program.ts";
import { RequestError } from "../build/refusal.ts";
import { type BuildRequest, resolveProgram } from "../build/request.ts";
import { renderDiagnostics } from "../compiler/source/diagnostic.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { NotInstalledError } from "../toolchain/installed.ts";
import { type Language, Languages } from "../toolchain/languages.ts";
import { resolveLimits } from "./limits.ts";
import { type CheckerSource, type Problem, ProblemError } from "./problem.ts";
import type { Checker } from "./protocols.ts";
import { readAll } from "./submission.ts";
import type { Checkers } from "./trial.ts";

const LIMITS = { cpuMs: 60_000, wallMs: 200_000, memoryMiB: 2048 };
const FLAGS = ["-I.", "-w", "-Wno-implicit-function-declaration", "-std=gnu17", "-std=gnu++20"];

export async function buildCheckers(
  builder: Builder,
  languages: Languages,
  problem: Problem,
): Promise<Checkers> {
  const given = Object.entries(problem.checkerLimits ?? {}).filter(
    ([, value]) => value !== undefined,
  );
  const limits = resolveLimits({ ...LIMITS, ...Object.fromEntries(given) });
  const build = async (
    role: string,
    source: CheckerSource | undefined,
  ): Promise<Checker | undefined> => {
    if (!source) return undefined;
    try {
      const { value: program, diagnostics } = await buildProgram(
        builder,
        requestOf(readAll(source.files), languages),
      );
      const errors = program ? await program.findSyntaxErrors() : diagnostics;
      if (program && errors.length === 0) return { protocol: source.protocol, program, limits };
      throw new ProblemError(
        `the ${role} does not compile:\n${renderDiagnostics(errors).trimEnd()}`,
      );
    } catch (error) {
      if (!(error instanceof RequestError || error instanceof NotInstalledError)) throw error;
      throw new ProblemError(`the ${role} cannot be built: ${error.message}`);
    }
  };
  const [checker, interactor] = await Promise.all([
    build("checker", problem.checker),
    build("interactor", problem.interactor),
  ]);
  return { checker, interactor };
}

function requestOf(files: readonly InputFile[], languages: Languages): BuildRequest {
  const isScript = ({ name }: InputFile): boolean => name === "build" || name === "run";
  if (!files.some(isScript)) return resolveProgram(files, { flags: FLAGS }, languages);
  const language = ownScripts(languages);
  // A script with CRLF would name an interpreter that does not exist.
  const withoutCr = (bytes: Uint8Array): Buffer =>
    Buffer.from(new TextDecoder().decode(bytes).replaceAll("\r\n", "\n"));
  const named = files.map((file) => ({
    name: `${file.name}.file`,
    content: isScript(file) ? withoutCr(file.content) : file.content,
  }));
  return resolveProgram(named, {}, new Languages([language]));
}

const scriptLanguages = new WeakMap<Languages, Language>();

/** A validator with its own `build` and `run` scripts, which may call GCC and Python. */
function ownScripts(languages: Languages): Language {
  const pathsOf = (id: string): string => `(${languages.get(id)?.find}\n) | tail -n +2`;
  const python = `(${languages.get("python")?.find}\n) | sed -n 2p`;
  // Its tool is Python where there is one, so that `python3` is found in a home folder too.
  const environment = `export PATH="/tmp/bin:$PATH" LD_LIBRARY_PATH="\${TOOL%/bin/*}/lib"; mkdir /tmp/bin
    ln -s "$TOOL" /tmp/bin/python3; ln -s gcc /tmp/bin/cc; ln -s g++ /tmp/bin/c++; ln -s /usr/bin/gcc /usr/bin/g++ /tmp/bin`;
  const language: Language = scriptLanguages.get(languages) ?? {
    id: "scripts",
    title: "A validator with scripts",
    toolName: "sh",
    extensions: [".file"],
    find: `echo 1; ${python} | grep . || echo /usr/bin/false; ${pathsOf("python")}; ${pathsOf("cpp-gcc")}`,
    build: `${environment}
      for file; do install -D "$file" "$OUT/\${file%.file}"; done; cd "$OUT"
      [ ! -f build ] || ./build || exit 1
      [ -f run ] || { echo "there is no run script"; exit 1; }`,
    run: `${environment}\nexec "$PROGRAM/run" "$@"`,
  };
  scriptLanguages.set(languages, language);
  return language;
}
