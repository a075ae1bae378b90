// Draws a source line with carets under a span.

import type { SourceFile, Span } from "./source-file.ts";

/** How much of a long line is shown on each side of the fault. */
const CONTEXT = 80;
/** Characters that take two cells in a terminal. */
const WIDE =
  /[\u1100-\u115F\u2E80-\uA4CF\uAC00-\uD7A3\uF900-\uFAFF\uFF00-\uFF60\u{20000}-\u{3FFFD}\p{Emoji_Presentation}]/gu;

export function excerpt(source: SourceFile, at: Span): string {
  const { line } = source.position(at.start);
  const whole = source.line(line);
  const from = Math.max(whole.start, at.start - CONTEXT);
  const to = Math.min(whole.end, at.start + CONTEXT);
  const before = (from > whole.start ? "..." : "") + source.text.slice(from, at.start);
  const after = source.text.slice(at.start, to) + (to < whole.end ? "..." : "");
  const marked = source.text.slice(at.start, Math.min(at.end, to));
  const gutter = String(line).padStart(5);
  const carets = cells(before, " ") + (cells(marked, "^") || "^");
  return `${gutter} | ${printable(before + after)}\n${" ".repeat(gutter.length)} | ${carets}`;
}

/** Keeps users' text from steering a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]|[\p{Cs}\p{Bidi_Control}]/gu, "\uFFFD");
}

/** How many cells of a terminal the text takes. */
export function widthOf(text: string): number {
  return cells(text.replace(/\p{M}/gu, ""), " ").length;
}

function cells(text: string, fill: string): string {
  return text.replace(WIDE, "..").replace(/[^\t]/gu, fill);
}
