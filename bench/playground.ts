import type { Bench } from "./race.ts";

export async function benchPlayground(_bench: Bench): Promise<void> {}
