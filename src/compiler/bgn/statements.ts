// Checks statements and lowers them.

import * as c from "../ir/compose.ts";
import { compare, exactly } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { isAggregate } from "../ir/types.ts";
import * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { converted, implicitly, owned, zeroOf } from "./conversions.ts";
import { checkedIndex, indexInto } from "./expressions.ts";
import { defer, reject } from "./fault.ts";
import { lowerField } from "./fields.ts";
import { lowerFor, lowerForIn } from "./loops.ts";
import { declaredAs } from "./merging.ts";
import type { Merged, Operand, Type, Value } from "./model.ts";
import { binary } from "./operators.ts";
import { asOrder, orderSetBy } from "./order.ts";
import { mutable, pickVariant, withPlace } from "./places.ts";
import { bind } from "./scope.ts";
import { unknownSpecial } from "./specials.ts";
import { shown, storageOf } from "./types.ts";
import { exact, isConstant, NO_VALUE, place } from "./values.ts";

/** Gives the value of a statement that is an expression, if that is wanted. */
export function lowerStatement(
  body: Body,
  node: ast.Statement,
  following: () => ast.Block,
  wantsValue: boolean,
): Value | null {
  switch (node.kind) {
    case "Format":
    case "Enum":
    case "Fn":
      break;
    case "Field":
      lowerField(body, node, following);
      break;
    case "For":
      lowerFor(body, node);
      break;
    case "ForIn":
      lowerForIn(body, node);
      break;
    case "Return":
      lowerReturn(body, node.value, node);
      break;
    case "Break":
    case "Continue": {
      const advance =
        body.innermostLoop ??
        reject("outside-loop", `\`${node.kind.toLowerCase()}\` is not in a loop`, node);
      if (node.kind === "Continue") advance();
      body.add(node.kind === "Break" ? c.BREAK : c.CONTINUE);
      break;
    }
    case "Branch":
      return wantsValue && yields(node)
        ? body.branch(node, true)
        : (body.branch(node, false), null);
    default: {
      if (ast.isMetadata(node)) break;
      if (node.kind === "Assign") lowerAssignment(body, node);
      else if (ast.isAssertion(node)) lowerAssertion(body, node);
      else if (wantsValue && !ast.isWildcard(node)) {
        const result = body.value(node);
        return result.type.kind === "void" ? null : result;
      } else body.evaluate(node);
    }
  }
  return null;
}

function yields({ arms }: ast.Branch): boolean {
  return arms.some(({ body }) => {
    const last = body.at(-1) as ast.Statement;
    if (last.kind === "Branch") return yields(last);
    return (
      !ast.isAssertion(last) &&
      !["Assign", "Field", "Return", "Range", "For", "ForIn", "Break", "Continue"].includes(
        last.kind,
      )
    );
  });
}

function lowerAssertion(body: Body, node: ast.Binary): void {
  const [[before, condition], knowledge] = body.tolerantly(() =>
    body.stage(() => body.condition(node)),
  );
  const stated = body.textOf(node);
  const { result } = body.instance;
  const [steps] = body.stage(() => {
    body.addAll(before);
    if (body.isCodec || !result || result.kind === "void") {
      body.add({ ...c.assert(condition, blame(body, node), `${stated} does not hold`), stated });
    } else
      body.add(
        c.when(c.not(condition), body.stage(() => body.add(c.leave(zeroOf(body, result))))[0]),
      );
  });
  if (knowledge === "always") body.addAll(steps);
  else body.add(c.when(body.knows(knowledge), steps));
}

function lowerReturn(body: Body, node: ast.Expression | null, at: ast.Statement): void {
  const given = node ? body.value(node) : NO_VALUE;
  if (body.isTopLevel) return;
  if (body.isCodec) return body.finishCodec();
  body.returned.push(given);
  const type = body.instance.result;
  if (!type) return body.add(c.leave());
  if (type.kind === "void" && given.type.kind === "void") return body.add(c.leave());
  const code =
    implicitly(body, given, type, at) ??
    defer("no-conversion", `${shown(given.type)} cannot be returned as ${shown(type)}`, node ?? at);
  body.add(c.leave(owned(body, code)));
}

function lowerAssignment(body: Body, node: ast.Assign): void {
  const order = orderSetBy(node);
  if (order) return setOrder(body, order.name, asOrder(body.value(order.value), order.value));
  const path = ast.specialPath(node.target);
  if (path) unknownSpecial(path, node.target);
  if (ast.isDefinition(node)) return define(body, node.target, node.value, node.operator === ":=");
  if (node.operator.endsWith(":="))
    reject("bad-target", `only a name can be defined with \`${node.operator}\``, node.target);

  const target = ast.bare(node.target);
  if (target.kind !== "Name" && target.kind !== "Member" && target.kind !== "Index")
    reject("bad-target", "this cannot be assigned", target);
  const operand = body.before(target, body.value(node.value));
  if (node.operator !== "=") {
    const operator = node.operator.slice(0, -1) as ir.Arithmetic;
    const update = (found: Operand): Value =>
      assign(body, found, (old) => binary(body, operator, old, operand, node), node);
    return void withPlace(body, target, update);
  }
  // The value may lie in a variant that is about to be replaced.
  let saved: Value | undefined;
  const prepare = (merged: Merged, at: ast.Expression): Merged => {
    saved ??= body.snapshot(operand, "assigned");
    pickVariant(body, merged);
    return at === target ? declaredAs(merged, operand.type) : merged;
  };
  const given = (): Value => saved ?? operand;
  if (target.kind === "Index") {
    const store = (array: Operand): Value =>
      storeElement(body, body.settle(array, target.array), target, given(), node);
    withPlace(body, target.array, store, prepare);
  } else withPlace(body, target, (found) => assign(body, found, given, node), prepare);
}

function assign(body: Body, found: Operand, next: (old: Value) => Value, node: ast.Assign): Value {
  const destination = found.kind === "value" ? found : NO_VALUE;
  const given = next(destination);
  const { code } = mutable(body, destination, ast.bare(node.target));
  body.add(c.store(code, storable(body, given, destination.type, node)));
  return NO_VALUE;
}

function storable(body: Body, given: Value, type: Type, at: ast.Assign): ir.Expression {
  return owned(body, converted(body, given, type, at.value, "the value assigned"));
}

/** Storing just past the end appends. */
function storeElement(
  body: Body,
  array: Value,
  target: ast.Index,
  given: Value,
  node: ast.Assign,
): Value {
  const { type, code } = mutable(body, array, target.array);
  if (type.kind !== "array")
    reject("type-mismatch", `${shown(type)} is not an array`, target.array);
  if (code.type.kind === "BytesType")
    defer(
      "immutable-bytes",
      "these bytes cannot be changed in place",
      target.array,
      "copy them with `:=`, change the copy, and assign that",
    );
  const item = body.remember(storable(body, given, type.element, node), "item");
  const { index: at } = target;
  const canGrow = code.type.kind === "ListType" && type.length === null;
  if (
    canGrow &&
    at.kind === "Member" &&
    at.member.name === "length" &&
    body.textOf(at.object) === body.textOf(target.array)
  ) {
    body.add(c.append(code, item));
    return NO_VALUE;
  }
  const index = indexInto(body, code, at);
  const [replace] = body.stage(() =>
    body.add(c.store(c.element(code, checkedIndex(body, code, index)), item)),
  );
  body.add(
    c.when(
      canGrow ? compare("==", index, c.lengthOf(code)) : c.FALSE,
      [c.append(code, item)],
      replace,
    ),
  );
  return NO_VALUE;
}

function define(body: Body, name: ast.Name, node: ast.Expression, isMutable: boolean): void {
  // What an encoder cannot know may be named, and then so is the name unknown.
  const reads = ast.some(
    node,
    (each) => each.kind === "Member" && ast.specialPath(each) === "input.get",
  );
  const [found, knowledge] =
    isMutable || reads
      ? [body.evaluate(node), "always" as const]
      : body.tolerantly(() => body.evaluate(node));
  body.scope.define(name, {
    kind: "operand",
    operand: named(body, found, name, isMutable),
    knowledge,
  });
}

function named(body: Body, found: Operand, name: ast.Name, isMutable: boolean): Operand {
  if (found.kind === "range") {
    const [low, high] = [found.low, found.high].map((end) => end && body.snapshot(end, name.name));
    return { ...found, low: low ?? null, high: high ?? null };
  }
  if (found.kind !== "value" && found.kind !== "merged") return found;
  const given = body.settle(found, name);
  if (given.type.kind === "void") reject("type-mismatch", "this has no value to name", name);
  if (!isMutable) {
    if (isConstant(given)) return body.unit.named(given, name.name);
    return {
      kind: "value",
      type: given.type,
      code: body.variable(owned(body, exact(given)), name.name, true),
    };
  }
  const type = body.unit.asHeldBy(name.name, given.type, given.code.kind === "BytesLiteral");
  const code = owned(body, converted(body, given, type, name, "the value"));
  return place(
    type,
    body.variable(isAggregate(code.type) ? code : { ...code, type: storageOf(type) }, name.name),
  );
}

function setOrder(body: Body, name: string, setting: Value): void {
  const current = body.scope.find(name);
  const variable =
    current?.kind === "operand" && current.operand.kind === "value" && current.operand.isMutable
      ? current.operand.code
      : undefined;
  if (!variable)
    return void body.scope.bindings.set(
      name,
      bind(body.snapshot(setting, name === "input.endian" ? "little" : "lsb")),
    );
  const as = (number: bigint): ir.Expression => ({ ...exactly(number), type: variable.type });
  body.add(
    c.store(
      variable,
      variable.type.kind === "BoolType" ? setting.code : c.choose([[setting.code, as(1n)]], as(0n)),
    ),
  );
}

/** The field that a false assertion is about: the first that it names. */
function blame(body: Body, assertion: ast.Expression): string {
  let found = "";
  ast.some(assertion, (node) => {
    if (node.kind === "Name" && body.scope.find(node.name)?.kind === "fields") found = node.name;
    return found !== "";
  });
  return found ? `${body.title}.${found}` : body.title;
}
