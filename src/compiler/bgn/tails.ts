// The size of what follows an open array, which has to be known before that array is read.

import * as c from "../ir/compose.ts";
import { arithmetic, compare, convert, exactly } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { runtime, TRUNCATED } from "../ir/stream.ts";
import { U64 } from "../ir/types.ts";
import { countOf, isOpen } from "./arrays.ts";
import * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { defer, orThrow } from "./fault.ts";
import { advances, argumentsOf } from "./field-arguments.ts";
import { branchIn, fieldSize, hasFields, onWire } from "./layout.ts";
import type { Layout, Type } from "./model.ts";
import { declaredIn, namesChanged, namesRead } from "./reach.ts";
import { resolveType } from "./resolve-type.ts";
import { sized, wireSizeOf } from "./types.ts";

const ZERO = exactly(0n);
const bitsLeft = c.call(runtime.bitsLeft);

export function takesInput(node: ast.Statement): boolean {
  return node.kind === "Field" ? advances(argumentsOf(node)) : hasFields([node]);
}

export function writtenType(body: Body, node: ast.Field, layout = body.layout): Type {
  return orThrow(layout?.members.get(node))?.written ?? resolveType(node.type, body);
}

/** The bits that the statements after `array` take. It is a fault if they cannot be computed yet. */
export function tailOf(body: Body, array: ast.Field, following: ast.Block): ir.Expression {
  // The array's own arguments have run by now.
  const passed = [{ ...array, args: argumentsOf(array).values }];
  return new Tail(body, passed).block(following, body.layout);
}

class Tail {
  readonly #body: Body;
  /** The names that will mean something else by the time that the next field is read. */
  readonly #stale = new Set<string>();
  /** What has yet to be searched for those. Most tails are constant, and need no search. */
  readonly #passed: unknown[];

  constructor(body: Body, passed: unknown[]) {
    this.#body = body;
    this.#passed = passed;
  }

  block(block: ast.Block, layout: Layout | undefined): ir.Expression {
    let constant = 0;
    let total: ir.Expression = ZERO;
    for (const node of block) {
      const bits = takesInput(node) ? this.#statement(node, layout) : ZERO;
      if (bits.kind === "IntLiteral") constant = sized(constant + Number(bits.value), true).least;
      else total = this.#body.keep(arithmetic("+", total, bits, U64), "tail");
      this.#passed.push(node);
    }
    return this.#body.remember(arithmetic("+", total, exactly(BigInt(constant)), U64), "tail");
  }

  #statement(node: ast.Statement, layout: Layout | undefined): ir.Expression {
    if (node.kind !== "Field") {
      const size = layout?.branches.get(branchIn(node) as ast.Branch)?.size;
      return size?.isExact ? exactly(BigInt(size.least)) : unknown(node);
    }
    const body = this.#body;
    const args = argumentsOf(node);
    this.#passed.push(args.assignments);
    const type = writtenType(body, node, layout);
    if (type.kind === "format") body.unit.layoutOf(type.format);
    // What is not a member's type was worked out just now, from what names mean here.
    if (args.window) this.#requireSettled(args.window.size);
    else if (!layout?.members.has(node))
      for (let each = node.type; each.kind === "ArrayType"; each = each.element)
        if (each.count) this.#requireSettled(each.count);
    const size = fieldSize(type, args, body.scope, body.unit);
    if (size.isExact) return exactly(BigInt(size.least));
    if (args.window) return this.#times(this.#count(args.window.size), () => exactly(8n));
    return this.#type(onWire(type, args), node.type);
  }

  #type(type: Type, node: ast.Type): ir.Expression {
    const body = this.#body;
    const layout = type.kind === "format" ? body.unit.layoutOf(type.format) : undefined;
    const { least, isExact } = wireSizeOf(type);
    if (isExact) return exactly(BigInt(least));
    if (type.kind === "array" && node.kind === "ArrayType" && type.count && !isOpen(type)) {
      const count = type.length === null ? this.#count(type.count) : exactly(BigInt(type.length));
      return this.#times(count, () => this.#type(type.element, node.element));
    }
    const isPlain = (each: ast.Statement): boolean =>
      each.kind === "Field" ||
      ast.isMetadata(each) ||
      (ast.isAssertion(each) && !body.mayAct(each));
    if (node.kind !== "Format" || !node.body.every(isPlain)) return unknown(node);
    // As an element, it may change what the size of the next depends on.
    this.#passed.push(node);
    return this.block(node.body, layout);
  }

  /** It fails as the field would if the input cannot hold that much, and so cannot overflow. */
  #times(count: ir.Expression, sizeOfEach: () => ir.Expression): ir.Expression {
    const body = this.#body;
    const [before, each] = body.stage(sizeOfEach);
    if (each.kind === "IntLiteral" && each.value === 0n) return ZERO;
    const fits = compare("<=", count, arithmetic("/", bitsLeft, each));
    const product = convert(arithmetic("*", count, each, U64), U64);
    if (each.kind === "IntLiteral") {
      body.check(fits, TRUNCATED);
      return product;
    }
    const total = body.keep(c.zero(U64), "tail");
    const [steps] = body.stage(() => {
      body.addAll(before);
      body.check(c.logical("||", [compare("==", each, ZERO), fits]), TRUNCATED);
      body.add(c.store(total, product));
    });
    body.add(c.when(compare(">", count, ZERO), steps));
    return total;
  }

  #count(node: ast.Expression): ir.Expression {
    const body = this.#body;
    this.#requireSettled(node);
    const known = body.invoked.length;
    const count = countOf(body, node);
    const acts = body.invoked
      .slice(known)
      .some((each) => each.writes || each.usesWire || !each.isLowered);
    return acts ? unknown(node) : count;
  }

  /** Evaluating it early must give what it will give later. */
  #requireSettled(node: ast.Expression): void {
    const { survey } = this.#body.unit;
    const passed = this.#passed.splice(0);
    for (const name of [...declaredIn(passed), ...namesChanged(passed, survey)])
      this.#stale.add(name);
    const dependsOnWhen = ast.some(node, (each) => {
      if (each.kind === "Assign" || each.kind === "Field") return true;
      const path = each.kind === "Member" ? ast.specialPath(each) : undefined;
      return path !== undefined && !path.startsWith("config.") && path !== "input.scope_length";
    });
    if (dependsOnWhen || [...namesRead(node, survey)].some((name) => this.#stale.has(name)))
      unknown(node);
  }
}

function unknown(at: ast.AnyNode): never {
  return defer("open-array", "this has no known size", at);
}
