// One compile of a .bgn file and its imports. Definitions are worked out on demand, so their order
// does not matter, and of an imported file only what is used is generated.

import { emptyProgram, variable } from "../ir/build.ts";
import * as c from "../ir/compose.ts";
import type * as ir from "../ir/nodes.ts";
import { dependencyOrder } from "../ir/passes/dependency-order.ts";
import { structureFormats } from "../ir/passes/structure.ts";
import { MIXED_PACKING } from "../ir/stream.ts";
import { structType } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import * as ast from "./ast.ts";
import { Body } from "./body.ts";
import { attempt, chainTooLong, Fault, MAX_CHAIN } from "./fault.ts";
import { declareCodec, instanceOf, lowerCodec, newInstance } from "./functions.ts";
import { layOut } from "./layout.ts";
import type {
  Binding,
  Direction,
  Fn,
  Format,
  FormatType,
  Instance,
  Layout,
  Member,
  Module,
  Operand,
  Type,
  Value,
} from "./model.ts";
import { asOrder } from "./order.ts";
import { addProperties, picker } from "./properties.ts";
import { forced, type Scope } from "./scope.ts";
import { type Survey, survey } from "./survey.ts";
import { checkTopLevel, declareTopLevel } from "./top-level.ts";
import { VOID } from "./types.ts";
import { isConstant } from "./values.ts";

export interface Options {
  readonly lenient: boolean;
  /** Whether the code records where each field lies. */
  readonly isTraced: boolean;
}

const MAX_TEXT = 200;
const DIRECTIONS = ["decode", "encode"] as const;
const ROLE_ORDER: readonly ir.Role[] = ["getter", "setter", "encode", "decode", "function"];

export class Compilation {
  readonly survey: Survey;
  readonly isTraced: boolean;
  readonly enums: ir.Enum[] = [];
  readonly functions: ir.FunctionDeclaration[] = [];
  /** How many have been met, reported or not. */
  faults = 0;
  /** Whether the code being lowered will be dropped. */
  isOnlyChecking = false;
  readonly #lenient: boolean;
  readonly #root: Module;
  readonly #formats: Format[] = [];
  readonly #globals: ir.Global[] = [];
  readonly #state: ir.Struct = {
    kind: "Struct",
    ...c.NOWHERE,
    name: "State",
    role: "state",
    fields: [],
    wire: [],
  };
  readonly #stateVariable = variable("state", structType(this.#state), "reference");
  readonly #initialState = new Map<ir.Field, ir.Expression>();
  readonly #hasState: boolean;
  readonly #inline = new Map<ast.Format, Map<Scope, FormatType>>();
  readonly #identities = new Map<object, number>();
  readonly #pickers = new Map<readonly Member[], ir.FunctionDeclaration>();
  readonly #unloweredPickers: (() => void)[] = [];
  #isStateSaved = false;
  #isQuiet = false;
  #depth = 0;

  constructor(modules: readonly Module[], { lenient, isTraced }: Options) {
    this.#root = modules.at(-1) as Module;
    this.#lenient = lenient;
    this.isTraced = isTraced;
    this.survey = survey(modules.map(({ statements }) => statements));
    this.#hasState = modules.some(({ statements }) =>
      statements.some(
        (node) => node.kind === "Field" || (node.kind === "Assign" && node.operator === ":="),
      ),
    );
    for (const module of modules) declareTopLevel(module, this);
  }

  /** Lowers all that the root file defines, and whatever that needs. */
  lower(): void {
    this.#lowerDefinitions(this.#root.scope.bindings.values());
    checkTopLevel(this.#root, this);
    // A nested format waits for the body around it, whose names it may use.
    for (let done = 0; done < this.#formats.length || this.#unloweredPickers.length > 0; ) {
      const format = this.#formats[done];
      if (!format) {
        this.#unloweredPickers.pop()?.();
        continue;
      }
      done++;
      const fault = attempt(() => this.#lowerFormat(format));
      if (fault instanceof Fault) this.report(fault, format.scope);
    }
  }

  #lowerFormat(format: Format): void {
    const layout = this.layoutOf(format);
    for (const direction of format.node.isState ? [] : DIRECTIONS) {
      const instance = this.codecOf(format, direction, undefined);
      if (!instance.isLowered) lowerCodec(format, direction, instance, undefined, this);
    }
    const isCodec = (name: string): boolean => name === "decode" || name === "encode";
    for (const { bindings } of layout.definitions.values()) {
      this.#lowerDefinitions(
        [...bindings].flatMap(([name, binding]) => (isCodec(name) ? [] : binding)),
      );
    }
    addProperties(format, this);
  }

  #lowerDefinitions(bindings: Iterable<Binding>): void {
    for (const each of bindings) {
      const binding = forced(each);
      if (binding?.kind === "faulty") this.report(binding.fault, this.#root.scope);
      if (binding?.kind !== "operand" || binding.operand.kind !== "function") continue;
      const { definition } = binding.operand;
      if (definition.instances.decode || definition.instances.encode) continue;
      const writes = ast.some(
        definition.node.body,
        (node) => node.kind === "Special" && node.name === "output",
      );
      const made = attempt(() =>
        this.instanceOf(definition, writes ? "encode" : "decode", undefined),
      );
      if (made instanceof Fault) this.report(made, definition.scope);
    }
  }

  /** `entry` may be `Name` or `module.Name`. */
  formatNamed(entry: string): Format | undefined {
    let found: Operand | undefined = { kind: "module", module: this.#root };
    for (const name of entry.split(".")) {
      const binding: Binding | undefined =
        found?.kind === "module" ? forced(found.module.scope.find(name)) : undefined;
      found = binding?.kind === "operand" ? binding.operand : undefined;
    }
    const format =
      found?.kind === "type" && found.type.kind === "format" ? found.type.format : undefined;
    return format?.node.isState ? undefined : format;
  }

  /** Call it only if nothing was reported. */
  program(entry: Format | undefined): ir.Program {
    const { reporter, scope } = this.#root;
    const structs = this.#formats.map(({ struct }) => struct);
    const hasState = this.#state.fields.length > 0 || this.#isStateSaved;
    const initial = c.structOf(
      this.#state,
      (field) => this.#initialState.get(field) as ir.Expression,
    );
    const program = structureFormats(
      {
        ...emptyProgram(reporter.source),
        language: "bgn",
        enums: this.enums,
        structs: dependencyOrder(hasState ? [...structs, this.#state] : structs),
        globals: this.#globals,
        functions: this.functions,
        state: hasState ? { variable: this.#stateVariable, initial } : null,
        entry: entry?.struct ?? null,
      },
      (at) =>
        this.report(new Fault({ code: "mixed-packing", message: MIXED_PACKING, at }, true), scope),
    );
    program.functions.sort((a, b) => ROLE_ORDER.indexOf(a.role) - ROLE_ORDER.indexOf(b.role));
    return program;
  }

  // Definitions

  addFormat(node: ast.Format, name: string, scope: Scope, isNested: boolean): FormatType {
    const struct: ir.Struct = {
      kind: "Struct",
      ...this.spanOf(node, scope),
      name,
      role: node.isState ? "state" : "format",
      fields: [],
      wire: [],
    };
    const format: Format = { node, struct, scope, isNested, isLaidOut: false, codecs: {} };
    this.#formats.push(format);
    return { kind: "format", format };
  }

  inlineFormat(node: ast.Format, scope: Scope, hint = "Inline"): FormatType {
    const byScope = this.#inline.get(node) ?? new Map<Scope, FormatType>();
    const type = byScope.get(scope) ?? this.addFormat(node, hint, scope.detached(), true);
    this.#inline.set(node, byScope.set(scope, type));
    return type;
  }

  /** While a format is being laid out, this gives what there is so far. */
  layoutOf(format: Format): Layout {
    return format.layout ?? this.deeper(format.node, () => this.#aloud(() => layOut(format, this)));
  }

  codecOf(format: Format, direction: Direction, caller: Body | undefined): Instance {
    const known = format.codecs[direction];
    if (known) return known;
    this.layoutOf(format);
    const instance = declareCodec(format, direction, this);
    format.codecs[direction] = instance;
    if (format.isNested && caller)
      this.#aloud(() => lowerCodec(format, direction, instance, caller, this));
    return instance;
  }

  instanceOf(definition: Fn, direction: Direction, caller: Body | undefined): Instance {
    return this.#aloud(() => instanceOf(definition, direction, caller, this));
  }

  pickerOf(members: readonly Member[]): ir.FunctionDeclaration {
    const known = this.#pickers.get(members);
    if (known) return known;
    const [declared, lower] = picker(members, this);
    this.#pickers.set(members, declared);
    this.#unloweredPickers.push(lower);
    this.functions.push(declared);
    return declared;
  }

  identify(thing: object): number {
    if (!this.#identities.has(thing)) this.#identities.set(thing, this.#identities.size);
    return this.#identities.get(thing) ?? 0;
  }

  /** The type of a variable that starts as `type`. A string's length is not part of it. */
  asHeldBy(name: string, type: Type, isText = false): Type {
    if (type.kind !== "array") return type;
    const changes = this.survey.changedArrays.has(name);
    return {
      ...type,
      element: changes ? this.asHeldBy(name, type.element) : type.element,
      changes,
      length: isText ? null : type.length,
    };
  }

  // Constants and state

  scratch(scope: Scope): Body {
    return new Body({
      unit: this,
      instance: newInstance("", c.NOWHERE, VOID),
      scope,
      direction: "decode",
      isTopLevel: true,
    });
  }

  evaluateAlone(node: ast.Expression, scope: Scope): Operand {
    return this.checking(() => this.scratch(scope).evaluate(node));
  }

  /** The value of an expression, if it is constant. Nothing is reported. */
  constant(node: ast.Expression, scope: Scope): Operand | undefined {
    const varies = (each: ast.AnyNode): boolean => {
      if (each.kind === "Call" && each.callee.kind === "Name" && each.callee.name === "sizeof")
        return false;
      if (each.kind === "Special") return each.name !== "config";
      const binding = each.kind === "Name" ? scope.find(each.name) : undefined;
      return (
        binding?.kind === "outer" ||
        (binding?.kind === "operand" && binding.operand.kind === "function")
      );
    };
    if (ast.some(node, varies)) return undefined;
    const body = this.scratch(scope);
    const found = attempt(() => this.quietly(() => this.checking(() => body.evaluate(node))));
    return found instanceof Fault || body.statements.length > 0 || !isConstant(found)
      ? undefined
      : found;
  }

  constantOrder(node: ast.Expression, scope: Scope): Value | undefined {
    const found = this.constant(node, scope);
    return found?.kind === "value" ? asOrder(found, node) : undefined;
  }

  /** A constant table is stored once. */
  named(given: Value, name: string): Value {
    if (given.code.kind !== "ArrayLiteral") return { ...given, isMutable: false };
    const table = variable(name, given.code.type, "global");
    this.#globals.push({ kind: "Global", ...c.NOWHERE, variable: table, initial: given.code });
    return { kind: "value", type: given.type, code: c.use(table) };
  }

  addToState(name: string, type: ir.Type, initial: ir.Expression): ir.Expression {
    const field: ir.Field = { kind: "Field", ...c.NOWHERE, name, type };
    this.#state.fields.push(field);
    this.#initialState.set(field, initial);
    return c.member(c.use(this.#stateVariable), field);
  }

  /** For a trial to save and restore, if there may turn out to be any. */
  sharedState(): ir.Variable | undefined {
    this.#isStateSaved ||= this.#hasState;
    return this.#hasState ? this.#stateVariable : undefined;
  }

  // Faults

  /** `always` is for a definition's fault, which is met only once. */
  report(fault: Fault, scope: Scope, always = false): void {
    this.faults++;
    if (fault.isKnown || (this.#isQuiet && !always)) return;
    fault.isKnown = true;
    const { finding, isDeferred } = fault;
    scope.module.reporter.report(
      isDeferred && this.#lenient ? { ...finding, severity: "warning" } : finding,
    );
  }

  warn(code: string, message: string, at: Span, scope: Scope): void {
    scope.module.reporter.report({ severity: "warning", code, message, at });
  }

  /** Reports a fault of `work` in the file of `scope`, which may not be the caller's, and passes it on. */
  reporting<T>(scope: Scope, work: () => T): T {
    const result = attempt(work);
    if (!(result instanceof Fault)) return result;
    this.report(result, scope);
    throw result;
  }

  quietly<T>(work: () => T): T {
    return this.#with(true, this.isOnlyChecking, work);
  }

  checking<T>(work: () => T): T {
    return this.#with(this.#isQuiet, true, work);
  }

  /** A definition is worked out once, for whoever first asks, and always in earnest. */
  #aloud<T>(work: () => T): T {
    return this.#with(false, false, work);
  }

  #with<T>(isQuiet: boolean, isOnlyChecking: boolean, work: () => T): T {
    const outer = [this.#isQuiet, this.isOnlyChecking] as const;
    [this.#isQuiet, this.isOnlyChecking] = [isQuiet, isOnlyChecking];
    try {
      return work();
    } finally {
      [this.#isQuiet, this.isOnlyChecking] = outer;
    }
  }

  deeper<T>(at: Span, work: () => T): T {
    if (this.#depth === MAX_CHAIN) chainTooLong(at);
    this.#depth++;
    try {
      return work();
    } finally {
      this.#depth--;
    }
  }

  // Source text

  /** The IR has one source, so what comes from an import has no position. */
  spanOf({ start, end }: Span, scope: Scope): Span {
    return scope.module.isRoot ? { start, end } : c.NOWHERE;
  }

  textOf({ start, end }: Span, scope: Scope): string {
    const text = scope.module.reporter.source.text.slice(start, Math.min(end, start + MAX_TEXT));
    return text.replace(/\s*(?:#[^"\n]*)?\n\s*/g, " ") + (end - start > MAX_TEXT ? "..." : "");
  }
}
