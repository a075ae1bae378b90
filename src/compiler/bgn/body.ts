// One function or codec as it is being lowered, for one direction. The modules that lower each
// construct call each other through this.

import { variable } from "../ir/build.ts";
import * as c from "../ir/compose.ts";
import type * as ir from "../ir/nodes.ts";
import { io } from "../ir/stream.ts";
import { isAggregate, U8 } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import { quote } from "../source/wording.ts";
import * as ast from "./ast.ts";
import { lowerBranch } from "./branches.ts";
import { type Argument, callOf, captured, invoke } from "./calls.ts";
import type { Compilation } from "./compilation.ts";
import { owned } from "./conversions.ts";
import { definesAnything, hoist } from "./definitions.ts";
import { Emitter, type Staged } from "./emitter.ts";
import { evaluate, integerOf } from "./expressions.ts";
import { attempt, defer, Fault, reject } from "./fault.ts";
import { checkStillThere, membersOf } from "./members.ts";
import { readMerged } from "./merging.ts";
import type {
  Binding,
  Direction,
  Fn,
  Format,
  Instance,
  Knowledge,
  Layout,
  Operand,
  Shape,
  Value,
} from "./model.ts";
import { orderSetBy } from "./order.ts";
import { builtinType } from "./resolve-type.ts";
import { bind, forced, type Order, Scope } from "./scope.ts";
import { lowerStatement } from "./statements.ts";
import { BOOL, BYTE, isInteger, numberTypeNamed, shown, storageOf } from "./types.ts";
import { NO_VALUE, place, value } from "./values.ts";

export interface Setting {
  readonly unit: Compilation;
  readonly instance: Instance;
  readonly scope: Scope;
  readonly direction: Direction;
  readonly format?: Format | null;
  /** Present when the statements are the format's own, and so declare its members. */
  readonly layout?: Layout | undefined;
  readonly definitions?: Map<ast.Block, Scope>;
  /** The body that first calls this one, whose names it may capture. */
  readonly caller?: Body | undefined;
  readonly isTopLevel?: boolean;
}

const VAGUENESS: readonly Knowledge[] = ["always", "in a subrange", "never"];

function vaguer(a: Knowledge, b: Knowledge): Knowledge {
  return VAGUENESS.indexOf(a) > VAGUENESS.indexOf(b) ? a : b;
}

export class Body extends Emitter {
  readonly unit: Compilation;
  readonly instance: Instance;
  readonly direction: Direction;
  readonly format: Format | null;
  readonly layout: Layout | undefined;
  readonly isTopLevel: boolean;
  readonly isCodec: boolean;
  readonly title: string;
  scope: Scope;
  /** Null in a decoder that keeps its fields in locals, and builds its value at the end. */
  self: ir.Variable | null;
  readonly fieldLocals = new Map<ir.Field, ir.Expression>();
  /** The arms that are being lowered, whose variants are known to be present. */
  readonly openShapes = new Map<Shape, ir.Expression>();
  readonly returned: Value[] = [];
  /** The functions that it has called so far. */
  readonly invoked: Instance[] = [];
  /** What `continue` has to do first. */
  innermostLoop: (() => void) | undefined;
  readonly #definitions: Map<ast.Block, Scope>;
  readonly #caller: Body | undefined;
  /** Set while what is being evaluated may be beyond an encoder. */
  #knowledge: Knowledge | undefined;

  constructor(setting: Setting) {
    super(setting.unit.isTraced);
    const { declared } = setting.instance;
    this.unit = setting.unit;
    this.instance = setting.instance;
    this.scope = new Scope(setting.scope);
    this.direction = setting.direction;
    this.format = setting.format ?? null;
    this.layout = setting.layout;
    this.isTopLevel = setting.isTopLevel ?? false;
    this.isCodec = declared.role === "decode" || declared.role === "encode";
    this.title = this.format?.struct.name ?? declared.name;
    this.field = this.title;
    this.self = null;
    this.#definitions = setting.definitions ?? setting.layout?.definitions ?? new Map();
    this.#caller = setting.caller;
    if (declared.self) this.open(declared.self);
  }

  /** Makes `self` the place of the format's fields. */
  open(self: ir.Variable): void {
    this.self = self;
    if (this.format) this.openShapes.set(this.unit.layoutOf(this.format).shape, c.use(self));
  }

  get statements(): ir.Statement[] {
    return this.out;
  }

  // Statements

  /** An order that is set on some paths only has to be a variable. */
  declareOrders(block: ast.Block): void {
    const nested = new Set<Order>();
    for (const statement of block) {
      if (orderSetBy(statement) || statement.kind === "Field") continue;
      ast.each(statement, (node) => {
        const order = orderSetBy(node);
        if (order) nested.add(order.name);
      });
    }
    for (const name of nested) {
      const current = this.scope.find(name)
        ? this.setting(name)
        : name === "input.endian"
          ? c.FALSE
          : c.integer(2, U8);
      const kept = this.variable(current, name === "input.endian" ? "little" : "packing");
      this.scope.bindings.set(name, bind(place(current.type === U8 ? BYTE : BOOL, kept)));
    }
  }

  block(block: ast.Block, wantsValue: boolean): Value | null {
    return this.scoped(() => {
      // A definition must not see the variables of a body, which belong to one lowering of it.
      if (!this.#definitions.has(block) && definesAnything(block)) {
        this.#definitions.set(
          block,
          hoist(block, this.scope.detached(), this.format, this.unit).names,
        );
      }
      const known = this.#definitions.get(block);
      if (known) this.scope.include(known);
      let result: Value | null = null;
      block.forEach((node, index) => {
        result = this.statement(
          node,
          () => block.slice(index + 1),
          wantsValue && index === block.length - 1,
        );
      });
      return result;
    });
  }

  statement(
    node: ast.Statement,
    following = (): ast.Block => [],
    wantsValue = false,
  ): Value | null {
    const { at: outer, field } = this;
    this.at = this.unit.spanOf(node, this.scope);
    const [steps, result] = this.recover(
      () => lowerStatement(this, node, following, wantsValue),
      (fault) => {
        const name = ast.nameDeclaredBy(node);
        if (name) this.scope.define(name, { kind: "faulty", fault });
      },
    );
    this.addAll(steps);
    this.at = outer;
    this.field = field;
    return result;
  }

  /** Stages `work`. If it has a fault, that is reported and becomes a failure at run time. */
  recover<T>(work: () => T, onFault?: (fault: Fault) => void): Staged<T | null> {
    const { scope, innermostLoop } = this;
    const result = attempt(() => this.stage(work));
    if (!(result instanceof Fault)) return result;
    Object.assign(this, { scope, innermostLoop });
    this.unit.report(result, scope);
    onFault?.(result);
    return [[c.placed(c.fail(this.field, result.finding.message), this.at)], null];
  }

  /** A condition together with its statements, for where it may not run. */
  guarded(work: () => ir.Expression): ir.Expression {
    const [before, condition] = this.recover(work);
    return c.after(before, condition ?? c.FALSE);
  }

  within<T>(scope: Scope, work: () => T): T {
    const outer = this.scope;
    this.scope = scope;
    try {
      return work();
    } finally {
      this.scope = outer;
    }
  }

  scoped<T>(work: () => T): T {
    return this.within(new Scope(this.scope), work);
  }

  loop(advance: () => void, work: () => unknown): void {
    const outer = this.innermostLoop;
    this.innermostLoop = advance;
    work();
    this.innermostLoop = outer;
  }

  branch(node: ast.Branch, wantsValue: boolean): Value {
    return lowerBranch(this, node, wantsValue);
  }

  /** A struct from the locals that hold its fields, which are then gone. */
  assemble(struct: ir.Struct): ir.Expression {
    return c.structOf(struct, (field) => {
      const local = this.fieldLocals.get(field);
      this.fieldLocals.delete(field);
      return local ?? c.zero(field.type);
    });
  }

  finishCodec(): void {
    if (this.direction === "encode" || !this.format) this.add(c.leave());
    else this.add(c.leave(this.self ? c.use(this.self) : this.assemble(this.format.struct)));
  }

  // Expressions

  evaluate(node: ast.Expression): Operand {
    return evaluate(this, node);
  }

  value(node: ast.Expression): Value {
    return this.settle(evaluate(this, node), node);
  }

  integer(node: ast.Expression, role: string): ir.Expression {
    return integerOf(this, node, role);
  }

  condition(node: ast.Expression): ir.Expression {
    const { type, code } = this.value(node);
    const help = isInteger(type) ? "compare it, as in `x != 0`" : undefined;
    return type.kind === "bool"
      ? code
      : reject("type-mismatch", `a condition must be \`bool\`, not ${shown(type)}`, node, help);
  }

  settle(operand: Operand, at: Span): Value {
    if (operand.kind === "value") return operand;
    if (operand.kind === "merged") return readMerged(this, operand, at);
    if (operand.kind !== "range" || !operand.of)
      return defer("not-a-value", `a ${operand.kind} cannot be used as a value here`, at);
    const { of, low } = operand;
    const first = low?.code.kind === "IntLiteral" ? low.code.value : 0n;
    if (first >= 2n ** 64n)
      defer("enum-value-too-big", "this member does not fit the enum's wire type", at);
    return value(of, c.enumOf(c.integer(first, of.ir.declaration.base), of.ir));
  }

  /** A value that later statements cannot change. */
  snapshot(given: Value, name: string): Value {
    if (c.isConstant(given.code) || this.isFresh(given.code) || given.type.kind === "void")
      return given;
    return value(
      given.type,
      isAggregate(given.code.type) ? owned(this, given.code) : this.keep(given.code, name),
    );
  }

  mayAct(tree: unknown): boolean {
    return ast.some(tree, (node) => {
      if (node.kind === "Call")
        return (
          node.callee.kind !== "Name" ||
          !(numberTypeNamed(node.callee.name) || node.callee.name === "available")
        );
      return node.kind === "Branch" || (node.kind === "Assign" && node === tree);
    });
  }

  /** Keeps an operand from what evaluating `later` may do. */
  before<T extends Operand>(later: ast.Expression, operand: T): T | Value {
    return operand.kind === "value" && this.mayAct(ast.bare(later))
      ? this.snapshot(operand, "earlier")
      : operand;
  }

  call(node: ast.Call): Operand {
    return callOf(this, node);
  }

  invoke(definition: Fn, receiver: Value, args: readonly Argument[], at: Span): Value {
    return invoke(this, definition, receiver, args, at);
  }

  codecCall(format: Format, at: Span, receiver?: ir.Expression): ir.Expression {
    if (format.node.isState)
      defer(
        "no-wire-type",
        `${quote(format.struct.name)} is a state, and is never on the wire`,
        at,
      );
    const instance = this.unit.codecOf(format, this.direction, this);
    this.instance.writes = true;
    return c.call(
      instance.declared,
      captured(this, instance, at),
      receiver && this.remember(receiver, "value"),
    );
  }

  // Names

  /** What a name means when it is called: a field or a variable does not hide a type or a function. */
  callable(name: ast.Name): Operand | undefined {
    const type = builtinType(name);
    const binding = forced(this.scope.findDefinition(name.name, true));
    const isMethod = binding?.kind === "operand" && binding.operand.kind === "function";
    if (type && (!binding || isMethod)) return { kind: "type", type };
    return binding && this.#resolve(binding, name);
  }

  lookUp(name: ast.Name, scope = this.scope): Operand {
    const binding = forced(scope.find(name.name));
    const type = binding && !numberTypeNamed(name.name) ? undefined : builtinType(name);
    if (type && (!binding || (binding.kind === "operand" && binding.operand.kind === "function")))
      return { kind: "type", type };
    return this.#resolve(binding ?? scope.unknown(name), name);
  }

  setting(name: Order): ir.Expression {
    const at: ast.Name = { kind: "Name", ...this.at, name };
    return this.settle(this.lookUp(at), at).code;
  }

  #resolve(binding: Binding, name: ast.Name): Operand {
    switch (binding.kind) {
      case "operand":
        if (binding.knowledge && binding.knowledge !== "always")
          this.useWire(binding.knowledge, name.name);
        if (binding.isElement && binding.operand.kind === "value")
          checkStillThere(this, binding.operand.code);
        return binding.operand;
      case "fields":
        return binding.members[0]?.shape.format === this.format
          ? membersOf(this, binding.members)
          : this.#capture(name);
      case "lazy":
        return this.#resolve(binding.force(), name);
      case "computed":
        return invoke(this, binding.definition, undefined, [], name);
      case "state":
        return place(binding.type, binding.place());
      case "outer":
        return this.#capture(name);
      case "faulty":
        throw binding.fault;
    }
  }

  #capture(name: ast.Name): Value {
    const { captures, declared, isSealed } = this.instance;
    const known = captures.get(name.name);
    if (known) return known;
    const caller = this.#caller;
    if (!caller?.scope.find(name.name) || isSealed) {
      defer(
        "unknown-name",
        `${quote(name.name)} belongs to the body around this one, and has no value here`,
        name,
        "pass it down through a `state`",
      );
    }
    const [, { type }] = caller.stage(() => caller.settle(caller.lookUp(name), name));
    if (type.kind === "void") return NO_VALUE;
    const parameter = variable(name.name.replace("input.", ""), storageOf(type), "parameter");
    (declared.parameters as ir.Variable[]).push(parameter);
    const given = value(type, c.use(parameter));
    captures.set(name.name, given);
    return given;
  }

  textOf(at: Span): string {
    return this.unit.textOf(at, this.scope);
  }

  // What an encoder can know

  get mayBeUnknown(): boolean {
    return this.#knowledge !== undefined;
  }

  /** Notes a use of the wire. If an encoder cannot evaluate it, and nothing allows for that, it fails. */
  useWire(knowledge: Knowledge, what: string, failsByItself = false): void {
    this.instance.usesWire = true;
    if (this.direction === "decode" || knowledge === "always") return;
    if (this.#knowledge) this.#knowledge = vaguer(this.#knowledge, knowledge);
    else {
      this.instance.knowledge = vaguer(this.instance.knowledge, knowledge);
      if (!failsByItself) this.check(this.knows(knowledge), `${what} is not known while encoding`);
    }
  }

  tolerantly<T>(work: () => T): readonly [T, Knowledge] {
    const outer = this.#knowledge;
    this.#knowledge = "always";
    try {
      const result = work();
      return [result, this.#knowledge];
    } finally {
      this.#knowledge = outer;
    }
  }

  knows(knowledge: Knowledge): ir.Expression {
    return knowledge === "in a subrange" ? io.bounded : c.truth(knowledge === "always");
  }

  ifKnown(knowledge: Knowledge, work: () => ir.Expression): ir.Expression {
    const [before, code] = this.stage(work);
    return c.choose([[this.knows(knowledge), c.after(before, code)]], c.zero(code.type));
  }
}
