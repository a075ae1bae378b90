// Checks what was asked for, and fills in the defaults. Every interface builds its request here.

import { LISTING_DEFAULTS, type ListingOptions } from "../compiler/listing/listing.ts";
import { didYouMean, quote } from "../compiler/source/wording.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { keyOf } from "../store/hash.ts";
import { isAllowedFlag, SANITIZE } from "../toolchain/flags.ts";
import { BUILT_IN } from "../toolchain/language-table.ts";
import { type Language, type Languages, stemOf } from "../toolchain/languages.ts";
import { ARCHITECTURES, isNative, parseTarget, type Target } from "../toolchain/targets.ts";
import { checkTypes } from "./option-types.ts";
import { RequestError } from "./refusal.ts";
import { type HashedFile, identify, type Source, sortFiles } from "./sources.ts";

const TEXT = "text/plain; charset=utf-8";

export const OUTPUTS = {
  ir: { extension: ".ll", mediaType: TEXT },
  asm: { extension: ".s", mediaType: TEXT },
  object: { extension: ".o", mediaType: "application/octet-stream" },
  executable: { extension: "", mediaType: "application/octet-stream" },
  ast: { extension: ".ast.json", mediaType: "application/json; charset=utf-8" },
  json: { extension: ".ir.json", mediaType: "application/json; charset=utf-8" },
  c: { extension: ".c", mediaType: TEXT },
  cpp: { extension: ".cpp", mediaType: TEXT },
  zig: { extension: ".zig", mediaType: TEXT },
  typescript: { extension: ".ts", mediaType: TEXT },
  python: { extension: ".py", mediaType: TEXT },
  ascii: { extension: ".txt", mediaType: TEXT },
} as const;

export type Emit = keyof typeof OUTPUTS;
export const EMITS = Object.keys(OUTPUTS) as [Emit, ...Emit[]];

const LISTED: readonly Emit[] = ["ir", "asm", "object", "c", "cpp", "zig", "typescript", "python"];

/** Only its name tells the listing of an object from the object. */
export function isTextual(emit: Emit, artifactName = ""): boolean {
  return emit === "object" ? artifactName.endsWith(".json") : emit !== "executable";
}

/** The others come from Kiln's own compiler alone. */
export function isCompiled(emit: Emit): emit is "ir" | "asm" | "object" | "executable" {
  return emit === "ir" || emit === "asm" || emit === "object" || emit === "executable";
}

/** Whether its first step is a back end that writes source text. */
export function isGeneratedFirst({ language, emit }: BuildRequest): boolean {
  return language.id === "bgn" || !(isCompiled(emit) || emit === "ast" || emit === "json");
}

export function emitsOf({ id, dialect, find, build, run, ir, asm }: Language): Emit[] {
  if (id === "bgn") return EMITS;
  const scripts: Partial<Record<Emit, string | undefined>> = { ir, asm, executable: build };
  if (!dialect) return run ? [] : EMITS.filter((emit) => scripts[emit]);
  if (find) return ["asm", "object", "executable"];
  return EMITS.filter((emit) => (dialect === "mc" ? emit !== "ascii" : isCompiled(emit)));
}

export interface GenerationOptions {
  /** The format that a whole program decodes and encodes. */
  readonly entry?: string | undefined;
  readonly lenient?: boolean | undefined;
  readonly backendFlags?: Readonly<Record<string, string>> | undefined;
  /** Asks for the program behind `decode` and `encode`. */
  readonly isInspector?: boolean | undefined;
}

export interface BuildOptions extends GenerationOptions {
  /** The language of files whose names do not tell. */
  readonly language?: string | undefined;
  readonly emit?: Emit | undefined;
  readonly optimize?: number | undefined;
  readonly flags?: readonly string[] | undefined;
  readonly target?: string | undefined;
  readonly templates?: Readonly<Record<string, string>> | undefined;
  readonly listing?:
    | { readonly [K in keyof ListingOptions]?: ListingOptions[K] | undefined }
    | undefined;
}

export interface BuildRequest {
  /** The one that decides how the sources are built. */
  readonly language: Language;
  readonly sources: readonly [Source, ...Source[]];
  readonly headers: readonly HashedFile[];
  readonly data: readonly HashedFile[];
  /** Nobody sees the bytes of such an executable, so it may be built in whichever way is quickest. */
  readonly isForRunning: boolean;
  readonly emit: Emit;
  readonly optimize: number;
  readonly flags: readonly string[];
  /** Undefined means the machine that builds it. */
  readonly target: Target | undefined;
  readonly templates: Readonly<Record<string, string>> | undefined;
  readonly generation: GenerationOptions | undefined;
  /** Present if the artifact is to be a listing of the output. */
  readonly listing: ListingOptions | undefined;
  readonly artifactName: string;
  /** Covers what an artifact depends on. Who asked, and when, is not part of it. */
  readonly digest: string;
}

export function languageCalled(id: string | undefined, languages: Languages): Language | undefined {
  const language = id === undefined ? undefined : languages.get(id);
  if (id === undefined || language) return language;
  throw new RequestError(`\`language\` must be one of ${languages.ids.join(", ")}`);
}

/** Names a source that came without a name. */
export function unnamedSource(
  content: Uint8Array,
  id: string | undefined,
  languages = BUILT_IN,
): InputFile {
  const language = languageCalled(id, languages);
  if (!language) throw new RequestError(`name the source's language: ${languages.ids.join(", ")}`);
  return { name: `main${language.extensions[0]}`, content };
}

export function resolveRequest(
  files: readonly InputFile[],
  options: BuildOptions,
  languages = BUILT_IN,
): BuildRequest {
  checkTypes(options);
  if (options.emit !== undefined && !Object.hasOwn(OUTPUTS, options.emit))
    throw new RequestError(`\`emit\` must be one of ${EMITS.join(", ")}`);
  const request = resolve(files, options, languages, false);
  const { emit, language, sources, target } = request;
  if (request.listing && !LISTED.includes(emit))
    throw new RequestError(`emit=${emit} has no listing; these have: ${LISTED.join(", ")}`);
  if (request.generation || language.id === "bgn" || !isCompiled(emit)) checkGeneration(request);
  if (!language.find) return request;
  const emits = emitsOf(language).filter(
    (each) => sources.length === 1 || !language.dialect || each === "executable",
  );
  if (!emits.includes(emit)) {
    const hint = emits.length > 0 ? `use emit=${emits.join(" or ")}` : "it can only be run";
    throw new RequestError(`this ${language.title} program has no emit=${emit}; ${hint}`);
  }
  if (target && !isNative(target))
    throw new RequestError(`${language.title} is built for this machine only`);
  return request;
}

function checkGeneration(request: BuildRequest): void {
  const { language, emit, sources, generation: { entry, lenient, backendFlags } = {} } = request;
  if (language.id === "bgn") {
    if (emit !== "executable" || entry !== undefined) return;
    throw new RequestError(
      "an executable needs an `entry`: the format that it decodes and encodes",
    );
  }
  if (entry !== undefined || lenient || emit === "ascii") {
    throw new RequestError("`entry`, `lenient` and emit=ascii are for .bgn files");
  }
  if (!isCompiled(emit) && (sources.length > 1 || language.id !== "mc")) {
    throw new RequestError(
      `emit=${emit} shows one MC file, or a .bgn file; for other programs use emit=ir`,
    );
  }
  if (backendFlags && !isGeneratedFirst(request)) {
    throw new RequestError(`emit=${emit} takes no back-end flags`);
  }
}

/** Undefined unless one of these options is given, which spares most requests any work. */
function generationOf({
  entry,
  lenient,
  backendFlags,
  isInspector,
}: GenerationOptions): GenerationOptions | undefined {
  if (entry === undefined && !lenient && !backendFlags) return undefined;
  const sorted =
    backendFlags &&
    Object.fromEntries(Object.entries(backendFlags).sort(([a], [b]) => (a < b ? -1 : 1)));
  return { entry, lenient: lenient || undefined, backendFlags: sorted, isInspector };
}

export type ProgramOptions = Pick<BuildOptions, "language" | "optimize" | "flags">;

/** A program that is to be run may bring data files, and may ask for the sanitizers. */
export function resolveProgram(
  files: readonly InputFile[],
  options: ProgramOptions,
  languages: Languages,
): BuildRequest {
  checkTypes(options);
  const flags = options.flags?.map((flag) => (SANITIZER_FLAG.test(flag) ? SANITIZE : flag));
  // At -O2 the optimiser removes many of the faults that the sanitizers are there to find.
  const { language, optimize = flags?.includes(SANITIZE) ? 1 : 2 } = options;
  return resolve(files, { language, optimize, flags, emit: "executable" }, languages, true);
}

const SANITIZER_FLAG = /^-fsanitize=(address|undefined)(,(address|undefined))?$/;

function resolve(
  files: readonly InputFile[],
  options: BuildOptions,
  languages: Languages,
  isForRunning: boolean,
): BuildRequest {
  const { emit = "ir", optimize = 0, flags = [] } = options;
  const chosen = languageCalled(options.language, languages);
  const hasSource = isForRunning && files.some(({ name }) => languages.ofFile(name, chosen));
  const { sources, headers, data, language } = sortFiles(
    files,
    chosen,
    languages,
    hasSource ? "as data" : "as sources",
  );
  const [first, ...rest] = sources;
  if (!first || !language) throw new RequestError("there is no source file to compile");
  if (language.id === "bgn" && isForRunning) {
    throw new RequestError("a .bgn file is not a program to run; decode or encode with it instead");
  }
  for (const flag of flags) if (!isForRunning || flag !== SANITIZE) checkFlag(flag);
  const target = options.target === undefined ? ownTarget(sources) : checkTarget(options.target);
  const overrides = Object.entries(options.templates ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  const templates = overrides.length > 0 ? options.templates : undefined;

  const contents = [
    language.id,
    sources.map((each) => each.language),
    identify(sources),
    identify(headers),
  ];
  const generation = generationOf(options);
  if (generation) contents.push(JSON.stringify(generation));
  const listing = options.listing && listingOf(options.listing);
  if (listing) contents.push(JSON.stringify(listing));
  return {
    language,
    sources: [first, ...rest],
    headers,
    data,
    isForRunning,
    emit,
    optimize,
    flags,
    target,
    templates,
    generation,
    listing,
    artifactName: `${stemOf(first.name)}${OUTPUTS[emit].extension}${listing ? ".json" : ""}`,
    digest: keyOf(contents, emit, optimize, flags, target?.triple, overrides),
  };
}

function listingOf(given: NonNullable<BuildOptions["listing"]>): ListingOptions {
  // An object made by spreading is slow to take a new member, and cache hits come this way.
  const options: Record<string, unknown> = Object.assign({}, LISTING_DEFAULTS);
  for (const name of Object.keys(given) as (keyof ListingOptions)[])
    options[name] = given[name] ?? options[name];
  return options as ListingOptions;
}

function checkFlag(flag: string): void {
  if (isAllowedFlag(flag)) return;
  let hint = "the manual lists the allowed flags";
  if (flag.startsWith("-O")) hint = "use the option `optimize`";
  else if (flag.startsWith("-fsanitize")) hint = `only a program that is run may have ${SANITIZE}`;
  else if (flag.includes(" -")) hint = "give each flag separately";
  throw new RequestError(`the flag ${quote(flag)} is not allowed; ${hint}`);
}

function checkTarget(text: string): Target {
  const target = parseTarget(text);
  if (target) return target;
  const names = Object.keys(ARCHITECTURES);
  const hint =
    didYouMean(text, names) ?? `use ${names.join(", ")}, or a triple that starts with one`;
  throw new RequestError(`unknown target ${quote(text)}; ${hint}`);
}

/** LLVM IR may name its own target, as it may for `llc`. */
function ownTarget(sources: readonly Source[]): Target | undefined {
  const head = sources
    .find(({ language }) => language === "llvm")
    ?.content.toString("latin1", 0, 65_536);
  const triple = head && /^target triple\s*=\s*"(.+)"/m.exec(head)?.[1];
  return triple ? checkTarget(triple) : undefined;
}
