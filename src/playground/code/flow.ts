// Finds the functions of textual LLVM IR, with their blocks and the jumps between those.

import type { Listing } from "../../client/index.ts";

type Line = Listing["lines"][number];

export interface Jump {
  readonly to: string;
  /** `true`, `false`, a case's value, `default` or `unwind`; empty for a plain jump. */
  readonly when: string;
}

export interface Block {
  readonly name: string;
  readonly lines: Line[];
  readonly jumps: Jump[];
}

export interface Flow {
  readonly name: string;
  readonly blocks: Block[];
}

const NAME = String.raw`("[^"]*"|[\w.$-]+)`;
const DEFINITION = new RegExp(`^define [^@]*@${NAME}`);
const LABEL = new RegExp(`^${NAME}:`);
/** Strings and comments are matched only to be passed over. */
const JUMP = new RegExp(
  String.raw`"[^"]*"|;.*|(?:\bi\d+ (-?\d+), |(unwind) )?\blabel %${NAME}`,
  "g",
);

const unquoted = (name: string): string => name.replaceAll('"', "");

function jumpsIn(instruction: string): Jump[] {
  const isBranch = instruction.startsWith("br i1 ");
  const isSwitch = instruction.startsWith("switch ");
  const jumps = [...instruction.matchAll(JUMP)].filter((match) => match[3]);
  return jumps.map(([, value, unwind, name = ""], index) => {
    const to = unquoted(name);
    if (isBranch) return { to, when: index === 0 ? "true" : "false" };
    return { to, when: isSwitch && index === 0 ? "default" : (value ?? unwind ?? "") };
  });
}

export function flowsOf(lines: readonly Line[]): Flow[] {
  const flows: Flow[] = [];
  let blocks: Block[] | undefined;
  for (const line of lines) {
    const text = line.text.trim();
    const defined = DEFINITION.exec(text)?.[1];
    const label = LABEL.exec(text)?.[1];
    if (defined) {
      blocks = [];
      flows.push({ name: unquoted(defined), blocks });
    } else if (text === "}") blocks = undefined;
    else if (!blocks || !text || text.startsWith(";")) continue;
    else if (label) blocks.push({ name: unquoted(label), lines: [], jumps: [] });
    else {
      // The first block may have no label, and nothing can jump to it.
      if (blocks.length === 0) blocks.push({ name: "(entry)", lines: [], jumps: [] });
      blocks.at(-1)?.lines.push({ ...line, text });
      blocks.at(-1)?.jumps.push(...jumpsIn(text));
    }
  }
  return flows;
}
