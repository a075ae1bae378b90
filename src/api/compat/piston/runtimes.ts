// Piston's names for languages, and what runs each of them here.

import coerce from "semver/functions/coerce.js";
import satisfies from "semver/functions/satisfies.js";
import type { Language } from "../../../toolchain/languages.ts";
import type { Dependencies } from "../../dependencies.ts";
import { HttpError, unavailable } from "../../errors.ts";
import { OLDER_C } from "../command-line.ts";
import { firstOffered, hasSeenWorker, runnableBesides } from "../offered.ts";

interface Row {
  readonly name: string;
  readonly aliases?: readonly string[];
  /** Kiln's languages, of which the first that is installed counts. If absent, the one of that name. */
  readonly languages?: readonly string[];
  /** The public service's version. Most clients pin it, and would otherwise all have to change. */
  readonly pinned?: string;
  readonly flags?: readonly string[];
}

export interface Runtime extends Row {
  readonly language: Language;
  readonly version: string;
}

const ROWS: readonly Row[] = [
  {
    name: "c",
    aliases: ["gcc"],
    languages: ["c-gcc", "c"],
    pinned: "10.2.0",
    flags: ["-std=c11", ...OLDER_C],
  },
  {
    name: "c++",
    aliases: ["cpp", "g++"],
    languages: ["cpp-gcc", "cpp"],
    pinned: "10.2.0",
    flags: ["-std=c++17"],
  },
  { name: "llvm_ir", aliases: ["llvm", "llvm-ir", "ll"], languages: ["llvm"], pinned: "12.0.1" },
  { name: "python", aliases: ["py", "py3", "python3"], pinned: "3.10.0" },
  { name: "javascript", aliases: ["js", "node-js", "node-javascript"], pinned: "18.15.0" },
  { name: "typescript", aliases: ["ts"], pinned: "5.0.3" },
  { name: "go", aliases: ["golang"], pinned: "1.16.2" },
  { name: "java", pinned: "15.0.2" },
  { name: "rust", aliases: ["rs"], pinned: "1.68.2" },
  { name: "bash", pinned: "5.2.0" },
];

const languagesOf = ({ name, languages = [name] }: Row): readonly string[] => languages;

function rowsOf(dependencies: Dependencies): Row[] {
  if (!hasSeenWorker(dependencies)) throw unavailable("no worker is running");
  return [
    ...ROWS,
    ...runnableBesides(dependencies, ROWS.flatMap(languagesOf)).map((name) => ({ name })),
  ];
}

function runtimeOf(dependencies: Dependencies, row: Row): Runtime | undefined {
  const offered = firstOffered(dependencies, languagesOf(row));
  return (
    offered && {
      ...row,
      language: offered.language,
      version: coerce(offered.version)?.version ?? "0.0.0",
    }
  );
}

function aliasesOf({ languages }: Dependencies, { name, aliases }: Row): readonly string[] {
  return aliases ?? languages.get(name)?.aliases ?? [];
}

export function listRuntimes(dependencies: Dependencies): object[] {
  return rowsOf(dependencies).flatMap((row) => {
    const runtime = runtimeOf(dependencies, row);
    if (!runtime) return [];
    const { name, version, language } = runtime;
    const engine = language.toolName.replace("g++", "gcc");
    const isShared = language.dialect !== undefined || engine === "node";
    return {
      language: name,
      version,
      aliases: aliasesOf(dependencies, row),
      ...(isShared && { runtime: engine }),
    };
  });
}

export function runtimeFor(dependencies: Dependencies, name: string, range: string): Runtime {
  const row = rowsOf(dependencies).find(
    (each) => each.name === name || aliasesOf(dependencies, each).includes(name),
  );
  const runtime = row && runtimeOf(dependencies, row);
  const fits = (version: string | undefined): boolean =>
    version !== undefined && satisfies(version, range);
  if (runtime && (fits(runtime.version) || fits(runtime.pinned))) return runtime;
  throw new HttpError(400, `${name}-${range} runtime is unknown`);
}
