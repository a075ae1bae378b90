// Runs a back end over a program.

import { emptyProgram, failureOf } from "../ir/build.ts";
import type * as ir from "../ir/nodes.ts";
import { locate, type Result } from "../source/diagnostic.ts";
import { SourceFile, type Span } from "../source/source-file.ts";
import {
  type AnyBackend,
  type Context,
  lineageOf,
  type MethodPlacement,
  pass,
  type Templates,
  type Wrappers,
} from "./backend.ts";
import { type Doc, flat, isEmpty, type Printed, print } from "./doc.ts";
import { GenerationError } from "./failure.ts";
import { settleFlags } from "./flags.ts";
import { type Named, Names } from "./names.ts";
import { isDelimited, usedParts } from "./text.ts";
import {
  expectDoc,
  namingOf,
  type Plan,
  type Plans,
  plansFor,
  rework,
  surround,
  type Tier,
  tier,
  wrapperTiers,
} from "./tiers.ts";

export interface TraceEntry {
  readonly depth: number;
  readonly kind: ir.Kind;
  readonly tier: string;
  readonly at: Span;
  readonly output: Doc;
}

export interface GenerateOptions {
  readonly flags?: Readonly<Record<string, string>> | undefined;
  /** These come before the back end's own hooks. */
  readonly templates?: Templates | undefined;
  /** Fills in the result's `origins`. */
  readonly map?: boolean;
  /** Lets a front end keep a function's body in memory only while `emit` runs. */
  readonly aroundFunction?: ((node: ir.FunctionDeclaration, emit: () => Doc) => Doc) | undefined;
  /** Called as each node is finished, so children come before their parent. */
  readonly trace?: ((entry: TraceEntry) => void) | undefined;
}

export function generate(
  program: ir.Program,
  backend: AnyBackend,
  options: GenerateOptions = {},
): Result<Printed> {
  try {
    return { value: new Generator(program, backend, options).run(), diagnostics: [] };
  } catch (error) {
    if (error instanceof GenerationError) return { diagnostics: [error.diagnostic] };
    throw error;
  }
}

const PLAIN: AnyBackend = { name: "plain" };

/** A type or an expression in the plain notation, for messages and diagrams. */
export function plain(node: ir.Type | ir.Expression, source = new SourceFile("", "")): string {
  return flat(new Generator(emptyProgram(source), PLAIN, {}).emit(node));
}

class Generator implements Context {
  readonly program: ir.Program;
  readonly state: unknown;
  readonly flags: Readonly<Record<string, string>>;
  readonly quote: (text: string) => string;
  readonly runtime: Doc[] = [];
  readonly methodPlacement: MethodPlacement;
  phase = "";
  #methods: Map<ir.Struct | null, ir.FunctionDeclaration[]> | undefined;
  readonly #lineage: readonly AnyBackend[];
  readonly #options: GenerateOptions;
  readonly #plans: Plans;
  readonly #wrappers: Partial<Record<keyof Wrappers, Tier[]>> = {};
  readonly #names: Names;
  readonly #indentation: string | undefined;
  /** The innermost node that has a position. */
  #at: Span;
  /** The hook that is running, which `fallback` continues from. */
  #tiers: readonly Tier[] = [];
  #tier = 0;
  #node: ir.Node | undefined;
  #depth = 0;

  constructor(given: ir.Program, backend: AnyBackend, options: GenerateOptions) {
    this.#lineage = lineageOf(backend);
    const program = this.#inherited("prepare")?.(given) ?? given;
    this.program = program;
    this.#at = program;
    // A copy of one fixed shape: callers' objects vary, and each new shape would deoptimise every hook.
    const { map = false, trace, aroundFunction } = options;
    this.#options = { map, trace, aroundFunction };
    this.#plans = plansFor(backend, options.templates);
    this.flags = settleFlags(backend, options.flags ?? {}, program.source.name);
    this.#names = new Names(program, namingOf(this.#lineage, this.flags));
    this.methodPlacement = this.#inherited("methods") ?? "after";
    this.#indentation = this.#inherited("indentation");
    this.quote = this.#inherited("quote") ?? ((text) => JSON.stringify(text));
    this.state = Object.assign({}, ...this.#lineage.toReversed().map((each) => each.state?.()));
  }

  run(): Printed {
    const everyPhase = (): Doc =>
      (this.#inherited("phases") ?? [""]).map((phase) => {
        this.phase = phase;
        return this.emit(this.program);
      });
    const plan = surround(this.#lineage, "run", tier("run", everyPhase));
    const output = this.#follow(plan, this.program);
    const parts = this.#inherited("runtime")?.(this as never);
    if (parts) this.runtime.push(usedParts(parts, flat(output)));
    return print(output, this.#indentation);
  }

  emit(node: ir.Node): Doc {
    const { kind } = node;
    const plan = this.#plans.get(kind) ?? this.fail("a hook tried to emit what is not a node");
    const outer = this.#at;
    // What a pass has made has no position. MC's own nodes all do, and looking is slow.
    if (plan.hasSpan && (!this.program.isStructured || (node as Span).end > 0))
      this.#at = node as Span;
    const output = kind === "Function" ? this.#emitFunction(plan, node) : this.#follow(plan, node);
    this.#at = outer;
    return output;
  }

  operand(node: ir.Expression): Doc {
    const output = this.emit(node);
    return isDelimited(output) ? output : ["(", output, ")"];
  }

  lines(statements: readonly ir.Statement[]): Doc[] {
    return statements.map((node) => this.emit(node)).filter((output) => !isEmpty(output));
  }

  methodsOf(struct: ir.Struct): readonly ir.FunctionDeclaration[] {
    if (!this.#methods) {
      this.#methods = new Map();
      for (const each of this.program.functions) {
        if (!this.#methods.get(each.owner)?.push(each)) this.#methods.set(each.owner, [each]);
      }
    }
    return this.#methods.get(struct) ?? [];
  }

  fallback(node: ir.Node): Doc {
    if (node.kind !== this.#node?.kind)
      this.fail("`fallback` takes a node of the running hook's kind");
    return this.#firstToAccept(this.#tiers, this.#tier + 1, node);
  }

  wrap<W extends keyof Wrappers>(part: W, node: Wrappers[W]): Doc {
    this.#wrappers[part] ??= wrapperTiers(this.#lineage, part);
    return this.#firstToAccept(this.#wrappers[part], 0, node);
  }

  name(named: Named): string {
    return this.#names.of(named);
  }

  fresh(hint: string): string {
    return this.#names.fresh(hint);
  }

  topLevelName(hint: string, purpose = ""): string {
    return this.#names.topLevel(hint, purpose);
  }

  located(doc: Doc): Doc {
    return this.#options.map && this.#at !== this.program ? { from: this.#at, doc } : doc;
  }

  failureOf(guard: ir.Guard): string {
    return failureOf(guard, this.program.source);
  }

  fail(message: string, at: Span = this.#at): never {
    throw new GenerationError(
      locate(this.program.source, { code: "cannot-generate", message, at }),
    );
  }

  #follow(plan: Plan, node: ir.Node): Doc {
    const made = this.#firstToAccept(plan.tiers, 0, node);
    return this.located(plan.after.length === 0 ? made : rework(plan, made, node, this));
  }

  #emitFunction(plan: Plan, node: ir.FunctionDeclaration): Doc {
    const { aroundFunction, map } = this.#options;
    const emit = (): Doc => {
      this.#names.enterFunction(node);
      const output = this.#follow(plan, node);
      this.#names.leaveFunction();
      // Printed now, its many pieces die young.
      const printed = print(output, this.#indentation);
      return map ? printed : printed.text;
    };
    return aroundFunction ? aroundFunction(node, emit) : emit();
  }

  #firstToAccept(tiers: readonly Tier[], from: number, node: ir.Node): Doc {
    const outerTiers = this.#tiers;
    const outerTier = this.#tier;
    const outerNode = this.#node;
    this.#tiers = tiers;
    this.#node = node;
    const depth = this.#depth++;
    for (let index = from; index < tiers.length; index++) {
      const { run, label } = tiers[index] as Tier;
      this.#tier = index;
      const output = run(node, this);
      if (output === pass) continue;
      if (typeof output !== "string") expectDoc(output, label, node, this);
      this.#tiers = outerTiers;
      this.#tier = outerTier;
      this.#node = outerNode;
      this.#depth = depth;
      this.#options.trace?.({ depth, kind: node.kind, tier: label, at: this.#at, output });
      return output;
    }
    return this.fail(`nothing can emit ${node.kind}`);
  }

  #inherited<K extends keyof AnyBackend>(setting: K): AnyBackend[K] | undefined {
    return this.#lineage.find((backend) => backend[setting] !== undefined)?.[setting];
  }
}
