// The step that turns IR or assembly with debug information into a listing.

import type { ListedFile } from "../compiler/listing/index.ts";
import type { ListingOptions, Places } from "../compiler/listing/listing.ts";
import type { Result } from "../compiler/source/diagnostic.ts";
import { fileError } from "../compiler/source/diagnostic.ts";
import { SHELL, SOURCES } from "../sandbox/policy.ts";
import { asBuffer } from "../sandbox/staging.ts";
import { NATIVE } from "../toolchain/targets.ts";
import { OUTPUT } from "../toolchain/tools.ts";
import type { FrontEnd } from "./front-end.ts";
import { LIMITS } from "./refusal.ts";
import type { BuildRequest } from "./request.ts";
import { type HashedFile, hashed, identify } from "./sources.ts";
import type { ToolSteps } from "./tool-steps.ts";

/** Mach-O has one more underscore. A longer name would be no help to a reader. */
const MANGLED = /(?<![\w.])_?_Z[\w.$]{1,2000}(?![\w.$])/g;
const MAX_DEMANGLED_LENGTH = 4096;

export interface Listed {
  readonly request: BuildRequest;
  readonly options: ListingOptions;
  readonly output: Buffer;
  /** Where the lines of the request's one source came from, if it is generated. */
  readonly places: Places | undefined;
}

export function listOutput(
  steps: ToolSteps,
  frontEnd: FrontEnd,
  { request, options, output, places }: Listed,
  signal: AbortSignal | undefined,
): Promise<Result<Buffer>> {
  const { sources, headers, emit, target: { triple } = NATIVE } = request;
  const file = hashed(sources[0].name, output);
  const inputs = [
    "listing",
    emit,
    triple,
    options,
    identify([file, ...sources, ...headers]),
    places,
  ];
  return steps.cached(inputs, signal, async () => {
    if (output.length > LIMITS.listedBytes) {
      const message = `a listing is made of at most ${LIMITS.listedBytes / 2 ** 20} MiB of output; ask without \`listing\``;
      return { diagnostics: [fileError(file.name, "too-large", message)] };
    }
    const files: ListedFile[] = [...sources, ...headers].map(({ name, content, ...rest }) => {
      const countsBytes = !("language" in rest) || rest.language === "c" || rest.language === "cpp";
      return { name, content: countsBytes ? content : undefined, places };
    });
    const listing = {
      stage: emit as "ir" | "asm",
      triple,
      options,
      files,
      folder: SOURCES,
      hasBuiltIns: sources.some(({ language }) => language === "mc"),
      demangled: options.demangle ? await demangle(steps, file, signal) : new Map<string, string>(),
    };
    const { value, diagnostics } = await frontEnd.run({ files: [file], listing }, signal);
    const [json] = value?.outputs ?? [];
    return { ...(json && { value: asBuffer(json) }), diagnostics };
  });
}

/** The names are the key, so an edit that adds none runs no tool. */
async function demangle(
  steps: ToolSteps,
  { name: file, content }: HashedFile,
  signal: AbortSignal | undefined,
): Promise<Map<string, string>> {
  const names = [...new Set(content.toString("latin1").match(MANGLED))].sort();
  if (names.length === 0) return new Map();
  const input = hashed(
    "names",
    Buffer.from(names.map((name) => `${name.replace("__Z", "_Z")}\n`).join("")),
  );
  const { value } = await steps.cached(["demangle", input.sha256], signal, async () => {
    const { llvmCxxfilt } = steps.tools.toolchain;
    const command = [SHELL, "-c", 'exec "$0" <"$1" >"$2"', llvmCxxfilt, input.name, OUTPUT];
    return steps.conclude(await steps.tools.run(command, [input], { signal }), file, []);
  });
  const plain = value?.toString().split("\n") ?? [];
  return new Map(
    names.flatMap((name, index) => {
      const text = plain[index];
      const isBetter = text && !text.startsWith("_Z") && text.length <= MAX_DEMANGLED_LENGTH;
      return isBetter ? [[name, text] as const] : [];
    }),
  );
}
