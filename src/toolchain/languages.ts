// What Kiln knows about a language, and how a file's name leads to one. docs/languages.md describes
// the scripts and their variables.

import type { SharedFile } from "../sandbox/staging.ts";

export interface Language {
  readonly id: string;
  readonly title: string;
  /** The name of its compiler or interpreter. */
  readonly toolName: string;
  /** The first is used to name a source that comes without a name. */
  readonly extensions: readonly [string, ...string[]];
  /** What problem packages call it, besides its id. */
  readonly aliases?: readonly string[] | undefined;
  /** Set for the languages that compile to objects, which link with each other. */
  readonly dialect?: Dialect;
  /** Prints the version, the path of the tool, and then whatever else the sandbox must see. */
  readonly find?: string | undefined;
  /** It was added or changed by KILN_LANGUAGES. */
  readonly isOperators?: boolean;
  /** Runs once for each installation, and fills a folder that every build may read. */
  readonly prepare?: string | undefined;
  /** Makes a native executable or, if there is a `run` script, a folder. */
  readonly build?: string | undefined;
  /** Make assembly and LLVM IR. `LISTING` is `intel` or `att` if line tables are wanted, else empty. */
  readonly asm?: string | undefined;
  readonly ir?: string | undefined;
  /** Looks for syntax errors in a program that has failed. */
  readonly check?: string | undefined;
  readonly run?: string | undefined;
  /** Comes before a run, also that of a native executable. */
  readonly environment?: string | undefined;
  /** Files that `run` finds beside the program. */
  readonly companions?: Readonly<Record<string, string>>;
  /** Matches each of the compiler's messages, if they are not in GCC's form. */
  readonly messages?: RegExp | undefined;
  /** Matches the source that starts the program, where none is called `main`. */
  readonly entry?: RegExp | undefined;
  /** Matches what the runtime prints when it runs out of memory. */
  readonly outOfMemory?: RegExp | undefined;
  /** Matches a source that could read a harness while it compiles. */
  readonly readsFiles?: RegExp | undefined;
  /** If set, a harness's entry comes on stdin, where nothing can embed it, and this is what messages call it. */
  readonly nameOfStdin?: string;
  /** What the runtime needs for itself, on top of a run's limits. */
  readonly extraMemoryMiB?: number | undefined;
  readonly extraThreads?: number | undefined;
  /** The runtime counts on this much stack, whatever a run asks for. */
  readonly leastStackKiB?: number;
  /** Its interpreter would take the CR of a CRLF for a part of the line. */
  readonly needsUnixLines?: boolean;
  /** What a project's scripts can call, as scripts that get `$TOOL`. If absent, the tool by its name. */
  readonly commands?: Readonly<Record<string, string>>;
  readonly timeMultiplier?: number | undefined;
  /** A program that prints 42, for `kiln doctor`. */
  readonly sample?: string | undefined;
  /** The name, without its extension, that the compiler demands for this source. */
  readonly stemOf?: (text: string) => string | undefined;
  /** What `run` gets as MAIN, if that is among the built files and not the source that starts the program. */
  readonly mainOf?: (built: readonly SharedFile[], source: string) => string | undefined;
}

export type Dialect = "mc" | "llvm" | "c" | "cpp";

export const HEADER_EXTENSIONS = [
  ".h",
  ".hh",
  ".hpp",
  ".hxx",
  ".inc",
  ".inl",
  ".ipp",
  ".tcc",
  ".tpp",
  ".def",
];

export function extensionOf(fileName: string): string {
  return /\.[^./]*$/.exec(fileName)?.[0].toLowerCase() ?? "";
}

export function stemOf(fileName: string): string {
  return /([^/]+?)(\.[^./]*)?$/.exec(fileName)?.[1] ?? "";
}

export class Languages {
  readonly all: readonly Language[];
  readonly #byId: ReadonlyMap<string, Language>;
  readonly #byExtension: ReadonlyMap<string, Language>;

  /** An extension belongs to the first language that lists it. */
  constructor(all: readonly Language[]) {
    this.all = all;
    this.#byId = new Map(all.map((language) => [language.id, language]));
    this.#byExtension = new Map(
      all
        .toReversed()
        .flatMap((language) => language.extensions.map((each) => [each, language] as const)),
    );
  }

  get ids(): string[] {
    return [...this.#byId.keys()];
  }

  get(id: string): Language | undefined {
    return this.#byId.get(id);
  }

  /** With a `chosen` language, a file can be in another only if the two link with each other. */
  ofFile(fileName: string, chosen?: Language): Language | undefined {
    const extension = extensionOf(fileName);
    if (chosen?.extensions.includes(extension)) return chosen;
    const language = this.#byExtension.get(extension);
    return !chosen || (chosen.dialect && language?.dialect) ? language : undefined;
  }
}
