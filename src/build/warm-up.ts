// Runs the MC compiler until V8 has optimised it. Cold, it takes five times as long on a large file.

import type { FrontEnd } from "./front-end.ts";

const FUNCTIONS = 300;
const ROUNDS = 8;

function sample(n: number): string {
  return `
    def a${n}(x y) if x < ${n} then x * y + 1 else b${n}(x - 1, -y) * 3 # note
    def b${n}(x y) { var s = 7, t in for i = 0, i < y in s = s + i * x  t = s / 3  s > t ? s : c${n}() }
    def c${n}() { while total <= 1234567890 && !total in total = total + 2 * 3  printdln(total == 1) }`;
}

export async function warmUp(frontEnd: FrontEnd): Promise<void> {
  const text = `var total in${Array.from({ length: FUNCTIONS }, (_, n) => sample(n)).join("")}`;
  const files = [{ name: "warm-up.mc", content: Buffer.from(text) }];
  for (let round = 0; round < ROUNDS; round++) await frontEnd.run({ files });
}
