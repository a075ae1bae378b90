// A project: files that bring their own scripts, `compile` and `run`, for Bash.
//
// Invariant: `compile` is the submitter's code, so it is a run like any other. A compiler's sandbox
// would limit each process, but not all of them together.

import { type Program, shared, withUnixLines } from "../build/program.ts";
import { RequestError } from "../build/refusal.ts";
import { languageCalled } from "../build/request.ts";
import { type HashedFile, hashed } from "../build/sources.ts";
import { SCRATCH_MIB } from "../sandbox/lane-policy.ts";
import { SHELL } from "../sandbox/policy.ts";
import { RUN_FILES } from "../sandbox/run.ts";
import { quoted } from "../sandbox/shell.ts";
import { type SharedFile, share } from "../sandbox/staging.ts";
import { keyOf } from "../store/hash.ts";
import { foldersIn } from "../toolchain/discover.ts";
import { installationOf } from "../toolchain/installed.ts";
import type { Language } from "../toolchain/languages.ts";
import type { Executed } from "./executor.ts";
import type { Judge } from "./judge.ts";
import { resolveLimits } from "./limits.ts";

export const PROJECT_LANGUAGE = "bash";
/** Both scripts start in this folder, so a path that `compile` records still holds for `run`. */
const FOLDER = "project";
const COMMANDS = "@commands";
const COMPILING = resolveLimits({
  cpuMs: 30_000,
  wallMs: 60_000,
  memoryMiB: 1024,
  outputKiB: 1024,
  processes: 128,
});

export interface BuiltProject {
  readonly program: Program;
  readonly workFiles: readonly SharedFile[];
  /** Absent if there is no `compile`. All that it printed is in `stdout`. */
  readonly compilation?: Executed;
}

export function scriptsOf(files: readonly HashedFile[]): {
  compile: HashedFile | undefined;
  run: HashedFile;
} {
  const [compile, run] = ["compile", "run"].map(
    (stem) =>
      files.find(({ name }) => name === stem) ?? files.find(({ name }) => name === `${stem}.sh`),
  );
  if (!run) throw new RequestError("there is no script called `run` among the files");
  return { compile, run };
}

export async function buildProject(
  judge: Judge,
  files: readonly HashedFile[],
  signal: AbortSignal | undefined,
): Promise<BuiltProject> {
  const { compile, run } = scriptsOf(files);
  const shell = await shellWithEveryTool(judge);
  const starting = ({ name }: HashedFile): Program => ({
    ...shell,
    script: `cd ${FOLDER}; PATH=${RUN_FILES}/${COMMANDS}:$PATH; exec "$TOOL" ${name} "$@"`,
  });
  const placed = ({ name, content }: SharedFile): SharedFile => ({
    name: `${FOLDER}/${name}`,
    content,
  });
  const workFiles = files.map((file) =>
    placed(shared(file === compile || file === run ? withUnixLines(file) : file)),
  );
  if (!compile) return { program: starting(run), workFiles };

  const compilation = await judge.executor.execute(
    {
      program: starting(compile),
      limits: COMPILING,
      fileKiB: 1024 * SCRATCH_MIB,
      streams: "merged",
      workFiles,
      keep: FOLDER,
    },
    signal,
  );
  const built = compilation.kept.map(({ name, content }) =>
    placed({ name, content: share(content) }),
  );
  return { program: starting(run), workFiles: built, compilation };
}

async function shellWithEveryTool({ languages, builder }: Judge): Promise<Omit<Program, "script">> {
  const language = languageCalled(PROJECT_LANGUAGE, languages) as Language;
  const { llvm, paths: ofLlvm } = builder.tools.toolchain;
  const paths = new Set([...ofLlvm, ...foldersIn("/usr/share", /^cmake/)]);
  const commands: SharedFile[] = [];
  const add = (tool: string, scripts: Readonly<Record<string, string>>): void => {
    for (const [name, script] of Object.entries(scripts)) {
      const text = `#!${SHELL}\nTOOL=${quoted(tool)}\n${script}\n`;
      const file = shared(hashed(`${COMMANDS}/${name}`, Buffer.from(text)));
      if (!commands.some((other) => other.name === file.name)) commands.push(file);
    }
  };
  const plainly = 'exec "$TOOL" "$@"';
  for (const name of ["clang", "clang++"]) add(`${llvm}/bin/${name}`, { [name]: plainly });
  for (const each of languages.all.filter(({ find }) => find)) {
    const installed = await installationOf(each).catch(() => undefined);
    if (!installed) continue;
    for (const path of installed.paths) paths.add(path);
    add(installed.tool, each.commands ?? { [each.toolName]: plainly });
  }
  const readOnly = [...paths].filter(
    (path) => ![...paths].some((other) => path.startsWith(`${other}/`)),
  );
  return {
    language,
    view: { id: keyOf("project", readOnly), readOnly, hasProc: true },
    files: commands,
    data: [],
    variables: { TOOL: (await installationOf(language)).tool },
    staticBytes: 0,
    isSanitized: false,
    sourceLines: new Map(),
    findSyntaxErrors: async () => [],
  };
}
