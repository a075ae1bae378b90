// A getter and a setter for each merged field.

import { variable } from "../ir/build.ts";
import * as c from "../ir/compose.ts";
import { compare, convert } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { sameType, structType } from "../ir/types.ts";
import type * as ast from "./ast.ts";
import { Body } from "./body.ts";
import { conditionsOf } from "./branches.ts";
import type { Compilation } from "./compilation.ts";
import { commonType, converted, owned } from "./conversions.ts";
import { newInstance, selfOf } from "./functions.ts";
import { isDefault } from "./layout.ts";
import { membersOf, reachField } from "./members.ts";
import type { Format, Member, Shape, Type, Value } from "./model.ts";
import { BOOL, isInteger, isRelated, nameOf, storageOf } from "./types.ts";
import { value } from "./values.ts";

export function addProperties(format: Format, unit: Compilation): void {
  for (const [name, all] of unit.layoutOf(format).shape.names) {
    const members = all.filter(({ shape, field }) => shape.parent && field);
    const groups = byType(members);
    for (const [type, group] of groups) {
      const full =
        groups.length > 1 ? `${name}_${nameOf(type).replace(/\[\d*\]/g, "array_")}` : name;
      unit.functions.push(
        getter(`get_${full}`, type, group, unit),
        setter(`set_${full}`, type, group, unit),
      );
    }
  }
}

/** Declarations of unrelated types get a property each. */
function byType(members: readonly Member[]): [Type, Member[]][] {
  const groups: Member[][] = [];
  for (const member of members) {
    const group = groups.find(([first]) => first && isRelated(first.type, member.type));
    if (group) group.push(member);
    else groups.push([member]);
  }
  return groups.map((group) => [
    commonType(group.map(({ type }) => value(type, c.FALSE))) as Type,
    group,
  ]);
}

function open(
  name: string,
  result: Type,
  [first]: readonly Member[],
  details: Partial<ir.FunctionDeclaration>,
  unit: Compilation,
): Body {
  const {
    shape: { format },
    node,
  } = first as Member;
  const instance = newInstance(name, unit.spanOf(node, format.scope), result, {
    ...selfOf(format),
    ...details,
  });
  const body = new Body({ unit, instance, scope: format.scope, direction: "encode", format });
  instance.declared.statements = body.statements;
  return body;
}

function getter(
  name: string,
  type: Type,
  members: readonly Member[],
  unit: Compilation,
): ir.FunctionDeclaration {
  const result: ir.Type = { kind: "OptionalType", element: storageOf(type) };
  const body = open(name, type, members, { role: "getter", result }, unit);
  const found = membersOf(body, members);
  for (const option of found.kind === "merged" ? found.options : []) {
    const [before, code] = body.stage(() => converted(body, option.value, type, c.NOWHERE, name));
    body.add(c.when(option.present, [...before, c.leave(c.wrap(code, result, null))]));
  }
  body.add(c.leave(c.zero(result)));
  return body.instance.declared;
}

function setter(
  name: string,
  type: Type,
  members: readonly Member[],
  unit: Compilation,
): ir.FunctionDeclaration {
  const parameter = variable("value", storageOf(type), "parameter");
  const body = open(name, BOOL, members, { role: "setter", parameters: [parameter] }, unit);
  const given = value(type, c.use(parameter));
  inSelectedVariant(body, members, (member, prepare) => assign(body, member, given, prepare));
  return body.instance.declared;
}

/** The method that an assignment calls first, and the way to lower it once its format has been. */
export function picker(
  members: readonly Member[],
  unit: Compilation,
): [declared: ir.FunctionDeclaration, lower: () => void] {
  const body = open(`pick_${members[0]?.node.name?.name}`, BOOL, members, {}, unit);
  const makePresent = ({ shape, field }: Member, prepare: readonly ir.Statement[]): void => {
    body.addAll(prepare);
    if (field?.type.kind === "BoxType") {
      const { code } = reachField(body, shape, field);
      const empty = c.wrap(c.zero(field.type.element), field.type, null);
      const [fill] = body.stage(() => body.add(c.store(code, body.fresh(empty, "boxed"))));
      body.add(c.when(c.not(c.holds(code, null)), fill));
    }
    body.add(c.leave(c.TRUE));
  };
  return [body.instance.declared, () => inSelectedVariant(body, members, makePresent)];
}

/** Finds the declaration that the conditions select, or returns false. `prepare` makes it present. */
function inSelectedVariant(
  body: Body,
  members: readonly Member[],
  use: (member: Member, prepare: readonly ir.Statement[]) => void,
): void {
  const { unit } = body;
  const descend = (
    shape: Shape,
    inside: readonly Member[],
    prepare: readonly ir.Statement[],
  ): void => {
    const own = inside.find((member) => member.shape === shape);
    if (own) return use(own, prepare);
    const armOf = (inner: Shape): Shape =>
      inner.parent?.branch.shape === shape ? inner : armOf(inner.parent?.branch.shape as Shape);
    const byArm = new Map<Shape, Member[]>();
    for (const member of inside)
      byArm.set(armOf(member.shape), [...(byArm.get(armOf(member.shape)) ?? []), member]);
    const branch = byArm.keys().next().value?.parent?.branch;
    if (!branch) return;
    // The inner conditions may read the fields of this variant.
    body.addAll(prepare);
    const union = reachField(body, shape, branch.field).code;
    body.instance.usesWire = false;
    const hasDefault =
      byArm.has(branch.arms.at(-1) as Shape) && isDefault(branch.node.arms.at(-1) as ast.Arm);
    const indices = branch.arms.flatMap((arm, index) =>
      isSwitch(branch.node) && !(arm && byArm.has(arm)) && !hasDefault ? [] : index,
    );
    const node = {
      ...branch.node,
      arms: indices.map((index) => branch.node.arms[index] as ast.Arm),
    };
    const faults = unit.faults;
    const [before, computed] = unit.quietly(() =>
      body.recover(() => body.within(branch.scope, () => conditionsOf(body, node))),
    );
    const isComputable =
      computed && unit.faults === faults && !body.instance.usesWire && !branch.node.isTrial;
    if (isComputable) body.addAll(before);
    const arms = indices.map((each, index) => {
      const arm = branch.arms[each];
      const variant = arm?.parent?.variant ?? null;
      const isPresent = variant ? c.holds(union, variant) : c.FALSE;
      const here = arm && byArm.get(arm);
      const [steps] = body.stage(() => {
        if (!here) return;
        body.openShapes.set(arm, c.unwrap(union, variant));
        const choose = c.when(c.not(isPresent), [
          c.store(union, c.wrap(c.zero(structType(arm.struct)), union.type, variant)),
        ]);
        descend(arm, here, isComputable ? [choose] : []);
        body.openShapes.delete(arm);
      });
      return {
        condition: isComputable ? (computed[index] as ir.Expression) : isPresent,
        body: steps,
      };
    });
    body.add(c.branch(withoutIdleArms(arms, !isComputable || isDisjoint(arms))));
  };
  descend(unit.layoutOf(body.format as Format).shape, members, []);
  body.add(c.leave(c.FALSE));
}

const SWITCHES = new WeakMap<ast.Branch, boolean>();

/** Whether it is a `match` on distinct numbers or members, so that no arm depends on those before it. */
function isSwitch(node: ast.Branch): boolean {
  if (!SWITCHES.has(node)) {
    const patterns = node.arms.flatMap((arm) => (isDefault(arm) ? [] : arm.tests));
    const keys = patterns.map((each) =>
      each.kind === "Int" ? each.value : each.kind === "Member" ? each.member.name : undefined,
    );
    SWITCHES.set(
      node,
      node.subject !== null && !keys.includes(undefined) && new Set(keys).size === keys.length,
    );
  }
  return SWITCHES.get(node) ?? false;
}

/** Whether each arm tests one subject for a different constant, so that their order does not matter. */
function isDisjoint(arms: ir.If["arms"]): boolean {
  const last = arms.findLastIndex(({ body }) => body.length > 0);
  const constants = arms.slice(0, last + 1).map(({ condition }) => {
    const right =
      condition.kind === "Binary" && condition.operator === "=="
        ? c.numberOf(condition.right)
        : undefined;
    const first = arms[0]?.condition;
    const isSameSubject =
      condition.kind === "Binary" && first?.kind === "Binary" && condition.left === first.left;
    return isSameSubject && right?.kind === "IntLiteral" ? right.value : undefined;
  });
  return !constants.includes(undefined) && new Set(constants).size === constants.length;
}

/** An arm that lacks the field is dropped, or refuses if it has to shield those after it. */
function withoutIdleArms(arms: ir.If["arms"], mayDrop: boolean): ir.If["arms"] {
  if (mayDrop) return arms.filter(({ body }) => body.length > 0);
  const last = arms.findLastIndex(({ body }) => body.length > 0);
  return arms.map((arm, index) =>
    index < last && arm.body.length === 0 ? { ...arm, body: [c.leave(c.FALSE)] } : arm,
  );
}

function assign(
  body: Body,
  { shape, field, type }: Member,
  given: Value,
  prepare: readonly ir.Statement[],
): void {
  const stored = (field as ir.Field).type;
  const refuseUnless = (fits: ir.Expression): void =>
    body.add(c.when(c.not(fits), [c.leave(c.FALSE)]));
  let source = given;
  if (isInteger(type) && !sameType(stored, given.code.type))
    refuseUnless(compare("==", given.code, convert(given.code, stored as ir.IntType)));
  if (type.kind === "array" && type.length !== null && given.type.kind === "array") {
    refuseUnless(compare("==", c.lengthOf(given.code), c.integer(type.length)));
    source = value({ ...given.type, length: type.length }, given.code);
  }
  let code = owned(body, converted(body, source, type, c.NOWHERE, "the value"));
  if (stored.kind === "BoxType") code = body.fresh(c.wrap(code, stored, null), "boxed");
  body.addAll([
    ...prepare,
    c.store(reachField(body, shape, field as ir.Field).code, code),
    c.leave(c.TRUE),
  ]);
}
