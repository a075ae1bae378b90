import type { Bench } from "./race.ts";

export async function benchExplorer(_bench: Bench): Promise<void> {}
