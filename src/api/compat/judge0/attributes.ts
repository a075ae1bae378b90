// Reads a submission's attributes as leniently as Judge0 does, and refuses them in its words.

import type { Dependencies } from "../../dependencies.ts";
import { type Judge0Language, LAST_ARCHIVED, languageWithId } from "./languages.ts";

/** In seconds. */
export const TIMES = {
  cpu_time_limit: { usual: 5, least: 0, most: 15 },
  cpu_extra_time: { usual: 1, least: 0, most: 5 },
  wall_time_limit: { usual: 10, least: 1, most: 20 },
} as const;

/** The sizes are in KiB. */
export const COUNTS = {
  memory_limit: { usual: 128_000, least: 2048, most: 512_000 },
  stack_limit: { usual: 64_000, least: 0, most: 128_000 },
  max_processes_and_or_threads: { usual: 60, least: 1, most: 120 },
  max_file_size: { usual: 1024, least: 0, most: 4096 },
  number_of_runs: { usual: 1, least: 1, most: 20 },
} as const;

export const SWITCHES = [
  "enable_per_process_and_thread_time_limit",
  "enable_per_process_and_thread_memory_limit",
  "redirect_stderr_to_stdout",
  "enable_network",
] as const;
export const STRINGS = ["compiler_options", "command_line_arguments", "callback_url"] as const;
export const TEXTS = ["source_code", "stdin", "expected_output", "additional_files"] as const;

const MAX_LENGTHS = { compiler_options: 512, command_line_arguments: 512, callback_url: 2048 };

export type Settings = Record<keyof typeof TIMES | keyof typeof COUNTS, number> &
  Record<(typeof SWITCHES)[number], boolean> &
  Record<(typeof STRINGS)[number], string | null>;
export type Texts = Record<(typeof TEXTS)[number], Buffer | null>;

export interface Attributes {
  readonly language: Judge0Language;
  readonly settings: Settings;
  readonly texts: Texts;
}

/** What is wrong with a submission. */
export class Faults extends Error {
  readonly byField: Record<string, string[]> = {};

  add(field: string, message: string): this {
    (this.byField[field] ??= []).push(message);
    return this;
  }
}

/** As Ruby prints a float. */
export function asFloat(value: number): string {
  return Number.isInteger(value) ? value.toFixed(1) : `${value}`;
}

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const BLANK = "can't be blank";

export function readAttributes(
  dependencies: Dependencies,
  body: unknown,
  isBase64: boolean,
): Attributes | Faults {
  const given = (body ?? {}) as Record<string, unknown>;
  let faults: Faults | undefined;
  const refuse = (field: string, message: string): null => {
    (faults ??= new Faults()).add(field, message);
    return null;
  };
  const text = (field: string): string | null => {
    const value = given[field] ?? null;
    if (value === null) return null;
    return typeof value === "object" ? refuse(field, "must be a string") : String(value as string);
  };
  const number = (field: string): number | null => {
    const digits = text(field)?.trim();
    if (!digits) return null;
    return DECIMAL.test(digits) ? Number(digits) : refuse(field, "is not a number");
  };

  const settings: Record<string, unknown> = {};
  for (const [field, { usual, least, most }] of Object.entries({ ...TIMES, ...COUNTS })) {
    const value = number(field) ?? usual;
    const isTime = field in TIMES;
    if (value < least) refuse(field, `must be greater than or equal to ${least}`);
    if (value > most)
      refuse(field, `must be less than or equal to ${isTime ? asFloat(most) : most}`);
    settings[field] = isTime ? value : Math.trunc(value);
  }
  for (const field of SWITCHES) settings[field] = !/^(0|f|false|off|)$/i.test(text(field) ?? "");
  if (settings.enable_network) refuse("enable_network", "enabling network is not allowed");
  for (const field of STRINGS) {
    const value = text(field);
    if (value && value.length > MAX_LENGTHS[field])
      refuse(field, `is too long (maximum is ${MAX_LENGTHS[field]} characters)`);
    settings[field] = value;
  }

  const texts = {} as Texts;
  for (const field of TEXTS) {
    const value = text(field);
    const encoding = isBase64 || field === "additional_files" ? "base64" : "utf8";
    texts[field] = value === null ? null : Buffer.from(value, encoding);
  }

  const id = number("language_id");
  const language = id === null ? undefined : languageWithId(dependencies, id);
  if (id === null) refuse("language_id", BLANK);
  else if (!language) {
    const isArchived = id >= 1 && id <= LAST_ARCHIVED;
    refuse(
      "language_id",
      `language with id ${id} ${isArchived ? "is archived and cannot be used anymore" : "doesn't exist"}`,
    );
  }
  const hasSource = texts.source_code?.some((byte) => byte > 0x20) ?? false;
  if (language?.sourceFile === null) {
    if (hasSource) refuse("source_code", "must be blank");
    if (!texts.additional_files?.length) refuse("additional_files", BLANK);
  } else {
    if (!hasSource) refuse("source_code", BLANK);
    if (language && !language.isCompiled && (settings as Settings).compiler_options?.trim())
      refuse("compiler_options", "setting compiler options is only allowed for compiled languages");
  }
  return faults ?? { language: language as Judge0Language, settings: settings as Settings, texts };
}
