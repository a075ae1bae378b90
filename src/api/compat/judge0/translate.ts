// Turns a submission's attributes into a program and a run of Kiln's.

import { RequestError } from "../../../build/refusal.ts";
import { type BatchProgram, type BatchRun, resolveBatch } from "../../../judge/batch.ts";
import { checkArguments, nearestLimit } from "../../../judge/limits.ts";
import { readZip, TreeError, unwrapped } from "../../../judge/packages/tree.ts";
import { readAll } from "../../../judge/submission.ts";
import type { InputFile } from "../../../sandbox/staging.ts";
import { keyOf, sha256 } from "../../../store/hash.ts";
import { extensionOf, type Languages } from "../../../toolchain/languages.ts";
import { HttpError } from "../../errors.ts";
import { compilerOptionsOf, OLDER_C, wordsOf } from "../command-line.ts";
import { type Attributes, Faults, TIMES } from "./attributes.ts";

export const ZIP_BOUNDS = { mib: 32, files: 255 };
const NOTHING = Buffer.alloc(0);
const IDS_OF_OLDER_C = [48, 49, 50, 75];
const STRICT_FLAGS = ["-Werror", "-pedantic-errors"];
const IGNORING_FLAGS = ["java", "go"];

/** Lays a refusal at the door of one attribute. */
export async function blaming<T>(field: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isRefusal =
      error instanceof RequestError || error instanceof TreeError || error instanceof HttpError;
    throw isRefusal ? new Faults().add(field, error.message) : error;
  }
}

/** Judge0 drops these signs for its shell's sake, and programs there never see them. */
function wordsIn(text: string | null): string[] {
  return text ? wordsOf(text.replace(/[$&;<>|`]/g, "")) : [];
}

/** Equal for the submissions that have the same program. */
export function programKeyOf({ language, settings, texts }: Attributes): string {
  const hashes = [texts.source_code, texts.additional_files].map((bytes) => bytes && sha256(bytes));
  return keyOf(language.id, settings.compiler_options, hashes);
}

export async function programOf(
  { language, settings, texts }: Attributes,
  languages: Languages,
): Promise<BatchProgram> {
  const { sourceFile, run } = language;
  const zip = texts.additional_files;
  const extra = zip?.length
    ? await blaming("additional_files", () => filesIn(zip, sourceFile === null))
    : [];
  const checked = (field: string, program: BatchProgram): Promise<BatchProgram> =>
    blaming(field, () => resolveBatch(program, languages) && program);
  if (sourceFile === null)
    return checked("additional_files", { sources: [], beside: extra, options: {} });

  const source = { name: sourceFile, content: texts.source_code ?? NOTHING };
  const own = run ? [source, { name: "run", content: Buffer.from(run) }] : [source];
  const taken = run ? [sourceFile, "run", "compile", "compile.sh"] : [sourceFile];
  const others = extra.filter(({ name }) => !taken.includes(name));
  if (run)
    return checked("additional_files", { sources: [], beside: [...own, ...others], options: {} });

  // As on a command line, the options may name more sources.
  const words = await blaming("compiler_options", () => wordsIn(settings.compiler_options));
  const names = (word: string, { name }: InputFile): boolean =>
    word.replace(/^\.\//, "") === name || (word === `*${extensionOf(name)}` && !name.includes("/"));
  const named = others.filter((file) => words.some((word) => names(word, file)));
  const { optimize = 0, flags = [] } = compilerOptionsOf(
    IGNORING_FLAGS.includes(language.language)
      ? []
      : words.filter((word) => ![source, ...named].some((file) => names(word, file))),
  );
  const isLenient =
    IDS_OF_OLDER_C.includes(language.id) && !flags.some((flag) => STRICT_FLAGS.includes(flag));
  const program = {
    sources: [source, ...named],
    beside: others,
    options: { language: language.language, optimize },
  };
  if (others.length > 0 && flags.length > 0) await checked("additional_files", program);
  const suspect =
    flags.length > 0 ? "compiler_options" : others.length > 0 ? "additional_files" : "source_code";
  const options = { ...program.options, flags: isLenient ? [...OLDER_C, ...flags] : flags };
  return checked(suspect, { ...program, options });
}

/** A project that was zipped with its folder loses that folder. */
async function filesIn(zip: Buffer, isProject: boolean): Promise<InputFile[]> {
  const tree = await readZip(zip, ZIP_BOUNDS, (name) =>
    ["__MACOSX", ".DS_Store", ".git"].includes(name),
  );
  const { files } = isProject ? unwrapped(tree) : tree;
  return readAll([...files].map(([name, content]) => ({ name, content })));
}

export async function runOf({ settings, texts }: Attributes): Promise<BatchRun> {
  return {
    stdin: texts.stdin ?? NOTHING,
    expected: texts.expected_output ?? undefined,
    args: await blaming("command_line_arguments", () =>
      checkArguments(wordsIn(settings.command_line_arguments)),
    ),
    repeats: settings.number_of_runs,
    limits: {
      // To Judge0 a time or a stack of 0 means no limit of its own.
      cpuMs: nearestLimit("cpuMs", 1000 * (settings.cpu_time_limit || TIMES.cpu_time_limit.most)),
      wallMs: nearestLimit("wallMs", 1000 * settings.wall_time_limit),
      memoryMiB: nearestLimit("memoryMiB", Math.ceil(settings.memory_limit / 1024)),
      outputKiB: nearestLimit("outputKiB", settings.max_file_size),
      processes: settings.max_processes_and_or_threads,
    },
    terms: {
      fileKiB: settings.max_file_size,
      stackKiB: settings.stack_limit || undefined,
      graceMs: Math.round(1000 * settings.cpu_extra_time),
      isOutputForEach: true,
      streams: settings.redirect_stderr_to_stdout ? "merged" : "apart",
    },
  };
}
