// Judge0's language ids, and what runs each of them here.

import { crc32 } from "node:zlib";
import { PROJECT_LANGUAGE } from "../../../judge/project.ts";
import type { Dependencies } from "../../dependencies.ts";
import { firstOffered, isCompiled, runnableBesides } from "../offered.ts";

export interface Judge0Language {
  readonly id: number;
  readonly name: string;
  /** Kiln's id for it. */
  readonly language: string;
  /** Null for the multi-file program. */
  readonly sourceFile: string | null;
  readonly isCompiled: boolean;
  readonly tool: string;
  /** Set if the source is no program of Kiln's, but a file of a project that this script runs. */
  readonly run?: string;
}

interface Row {
  readonly ids: readonly number[];
  /** Kiln's languages, of which the first that is installed counts. */
  readonly languages: readonly string[];
  readonly title?: string;
  readonly sourceFile?: string;
}

/** Kiln comes without these. An operator who adds one under this name gives it Judge0's id. */
const ADDABLE = {
  assembly: [45],
  basic: [47],
  csharp: [51],
  lisp: [55],
  d: [56],
  elixir: [57],
  erlang: [58],
  fortran: [59],
  haskell: [61],
  lua: [64],
  ocaml: [65],
  octave: [66],
  pascal: [67],
  php: [68, 98],
  prolog: [69],
  python2: [70],
  ruby: [72],
  typescript: [74, 101],
  cobol: [77],
  kotlin: [78, 111],
  "objective-c": [79],
  r: [80, 99],
  scala: [81, 112],
  sql: [82],
  swift: [83],
  vb: [84],
  perl: [85],
  clojure: [86],
  fsharp: [87],
  groovy: [88],
  dart: [90],
};

const ROWS: readonly Row[] = [
  { ids: [48, 49, 50, 103], languages: ["c-gcc", "c"], title: "C" },
  { ids: [75, 110], languages: ["c"] },
  { ids: [52, 53, 54, 105], languages: ["cpp-gcc", "cpp"], title: "C++" },
  { ids: [76], languages: ["cpp"] },
  { ids: [71, 113], languages: ["python"], sourceFile: "script.py" },
  { ids: [62, 91], languages: ["java"], sourceFile: "Main.java" },
  { ids: [60, 107], languages: ["go"] },
  { ids: [73, 108], languages: ["rust"] },
  { ids: [63, 102], languages: ["javascript"], sourceFile: "script.js" },
  { ids: [46], languages: ["bash"], sourceFile: "script.sh" },
  { ids: [1001], languages: ["mc"] },
  { ids: [1002], languages: ["llvm"] },
  ...Object.entries(ADDABLE).map(([id, ids]) => ({ ids, languages: [id] })),
];

const PROJECTS = [
  { id: 43, name: "Plain Text", sourceFile: "text.txt", run: "exec cat text.txt" },
  { id: 44, name: "Executable", sourceFile: "a.out", run: 'exec ./a.out "$@"' },
  { id: 89, name: "Multi-file program", sourceFile: null },
];

/** What a name has before the version. */
const MAKERS: Readonly<Record<string, string>> = {
  gcc: "GCC",
  "g++": "GCC",
  clang: "Clang",
  javac: "OpenJDK",
  node: "Node.js",
  kiln: "Kiln",
};

export const LAST_ARCHIVED = 42;

function rowsOf(dependencies: Dependencies): Row[] {
  const others = runnableBesides(
    dependencies,
    ROWS.flatMap(({ languages }) => languages),
  );
  // The id depends on the name alone, so it stays when the operator adds another language.
  return [
    ...ROWS,
    ...others.map((id) => ({ ids: [10_000 + (crc32(id) % 990_000)], languages: [id] })),
  ];
}

export function languageWithId(dependencies: Dependencies, id: number): Judge0Language | undefined {
  const project = PROJECTS.find((each) => each.id === id);
  if (project) {
    const shell = firstOffered(dependencies, [PROJECT_LANGUAGE])?.language;
    return shell && { ...project, language: shell.id, isCompiled: false, tool: shell.toolName };
  }
  const hasId = ({ ids }: Row): boolean => ids.includes(id);
  const row = ROWS.find(hasId) ?? rowsOf(dependencies).find(hasId);
  const offered = row && firstOffered(dependencies, row.languages);
  if (!offered) return undefined;
  const { language, version } = offered;
  const detail = [MAKERS[language.toolName], version].filter(Boolean).join(" ");
  return {
    id,
    name: (row.title ?? language.title) + (detail && ` (${detail})`),
    language: language.id,
    sourceFile: row.sourceFile ?? `main${language.extensions[0]}`,
    isCompiled: isCompiled(language),
    tool: language.toolName,
  };
}

/** Sorted by name. */
export function activeLanguages(dependencies: Dependencies): Judge0Language[] {
  return [...PROJECTS.map(({ id }) => id), ...rowsOf(dependencies).flatMap(({ ids }) => ids)]
    .flatMap((id) => languageWithId(dependencies, id) ?? [])
    .sort((a, b) => (a.name === b.name ? a.id - b.id : a.name < b.name ? -1 : 1));
}
