// Kiln's languages and targets, as Compiler Explorer's languages and compilers.

import { emitsOf } from "../../../build/request.ts";
import type { Language } from "../../../toolchain/languages.ts";
import { ARCHITECTURES, type Architecture, NATIVE } from "../../../toolchain/targets.ts";
import type { Dependencies } from "../../dependencies.ts";

export interface Compiler {
  readonly id: string;
  readonly language: Language;
  readonly architecture: Architecture;
}

export type Entry = Readonly<Record<string, unknown>>;

/** The ids that clients have from the public site, and the language that stands in for each. */
const FAMILIES: readonly (readonly [RegExp, string])[] = [
  [/^g(\d+|snapshot)$/, "cpp-gcc"],
  [/^cg(\d+|snapshot)$/, "c-gcc"],
  [/^clang(\d+|_trunk)$/, "cpp"],
  [/^cclang(\d+|_trunk)$/, "c"],
  [/^(llc|irclang)(\d+|trunk)$/, "llvm"],
  [/^(r\d+|beta|nightly)$/, "rust"],
  [/^gl(\d+|tip)$/, "go"],
  [/^python3\d+$/, "python"],
  [/^java\d+$/, "java"],
];

const MONACO: Readonly<Record<string, string>> = {
  c: "nc",
  "c++": "cppp",
  llvm: "llvm-ir",
  mc: "plaintext",
  bgn: "plaintext",
};

function languageIdOf({ id, dialect = id as never }: Language): string {
  return dialect === "cpp" ? "c++" : dialect;
}

export function canRun({ language, architecture }: Compiler): boolean {
  return language.id !== "bgn" && architecture === NATIVE.architecture;
}

export class Catalog {
  readonly #all = new Map<string, Compiler>();
  readonly #roster: Dependencies["service"]["roster"];

  constructor({ languages, service }: Dependencies) {
    this.#roster = service.roster;
    const others = (Object.keys(ARCHITECTURES) as Architecture[]).filter(
      (each) => each !== NATIVE.architecture,
    );
    for (const language of languages.all) {
      for (const architecture of [NATIVE.architecture, ...(language.find ? [] : others)]) {
        const id = others.includes(architecture) ? `${language.id}-${architecture}` : language.id;
        this.#all.set(id, { id, language, architecture });
      }
    }
  }

  find(id: string): Compiler | undefined {
    return (
      this.#all.get(id) ?? this.#all.get(FAMILIES.find(([family]) => family.test(id))?.[1] ?? "")
    );
  }

  nameOf({ language: { id, toolName }, architecture }: Compiler): string {
    return `${architecture.replace("_", "-")} ${toolName} ${this.#roster.versionOf(id) ?? ""}`.trim();
  }

  compilers(): Entry[] {
    return this.#installed().map((compiler) => {
      const { id, language, architecture } = compiler;
      const emits = emitsOf(language);
      return {
        id,
        name: this.nameOf(compiler),
        lang: languageIdOf(language),
        compilerType: language.toolName,
        semver: this.#roster.versionOf(language.id) ?? "",
        instructionSet: architecture === "x86_64" ? "amd64" : architecture,
        groupName: language.title,
        supportsExecute: canRun(compiler),
        supportsIrView: emits.includes("ir"),
        supportsIntel: emits.includes("asm") && architecture === "x86_64",
        supportsDemangle: emits.includes("asm"),
        supportsLibraryCodeFilter: emits.includes("asm"),
        supportsBinary: false,
        supportsBinaryObject: emits.includes("object"),
        disabledFilters: ["debugCalls"],
      };
    });
  }

  /** The first compiler of each speaks for it. */
  languages(): Entry[] {
    const entries = new Map<string, Entry>();
    for (const { id: defaultCompiler, language } of this.#installed()) {
      const id = languageIdOf(language);
      const { title: name, extensions, sample: example = "" } = language;
      if (!entries.has(id))
        entries.set(id, {
          id,
          name,
          extensions,
          monaco: MONACO[id] ?? id,
          defaultCompiler,
          example,
        });
    }
    return [...entries.values()];
  }

  #installed(): Compiler[] {
    return [...this.#all.values()].filter(
      ({ language: { id, find } }) => !find || this.#roster.versionOf(id) !== undefined,
    );
  }
}
