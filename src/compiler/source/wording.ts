// Small helpers for the text of messages.

const MAX_QUOTED = 60;
const MAX_BYTES = 32;

export function quote(text: string): string {
  return `\`${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}...` : text}\``;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `Frame` and `payload_length` give `FramePayloadLength`. */
export function joinWords(head: string, tail: string): string {
  const capitalised = (word: string): string =>
    word.charAt(0).toUpperCase() +
    (/[a-z]/.test(word) ? word.slice(1) : word.slice(1).toLowerCase());
  return head + tail.split("_").map(capitalised).join("");
}

/** A size that is given in bits, in bytes if it is whole bytes. */
export function describeSize(bits: number): string {
  return bits % 8 === 0 ? plural(bits / 8, "byte") : plural(bits, "bit");
}

/** `count` is a number, or the source's words for one. */
export function mustHaveElements(count: number | string): string {
  return `must have ${typeof count === "number" ? plural(count, "element") : `${count} elements`}`;
}

/** As a string if they are plain text, and otherwise in hexadecimal. */
export function describeBytes(bytes: Uint8Array): string {
  const shown = bytes.subarray(0, MAX_BYTES);
  const text = String.fromCharCode(...shown);
  const hex = Array.from(shown, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
  return (
    (/^[ !#-[\]-~]*$/.test(text) ? `"${text}"` : hex) + (bytes.length > MAX_BYTES ? "..." : "")
  );
}

/** Suggests the candidate that `name` is most likely a misspelling of. */
export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > MAX_QUOTED) return undefined;
  const typed = name.toLowerCase();
  let best: string | undefined;
  // A one-letter name is one edit from every other, so only its case may differ.
  let bound = name.length === 1 ? 1 : Math.max(1, Math.floor(name.length / 3)) + 1;
  for (const candidate of candidates) {
    if (candidate === name || Math.abs(candidate.length - name.length) >= bound) continue;
    const distance = editDistance(typed, candidate.toLowerCase());
    if (distance < bound) [best, bound] = [candidate, distance];
  }
  return best && `did you mean ${quote(best)}?`;
}

/** Insertions, deletions, replacements and swaps of neighbours count as one edit each. */
function editDistance(a: string, b: string): number {
  let twoAbove: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        (above[j] ?? Infinity) + 1,
        (row[j - 1] ?? Infinity) + 1,
        (above[j - 1] ?? Infinity) + (a[i - 1] === b[j - 1] ? 0 : 1),
        swapped ? (twoAbove[j - 2] ?? Infinity) + 1 : Infinity,
      );
    }
    [twoAbove, above] = [above, row];
  }
  return above[b.length] ?? Infinity;
}
