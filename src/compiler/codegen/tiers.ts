// Lines up, for each kind of node, everything that may emit it.

import type * as ir from "../ir/nodes.ts";
import { isKind, SHAPES } from "../ir/shapes.ts";
import { fileError } from "../source/diagnostic.ts";
import { didYouMean, quote } from "../source/wording.ts";
import { type AnyBackend, type Context, pass, type Templates } from "./backend.ts";
import { defaultHooks } from "./defaults.ts";
import type { Doc } from "./doc.ts";
import { GenerationError } from "./failure.ts";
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

export type Plans = Readonly<Partial<Record<ir.Kind, Plan>>>;

/** A back end, then the one that it extends, and so on. */
export function lineageOf(backend: AnyBackend): AnyBackend[] {
  return backend.extends ? [backend, ...lineageOf(backend.extends)] : [backend];
}

export function planAll(lineage: readonly AnyBackend[], overrides: Templates): Plans {
  const kinds = Object.keys(SHAPES).filter(isKind);
  const tables = lineage.flatMap(({ hooks, templates }) => [hooks, templates]);
  const unknown = [overrides, ...tables]
    .flatMap((table) => Object.keys(table ?? {}))
    .find((name) => !isKind(name));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, kinds) ?? `the kinds are ${kinds.join(", ")}`;
    const message = `there is no kind of node called ${quote(unknown)}; ${hint}`;
    throw new GenerationError(fileError("templates", "bad-template", message));
  }

  return Object.fromEntries(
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

export function tier(label: string, hook: unknown): Tier[] {
  return hook ? [{ label, run: hook as Step }] : [];
}

export function rework({ after }: Plan, made: Doc, node: ir.Node, cx: Context): Doc {
  let output = made;
  for (const hook of after) {
    const reworked = hook(output, node, cx);
    if (reworked !== pass) output = reworked;
  }
  return output;
}
