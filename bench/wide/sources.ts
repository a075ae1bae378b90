// One program in every language, and binary formats, of any size and with known answers.

import { compile } from "../../src/compiler/index.ts";
import type { Random } from "../programs.ts";

export interface Sample {
  readonly text: string;
  /** The name of a function or format that no other sample has. */
  readonly mark: string;
  readonly stdin: string;
  readonly stdout: string;
}

const MODULUS = 1_000_003;

/** A function that sets `x` to `value`, and gives `odd` or `even` as `x` is. */
type Define = (name: string, value: string, odd: string, even: string) => string;

interface Syntax {
  readonly define: Define;
  /** The program prints what `root` gives for the number on its input. */
  readonly whole: (functions: string, root: string) => string;
}

const likeC =
  (type: string, local = type): Define =>
  (name, value, odd, even) =>
    `${type} ${name}(${local} a) {\n  ${local} x = ${value};\n  return x % 2 == 1 ? ${odd} : ${even};\n}`;

const SYNTAXES: Readonly<Record<string, Syntax>> = {
  mc: {
    define: (name, value, odd, even) =>
      `def ${name}(a)\n  var x = ${value} in\n  if x % 2 == 1 then ${odd} else ${even}`,
    whole: (functions, root) => `${functions}\ndef main() printdln(${root}(readd()))`,
  },
  c: {
    define: likeC("long"),
    whole: (functions, root) =>
      `#include <stdio.h>\n${functions}\nint main(void) { long a; if (scanf("%ld", &a) == 1) printf("%ld\\n", ${root}(a)); }`,
  },
  cpp: {
    define: likeC("long"),
    whole: (functions, root) =>
      `#include <iostream>\n${functions}\nint main() { long a; std::cin >> a; std::cout << ${root}(a) << "\\n"; }`,
  },
  java: {
    define: likeC("static long", "long"),
    whole: (functions, root) =>
      `public class Main {\n${functions}\npublic static void main(String[] args) { System.out.println(${root}(new java.util.Scanner(System.in).nextLong())); }\n}`,
  },
  javascript: {
    define: (name, value, odd, even) =>
      `function ${name}(a) {\n  const x = ${value};\n  return x % 2 === 1 ? ${odd} : ${even};\n}`,
    whole: (functions, root) =>
      `${functions}\nconsole.log(${root}(Number(require("fs").readFileSync(0, "utf8"))));`,
  },
  python: {
    define: (name, value, odd, even) =>
      `def ${name}(a):\n    x = ${value}\n    return ${odd} if x % 2 == 1 else ${even}`,
    whole: (functions, root) => `${functions}\nprint(${root}(int(input())))`,
  },
  go: {
    define: (name, value, odd, even) =>
      `func ${name}(a int64) int64 {\n  x := ${value}\n  if x%2 == 1 { return ${odd} }\n  return ${even}\n}`,
    whole: (functions, root) =>
      `package main\nimport "fmt"\n${functions}\nfunc main() { var a int64; fmt.Scan(&a); fmt.Println(${root}(a)) }`,
  },
  rust: {
    define: (name, value, odd, even) =>
      `fn ${name}(a: i64) -> i64 {\n  let x = ${value};\n  if x % 2 == 1 { ${odd} } else { ${even} }\n}`,
    whole: (functions, root) =>
      `${functions}\nfn main() { let a = std::io::read_to_string(std::io::stdin()).unwrap(); println!("{}", ${root}(a.trim().parse().unwrap())); }`,
  },
  bash: {
    // The one variable is both argument and result, so `f(g(a))` is `g; f`.
    define: (name, value, odd, even) =>
      `${name}() {\n  ${value.split(/[()]/).filter(Boolean).reverse().slice(1).join("; ") || ":"}\n  ((x % 2 == 1 ? (x = ${odd}) : (x = ${even})))\n}`,
    whole: (functions, root) => `${functions}\nread x; ${root}; echo $x`,
  },
};

/** The functions form a binary tree, so each runs once, and size is not depth. */
export function sampleIn(dialect: string, functions: number, random: Random): Sample {
  if (dialect === "llvm") {
    const sample = sampleIn("mc", functions, random);
    return { ...sample, text: linkableIr(sample.text) };
  }
  const syntax = SYNTAXES[dialect];
  if (!syntax) throw new Error(`the benchmark has no program in ${dialect}`);
  const stem = `f${random(1e9)}_`;
  const definitions: string[] = [];
  const define = (index: number): ((a: number) => number) => {
    const children = [2 * index + 1, 2 * index + 2].filter((child) => child < functions);
    const inner = children.map(define);
    const [factor, term] = [2 + random(999), random(MODULUS)];
    definitions.push(
      syntax.define(
        stem + index,
        children.reduce((value, child) => `${stem}${child}(${value})`, "a"),
        `(x * ${factor} + 1) % ${MODULUS}`,
        `(x + ${term}) % ${MODULUS}`,
      ),
    );
    return (a) => {
      const x = inner.reduce((value, call) => call(value), a);
      return (x % 2 === 1 ? x * factor + 1 : x + term) % MODULUS;
    };
  };
  const [root, input, mark] = [define(0), random(MODULUS), `${stem}0`];
  const text = `${syntax.whole(definitions.join("\n"), mark)}\n`;
  return { text, mark, stdin: `${input}\n`, stdout: `${root(input)}\n` };
}

/** With a `main` that the C library can call. */
export function linkableIr(text: string): string {
  const foreign = { defined: [], needed: [] };
  return compile([{ name: "main.mc", text }], { foreign }).value?.outputs[0] ?? "";
}

/** A tree of formats that starts at `mark`. Its program copies `stdin`, whose bytes are letters. */
export function sampleFormats(formats: number, random: Random): Sample {
  const stem = `F${random(1e9)}_`;
  let bytes = 0;
  const definitions = Array.from({ length: formats }, (_, index) => {
    const [high, width, count] = [1 + random(7), 2 ** random(3), 1 + random(9)];
    bytes += 1 + width + count;
    const fields = [
      `high :u${high}`,
      `low :u${8 - high}`,
      `word :u${8 * width}`,
      `data :[${count}]u8`,
      "if word == 0:\n        extra :[low]u16",
      ...[2 * index + 1, 2 * index + 2]
        .filter((child) => child < formats)
        .map((child) => `part${child} :${stem}${child}`),
    ];
    return `format ${stem}${index}:\n    ${fields.join("\n    ")}\n`;
  });
  const stdin = Array.from({ length: bytes }, () => String.fromCharCode(97 + random(26))).join("");
  return { text: definitions.join("\n"), mark: `${stem}0`, stdin, stdout: stdin };
}

export const LOG_FORMAT = `format Log:
    records :[..]Record

format Record:
    id :u32
    kind :u4
    size :u4
    body :[size]u8
`;

/** The same records, as bytes and as JSON. */
export function sampleLog(count: number, random: Random): { data: Buffer; value: object } {
  const records = Array.from({ length: count }, () => {
    const body = Buffer.from(Array.from({ length: random(16) }, () => random(256)));
    return { id: random(2 ** 31), kind: random(16), size: body.length, body: body.toString("hex") };
  });
  const hex = records.map(
    ({ id, kind, size, body }) =>
      id.toString(16).padStart(8, "0") + kind.toString(16) + size.toString(16) + body,
  );
  return { data: Buffer.from(hex.join(""), "hex"), value: { records } };
}
