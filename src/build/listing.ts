// The step that turns IR, assembly or an object, with debug information, into a listing.

import type { ListingJob } from "../compiler/listing/index.ts";
import type { ListingOptions, Places } from "../compiler/listing/listing.ts";
import { fileError, type Result } from "../compiler/source/diagnostic.ts";
import { SHELL, SOURCES } from "../sandbox/policy.ts";
import { asBuffer } from "../sandbox/staging.ts";
import { NATIVE, type Target } from "../toolchain/targets.ts";
import { OUTPUT } from "../toolchain/tools.ts";
import type { FrontEnd } from "./front-end.ts";
import { LIMITS } from "./refusal.ts";
import type { BuildRequest } from "./request.ts";
import { type HashedFile, hashed, identify } from "./sources.ts";
import type { ToolSteps } from "./tool-steps.ts";

/** Those of C++, to which Mach-O adds an underscore, and Rust's. A longer one would help no reader. */
const MANGLED = /(?<![\w.])(_?_Z|_R)[\w.$]{1,2000}(?![\w.$])/g;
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
  const { language, sources, headers, emit, templates, target = NATIVE } = request;
  const form = language.id === "go" ? "go" : (emit as ListingJob["form"]);
  const { name } = sources[0];
  const file = hashed(name, output);
  const inputs = [
    "listing",
    form,
    target,
    options,
    identify([file, ...sources, ...headers]),
    places,
    templates,
  ];
  return steps.cached(inputs, signal, async () => {
    const read =
      form === "object" ? await disassemble(steps, file, target, options, signal) : undefined;
    if (read && !read.value) return read;
    const content = read?.value ?? output;
    if (content.length > LIMITS.listedBytes) {
      const message = `a listing is made of at most ${LIMITS.listedBytes / 2 ** 20} MiB of output; ask without \`listing\``;
      return { diagnostics: [fileError(name, "too-large", message)] };
    }
    const isCFamily = (id: string): boolean => id === "c" || id === "cpp";
    const listing: ListingJob = {
      form,
      triple: target.triple,
      options,
      files: [
        ...sources.map((each) => ({
          name: each.name,
          content: isCFamily(each.language) ? each.content : undefined,
          places,
        })),
        ...headers,
      ],
      folder: SOURCES,
      // With templates nothing has debug information, so a `def` would pass for a built-in.
      hasBuiltIns: !templates && sources.some((each) => each.language === "mc"),
      demangled: options.demangle && !read ? await demangle(steps, file, signal) : new Map(),
    };
    // What a template wrote may be anything, which sends it to the thread.
    const task = { files: [{ name, content }], listing, templates };
    // It takes a turn as a tool would, so that none is started ahead meanwhile.
    const { value, diagnostics } = await steps.tools.slots(() => frontEnd.run(task, signal));
    const [json] = value?.outputs ?? [];
    return { ...(json && { value: asBuffer(json) }), diagnostics };
  });
}

async function disassemble(
  steps: ToolSteps,
  { name, content }: HashedFile,
  { architecture }: Target,
  options: ListingOptions,
  signal: AbortSignal | undefined,
): Promise<Result<Buffer>> {
  const command = [
    SHELL,
    "-c",
    `exec "$0" "$@" <input >${OUTPUT}`,
    `${steps.tools.toolchain.llvm}/bin/llvm-objdump`,
    "--disassemble",
    "--line-numbers",
    "--reloc",
    "-",
    ...(options.demangle ? ["--demangle"] : []),
    ...(options.intel && architecture === "x86_64" ? ["--x86-asm-syntax=intel"] : []),
  ];
  const result = await steps.tools.run(command, [{ name: "input", content }], { signal });
  return steps.conclude(result, name, []);
}

/** The names are the key, so an edit that adds none runs no tool. */
async function demangle(
  steps: ToolSteps,
  { name: file, content }: HashedFile,
  signal: AbortSignal | undefined,
): Promise<Map<string, string>> {
  const names = [...new Set(content.toString("latin1").match(MANGLED))].sort();
  if (names.length === 0) return new Map();
  const symbols = names.map((name) => name.replace(/^__Z/, "_Z"));
  const { value } = await steps.cached(["demangle", symbols], signal, async () =>
    steps.conclude(await steps.tools.demangle(symbols, { signal }), file, []),
  );
  const plain = value?.toString().split("\n") ?? [];
  return new Map(
    names.flatMap((name, index) => {
      const text = plain[index];
      const isBetter = text && !name.endsWith(text) && text.length <= MAX_DEMANGLED_LENGTH;
      return isBetter ? [[name, text] as const] : [];
    }),
  );
}
