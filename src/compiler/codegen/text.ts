// What can be told from output alone, whichever tier made it.

import type { Runtime } from "./backend.ts";
import { type Doc, flat } from "./doc.ts";

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"`;
const STRINGS = new RegExp(STRING, "g");
/** After an operand, `//` is Python's division. */
const COMMENT = String.raw`(?:\/\/(?<=(?:^|[,;{}]) *..)|# ).*`;
/** A word that is not a member, nor in a string or a comment; or a member of `rt`. */
const WORDS = new RegExp(String.raw`${STRING}|${COMMENT}|\brt\.\w+|\.\w+|\w+`, "gm");

/** Whether an expression is a name, a call or the like, with no operator outside its brackets. */
export function isDelimited(output: Doc): boolean {
  const whole = flat(output);
  const text = whole.includes('"') ? whole.replace(STRINGS, "_") : whole;
  if (/^[-!~&*]/.test(text)) return false;
  let depth = 0;
  for (const character of text) {
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character)) depth--;
    else if (character === " " && depth === 0) return false;
  }
  return true;
}

export function usedParts(parts: Runtime, output: string): string[] {
  const used = new Set<string>();
  const scan = (text: string): void => {
    for (const word of new Set(text.match(WORDS))) if (Object.hasOwn(parts, word)) used.add(word);
  };
  scan(output);
  for (const name of used) scan(parts[name] ?? "");
  const texts = Object.entries(parts).flatMap(([name, text]) =>
    used.has(name) && text ? text : [],
  );
  // Imports stand together.
  return texts.map((text, index) =>
    index > 0 && text.startsWith("import ") ? `${text}\n` : `\n${text}\n`,
  );
}

/** Sixteen hex digits that tell texts apart, though not against someone who wants them to collide. */
export function fingerprint(text: string): string {
  const halves = [0x01000193, 0x5bd1e995].map((multiplier) => {
    let hash = 0x811c9dc5;
    for (let index = 0; index < text.length; index++) {
      hash = Math.imul(hash ^ text.charCodeAt(index), multiplier);
      hash ^= hash >>> 15;
    }
    return (hash >>> 0).toString(16).padStart(8, "0");
  });
  return halves.join("").toUpperCase();
}
