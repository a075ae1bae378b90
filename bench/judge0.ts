import type { Bench } from "./race.ts";

export async function benchJudge0(_bench: Bench): Promise<void> {}
