// Decodes bytes to JSON and encodes them back. A definition can loop for ever, so its generated
// program runs in the sandbox like any other.

import { RequestError } from "../build/refusal.ts";
import { type BuildRequest, resolveProgram, resolveRequest } from "../build/request.ts";
import type { Diagnostic } from "../compiler/source/diagnostic.ts";
import type { InputFile } from "../sandbox/staging.ts";
import type { Judge } from "./judge.ts";
import { resolveLimits } from "./limits.ts";
import type { Verdict } from "./results.ts";

export interface CodecRequest {
  readonly files: readonly InputFile[];
  readonly entry: string;
  readonly lenient?: boolean | undefined;
  /** From `toDecode` or `toEncode`. */
  readonly input: Uint8Array;
}

export interface Span {
  readonly path: string;
  readonly bitOffset: number;
  readonly bitLength: number;
}

/** It has a `message`, as its first member, exactly when it failed. */
export interface CodecResult {
  readonly message?: string;
  readonly field?: string;
  readonly offset?: number;
  readonly value?: unknown;
  readonly spans?: readonly Span[];
  readonly data?: string;
  readonly diagnostics: readonly Diagnostic[];
}

const FAILED = Buffer.from('{"failure":');

const LIMITS = resolveLimits({ cpuMs: 5000, memoryMiB: 1024, outputKiB: 65_536 });

const EXCESSES: Partial<Record<Verdict, string>> = {
  time_limit: `it took more than ${LIMITS.cpuMs / 1000} s; a loop in the definition may never end`,
  memory_limit: `it took more than ${LIMITS.memoryMiB} MiB of memory`,
  output_limit: `its JSON would be larger than ${LIMITS.outputKiB / 1024} MiB; a value alone is much smaller than with its spans`,
};

/** Spans take several times the room of the value; an outline, `around` a byte, takes little. */
export function toDecode(data: Buffer, spans: boolean | { around: number }): Buffer {
  return Buffer.from(JSON.stringify({ data: data.toString("base64"), spans }));
}

export function toEncode(json: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from('{"value":'), json, Buffer.from("}")]);
}

export function resolveCodec({ files, entry, lenient }: Omit<CodecRequest, "input">): BuildRequest {
  const request = resolveRequest(files, {
    language: "bgn",
    emit: "typescript",
    entry,
    lenient,
    isInspector: true,
  });
  const stray = files.find(({ name }) => /\.(?!bgn$)\w+$/i.test(name));
  if (stray) throw new RequestError(`${stray.name} is not a .bgn file`);
  return request;
}

/** Node starts a script 7 ms sooner than a module. The block keeps its names from those of CommonJS. */
export function asScript(module: string): Buffer {
  return Buffer.from(`"use strict";{${module.replace(/^export /gm, "")}\n}`);
}

/** Gives the JSON of a `CodecResult`. It can be many megabytes, which a worker need not parse. */
export async function runCodec(
  judge: Judge,
  request: CodecRequest,
  signal?: AbortSignal,
): Promise<Buffer> {
  const { value: content, diagnostics } = await judge.builder.build(resolveCodec(request), signal);
  if (!content) return asJson({ message: "the definition does not compile", diagnostics });
  const script = { name: "codec.cjs", content: asScript(content.toString()) };
  const program = resolveProgram([script], {}, judge.languages);
  const { verdict, stdout, stderr } = await judge.run(
    program,
    { stdin: request.input, args: [], limits: LIMITS },
    signal,
  );
  const excess =
    EXCESSES[verdict] ??
    (/^RangeError: Invalid (string|array) length/m.test(String(stderr))
      ? EXCESSES.output_limit
      : undefined);
  if (excess) return asJson({ message: excess, diagnostics });
  if (verdict !== "accepted")
    throw new Error(`the generated codec ended as ${verdict}: ${String(stderr).slice(0, 2000)}`);
  if (!stdout.subarray(0, FAILED.length).equals(FAILED)) {
    const rest = Buffer.from(`,"diagnostics":${JSON.stringify(diagnostics)}}`);
    return Buffer.concat([stdout.subarray(0, -1), rest]);
  }
  const { failure, spans } = JSON.parse(String(stdout)) as CodecResult & { failure: CodecResult };
  const { message, field, offset } = failure;
  return asJson({ message, field, offset, spans, diagnostics });
}

function asJson(result: { readonly [K in keyof CodecResult]: CodecResult[K] | undefined }): Buffer {
  return Buffer.from(JSON.stringify(result));
}
