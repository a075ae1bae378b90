// MC programs that no cache has seen, from a seed.

export type Random = (below: number) => number;

export function seeded(seed: number): Random {
  let state = BigInt(seed);
  return (below) => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 33n) % below;
  };
}

type Meaning = (a: bigint, b: bigint) => bigint;

/** Functions of the kinds that the course has students write, and a `main` that calls the last. */
export function programAndOutput(
  functions: number,
  random: Random,
): { text: string; output: string } {
  const n = (): bigint => BigInt(2 + random(1_000_000));
  const wrap = (value: bigint): bigint => BigInt.asIntN(64, value);
  const first = n();
  const lines = ["var total in", `def f0(a b) a * ${first} + b`];
  const meanings: Meaning[] = [(a, b) => a * first + b];
  const call = (index: number, a: bigint, b: bigint): bigint =>
    wrap((meanings[index] as Meaning)(wrap(a), wrap(b)));
  let total = 0n;
  for (let index = 1; index < functions; index++) {
    const [earlier, x, y] = [random(index), n(), n()];
    const kinds: [string, Meaning][] = [
      [`a * ${x} + b - f${earlier}(b, ${y})`, (a, b) => a * x + b - call(earlier, b, y)],
      [
        `if a < ${x} then a * b + ${y} else f${earlier}(a - 1, b + 2) * 3`,
        (a, b) => (a < x ? a * b + y : call(earlier, a - 1n, b + 2n) * 3n),
      ],
      [
        `{ var sum = ${x} in for i = 0, i < 5 in sum = sum + i * a\n  sum + b }`,
        (a, b) => x + 15n * a + b,
      ],
      [
        `{ total = total + a * ${x}\n  a > b ? total : f${earlier}(b, a) }`,
        (a, b) => {
          total += a * x;
          return a > b ? total : call(earlier, b, a);
        },
      ],
    ];
    const [body, meaning] = kinds[random(kinds.length)] as [string, Meaning];
    lines.push(`def f${index}(a b) ${body}`);
    meanings.push(meaning);
  }
  const [a, b] = [n(), n()];
  lines.push(`def main() printdln(f${functions - 1}(${a}, ${b}))`, "");
  return { text: lines.join("\n"), output: `${call(functions - 1, a, b)}\n` };
}

export function program(functions: number, random: Random): string {
  return programAndOutput(functions, random).text;
}
