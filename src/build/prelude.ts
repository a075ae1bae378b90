// Precompiles the standard headers that a source starts with, as parsing them is most of the work.
//
// Invariant: the source means what it would without this. The prelude is the source's own first
// lines and nothing else, it is built with the same flags, and the source is compiled unchanged:
// it includes each header again, which the standard says has no effect.

import { type SharedFile, share } from "../sandbox/staging.ts";
import { OUTPUT } from "../toolchain/tools.ts";
import type { HashedFile } from "./sources.ts";
import type { ToolSteps } from "./tool-steps.ts";

const [HEADER, COMPILED] = ["@prelude/prelude.h", "@prelude/prelude.pch"];
const MAX_HEADERS = 64;

/** Other headers may mean something else the second time, so the prelude ends before them. */
const STANDARD =
  /^(bits\/stdc\+\+\.h|[a-z_]+|(assert|ctype|errno|float|inttypes|limits|math|std(arg|bool|def|int|io|lib)|string|time|unistd)\.h)$/;
/** A plain `#include <...>` line, blank space, or a comment with nothing that could splice lines. */
const PIECE =
  /(?<=^|\n)[ \t]*#[ \t]*include[ \t]*<([\w/+.]+)>(?=[ \t]*(?:\/\/|\r?\n))|\s|\/\/(?:(?!\?\?\/)[^\\\r\n])*(?=\r?\n)|\/\*(?:(?!\?\?\/)[^\\])*?\*\//y;

export interface Prelude {
  readonly args: readonly string[];
  readonly files: readonly SharedFile[];
  /** Makes clang's messages name the source's own lines. */
  restore(log: string): string;
}

export function leadingIncludes(source: Buffer): { header: string; line: number }[] {
  const text = source.toString("latin1", 0, 16 * 1024);
  const includes: { header: string; line: number }[] = [];
  PIECE.lastIndex = 0;
  for (
    let match = PIECE.exec(text);
    match && includes.length < MAX_HEADERS;
    match = PIECE.exec(text)
  ) {
    const [, header] = match;
    if (header === undefined) continue;
    if (!STANDARD.test(header)) break;
    includes.push({ header, line: text.slice(0, match.index).split("\n").length });
  }
  return includes;
}

/** `args` compile the source, and end with `-x LANGUAGE`. */
export async function preludeFor(
  steps: ToolSteps,
  source: HashedFile,
  args: readonly string[],
  signal: AbortSignal | undefined,
): Promise<Prelude | undefined> {
  const includes = leadingIncludes(source.content);
  // With -I, a header of the request could stand in for a standard one.
  if (includes.length === 0 || args.some((word) => word.startsWith("-I"))) return undefined;
  const text = includes.map(({ header }) => `#include <${header}>\n`).join("");
  // Precompiling costs more than one compile, so a list of headers has to come up twice.
  if (includes.length > 1 && !steps.isRepeat(["prelude", text, args])) return undefined;

  const header = { name: HEADER, content: share(Buffer.from(text)) };
  const options = ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"];
  const command = [
    ...options,
    ...args.slice(0, -1),
    `${args.at(-1)}-header`,
    `./${HEADER}`,
    "-o",
    OUTPUT,
  ];
  const { value, blob } = await steps.cachedAndHeld(["pch", text, command], signal, async () => {
    const result = await steps.tools.clang(command, [header], { signal });
    // Whatever clang has to say about these lines, it will say about the source.
    const isClean = result.kind === "succeeded" && result.log === "";
    return { ...(isClean && result.output && { value: result.output }), diagnostics: [] };
  });
  return (
    value && {
      args: ["-include-pch", `./${COMPILED}`],
      files: [header, { name: COMPILED, content: share(value, blob?.sha256) }],
      restore: (log) =>
        log.replace(
          /[./\w]*@prelude\/prelude\.h:(\d+)/g,
          (_, line: string) => `${source.name}:${includes[Number(line) - 1]?.line ?? 1}`,
        ),
    }
  );
}
