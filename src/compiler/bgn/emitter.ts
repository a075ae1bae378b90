// Collects the statements of one function.

import * as c from "../ir/compose.ts";
import { assume, boundsOf } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { tracing } from "../ir/stream.ts";
import { isAggregate, SIZE, U64 } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";

/** Statements to run, and then what to use. */
export type Staged<T> = readonly [before: ir.Statement[], result: T];

export class Emitter {
  /** What a failure names. */
  field = "";
  /** The source of the statements that are being added. */
  protected at: Span = c.NOWHERE;
  protected out: ir.Statement[] = [];
  /** The temporaries that no name stands for, whose values may therefore be taken over. */
  readonly #fresh = new Set<ir.Variable>();
  readonly #named = new Set<ir.Variable>();
  readonly #isTraced: boolean;

  constructor(isTraced: boolean) {
    this.#isTraced = isTraced;
  }

  add(statement: ir.Statement): void {
    this.out.push(c.placed(statement, this.at));
  }

  addAll(statements: readonly ir.Statement[]): void {
    for (const statement of statements) this.add(statement);
  }

  /** Holds back what `work` adds. */
  stage<T>(work: () => T): Staged<T> {
    const outer = this.out;
    const staged: ir.Statement[] = [];
    this.out = staged;
    try {
      return [staged, work()];
    } finally {
      this.out = outer;
    }
  }

  check(condition: ir.Expression, message: string, back = 0): void {
    if (condition !== c.TRUE)
      this.add({ ...c.assert(this.pure(condition), this.field, message), back });
  }

  /** Computes a value now. An integer that is then assigned must be given as a literal. */
  keep(code: ir.Expression, name: string): ir.Read {
    const isBounded = code.type.kind === "IntType" && code.kind !== "IntLiteral";
    const variable = {
      ...c.temporary(name, code.type),
      ...(isBounded && { bounds: boundsOf(code) }),
    };
    this.add(c.define(variable, code));
    return c.use(variable);
  }

  fresh(code: ir.Expression, name: string): ir.Read {
    const kept = this.keep(code, name);
    this.#fresh.add(kept.variable);
    return kept;
  }

  isFresh(code: ir.Expression): boolean {
    return code.kind === "Read" && this.#fresh.has(code.variable);
  }

  /** A variable that a name of the source stands for. It takes over a temporary that holds the value. */
  variable(code: ir.Expression, name: string, isFixed = false): ir.Expression {
    const last = this.out.findLast(({ kind }) => kind !== "Assert");
    const isJustRead =
      code.kind === "Read" &&
      last &&
      "variable" in last &&
      last.variable === code.variable &&
      last.kind !== "For" &&
      !this.#named.has(code.variable);
    if (
      code.kind === "Read" &&
      (this.#fresh.delete(code.variable) || isJustRead) &&
      (isFixed || !code.variable.bounds)
    ) {
      this.#named.add(Object.assign(code.variable, { name }));
      return code;
    }
    const variable = isFixed ? this.keep(code, name).variable : c.temporary(name, code.type);
    if (!isFixed) this.add(c.define(variable, code));
    this.#named.add(variable);
    return c.use(variable);
  }

  /** Something that is cheap to repeat. */
  remember(code: ir.Expression, name: string): ir.Expression {
    const bare = code.kind === "Convert" && !code.wraps ? code.operand : code;
    const isCheap =
      bare.kind === "Length" ||
      c.rootOf(bare) ||
      (c.isConstant(bare) && bare.kind !== "ArrayLiteral");
    if (isCheap) return code;
    return isAggregate(code.type) ? this.fresh(code, name) : this.keep(code, name);
  }

  /** Runs the statements that a condition has inside it. */
  pure(code: ir.Expression): ir.Expression {
    const parts =
      code.kind === "Logical"
        ? code.operands
        : code.kind === "Conditional"
          ? [...code.arms.flatMap((arm) => [arm.condition, arm.value]), code.otherwise]
          : [];
    const isPure =
      code.kind !== "Block" && parts.length < 40 && parts.every(({ kind }) => kind !== "Block");
    return isPure ? code : this.keep(code, "holds");
  }

  /** Runs what `each` adds for every index below `count`, which is not negative. */
  repeat(count: ir.Expression, each: (index: ir.Expression) => void): void {
    const [, most] = boundsOf(count);
    const type = most < 2n ** 32n || count.type === SIZE ? SIZE : U64;
    const end = count.kind === "IntLiteral" ? count : this.keep(assume(count, type), "count");
    const index: ir.Variable = {
      ...c.temporary("i", type),
      bounds: [0n, most > 0n ? most - 1n : 0n],
    };
    this.add(
      c.count(
        index,
        c.integer(0, type),
        assume(end, type),
        this.stage(() => each(c.use(index)))[0],
      ),
    );
  }

  /** Puts the cursor back after `work`. */
  excursion(work: () => ir.Expression): ir.Expression {
    const [body, code] = this.stage(work);
    this.add({ kind: "Excursion", ...c.NOWHERE, body });
    return code;
  }

  // Spans, for the inspector

  traced<T>(what: { readonly key: string } | ir.Expression, work: () => T): T {
    if (!this.#isTraced) return work();
    const entering =
      "key" in what
        ? c.call(tracing.enterField, [c.text(what.key)])
        : c.call(tracing.enterElement, [assume(what, SIZE)]);
    this.add(c.run(entering));
    const result = work();
    this.add(c.run(c.call(tracing.leaveField)));
    return result;
  }

  /** What is read here is no member, and so has no path. */
  untraced<T>(work: () => T): T {
    if (!this.#isTraced) return work();
    const mark = this.keep(c.call(tracing.markSpans), "mark");
    const result = work();
    this.add(c.run(c.call(tracing.dropSpans, [mark])));
    return result;
  }
}
