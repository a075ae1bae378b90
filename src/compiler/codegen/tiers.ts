// Lines up, for each kind of node, everything that may emit it.

import type * as ir from "../ir/nodes.ts";
import { isKind, SHAPES } from "../ir/shapes.ts";
import { fileError } from "../source/diagnostic.ts";
import { didYouMean, quote } from "../source/wording.ts";
import {
  type AnyBackend,
  type Context,
  lineageOf,
  pass,
  type Templates,
  type Wrappers,
} from "./backend.ts";
import { defaultHooks, defaultWrappers } from "./defaults.ts";
import type { Doc } from "./doc.ts";
import { GenerationError } from "./failure.ts";
import type { NamingRules } from "./names.ts";
import { loadTemplate } from "./template.ts";

export type Step = (node: ir.Node, cx: Context) => Doc | typeof pass;
type Rework = (output: Doc, node: ir.Node, cx: Context) => Doc | typeof pass;

export interface Tier {
  /** Names the tier in a trace. */
  readonly label: string;
  readonly run: Step;
}

export interface Plan {
  readonly tiers: readonly Tier[];
  readonly after: readonly Rework[];
  /** Types are shared among their uses, and so have no position. */
  readonly hasSpan: boolean;
}

export type Plans = ReadonlyMap<ir.Kind, Plan>;

const PLANS = new WeakMap<AnyBackend, Plans>();

export function plansFor(backend: AnyBackend, overrides: Templates = {}): Plans {
  if (Object.keys(overrides).length > 0) return planAll(lineageOf(backend), overrides);
  const plans = PLANS.get(backend) ?? planAll(lineageOf(backend), {});
  PLANS.set(backend, plans);
  return plans;
}

function planAll(lineage: readonly AnyBackend[], overrides: Templates): Plans {
  const kinds = Object.keys(SHAPES).filter(isKind);
  checkKeys(overrides, kinds);
  for (const { hooks, templates, before, after, wrappers } of lineage) {
    for (const table of [hooks, templates]) checkKeys(table, kinds);
    for (const table of [before, after]) checkKeys(table, [...kinds, "run"]);
    checkKeys(wrappers, Object.keys(defaultWrappers));
  }

  return new Map(
    kinds.map((kind) => {
      const template = (label: string, text: string | undefined): Tier[] =>
        text === undefined ? [] : tier(label, loadTemplate(kind, text));
      const main = [
        ...template("request template", overrides[kind]),
        ...lineage.flatMap(({ name, hooks, templates }) => [
          ...tier(`${name} hook`, hooks?.[kind]),
          ...template(`${name} template`, templates?.[kind]),
        ]),
        ...tier("default", defaultHooks[kind]),
      ];
      return [kind, surround(lineage, kind, main)];
    }),
  );
}

/** Puts the before and after hooks of a kind, or of the whole run, around its tiers. */
export function surround(lineage: readonly AnyBackend[], key: ir.Kind | "run", main: Tier[]): Plan {
  const before = lineage.flatMap((each) => tier(`${each.name} before`, each.before?.[key]));
  const after = lineage.flatMap((each) => (each.after?.[key] as Rework | undefined) ?? []);
  return { tiers: [...before, ...main], after: after.reverse(), hasSpan: !key.endsWith("Type") };
}

export function wrapperTiers(lineage: readonly AnyBackend[], part: keyof Wrappers): Tier[] {
  const own = lineage.flatMap((each) => tier(`${each.name} ${part}`, each.wrappers?.[part]));
  return [...own, ...tier(`default ${part}`, defaultWrappers[part])];
}

/** A back end adds to the rules of the one that it extends. */
export function namingOf(
  lineage: readonly AnyBackend[],
  flags: Readonly<Record<string, string>>,
): NamingRules {
  const rules = lineage
    .toReversed()
    .map(({ naming }) => (typeof naming === "function" ? naming(flags) : (naming ?? {})));
  const [reserved, library] = (["reserved", "library"] as const).map((list) =>
    rules.flatMap((each) => each[list] ?? []),
  );
  return Object.assign({}, ...rules, { reserved, library });
}

// Templates from a request, and back ends in JavaScript, have no type checker to say these things.

function checkKeys(table: object | undefined, known: readonly string[]): void {
  const unknown = Object.keys(table ?? {}).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const hint = didYouMean(unknown, known) ?? `there are ${known.join(", ")}`;
  const message = `there is nothing called ${quote(unknown)} to override; ${hint}`;
  throw new GenerationError(fileError("templates", "bad-template", message));
}

export function expectDoc(output: unknown, hook: string, { kind }: ir.Node, cx: Context): void {
  if (typeof output === "string" || output instanceof Object) return;
  cx.fail(`the ${hook} for ${kind} returned ${String(output)}, and not text`);
}

export function tier(label: string, hook: unknown): Tier[] {
  return hook ? [{ label, run: hook as Step }] : [];
}

export function rework({ after }: Plan, made: Doc, node: ir.Node, cx: Context): Doc {
  let output = made;
  for (const hook of after) {
    const reworked = hook(output, node, cx);
    if (reworked === pass) continue;
    expectDoc(reworked, "after hook", node, cx);
    output = reworked;
  }
  return output;
}
