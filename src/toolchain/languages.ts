// The table of languages.

export interface Language {
  readonly title: string;
  /** The first is used to name a source that comes without a name. */
  readonly extensions: readonly [string, ...string[]];
  /** What clang calls it. Kiln's own languages have no such name. */
  readonly clangName?: string;
}

export const LANGUAGES = {
  mc: { title: "MC", extensions: [".mc"] },
  llvm: { title: "LLVM IR", extensions: [".ll"], clangName: "ir" },
  c: { title: "C", extensions: [".c"], clangName: "c" },
  cpp: { title: "C++", extensions: [".cpp", ".cc", ".cxx", ".c++"], clangName: "c++" },
} as const satisfies Record<string, Language>;

export type LanguageId = keyof typeof LANGUAGES;
export const LANGUAGE_IDS = Object.keys(LANGUAGES) as [LanguageId, ...LanguageId[]];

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

const BY_EXTENSION = new Map<string, LanguageId | "header">([
  ...LANGUAGE_IDS.flatMap((id) => LANGUAGES[id].extensions.map((each) => [each, id] as const)),
  ...HEADER_EXTENSIONS.map((each) => [each, "header"] as const),
]);

export function languageOf(fileName: string): LanguageId | "header" | undefined {
  return BY_EXTENSION.get(fileName.slice(fileName.lastIndexOf(".")).toLowerCase());
}
