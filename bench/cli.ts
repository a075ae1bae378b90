import type { Bench } from "./race.ts";

export async function benchCli(_bench: Bench): Promise<void> {}
