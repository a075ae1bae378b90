// MC programs that no cache has seen, from a seed.

export type Random = (below: number) => number;

export function seeded(seed: number): Random {
  let state = BigInt(seed);
  return (below) => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 33n) % below;
  };
}

/** Functions of the kinds that the course has students write, and a `main` that calls the last. */
export function program(functions: number, random: Random): string {
  const n = (): number => 2 + random(1_000_000);
  const lines = ["var total in", `def f0(a b) a * ${n()} + b`];
  for (let index = 1; index < functions; index++) {
    const earlier = `f${random(index)}`;
    const bodies = [
      () => `a * ${n()} + b - ${earlier}(b, ${n()})`,
      () => `if a < ${n()} then a * b + ${n()} else ${earlier}(a - 1, b + 2) * 3`,
      () => `{ var sum = ${n()} in for i = 0, i < 5 in sum = sum + i * a\n  sum + b }`,
      () => `{ total = total + a * ${n()}\n  a > b ? total : ${earlier}(b, a) }`,
    ];
    lines.push(`def f${index}(a b) ${bodies[random(bodies.length)]?.()}`);
  }
  lines.push(`def main() printdln(f${functions - 1}(${n()}, ${n()}))`, "");
  return lines.join("\n");
}
