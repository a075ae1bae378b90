// What the Code view remembers, and the request that follows from it.

import type { CompileBody, LanguageInfo } from "../../client/index.ts";
import { EXAMPLES, type Example, FIRST_EXAMPLE } from "./examples.ts";

export type Emit = NonNullable<CompileBody["emit"]>;

export const CODE_DEFAULTS = {
  language: FIRST_EXAMPLE.language,
  source: FIRST_EXAMPLE.source,
  stdin: FIRST_EXAMPLE.stdin ?? "",
  /** A textual `emit`, or `graph`. */
  output: "ir",
  /** The function that is drawn. */
  drawn: "",
  optimize: "0",
  target: "",
  flags: "",
  /** The names of the listing's options that are on, with spaces between. */
  shows: "demangle",
};

export type CodeState = typeof CODE_DEFAULTS;

/** The target and what a listing shows are the reader's taste, so they stay. */
export function withExample(example: Example): Partial<CodeState> {
  const { language, source, stdin = "", output = "ir", optimize = "0" } = example;
  return { language, source, stdin, output, optimize, drawn: "", flags: "" };
}

/** An example gives way to one in the new language. Whatever was typed stays. */
export function withLanguage(state: CodeState, language: string): Partial<CodeState> {
  const old = EXAMPLES.find(({ source }) => source === state.source);
  const next = EXAMPLES.find((each) => each.language === language.replace(/-.*/, ""));
  const isTyped = !old && state.source.trim() !== "";
  if (isTyped || !next || next.language === old?.language) return { language };
  const stdin = state.stdin === (old?.stdin ?? "") ? (next.stdin ?? "") : state.stdin;
  return { ...withExample(next), language, stdin, flags: state.flags };
}

export const EMIT_TITLES: Readonly<Record<Emit, string>> = {
  ir: "LLVM IR",
  asm: "Assembly",
  object: "Object file",
  executable: "Executable",
  c: "C",
  cpp: "C++",
  zig: "Zig",
  typescript: "TypeScript",
  python: "Python",
  ascii: "Diagram",
  ast: "Syntax tree",
  json: "Kiln's IR",
};

export const LISTING_TITLES = {
  intel: "Intel syntax",
  demangle: "Readable C++ names",
  comments: "Comments",
  directives: "Directives",
  unusedLabels: "Unused labels",
  libraryCode: "Library functions",
  attributes: "Attributes",
  metadata: "Metadata",
};

/** Undefined for an output that is not made line by line from the source. */
export function listingOf({ shows }: CodeState, output: Emit | "graph"): CompileBody["listing"] {
  if (["ast", "json", "ascii"].includes(output)) return undefined;
  // A block that nothing jumps to still needs its label.
  if (output === "graph") return { unusedLabels: true };
  if (!isNative(output)) return {};
  const on = shows.split(" ");
  return Object.fromEntries(Object.keys(LISTING_TITLES).map((name) => [name, on.includes(name)]));
}

export function emitsOf(language: LanguageInfo): Emit[] {
  return (Object.keys(EMIT_TITLES) as Emit[]).filter((emit) => language.emits.includes(emit));
}

export function isNative(emit: string): boolean {
  return ["ir", "asm", "object", "executable"].includes(emit);
}

export function takesFlags(language: string): boolean {
  return /^(c|cpp)(-|$)/.test(language);
}

/** The wanted output if the language has it, or else its first; a script has none. */
export function outputOf(wanted: string, language: LanguageInfo): Emit | "graph" | undefined {
  const texts = emitsOf(language).filter((emit) => emit !== "object" && emit !== "executable");
  if (wanted === "graph" && texts.includes("ir")) return wanted;
  return texts.find((emit) => emit === wanted) ?? texts[0];
}

export function programOf({ language, source, optimize, flags }: CodeState) {
  return {
    language,
    source,
    optimize: Number(optimize),
    flags: takesFlags(language) ? (flags.match(/\S+/g) ?? undefined) : undefined,
  };
}

export function compileBodyOf(state: CodeState, { targets }: LanguageInfo, emit: Emit) {
  const { language, source, target } = state;
  if (!isNative(emit)) return { language, source, emit };
  return { ...programOf(state), emit, target: targets.includes(target) ? target : undefined };
}
