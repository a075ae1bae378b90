// Replaces the steps that read and write with calls to the runtime.
//
// On a byte boundary, a run of fixed fields gets one bounds check and is moved in whole words. Where
// the cursor may be inside a byte, each number is moved by itself.

import type { Span } from "../../source/source-file.ts";
import * as c from "../compose.ts";
import { arithmetic, assume, compare, convert, exactly, offset } from "../integers.ts";
import type * as ir from "../nodes.ts";
import { ALIGNED, checkpoint, io, runtime, TRUNCATED, word } from "../stream.ts";
import { BOOL, intType, listOf, SIZE, U8, U32 } from "../types.ts";
import { walk } from "../walk.ts";
import { alignmentOf, ON_BOUNDARY, widthOf } from "./alignment.ts";
import { callOf } from "./call-graph.ts";

type Expression = ir.Expression;
type Body = readonly ir.Statement[];
type Step = ir.Input | ir.Output;

/** Steps that begin and end on byte boundaries, and are moved as one number or one array. */
interface Group {
  readonly steps: readonly Step[];
  readonly bytes: number;
  readonly little: boolean;
}

const MAX_RUN_BYTES = 2 ** 16;
const MAX_RUN_STEPS = 64;

/** `mixed` is told of each field that is sure to change the packing inside a byte. */
export function pack(
  functions: readonly ir.FunctionDeclaration[],
  mixed: (at: Span) => void,
): void {
  const packer = new Packer(functions, mixed);
  for (const declared of functions) declared.statements = packer.body(declared.statements ?? []);
}

class Packer {
  readonly #masks: ReadonlyMap<ir.Statement, number>;
  readonly #mixed: (at: Span) => void;
  readonly #changesInput: boolean;

  constructor(functions: readonly ir.FunctionDeclaration[], mixed: (at: Span) => void) {
    this.#masks = alignmentOf(functions);
    this.#mixed = mixed;
    this.#changesInput = [...this.#masks.keys()].some(
      (node) => callOf(node)?.callee === runtime.setInput,
    );
  }

  #isAligned(node: ir.Statement): boolean {
    return (this.#masks.get(node) ?? 0) <= ON_BOUNDARY;
  }

  body(statements: Body): ir.Statement[] {
    const out: ir.Statement[] = [];
    let previous: Step | undefined;
    for (let index = 0; index < statements.length; ) {
      const node = statements[index] as ir.Statement;
      const { groups, end } =
        isStep(node) && this.#isAligned(node) ? runFrom(statements, index) : NO_RUN;
      if (isStep(node)) {
        const isInside = ((this.#masks.get(node) ?? 1) & ON_BOUNDARY) === 0;
        const packings = [previous?.lsb, node.lsb];
        if (isInside && packings.includes(c.TRUE) && packings.includes(c.FALSE)) this.#mixed(node);
        previous = node;
      } else if (!isInert(node)) previous = undefined;
      const made =
        groups.length > 0 ? packRun(statements.slice(index, end), groups) : this.#single(node);
      for (const statement of made) out.push(c.placed(statement, node));
      index = Math.max(end, index + 1);
    }
    return out;
  }

  #single(node: ir.Statement): Body {
    const isAligned = this.#isAligned(node);
    if (isStep(node))
      return node.count ? moveBytes(node, node.count, isAligned) : moveBits(node, isAligned);
    if (isAligned && node.kind === "Assert" && node.condition === ALIGNED) return [];
    if (
      isAligned &&
      node.kind === "Store" &&
      node.target === io.bit &&
      node.value.kind === "IntLiteral"
    )
      return [];
    if (isAligned && node.kind === "If" && node.arms[0]?.condition === ALIGNED) {
      return this.body(node.arms[0].body);
    }
    if (node.kind !== "Excursion" && node.kind !== "Attempt") {
      return [c.mapBodies(node, (body) => this.body(body))];
    }
    const cursor = isAligned ? [io.position] : [io.position, io.bit, io.lsb];
    const { save, restore } = checkpoint(
      node.kind === "Attempt" ? [...cursor, io.start, io.end, io.depth] : cursor,
    );
    if (isAligned) restore.push(c.store(io.bit, c.zero(U8)));
    if (node.kind === "Excursion") return [...save, ...this.body(node.body), ...restore];
    if (this.#changesInput) {
      const input = c.temporary("input", runtime.wholeInput.result);
      save.push(c.define(input, c.call(runtime.wholeInput)));
      restore.push(c.run(c.call(runtime.setInput, [c.use(input)])));
    }
    return [
      ...save,
      { ...node, body: this.body(node.body), recovery: [...restore, ...this.body(node.recovery)] },
    ];
  }
}

function isStep(node: ir.Statement): node is Step {
  return node.kind === "Input" || node.kind === "Output";
}

/** Whether a statement may stand inside a run, where the cursor is already at the run's end. */
function isInert(node: ir.Statement): boolean {
  if (node.kind === "CheckFit") return true;
  if (node.kind !== "Let" && node.kind !== "Assert" && node.kind !== "Store") return false;
  return !walk(
    node,
    {
      Call: (call, { descend }) =>
        call.callee.linkage !== "builtin" || call.callee.effects.usesStream || descend(call),
      Read: ({ variable }) => variable === c.rootOf(io.bit) || undefined,
    },
    { skip: ["types"] },
  );
}

const NO_RUN = { groups: [], end: 0 };

/** The longest run of whole groups that starts at `from`, and the index just past it. */
function runFrom(statements: Body, from: number): { groups: Group[]; end: number } {
  const groups: Group[] = [];
  let end = 0;
  let total = 0;
  let open: Step[] = [];
  let bits = 0;
  for (let index = from; index < statements.length && groups.length < MAX_RUN_STEPS; index++) {
    const node = statements[index] as ir.Statement;
    if (!isStep(node)) {
      // The values of a group are written together, so none may change on the way.
      if (isInert(node) && !(node.kind === "Store" && open[0]?.kind === "Output")) continue;
      break;
    }
    if (node.count && (node.count.kind !== "IntLiteral" || node.kind === "Output" || bits > 0))
      break;
    // A run's failure names its format once, so `input.get`, which has no field, cannot join fields.
    const first = groups[0]?.steps[0];
    if (bits === 0 && first && first.field.includes(".") !== node.field.includes(".")) break;
    const width = node.count?.kind === "IntLiteral" ? Number(node.count.value) * 8 : widthOf(node);
    const order =
      node.count || (width === 8 && bits === 0)
        ? c.FALSE
        : width % 8 === 0 && bits % 8 === 0
          ? node.little
          : node.lsb;
    if (order.kind !== "BoolLiteral" || (bits > 0 && order !== open[0]?.lsb)) break;
    open.push(node);
    bits += width;
    if ((bits > 64 && !node.count) || total + bits / 8 > MAX_RUN_BYTES) break;
    if (bits % 8 !== 0) continue;
    groups.push({ steps: open, bytes: bits / 8, little: order.value });
    total += bits / 8;
    [open, bits, end] = [[], 0, index + 1];
  }
  return { groups, end };
}

function packRun(statements: Body, groups: readonly Group[]): ir.Statement[] {
  const sizeOf = (step: Step): number =>
    widthOf(step) || Number((step.count as ir.IntLiteral).value) * 8;
  const steps = groups.flatMap((group) => group.steps);
  const [first] = steps as [Step];
  const total = groups.reduce((sum, { bytes }) => sum + bytes, 0);
  const base = c.temporary("at", SIZE);
  const fields = steps.map(
    (step, index) =>
      `${index === 0 ? step.field : step.field.replace(/^.*\./, "")}:${sizeOf(step)}`,
  );
  const opening =
    first.kind === "Input"
      ? c.call(runtime.take, [
          c.integer(total),
          c.text(steps.length > 1 ? fields.join(" ") : first.field),
        ])
      : c.call(runtime.reserve, [c.integer(total), c.text(first.field)]);

  const moves = new Map<ir.Statement, Body>();
  let position = 0;
  for (const group of groups) {
    const start = position;
    const at = (bytes: number): Expression => offset(c.use(base), "+", c.integer(start + bytes));
    if (first.kind === "Input") loadGroup(group, at, moves);
    else moves.set(group.steps.at(-1) as Step, storeGroup(group, at));
    position += group.bytes;
  }
  let ahead = total * 8;
  const rest = statements.flatMap((node): Body => {
    if (!isStep(node)) return ["back" in node ? { ...node, back: node.back + ahead } : node];
    ahead -= sizeOf(node);
    return (moves.get(node) ?? []).map((move) => c.placed(move, node));
  });
  return [c.define(base, opening), ...rest];
}

/** Splits a group into words of 1, 2, 4 or 8 bytes, each with its place in the group's number. */
function wordsOf({ bytes, little }: Group): { start: number; bits: number; shift: Expression }[] {
  let start = 0;
  return [8, 4, 2, 1]
    .filter((size) => bytes & size)
    .map((size) => {
      start += size;
      return {
        start: start - size,
        bits: size * 8,
        shift: exactly(BigInt(8 * (little ? start - size : bytes - start))),
      };
    });
}

/** How far each step of a group is from the low end of its number. */
function shiftsOf({ steps, bytes, little }: Group): Expression[] {
  let used = 0;
  return steps.map((step) => {
    used += widthOf(step);
    return exactly(BigInt(little ? used - widthOf(step) : bytes * 8 - used));
  });
}

const union = (parts: readonly Expression[]): Expression =>
  parts.reduce((a, b) => arithmetic("|", a, b));

function loadGroup(
  group: Group,
  at: (bytes: number) => Expression,
  moves: Map<ir.Statement, Body>,
): void {
  const steps = group.steps as readonly ir.Input[];
  const [first] = steps as [ir.Input];
  if (first.count) {
    moves.set(first, [
      c.define(first.variable, c.call(runtime.view, [at(0), c.integer(group.bytes)])),
    ]);
    return;
  }
  let whole = union(
    wordsOf(group).map(({ start, bits, shift }) =>
      arithmetic("<<", c.call(word("load", bits, group.little), [at(start)]), shift),
    ),
  );
  const shared: ir.Statement[] = [];
  if (steps.length > 1) {
    const type = intType(group.bytes * 8);
    const variable = c.temporary("bits", type);
    shared.push(c.define(variable, assume(whole, type)));
    whole = c.use(variable);
  }
  shiftsOf(group).forEach((shift, index) => {
    const step = steps[index] as ir.Input;
    const value = convert(arithmetic(">>", whole, shift), step.variable.type as ir.IntType);
    moves.set(step, [...(index === 0 ? shared : []), c.define(step.variable, value)]);
  });
}

function storeGroup(group: Group, at: (bytes: number) => Expression): Body {
  const steps = group.steps as readonly ir.Output[];
  const shifts = shiftsOf(group);
  let whole = union(
    steps.map((step, index) => arithmetic("<<", unsigned(step), shifts[index] as Expression)),
  );
  const words = wordsOf(group);
  const shared: ir.Statement[] = [];
  if (words.length > 1) {
    const variable = c.temporary("bits", intType(group.bytes * 8));
    shared.push(c.define(variable, assume(whole, intType(group.bytes * 8))));
    whole = c.use(variable);
  }
  const stores = words.map(({ start, bits, shift }) => {
    const part = convert(arithmetic(">>", whole, shift), intType(bits));
    return c.run(c.call(word("store", bits, group.little), [at(start), part]));
  });
  return [...shared, ...stores];
}

function unsigned(step: ir.Output): Expression {
  return convert(step.value, intType(widthOf(step)));
}

/** A number by itself, in one piece of up to 32 bits or in two. */
function moveBits(step: Step, isAligned: boolean): Body {
  const out: ir.Statement[] = [];
  const keep = (name: string, value: Expression): Expression => {
    const variable = c.temporary(name, value.type);
    out.push(c.define(variable, value));
    return c.use(variable);
  };
  const bits = widthOf(step);
  let lsb = bits % 8 === 0 && isAligned ? step.little : step.lsb;
  if (bits % 8 === 0 && !isAligned && step.little !== step.lsb) {
    lsb = keep("lsb", { ...c.choose([[ALIGNED, step.little]], step.lsb), type: BOOL });
  }
  const field = c.text(step.field);
  const sizes = bits > 32 ? [bits - 32, 32] : [bits];
  const [head, low] = [exactly(BigInt(bits - 32)), exactly(32n)];
  if (step.kind === "Output") {
    const value = unsigned(step);
    const piece = (shift: Expression, size: number): Expression =>
      assume(convert(arithmetic(">>", value, shift), intType(size)), U32);
    const none = exactly(0n);
    sizes.forEach((size, index) => {
      const [ifLsb, ifMsb] = index === 0 ? [none, low] : [head, none];
      const part =
        bits > 32 ? c.choose([[lsb, piece(ifLsb, size)]], piece(ifMsb, size)) : piece(none, size);
      out.push(c.run(c.call(runtime.writeBits, [part, c.integer(size, U8), lsb, field])));
    });
    return out;
  }
  const [first, second] = sizes.map((size) =>
    assume(
      keep("bits", c.call(runtime.readBits, [c.integer(size, U8), lsb, field])),
      intType(size),
    ),
  ) as [Expression, Expression?];
  const type = step.variable.type as ir.IntType;
  const join = (high: Expression, shift: Expression, rest: Expression): Expression =>
    convert(arithmetic("|", arithmetic("<<", high, shift), rest), type);
  const value = second
    ? c.choose([[lsb, join(second, head, first)]], join(first, low, second))
    : convert(first, type);
  return [...out, c.define(step.variable, value)];
}

/** An Input's count is known to be a size. */
function moveBytes(step: Step, count: Expression, isAligned: boolean): Body {
  const field = c.text(step.field);
  const index = c.temporary("i", SIZE);
  const eachByte = (body: Body): ir.Statement => c.count(index, c.integer(0), count, body);
  if (step.kind === "Output") {
    const whole = [c.run(c.call(runtime.writeBytes, [step.value, field]))];
    const byte = assume(c.element(step.value, c.use(index)), U32);
    const shifted = eachByte([
      c.run(c.call(runtime.writeBits, [byte, c.integer(8, U8), step.lsb, field])),
    ]);
    return isAligned ? whole : [c.when(ALIGNED, whole, [shifted])];
  }
  const at = c.temporary("at", SIZE);
  const take = c.define(at, c.call(runtime.take, [count, field]));
  const view = c.call(runtime.view, [c.use(at), count]);
  if (isAligned) return [take, c.define(step.variable, view)];
  const [list, byte, frozen] = [
    c.temporary("shifted", listOf(U8)),
    c.temporary("byte", U32),
    c.temporary("bytes", view.type),
  ];
  const result = c.use(step.variable);
  const shifted = [
    c.assert(
      compare("<=", arithmetic("*", count, exactly(8n)), c.call(runtime.bitsLeft)),
      step.field,
      TRUNCATED,
    ),
    c.define(list, c.zero(list.type)),
    eachByte([
      c.define(byte, c.call(runtime.readBits, [c.integer(8, U8), step.lsb, field])),
      c.append(c.use(list), assume(c.use(byte), U8)),
    ]),
    c.define(frozen, c.call(runtime.toBytes, [c.use(list)])),
    c.store(result, c.use(frozen)),
  ];
  return [
    c.define(step.variable, c.zero(view.type)),
    c.when(ALIGNED, [take, c.store(result, view)], shifted),
  ];
}
