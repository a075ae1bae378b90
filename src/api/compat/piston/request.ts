// Turns a request to execute into a batch of one run, or refuses it in Piston's words.

import type { BatchRequest } from "../../../judge/batch.ts";
import { checkArguments, nearestLimit, RANGES } from "../../../judge/limits.ts";
import type { InputFile } from "../../../sandbox/staging.ts";
import { extensionOf, HEADER_EXTENSIONS } from "../../../toolchain/languages.ts";
import { decoded } from "../../bodies.ts";
import type { Dependencies } from "../../dependencies.ts";
import { HttpError } from "../../errors.ts";
import { type Runtime, runtimeFor } from "./runtimes.ts";

const MIB = 2 ** 20;
export const OUTPUT_KIB = 1024;
const FILE_KIB = 10 * 1024;
const DEFAULT_MS = 3000;
const MAX_NAME_LENGTH = 256;
const CEILINGS = {
  timeout: RANGES.wallMs.most,
  cpu_time: RANGES.cpuMs.most,
  memory_limit: RANGES.memoryMiB.most * MIB,
};

type Body = Readonly<Record<string, unknown>>;

interface SentFile extends InputFile {
  readonly isText: boolean;
}

function refuse(message: string): never {
  throw new HttpError(400, message);
}

export function readRequest(dependencies: Dependencies, body: Body): [Runtime, BatchRequest] {
  const [name, range] = ["language", "version"].map((field) => {
    const value = body[field];
    if (typeof value !== "string" || !value) refuse(`${field} is required as a string`);
    return value.length <= MAX_NAME_LENGTH ? value : refuse(`${field} is too long`);
  }) as [string, string];
  if (!Array.isArray(body.files)) refuse("files is required as an array");
  const files = body.files.map(readFile);
  const runtime = runtimeFor(dependencies, name, range);

  const [stdin, args] = [body.stdin ?? "", body.args ?? []];
  if (typeof stdin !== "string") refuse("If specified, stdin must be a string");
  if (!Array.isArray(args) || args.some((word) => typeof word === "object"))
    refuse("If specified, args must be an array of strings");
  // Only checked: a build is cached and shared, so no one request can set its limits.
  limitsOf(body, "compile");
  const {
    timeout = DEFAULT_MS,
    cpu_time = Math.max(timeout, DEFAULT_MS),
    memory_limit,
  } = limitsOf(body, "run");
  const run = {
    stdin: Buffer.from(stdin.endsWith("\n") ? stdin : `${stdin}\n`),
    args: checkArguments(args.map(String)),
    limits: {
      wallMs: nearestLimit("wallMs", timeout),
      cpuMs: nearestLimit("cpuMs", cpu_time),
      memoryMiB: memory_limit && nearestLimit("memoryMiB", memory_limit / MIB),
      outputKiB: OUTPUT_KIB,
    },
    terms: { fileKiB: FILE_KIB, graceMs: 0, isOutputForEach: true, streams: "interleaved" },
  } as const;
  const options = { language: runtime.language.id, optimize: 0, flags: runtime.flags };
  return [runtime, { ...sorted(files, runtime), options, runs: [run] }];
}

function readFile(file: Body | null, index: number): SentFile {
  const { name, content, encoding } = file ?? {};
  const subject = `files[${index}].content`;
  if (typeof content !== "string") refuse(`${subject} is required as a string`);
  if (encoding === "hex" && (content.length % 2 || /[^\da-f]/i.test(content)))
    refuse(`${subject} is not hex`);
  return {
    name: (typeof name === "string" && name) || `file${index}.code`,
    content:
      encoding === "hex"
        ? Buffer.from(content, "hex")
        : decoded(content, encoding === "base64" ? encoding : "utf8", subject),
    isText: encoding !== "hex" && encoding !== "base64",
  };
}

/** 0, and -1 for memory, ask for the default. */
function limitsOf(body: Body, stage: string): Partial<Record<keyof typeof CEILINGS, number>> {
  const given = Object.entries(CEILINGS).flatMap(([name, most]) => {
    const field = `${stage}_${name}`;
    const value = body[field];
    if (!value || (value === -1 && name === "memory_limit")) return [];
    if (typeof value !== "number") refuse(`If specified, ${field} must be a number`);
    if (value > most) refuse(`${field} cannot exceed the configured limit of ${most}`);
    if (value < 0) refuse(`${field} must be non-negative`);
    return [[name, value] as const];
  });
  return Object.fromEntries(given);
}

/** The first text starts the program. Other sources are compiled too, where they cannot be imported. */
function sorted(
  files: readonly SentFile[],
  { language }: Runtime,
): Pick<BatchRequest, "sources" | "beside"> {
  const { dialect, extensions, id } = language;
  const texts = files.filter(({ isText }) => isText);
  const entry =
    texts.find(({ name }) => !dialect || !HEADER_EXTENSIONS.includes(extensionOf(name))) ??
    texts[0];
  if (!entry) refuse("files must include at least one utf8 encoded file");
  const isLinked = ({ name }: InputFile): boolean =>
    (dialect !== undefined || id === "go") &&
    [...extensions, ".code", ""].includes(extensionOf(name));
  const sources = new Set([entry, ...texts.filter(isLinked)]);
  return {
    sources: [...sources].map(({ name, content }) => ({
      name: extensions.includes(extensionOf(name)) ? name : name + extensions[0],
      content,
    })),
    beside: files
      .filter((file) => !sources.has(file))
      .map(({ name, content }) => ({ name, content })),
  };
}
