// Random definitions that are well typed, to try constructs in combinations that nobody wrote.

import type { Random } from "../../bench/programs.ts";

const NUMBERS = [
  "u8",
  "u8",
  "u8",
  "u16",
  "ul16",
  "i8",
  "il32",
  "u24",
  "u32",
  "u64",
  "i64",
  "ub40",
  "u1",
  "u4",
  "i3",
  "u12",
];
const OPERATORS = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
const CONSTANTS = [
  "0",
  "1",
  "2",
  "3",
  "7",
  "31",
  "64",
  "255",
  "-1",
  "0x7fffffff",
  "0xffffffff",
  "0xffffffffffffffff",
];

/** Its formats are `F0`, `F1` and so on, and each uses only those before it. */
export function randomDefinition(below: Random, formats: number): string {
  const pick = <T>(choices: readonly T[]) => choices[below(choices.length)] as T;
  let names = 0;

  function number(known: string[], depth: number): string {
    const inner = () => number(known, depth - 1);
    if (depth === 0) return below(4) === 0 ? pick(CONSTANTS) : pick(known);
    return pick([
      () => `(${pick(known)} ${pick(OPERATORS)} ${inner()})`,
      () => `(${inner()} ${pick(OPERATORS)} ${pick(known)})`,
      () => `${pick(NUMBERS)}(${inner()})`,
      () => `${pick(["-", "!"])}${pick(known)}`,
      () => `(${condition(known, depth - 1)} ? ${inner()} : ${inner()})`,
      () => `mix(${inner()}, ${inner()})`,
      () => pick(known),
    ])();
  }

  function condition(known: string[], depth: number): string {
    const test = () =>
      `${number(known, depth)} ${pick(["==", "!=", "<", ">="])} ${number(known, depth)}`;
    return below(4) === 0 ? `${test()} ${pick(["&&", "||"])} ${test()}` : test();
  }

  function block(outer: string[], format: number, depth: number): string[] {
    const known = [...outer];
    const small = () => `${number(known, 1)} & 3`;
    const nested = () => block(known, format, depth - 1).map((line) => `  ${line}`);
    const type = () =>
      format > 0 && below(3) === 0
        ? `F${below(format)}`
        : pick([...NUMBERS, "E", "f32", "[2]u8", "[3]u16"]);
    return Array.from({ length: 1 + below(4) }).flatMap(() => {
      const name = `n${names++}`;
      const declares = (line: string) => (known.push(name), [line]);
      const simple = [
        () => declares(`${name} :${pick(NUMBERS)}`),
        () => declares(`${name} ${pick([":=", "::="])} ${pick(known)} ^ ${number(known, 2)}`),
        () => [`${name} :${type()}`],
        () => [`${name} :[${small()}]${type()}`],
        () => [`${name} :[..]${type()}(input = input.subrange(${small()}))`],
        () => [`${name} :${type()}(input.peek = true)`],
        () => [`${name} :[..]${pick(["u8", "u4"])} :"\\0"`],
        () => [`${name} :[..]u1(input.align = 8)`],
        () => [
          `shared.sum ${pick(["+=", "^=", "="])} ${number(known, 2)}`,
          `shared.log[shared.log.length] = ${number(known, 1)}`,
        ],
        () => [`for i${name} in ${small()}:`, `  shared.sum += i${name}`],
      ];
      const branching = [
        () => [
          `if ${condition(known, 1)}:`,
          ...nested(),
          ...(below(2) ? ["else:", ...nested()] : []),
        ],
        () => [
          `match ${pick(known)}:`,
          ...["0, 1", "2..=9", ".."].flatMap((pattern) => [
            `  ${pattern}:`,
            ...nested().map((line) => `  ${line}`),
          ]),
        ],
        () => [
          "match:",
          ...[0, 1].flatMap(() => [
            "  ..:",
            ...nested().map((line) => `  ${line}`),
            `    ${pick(known)} & 1 == 0 || shared.sum > 9`,
          ]),
        ],
      ];
      return pick(depth > 0 && below(3) === 0 ? branching : simple)();
    });
  }

  const bodies = Array.from({ length: formats }, (_, format) => {
    const order = below(4) === 0 ? ["input.endian = config.endian.little"] : [];
    // What was computed is written out, so that the languages can be compared on it.
    const lines = [
      ...order,
      "first :u8",
      ...block(["first"], format, 2),
      "result :u8",
      "result = result ^ u8(shared.sum % 251 + shared.log.length)",
    ];
    return `format F${format}:\n${lines.map((line) => `  ${line}\n`).join("")}`;
  });
  return `enum E:\n  :u8\n  a\n  b = 5..=9\nstate Shared:\n  sum :u64\n  log :[]i16\nshared :Shared
fn mix(a :u32, b :i8) -> i32:\n  shared.sum += 1\n  return a * 31 + b\n${bodies.join("")}`;
}
