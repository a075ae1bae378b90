// What the tree says that a field holds.

import { plural } from "../../compiler/source/wording.ts";
import type { Field } from "./fields.ts";
import { hexOf, isPrintable } from "./hex-text.ts";

const SHOWN_BYTES = 32;

function bytesShown(start: readonly number[], length: number): [string, string] {
  const more = length > start.length ? "…" : "";
  const text =
    start.length > 2 && start.every(isPrintable)
      ? JSON.stringify(String.fromCharCode(...start))
      : start.map((byte) => hexOf(byte)).join(" ");
  return [text + more, more || length === 0 ? plural(length, "byte") : ""];
}

/** What a field holds, and a fainter note. After a failure there are no values, but only bytes. */
export function describe(field: Field, bytes: Uint8Array): [value: string, note: string] {
  const { kind, value, length = 0 } = field.span;
  if (field.isGap) return ["", `${length.toLocaleString("en")} more: open to load`];
  if (kind === "list") return ["", plural(length, "element")];
  if (kind === "format" || (!kind && field.children.length > 0)) return ["", ""];
  if (!kind) {
    const raw = bytes.subarray(field.start, Math.min(field.end, field.start + SHOWN_BYTES));
    return ["", bytesShown([...raw], field.end - field.start)[0]];
  }
  const text = String(value);
  if (kind === "bytes")
    return bytesShown(
      (text.match(/../g) ?? []).map((pair) => Number.parseInt(pair, 16)),
      length,
    );
  return [text, kind === "int" && /^\d\d+$/.test(text) ? `0x${BigInt(text).toString(16)}` : ""];
}

/** The first values of a field that is folded. */
export function previewOf({ children }: Field, bytes: Uint8Array): string {
  const shown = children.slice(0, 6).map((child) => {
    const [value, note] = describe(child, bytes);
    return `${child.name}: ${value || note || "…"}`;
  });
  return shown.join("  ");
}
