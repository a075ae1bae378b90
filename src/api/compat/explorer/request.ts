// Reads a request to compile, in its JSON form or its text form.

import Type, { type Static, type TProperties, type TSchema } from "typebox";
import type { BuildOptions } from "../../../build/request.ts";
import type { InputFile } from "../../../sandbox/staging.ts";
import { HttpError } from "../../errors.ts";
import { compilerOptionsOf, wordsOf } from "../command-line.ts";

/** Clients send null for what they leave out. */
const maybe = <T extends TSchema>(schema: T) => Type.Optional(Type.Union([schema, Type.Null()]));
/** Lua cannot tell an empty object from an empty array. */
const section = <T extends TProperties>(properties: T) =>
  maybe(Type.Union([Type.Object(properties), Type.Unsafe<null>({ type: "array", maxItems: 0 })]));
const [text, flag] = [maybe(Type.String()), maybe(Type.Boolean())];

const FILTERS = {
  labels: flag,
  directives: flag,
  commentOnly: flag,
  demangle: flag,
  intel: flag,
  libraryCode: flag,
  trim: flag,
  binary: flag,
  binaryObject: flag,
  execute: flag,
};
const DEFAULT_FILTERS = ["labels", "directives", "commentOnly", "demangle", "intel"];

const IrFilters = Type.Object({
  filterIRMetadata: flag,
  filterAttributes: flag,
  filterComments: flag,
  filterLibraryFunctions: flag,
  demangle: flag,
});

export const Body = Type.Object({
  source: text,
  options: section({
    userArguments: text,
    filters: section(FILTERS),
    compilerOptions: section({
      skipAsm: flag,
      executorRequest: flag,
      produceIr: maybe(Type.Union([IrFilters, Type.Boolean()])),
    }),
    executeParameters: section({
      args: maybe(Type.Union([Type.Array(Type.String()), Type.String()])),
      stdin: text,
    }),
    tools: Type.Optional(Type.Unknown()),
    libraries: Type.Optional(Type.Unknown()),
  }),
  files: maybe(Type.Array(Type.Object({ filename: Type.String(), contents: Type.String() }))),
});

const word = Type.Optional(Type.String());
export const Query = Type.Object({
  options: word,
  filters: word,
  addFilters: word,
  removeFilters: word,
  skipAsm: word,
});

export type Body = Static<typeof Body>;
export type Query = Static<typeof Query>;
export type ListingChoice = NonNullable<BuildOptions["listing"]>;

export interface Asked {
  readonly source: Buffer;
  readonly files: readonly InputFile[];
  readonly userArguments: string;
  readonly filters: ReadonlySet<string>;
  readonly skipAsm?: boolean;
  readonly onlyRuns?: boolean;
  readonly ir?: ListingChoice | undefined;
  readonly args?: string | readonly string[];
  readonly stdin?: string;
  /** The names of the lists that it fills in, and that Kiln has nothing for. */
  readonly ignored?: readonly string[];
}

export function fromJson({ source, options, files }: Body): Asked {
  if (!options) throw new HttpError(400, "Missing options property");
  if (typeof source !== "string") throw new HttpError(400, "Missing source property");
  const { skipAsm, executorRequest, produceIr } = options.compilerOptions ?? {};
  const filters = new Set(DEFAULT_FILTERS);
  for (const [name, isOn] of Object.entries(options.filters ?? {}))
    filters[isOn ? "add" : "delete"](name);
  return {
    source: Buffer.from(source),
    files: (files ?? []).map(({ filename, contents }) => ({
      name: filename,
      content: Buffer.from(contents),
    })),
    userArguments: options.userArguments ?? "",
    filters,
    skipAsm: skipAsm === true,
    onlyRuns: executorRequest === true,
    ir: produceIr ? irListing(produceIr) : undefined,
    args: options.executeParameters?.args ?? [],
    stdin: options.executeParameters?.stdin ?? "",
    ignored: (["tools", "libraries"] as const).filter(
      (name) => Array.isArray(options[name]) && options[name].length > 0,
    ),
  };
}

export function fromText(source: Buffer, query: Query): Asked {
  const filters = new Set(query.filters?.split(",") ?? DEFAULT_FILTERS);
  for (const name of query.addFilters?.split(",") ?? []) filters.add(name);
  for (const name of query.removeFilters?.split(",") ?? []) filters.delete(name);
  const { options: userArguments = "", skipAsm } = query;
  return { source, files: [], userArguments, filters, skipAsm: skipAsm === "true" };
}

/** A filter of theirs hides what an option of ours shows. */
export function assemblyListing(filters: ReadonlySet<string>): ListingChoice {
  const directives = !filters.has("directives");
  return {
    directives,
    attributes: directives,
    metadata: directives,
    unusedLabels: !filters.has("labels"),
    comments: !filters.has("commentOnly"),
    libraryCode: !filters.has("libraryCode"),
    demangle: filters.has("demangle"),
    intel: filters.has("intel"),
    compact: filters.has("trim"),
  };
}

function irListing(filters: true | Static<typeof IrFilters>): ListingChoice {
  if (filters === true) return {};
  return {
    directives: !filters.filterIRMetadata,
    metadata: !filters.filterIRMetadata,
    attributes: !filters.filterAttributes,
    comments: !filters.filterComments,
    libraryCode: !filters.filterLibraryFunctions,
    demangle: filters.demangle === true,
  };
}

/** The filters choose the output. */
const NEEDLESS = /^-[Sc]$/;
const TARGET = "--target=";

export interface Arguments {
  readonly words: readonly string[];
  readonly optimize: number;
  readonly flags: readonly string[];
  readonly target: string | undefined;
  readonly wantsIr: boolean;
}

export function argumentsOf({ userArguments, files }: Asked): Arguments {
  const words = wordsOf(userArguments);
  const { optimize = 0, flags = [] } = compilerOptionsOf(words);
  const isIr = (each: string): boolean => each === "-emit-llvm" || each === "--emit=llvm-ir";
  const isTarget = (each: string): boolean => each.startsWith(TARGET);
  // All of the request's files are linked, whether they are named or not.
  const isFile = (each: string): boolean => files.some(({ name }) => name === each);
  return {
    words,
    optimize,
    flags: flags.filter(
      (each) => !(NEEDLESS.test(each) || isIr(each) || isTarget(each) || isFile(each)),
    ),
    target: flags.findLast(isTarget)?.slice(TARGET.length),
    wantsIr: flags.some(isIr),
  };
}
