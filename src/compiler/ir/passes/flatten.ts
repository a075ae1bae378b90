// Turns blocks and conditionals that yield values into statements, for languages that need that.
//
// Afterwards an expression has no effects, so a language may evaluate it in any order; a call that
// has effects is the whole value of a Let or an Evaluate; conditions are of BoolType; and neither
// expressions nor `else if` chains are deeper than a compiler will take.

import type { SourceFile, Span } from "../../source/source-file.ts";
import { failureOf, guard, isComparison } from "../build.ts";
import * as c from "../compose.ts";
import { arithmetic, assume, exactly } from "../integers.ts";
import type * as ir from "../nodes.ts";
import { builtin } from "../stream.ts";
import { BOOL, F64, I64, intType, SIZE, TEXT, VOID } from "../types.ts";
import { stops } from "./reachable.ts";

const MAX_DEPTH = 12;
const MAX_ARMS = 48;
const MAX_TERNARY_ARMS = 4;

const TRAP = builtin("trap", [TEXT], VOID);
const SQUARE_ROOT = builtin("sqrt", [F64], F64);
const TO_FLOAT = builtin("f64", [I64], F64);
const TO_INTEGER = builtin("i64", [F64], I64);

type Expression = ir.Expression;
type Body = readonly ir.Statement[];
/** Statements to run, and then what to use. */
type Staged<T> = readonly [before: ir.Statement[], result: T];

/** `renamed` maps variables and functions to their copies, when the original must stay as it is. */
export function flatten(
  { body, statements, locals }: ir.FunctionDeclaration,
  source: SourceFile,
  renamed: ReadonlyMap<object, object> = new Map(),
): Body {
  const flattener = new Flattener(source, renamed);
  if (!body) return flattener.body(statements ?? []);
  const declarations = locals.map((local) => c.define(flattener.rename(local), c.zero(local.type)));
  return flattener.body([...declarations, c.placed(c.leave(body), body)]);
}

class Flattener {
  readonly #source: SourceFile;
  readonly #renamed: ReadonlyMap<object, object>;
  #out: ir.Statement[] = [];
  /** The source of the statements that are being added. */
  #at: Span | undefined;
  #depth = 0;

  constructor(source: SourceFile, renamed: ReadonlyMap<object, object>) {
    this.#source = source;
    this.#renamed = renamed;
  }

  rename<T extends object>(original: T): T {
    return (this.#renamed.get(original) as T | undefined) ?? original;
  }

  body(statements: Body): ir.Statement[] {
    return this.#staged(() => this.#run(statements))[0];
  }

  #staged<T>(work: () => T): Staged<T> {
    const outer = this.#out;
    const before: ir.Statement[] = [];
    this.#out = before;
    const result = work();
    this.#out = outer;
    return [before, result];
  }

  #add(statement: ir.Statement): void {
    this.#out.push(this.#at ? c.placed(statement, this.#at) : statement);
  }

  #keep(value: Expression, name = "value"): ir.Read {
    const variable = c.temporary(name, value.type);
    this.#add(c.define(variable, value));
    return c.use(variable);
  }

  /** A value that later statements cannot change. */
  #settled(value: Expression): Expression {
    const isFixed =
      value.kind === "Read" && value.variable.storage !== "global" && !value.variable.assigned;
    return isFixed || c.isConstant(value) ? value : this.#keep(value);
  }

  #run(statements: Body): void {
    const outer = this.#at;
    for (const statement of statements) {
      if (statement.end > 0) this.#at = statement;
      this.#step(statement);
    }
    this.#at = outer;
  }

  #step(node: ir.Statement): void {
    switch (node.kind) {
      case "Evaluate":
        return this.#into(node.value, null);
      case "Let":
        return this.#define(node);
      case "Return": {
        const { value } = node;
        return value ? this.#into(value, (result) => c.leave(result)) : this.#add(node);
      }
      case "Clear":
        return this.#add(c.store(c.use(this.rename(node.variable)), c.zero(node.variable.type)));
      case "Increment": {
        const amount = this.#value(node.amount);
        const target = c.use(this.rename(node.variable));
        return this.#add(c.store(target, operate("+", target, amount)));
      }
      case "While": {
        const [before, condition] = this.#staged(() => this.#condition(node.condition));
        const body = this.body(node.body);
        if (before.length === 0) return this.#add(c.loop(condition, body));
        return this.#add(c.loop(c.TRUE, [...before, c.when(c.not(condition), [c.BREAK]), ...body]));
      }
      case "Repeat": {
        const stop = c.when(c.TRUE, [], [c.BREAK]);
        const exit = { ...stop, arms: [{ condition: node.condition, body: [] }] };
        return this.#add(c.loop(c.TRUE, this.body([...node.body, exit])));
      }
      case "If":
        return this.#branch(
          node.arms.map(({ condition, body }) => [condition, () => this.#run(body)]),
          () => this.#run(node.otherwise),
        );
      default:
        return this.#add(c.mapBodies(node, (body) => this.body(body)));
    }
  }

  /** A condition that takes several steps is worked out in its own variable, to save a copy. */
  #define(node: ir.Let): void {
    const { variable, value } = node;
    const result =
      value.kind === "Logical" && value.type === BOOL
        ? this.#logical(value, variable)
        : this.#whole(value);
    if (!c.isSame(c.use(variable), result)) this.#add({ ...node, value: result });
  }

  /** Hands a value to `sink` on every path, or with no sink runs it for its effects. */
  #into(node: Expression, sink: ((value: Expression) => ir.Statement) | null): void {
    const outer = this.#at;
    if (node.end > 0) this.#at = node;
    if (node.kind === "Block") {
      this.#run(node.statements);
      this.#into(node.value, sink);
    } else if (node.kind === "Conditional") {
      this.#branch(
        node.arms.map(({ condition, value }) => [condition, () => this.#into(value, sink)]),
        () => this.#into(node.otherwise, sink),
      );
    } else if (sink) this.#add(sink(this.#value(node)));
    else if (node.kind === "Call") this.#add(c.run(this.#whole(node)));
    else this.#value(node);
    this.#at = outer;
  }

  /** A condition that needs statements starts a new chain, which runs if no arm was taken yet. */
  #branch(arms: readonly (readonly [Expression, () => void])[], otherwise: () => void): void {
    const chains: Staged<ir.If["arms"][number][]>[] = [];
    for (const [test, work] of arms) {
      const [before, condition] = this.#staged(() => this.#condition(test));
      const arm = { condition, body: this.#staged(work)[0] };
      const open = chains.at(-1)?.[1];
      if (open && before.length === 0 && open.length < MAX_ARMS) open.push(arm);
      else chains.push([before, [arm]]);
    }
    const [rest] = this.#staged(otherwise);
    if (chains.length <= 3) {
      const nested = chains.reduceRight<Body>(
        (tail, [before, chain]) => [...before, c.branch(chain, tail)],
        rest,
      );
      for (const statement of nested) this.#add(statement);
      return;
    }
    if (chains.every(([, chain]) => chain.every(({ body }) => stops(body.at(-1))))) {
      const inTurn = chains.flatMap(([before, chain]) => [...before, c.branch(chain)]);
      for (const statement of [...inTurn, ...rest]) this.#add(statement);
      return;
    }
    const open = this.#keep(c.TRUE, "undecided");
    for (const [before, chain] of chains) {
      const closing = c.branch(chain, [c.store(open, c.TRUE)]);
      this.#add(c.when(open, [c.store(open, c.FALSE), ...before, closing]));
    }
    this.#add(c.when(open, rest));
  }

  #whole(node: Expression): Expression {
    if (node.kind !== "Call") return this.#value(node);
    return { ...node, callee: this.rename(node.callee), args: this.#inOrder(node.args) };
  }

  #inOrder(nodes: readonly Expression[]): Expression[] {
    const staged = nodes.map((node) => this.#staged(() => this.#value(node)));
    const lastToAct = staged.findLastIndex(([before]) => before.length > 0);
    return staged.map(([before, value], index) => {
      for (const statement of before) this.#add(statement);
      return index < lastToAct ? this.#settled(value) : value;
    });
  }

  #condition(node: Expression): Expression {
    const value = this.#value(node);
    if (value.type === BOOL) return value;
    if (value.kind === "IntLiteral") return c.truth(value.value !== 0n);
    return testBehind(value) ?? c.test("!=", value, c.zero(value.type));
  }

  #value(node: Expression): Expression {
    const outer = this.#depth;
    const isDeep = outer === MAX_DEPTH;
    this.#depth = isDeep ? 0 : outer + 1;
    const value = this.#pure(node);
    this.#depth = outer;
    const canKeep = value.type.kind === "IntType" || value.type.kind === "FloatType";
    return isDeep && canKeep ? this.#settled(value) : value;
  }

  #pure(node: Expression): Expression {
    switch (node.kind) {
      case "Read":
        return this.#renamed.size > 0 ? { ...node, variable: this.rename(node.variable) } : node;
      case "Element":
        if (node.index.type === SIZE) return node;
        return c.element(this.#pure(node.array), assume(this.#value(node.index), SIZE));
      case "Assign": {
        const [value, index] = this.#inOrder(
          node.target.kind === "Read" ? [node.value] : [node.value, node.target.index],
        ) as [Expression, Expression];
        const target = this.#pure(
          node.target.kind === "Read"
            ? node.target
            : { ...node.target, index: assume(index, SIZE), array: this.#pure(node.target.array) },
        );
        // The index may read the very element that is stored.
        const stored = target.kind === "Read" ? value : this.#settled(value);
        this.#add(c.store(target, stored));
        return target.kind === "Read" ? target : stored;
      }
      case "Unary":
        return node.type === BOOL ? node : this.#unary(node);
      case "Cast":
        return c.call(node.type === F64 ? TO_FLOAT : TO_INTEGER, [this.#value(node.operand)]);
      case "Chain":
        return this.#chain(node);
      case "Logical":
        return node.type === BOOL ? this.#logical(node) : asInteger(this.#logical(node));
      case "Guard":
        return this.#guard(node);
      case "Call":
        return this.#renamed.size > 0 ? this.#keep(this.#whole(node), "result") : node;
      case "Conditional":
        return this.#conditional(node);
      case "Block":
        this.#run(node.statements);
        return this.#pure(node.value);
      default:
        return node;
    }
  }

  #unary({ operator, operand, type }: ir.Unary): Expression {
    if (operator === "!") return asInteger(c.not(this.#condition(operand)));
    const value = this.#value(operand);
    if (operator === "sqrt") return c.call(SQUARE_ROOT, [value]);
    if (operator === "~") return operate("^", value, c.integer(-1, type));
    if (type === F64) return { kind: "Unary", type, ...c.NOWHERE, operator, operand: value };
    return operate("-", c.zero(type), value);
  }

  #chain({ first, steps }: ir.Chain): Expression {
    let value = this.#value(first);
    steps.forEach(({ operator, operand }, index) => {
      const [before, right] = this.#staged(() => this.#value(operand));
      if (before.length > 0 || index % 4 === 3) value = this.#settled(value);
      for (const statement of before) this.#add(statement);
      value = operate(operator, value, right);
    });
    return value;
  }

  #logical({ operator, operands }: ir.Logical, variable = c.temporary("holds", BOOL)): Expression {
    const groups: Staged<Expression[]>[] = [];
    for (const operand of operands) {
      const [before, condition] = this.#staged(() => this.#condition(operand));
      const open = groups.at(-1)?.[1];
      if (open && before.length === 0 && open.length < MAX_ARMS) open.push(condition);
      else groups.push([before, [condition]]);
    }
    const [[before, first], ...rest] = groups as [Staged<Expression[]>, ...Staged<Expression[]>[]];
    for (const statement of before) this.#add(statement);
    if (rest.length === 0) return c.logical(operator, first);
    this.#add(c.define(variable, c.logical(operator, first)));
    const answer = c.use(variable);
    for (const [steps, conditions] of rest) {
      const body = [...steps, c.store(answer, c.logical(operator, conditions))];
      this.#add(c.when(operator === "&&" ? answer : c.not(answer), body));
    }
    return answer;
  }

  #guard(node: ir.Guard): Expression {
    const value = this.#settled(this.#value(node.operand));
    const zero = c.zero(value.type);
    const message = c.text(failureOf(node, this.#source));
    const trap = c.run(c.call(TRAP, [message]));
    if (value.kind === "IntLiteral") {
      if (guard(value, node.below, node.failure, node) === value) return value;
      // It always traps, and a compiler would object to what follows.
      this.#add(trap);
      return c.integer(node.below === null ? 1 : 0, I64);
    }
    const isBad =
      node.below === null
        ? c.test("==", value, zero)
        : c.logical("||", [
            c.test("<", value, zero),
            c.test(">=", value, c.integer(node.below, I64)),
          ]);
    this.#add(c.when(isBad, [trap]));
    return value;
  }

  #conditional(node: ir.Conditional): Expression {
    const parts = [...node.arms.flatMap((arm) => [arm.condition, arm.value]), node.otherwise];
    if (node.arms.length <= MAX_TERNARY_ARMS && parts.every((part) => isPlain(part, 3))) {
      const arms = node.arms.map(
        ({ condition, value }) => [this.#condition(condition), this.#pure(value)] as const,
      );
      return c.choose(arms, this.#pure(node.otherwise));
    }
    const result = this.#keep(c.zero(node.type), "chosen");
    this.#into(node, (value) => c.store(result, value));
    return result;
  }
}

/** Whether flattening is sure to need no statements. */
function isPlain(node: Expression, depth: number): boolean {
  switch (node.kind) {
    case "Block":
    case "Assign":
    case "Guard":
    case "Chain":
    case "Cast":
    case "Conditional":
      return false;
    case "Unary":
      return node.type === BOOL;
    case "Call":
      return node.callee.effects.usesStream;
    case "Element":
      return node.index.type === SIZE;
    case "Logical":
      return (
        node.type === BOOL &&
        depth > 0 &&
        node.operands.length < MAX_ARMS &&
        node.operands.every((each) => isPlain(each, depth - 1))
      );
    default:
      return true;
  }
}

const [ALL_ONES, NONE] = [c.integer(-1, I64), c.integer(0, I64)];

function asInteger(condition: Expression): Expression {
  return c.choose([[condition, ALL_ONES]], NONE);
}

function testBehind(value: Expression): Expression | undefined {
  return value.kind === "Conditional" && value.otherwise === NONE
    ? value.arms[0]?.condition
    : undefined;
}

/** One of MC's operations, on 64-bit integers or on floats. */
function operate(operator: ir.BinaryOperator, left: Expression, operand: Expression): Expression {
  if (isComparison(operator)) return asInteger(c.test(operator, left, operand));
  const { type } = left;
  const isShift = operator === "<<" || operator === ">>";
  const right = isShift ? assume(arithmetic("&", operand, exactly(63n)), intType(6)) : operand;
  const isSafeDivision = "/%".includes(operator) && right.kind === "IntLiteral" && right.value > 0n;
  const wraps = type !== F64 && !isSafeDivision && !["&", "|", "^", ">>"].includes(operator);
  return { kind: "Binary", type, ...c.NOWHERE, operator, left, right, wraps };
}
