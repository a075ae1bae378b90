// A model of MC's integer half, written from the language's rules and sharing nothing with the
// compiler: random expressions, their text with as few parentheses as possible, and their meaning.

import fc from "fast-check";

export type Expr =
  | { is: "number"; value: bigint }
  | { is: "read"; name: string }
  | { is: "assign" | "var"; name: string; value: Expr }
  | { is: "unary"; operator: string; value: Expr }
  | { is: "binary"; operator: string; left: Expr; right: Expr }
  | { is: "if" | "ternary"; test: Expr; yes: Expr; no: Expr }
  | { is: "block" | "call" | "store"; left: Expr; right: Expr }
  | { is: "say" | "load" | "for" | "while"; value: Expr };

const LEVELS = ["||", "&&", "< <= > >= == !=", "|", "^", "&", "<< >>", "+ -", "* / %"].map(
  (level) => level.split(" "),
);
const NAMES = ["a", "b", "g", "k"];

export const expression = fc.letrec<{ expr: Expr }>((tie) => {
  const expr = tie("expr");
  const name = fc.constantFrom(...NAMES);
  const is = <T extends string>(...kinds: T[]) => fc.constantFrom(...kinds);
  const value = fc.oneof(
    fc.bigInt(0n, 9n),
    fc.bigInt(0n, 2n ** 63n - 1n),
    fc.constantFrom(63n, 64n, 2n ** 62n),
  );
  return {
    expr: fc.oneof(
      { maxDepth: 6, depthSize: "xlarge" },
      fc.oneof(fc.record({ is: is("number"), value }), fc.record({ is: is("read"), name })),
      {
        weight: 4,
        arbitrary: fc.record({
          is: is("binary"),
          operator: fc.constantFrom(...LEVELS.flat()),
          left: expr,
          right: expr,
        }),
      },
      fc.record({ is: is("assign", "var"), name, value: expr }),
      fc.record({ is: is("unary"), operator: is("-", "!", "~"), value: expr }),
      fc.record({ is: is("if", "ternary"), test: expr, yes: expr, no: expr }),
      fc.record({ is: is("block", "call", "store"), left: expr, right: expr }),
      fc.record({ is: is("say", "load", "for", "while"), value: expr }),
    ),
  };
}).expr;

const PRELUDE = `var g = 3, k = -1, fuel, cells: i64[4] in
def say(x) { printdln(x); x }
def mix(x, y) { g = g + 1; x * 31 - y }
`;

export function programText(bodies: readonly Expr[]): string {
  const functions = bodies.map((body, index) => `def f${index}(a b) ${text(body)};\n`);
  const calls = bodies.map((_, index) => `fuel = 5; printdln(f${index}(${index}, -7));`);
  return `${PRELUDE}${functions.join("")}def main() { ${calls.join(" ")} 0 }`;
}

/** `tightest` is the loosest operator that may stand here without parentheses. */
function text(node: Expr, tightest = 0): string {
  const within = (level: number, inner: string) => (level < tightest ? `(${inner})` : inner);
  switch (node.is) {
    case "number":
      return String(node.value);
    case "read":
      return node.name;
    case "assign":
      return within(0, `${node.name} = ${text(node.value)}`);
    case "var":
      return within(0, `var ${node.name} = ${text(node.value)} in ${node.name}`);
    case "unary":
      return `${node.operator} ${text(node.value, 99)}`;
    case "binary": {
      const level = 1 + LEVELS.findIndex((operators) => operators.includes(node.operator));
      return within(
        level,
        `${text(node.left, level)} ${node.operator} ${text(node.right, level + 1)}`,
      );
    }
    case "if":
      return within(0, `if ${text(node.test)} then ${text(node.yes)} else ${text(node.no)}`);
    case "ternary":
      return within(0, `${text(node.test, 1)} ? ${text(node.yes)} : ${text(node.no)}`);
    case "block":
      return `{ ${text(node.left)}; ${text(node.right)} }`;
    case "call":
      return `mix(${text(node.left)}, ${text(node.right)})`;
    case "store":
      return within(0, `cells[(${text(node.left)}) & 3] = ${text(node.right)}`);
    case "load":
      return `cells[(${text(node.value)}) & 3]`;
    case "say":
      return `say(${text(node.value)})`;
    case "for":
      return within(0, `for k = 1, (fuel = fuel - 1) > 0 && k < 4, 2 in ${text(node.value)}`);
    case "while":
      return within(0, `while (fuel = fuel - 1) > 0 in ${text(node.value)}`);
  }
}

const wrap = (value: bigint) => BigInt.asIntN(64, value);
const truth = (holds: boolean) => (holds ? -1n : 0n);

// biome-ignore format: a table
const OPERATIONS: Record<string, (x: bigint, y: bigint) => bigint> = {
  "+": (x, y) => x + y, "-": (x, y) => x - y, "*": (x, y) => x * y, "/": (x, y) => x / y, "%": (x, y) => x % y,
  "&": (x, y) => x & y, "|": (x, y) => x | y, "^": (x, y) => x ^ y,
  "<<": (x, y) => x << BigInt.asUintN(6, y), ">>": (x, y) => x >> BigInt.asUintN(6, y),
  "<": (x, y) => truth(x < y), "<=": (x, y) => truth(x <= y), ">": (x, y) => truth(x > y),
  ">=": (x, y) => truth(x >= y), "==": (x, y) => truth(x === y), "!=": (x, y) => truth(x !== y),
};

type Cell = { value: bigint };
type Run = () => bigint;

export function evaluate(bodies: readonly Expr[]): { stdout: string; status: number } {
  const [g, k, cells] = [{ value: 3n }, { value: -1n }, [0n, 0n, 0n, 0n]];
  let [stdout, fuel] = ["", 0];
  const say = (value: bigint) => {
    stdout += `${value}\n`;
    return value;
  };

  // Names bind as the text is read, whether or not that part of it ever runs.
  function bind(node: Expr, scope: Record<string, Cell>): Run {
    const set = (cell: Cell, value: Run) => () => (cell.value = value());
    if (node.is === "number") return () => node.value;
    if (node.is === "read") {
      const cell = scope[node.name];
      return () => cell.value;
    }
    if ("test" in node) {
      const [test, yes, no] = [node.test, node.yes, node.no].map((each) => bind(each, scope));
      return () => (test() ? yes() : no());
    }
    if ("left" in node) return bindPair(node, bind(node.left, scope), bind(node.right, scope));
    if (node.is === "for") return bindFor(node.value, scope);
    const value = bind(node.value, scope);
    if (node.is === "assign") return set(scope[node.name], value);
    if (node.is === "var") return set((scope[node.name] = { value: 0n }), value);
    if (node.is === "unary") {
      return () =>
        node.operator === "!" ? truth(!value()) : wrap(node.operator === "-" ? -value() : ~value());
    }
    if (node.is === "say") return () => say(value());
    if (node.is === "load") return () => cells[Number(value() & 3n)];
    return () => {
      while (--fuel > 0) value();
      return 0n;
    };
  }

  function bindPair(node: Expr, left: Run, right: Run): Run {
    if (node.is === "binary" && node.operator === "&&") return () => truth(!!left() && !!right());
    if (node.is === "binary" && node.operator === "||") return () => truth(!!left() || !!right());
    return () => {
      const [x, y] = [left(), right()];
      if (node.is === "binary") return wrap(OPERATIONS[node.operator](x, y));
      if (node.is === "store") cells[Number(x & 3n)] = y;
      if (node.is !== "call") return y;
      g.value = wrap(g.value + 1n);
      return wrap(x * 31n - y);
    };
  }

  function bindFor(node: Expr, scope: Record<string, Cell>): Run {
    const [outer, counter] = [scope.k, { value: 0n }];
    scope.k = counter;
    const body = bind(node, scope);
    const tested = scope.k;
    scope.k = outer;
    return () => {
      counter.value = 1n;
      for (let more = true; more; counter.value = wrap(counter.value + 2n)) {
        body();
        more = --fuel > 0 && tested.value < 4n;
      }
      return 0n;
    };
  }

  try {
    bodies.forEach((body, index) => {
      fuel = 5;
      say(bind(body, { g, k, a: { value: BigInt(index) }, b: { value: -7n } })());
    });
    return { stdout, status: 0 };
  } catch (error) {
    if (error instanceof RangeError) return { stdout, status: 70 };
    throw error;
  }
}
