// The benchmark's table.

export interface Samples {
  readonly kiln: number[];
  readonly baseline: number[];
}

export function quantile(samples: readonly number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1] ?? Number.NaN;
}

export function row(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

export function heading(...titles: string[]): void {
  row(...titles);
  row(...titles.map(() => "---"));
}

export function verdict(
  ratio: number,
  bound: "at most" | "at least",
  target: number | undefined,
): string[] {
  if (target === undefined) return [`${ratio.toFixed(2)}x`, ""];
  const isMet = bound === "at most" ? ratio <= target : ratio >= target;
  return [`${ratio.toFixed(2)}x`, `${bound} ${target}x: ${isMet ? "met" : "MISSED"}`];
}

export function reportTimes(
  work: string,
  against: string,
  { kiln, baseline }: Samples,
  target?: number,
): void {
  const shown = (samples: number[]): string =>
    `${quantile(samples, 0.5).toFixed(1)} ms (${quantile(samples, 0.99).toFixed(1)})`;
  const ratio = quantile(kiln, 0.5) / quantile(baseline, 0.5);
  row(work, against, shown(kiln), shown(baseline), ...verdict(ratio, "at most", target));
}
