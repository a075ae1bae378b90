// Precompiles the standard headers that a source starts with, as parsing them is most of the work.
//
// Invariant: the source means what it would without this. The prelude holds only headers that the
// source's own first lines name, it is built with the same flags, and the source is compiled unchanged.
// Including a standard header again has no effect, and nor has their order, but for BORROWING.

import { type SharedFile, share } from "../sandbox/staging.ts";
import { OUTPUT } from "../toolchain/tools.ts";
import type { HashedFile } from "./sources.ts";
import type { ToolSteps } from "./tool-steps.ts";

const [HEADER, COMPILED] = ["@prelude.h", "@prelude.pch"];
const MAX_HEADERS = 64;

/** Other headers may mean something else the second time, so the prelude ends before them. */
const STANDARD =
  /^(bits\/stdc\+\+\.h|[a-z_]+|(assert|ctype|errno|float|inttypes|limits|math|std(arg|bool|def|int|io|lib)|string|time|unistd)\.h)$/;
/** A plain `#include <...>` line, blank space, or a comment with nothing that could splice lines. */
const PIECE =
  /(?<=^|\n)[ \t]*#[ \t]*include[ \t]*<([\w/+.]+)>(?=[ \t]*(?:\/\/|\r?\n))|\s|\/\/(?:(?!\?\?\/)[^\\\r\n])*(?=\r?\n)|\/\*(?:(?!\?\?\/)[^\\])*?\*\//y;

/** Most of the time goes to these, and most sources name some. The first makes the others needless. */
const [EVERYTHING, COSTLY] = ["bits/stdc++.h", ["iostream", "vector"]];
/**
 * In C++ these make global those overloads of `std::abs` and the like that are declared by then, so
 * it matters which headers come before them. The costly ones declare none. With flags such as
 * -mavx2, <random> includes <stdlib.h>.
 */
const BORROWING = ["math.h", "stdlib.h", "random"];
/** How often a set of headers must come up, as precompiling costs more than a compile. */
const WORTH_IT = { alone: 2, overCostly: 4 };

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

/** A class names many different sets of headers, which have the costly ones in common. */
function choose(
  named: readonly string[],
  isCpp: boolean,
  hasComeUp: (headers: string[], times: number) => boolean,
): string[] {
  const distinct = [...new Set(named)];
  const fixedFrom = distinct.findIndex((header) => isCpp && BORROWING.includes(header));
  const movable = distinct.slice(0, fixedFrom < 0 ? undefined : fixedFrom).sort();
  const all = [...movable, ...distinct.slice(movable.length)];
  if (all.length === 1) return all;
  if (movable.includes(EVERYTHING)) return [EVERYTHING];
  // A costly one alone would leave most of the work undone.
  const costly = all.includes(EVERYTHING) ? [] : COSTLY.filter((header) => all.includes(header));
  if (costly.length === 0 || costly.length === all.length)
    return hasComeUp(all, WORTH_IT.alone) ? all : [];
  if (hasComeUp(all, WORTH_IT.overCostly)) return all;
  return hasComeUp(costly, WORTH_IT.alone) ? costly : [];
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
  const named = includes.map(({ header }) => header);
  const chosen = choose(named, args.at(-1) === "c++", (headers, times) =>
    steps.hasComeUp(["prelude", headers, args], times),
  );
  if (chosen.length === 0) return undefined;
  const text = chosen.map((header) => `#include <${header}>\n`).join("");
  const lines = chosen.map((header) => includes[named.indexOf(header)]?.line);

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
          /[./\w]*@prelude\.h:(\d+)/g,
          (_, line: string) => `${source.name}:${lines[Number(line) - 1] ?? 1}`,
        ),
    }
  );
}
