// A submission as Judge0 shows it.

import { isUtf8 } from "node:buffer";
import { HttpError } from "../../errors.ts";
import { asFloat, COUNTS, STRINGS, SWITCHES, TEXTS, TIMES } from "./attributes.ts";
import { type Ending, endingOf, statusCalled } from "./statuses.ts";
import type { Found } from "./submissions.ts";

export const DEFAULT_FIELDS = [
  "stdout",
  "time",
  "memory",
  "stderr",
  "token",
  "compile_output",
  "message",
  "status",
];
const ALL_FIELDS = [
  [...TEXTS, "language_id", ...STRINGS, ...Object.keys({ ...TIMES, ...COUNTS }), ...SWITCHES],
  DEFAULT_FIELDS,
  ["status_id", "language", "wall_time", "exit_code", "exit_signal", "created_at", "finished_at"],
].flat();

export const NOT_UTF8 =
  "some attributes for this submission cannot be converted to UTF-8, use base64_encoded=true query parameter";

export interface Form {
  readonly fields: readonly string[];
  readonly isBase64: boolean;
}

export function fieldsIn(list: string | undefined): readonly string[] {
  const fields = [...new Set(list?.split(",").map((field) => field.trim()))].filter(Boolean);
  const invalid = fields.filter((field) => field !== "*" && !ALL_FIELDS.includes(field));
  if (invalid.length > 0) throw new HttpError(400, `invalid fields: [${invalid.join(", ")}]`);
  return fields.includes("*") ? ALL_FIELDS : fields.length > 0 ? fields : DEFAULT_FIELDS;
}

export function needsTexts({ fields }: Form): boolean {
  return TEXTS.some((field) => fields.includes(field));
}

const UNFINISHED = {
  queued: { status: "In Queue" },
  running: { status: "Processing" },
  failed: { status: "Internal Error", message: "Kiln failed; its log has the cause" },
  cancelled: { status: "Internal Error", message: "The job was cancelled" },
} as const;

export function endingFor({ progress, index }: Found): Ending {
  if (typeof progress === "string") return UNFINISHED[progress];
  const run = progress.runs[index];
  return run ? endingOf(run) : UNFINISHED.failed;
}

/** Text that the base64 flag covers is a Buffer here. */
function valuesOf(found: Found): Record<string, unknown> {
  const { token, language, settings, texts, createdAt, progress, index } = found;
  const ending = endingFor(found);
  const status = statusCalled(ending.status);
  const result = typeof progress === "string" ? undefined : progress;
  const run = ending.status === "Compilation Error" ? undefined : result?.runs[index];
  const bytes = (text: string | undefined, encoding?: "base64"): Buffer | null =>
    text ? Buffer.from(text, encoding) : null;
  return {
    ...settings,
    ...texts,
    cpu_time_limit: asFloat(settings.cpu_time_limit),
    cpu_extra_time: asFloat(settings.cpu_extra_time),
    wall_time_limit: asFloat(settings.wall_time_limit),
    token,
    language,
    language_id: language.id,
    status,
    status_id: status.id,
    stdout: bytes(run?.stdout, "base64"),
    stderr: bytes(run?.stderr, "base64"),
    compile_output: bytes(
      result?.compilation.isPastTime ? "Compilation time limit exceeded." : result?.compilation.log,
    ),
    message: bytes(ending.message),
    time: run && asFloat(run.cpuMs / 1000),
    wall_time: run && asFloat(run.wallMs / 1000),
    memory: run?.memoryKiB,
    exit_code: ending.exitCode,
    exit_signal: ending.exitSignal,
    created_at: createdAt,
    finished_at: result?.finishedAt,
  };
}

/** Undefined if a text that was asked for is not UTF-8, and base64 was not. */
export function present(found: Found, { fields, isBase64 }: Form): object | undefined {
  const values = valuesOf(found);
  const shown: Record<string, unknown> = {};
  for (const field of fields) {
    const value = values[field] ?? null;
    if (!Buffer.isBuffer(value)) shown[field] = value;
    else if (isBase64 || field === "additional_files")
      shown[field] = value.toString("base64").replace(/.{1,60}/g, "$&\n");
    else if (isUtf8(value)) shown[field] = value.toString();
    else return undefined;
  }
  return shown;
}
