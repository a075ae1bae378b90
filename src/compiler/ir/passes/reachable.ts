// Removes what cannot run, which Zig refuses and C warns of.

import * as c from "../compose.ts";
import type * as ir from "../nodes.ts";

type Body = readonly ir.Statement[];

/** Whether control cannot reach the statement after this one. */
export function stops(node: ir.Statement | undefined): boolean {
  switch (node?.kind) {
    case "Return":
    case "Fail":
    case "Break":
    case "Continue":
      return true;
    case "If":
      return stops(node.otherwise.at(-1)) && node.arms.every(({ body }) => stops(body.at(-1)));
    case "Attempt":
      return stops(node.body.at(-1)) && stops(node.recovery.at(-1));
    case "While":
      return node.condition === c.TRUE && !breaks(node.body);
    default:
      return false;
  }
}

function breaks(body: Body): boolean {
  return body.some((node) => {
    if (node.kind === "If")
      return breaks(node.otherwise) || node.arms.some((arm) => breaks(arm.body));
    return node.kind === "Attempt"
      ? breaks(node.body) || breaks(node.recovery)
      : node.kind === "Break";
  });
}

/** Settles constant conditions, and drops `x = x` and what follows a statement that stops. */
export function reachable(body: Body): Body {
  const out: ir.Statement[] = [];
  for (const original of body) {
    for (const node of settled(c.mapBodies(original, reachable))) out.push(node);
    if (stops(out.at(-1))) break;
  }
  return out;
}

function settled(node: ir.Statement): Body {
  if (node.kind === "Assert" && node.condition.kind === "BoolLiteral") {
    return node.condition.value
      ? []
      : [c.placed(c.fail(node.field, node.message, node.back), node)];
  }
  if (node.kind === "While" && node.condition === c.FALSE) return [];
  if (node.kind === "Store" && c.isSame(node.target, node.value)) return [];
  if (node.kind !== "If") return [node];
  const certain = node.arms.findIndex(({ condition }) => condition === c.TRUE);
  const otherwise = node.arms[certain]?.body ?? node.otherwise;
  const arms = node.arms
    .slice(0, certain < 0 ? undefined : certain)
    .filter(({ condition }) => condition !== c.FALSE)
    .map(withoutRepeatedTest);
  while (otherwise.length === 0 && arms.at(-1)?.body.length === 0) arms.pop();
  const [only] = arms;
  if (!only) return otherwise;
  if (arms.length > 1 || only.body.length > 0) return [{ ...node, arms, otherwise }];
  return [c.placed(c.when(c.not(only.condition), otherwise), node)];
}

/** `if available(x):` is often followed by the check that x is there. */
function withoutRepeatedTest(arm: ir.If["arms"][number]): ir.If["arms"][number] {
  const [first] = arm.body;
  const isRepeated = first?.kind === "Assert" && c.isSame(first.condition, arm.condition);
  return isRepeated ? { ...arm, body: arm.body.slice(1) } : arm;
}
