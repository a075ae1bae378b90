// Sums up a sanitizer's report in Kiln's own words. A program can print a forged report that holds
// its input, so for a hidden test nothing is passed on but a known kind and a line of its source.

const KINDS: readonly (readonly [said: string, kind?: string])[] = [
  ["heap-buffer-overflow"],
  ["stack-buffer-overflow"],
  ["stack-buffer-underflow"],
  ["global-buffer-overflow"],
  ["heap-use-after-free"],
  ["stack-use-after-return"],
  ["stack-use-after-scope"],
  ["stack-overflow"],
  ["double-free"],
  ["alloc-dealloc-mismatch"],
  ["SEGV", "an access to memory that is not its own"],
  ["signed integer overflow"],
  ["division by zero"],
  ["out of bounds", "an index out of bounds"],
  ["null pointer", "a null pointer"],
  ["shift", "a shift out of range"],
  ["misaligned address", "a misaligned address"],
  ["without returning a value", "a missing return"],
  ["outside the range of representable", "a conversion out of range"],
];

/** `sourceLines` has the number of lines in each of the submitter's files. */
export function sanitizerSummary(
  stderr: Buffer,
  sourceLines: ReadonlyMap<string, number>,
): string | undefined {
  const lines = stderr.subarray(-65_536).toString().split("\n");
  const at = lines.findIndex((line) => /ERROR: AddressSanitizer: |: runtime error: /.test(line));
  const heading = lines[at];
  if (heading === undefined) return undefined;
  const [said = "undefined behaviour", kind = said] =
    KINDS.find(([words]) => heading.includes(words)) ?? [];
  const tool = heading.includes("AddressSanitizer")
    ? "AddressSanitizer"
    : "UndefinedBehaviorSanitizer";
  for (const line of lines.slice(at, at + 64)) {
    for (const [name, count] of sourceLines) {
      const number = Number.parseInt(line.split(`${name}:`)[1] ?? "", 10);
      if (number >= 1 && number <= count) return `${tool} found ${kind} at ${name}:${number}`;
    }
  }
  return `${tool} found ${kind}`;
}
