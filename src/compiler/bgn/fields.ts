// A field statement: its arguments, its window, its value, and where that is kept.

import * as c from "../ir/compose.ts";
import { assume } from "../ir/integers.ts";
import type * as ir from "../ir/nodes.ts";
import { SIZE } from "../ir/types.ts";
import { isOpen } from "./arrays.ts";
import type * as ast from "./ast.ts";
import type { Body } from "./body.ts";
import { implicitly } from "./conversions.ts";
import { attempt, defer, Fault, orThrow } from "./fault.ts";
import { argumentsOf, type FieldArguments } from "./field-arguments.ts";
import { heldAs, onWire } from "./layout.ts";
import { reachField } from "./members.ts";
import type { Member, NumberType, Operand, Type, Value } from "./model.ts";
import { comparison } from "./operators.ts";
import { resolveType } from "./resolve-type.ts";
import { bind } from "./scope.ts";
import type { Ending, Site } from "./steps.ts";
import { tailOf, takesInput, writtenType } from "./tails.ts";
import { isAlike, storageOf, wireSizeOf } from "./types.ts";
import { NO_VALUE, place, text, value } from "./values.ts";
import { decodeWithin, encodeWithin } from "./windows.ts";
import { moveBitsAsNumber, read, write } from "./wire.ts";

/** `following` gives the statements after it in its block. */
export function lowerField(body: Body, node: ast.Field, following: () => ast.Block): void {
  const name = node.name?.name ?? "unnamed";
  const member = orThrow(body.layout?.members.get(node));
  const args = argumentsOf(node);
  const written =
    member?.written ?? resolveType(node.type, { unit: body.unit, scope: body.scope, holder: name });
  const type = heldAs(written, args);
  body.field = `${body.title}.${name}`;
  body.useWire("always", name);
  for (const assignment of args.assignments) body.statement(assignment);
  const site = (): Site => ({
    at: node.type,
    name,
    wireType: args.wireType,
    ending: endingOf(body, written, args, following, node),
  });
  const move = (given?: ir.Expression): ir.Expression => {
    if (written !== type && written.kind === "array")
      return moveBitsAsNumber(body, written, type as NumberType, node.type, given);
    if (!given) return read(body, type, site());
    write(body, type, given, site());
    return given;
  };

  const traced = <T>(work: () => T): T =>
    member ? body.traced(member, work) : body.untraced(work);
  let code: ir.Expression;
  if (body.direction === "decode") {
    code = decodeWithin(body, args, () => traced(() => checked(body, type, args, move())));
    if (member) keepMember(body, member, code);
  } else {
    code = member?.field
      ? storedValue(body, member.shape, member.field)
      : impliedValue(body, type, args, node);
    checked(body, type, args, code);
    if (!args.source && !args.isPeeked) encodeWithin(body, args, () => traced(() => move(code)));
  }
  if (!node.name) return;
  const local =
    type.kind === "magic" ? text(type.bytes) : type.kind === "void" ? NO_VALUE : undefined;
  body.scope.define(
    node.name,
    member
      ? { kind: "fields", members: [member] }
      : bind(local ?? place(type, body.variable(code, name))),
  );
}

function keepMember(body: Body, { field, shape }: Member, code: ir.Expression): void {
  if (!field) return;
  const kept =
    field.type.kind === "BoxType"
      ? body.fresh(c.wrap(code, field.type, null), `boxed_${field.name}`)
      : code;
  if (body.self) body.add(c.store(reachField(body, shape, field).code, kept));
  else body.fieldLocals.set(field, body.variable(kept, field.name));
}

function storedValue(body: Body, shape: Member["shape"], field: ir.Field): ir.Expression {
  const { code } = reachField(body, shape, field);
  if (field.type.kind !== "BoxType") return code;
  body.check(c.holds(code, null), "is missing");
  return c.unwrap(code, null);
}

/** A field that is not stored can be written only if it has one possible value. */
function impliedValue(
  body: Body,
  type: Type,
  { values, isPeeked, source }: FieldArguments,
  at: ast.Field,
): ir.Expression {
  const [only, other] = values;
  const given = only && !other && type.kind !== "magic" ? fixedValue(body, only, type) : undefined;
  const code = given?.kind === "value" ? implicitly(body, given, type, at) : undefined;
  if (code || type.kind === "magic" || type.kind === "void") return code ?? c.FALSE;
  body.check(
    c.FALSE,
    isPeeked || source ? "cannot be read while encoding" : "is not stored, so it cannot be written",
  );
  return body.keep(c.zero(storageOf(type)), "unknown");
}

/** `Format(n)` stands for n. */
function fixedValue(body: Body, node: ast.Expression, type: Type): Operand {
  const callee =
    node.kind === "Call" && type.kind === "format"
      ? attempt(() => body.stage(() => body.evaluate(node.callee))[1])
      : undefined;
  const isWrapped =
    callee && !(callee instanceof Fault) && callee.kind === "type" && isAlike(callee.type, type);
  return body.evaluate((isWrapped && node.kind === "Call" && node.args[0]) || node);
}

/** In a test, `..` includes its end as `..=` does. */
function inWords(body: Body, node: ast.Expression): string {
  if (node.kind !== "Range") return body.textOf(node);
  const [low, high] = [node.low, node.high].map((end) => end && body.textOf(end));
  if (low && high) return `from ${low} to ${high}`;
  return low ? `at least ${low}` : high ? `at most ${high}` : "anything";
}

/** Holds a field to its fixed values. */
function checked(body: Body, type: Type, args: FieldArguments, code: ir.Expression): ir.Expression {
  const { values } = args;
  if (values.length === 0 || type.kind === "magic") return code;
  const wanted = values.map((each) => inWords(body, each)).join(" or ");
  const stated = `${body.field.replace(/^.*\./, "")} is ${wanted}`;
  const allowed = values.map((node) => ({ node, operand: fixedValue(body, node, type) }));
  const anyOf = (subject: Value, choices: typeof allowed): ir.Expression =>
    body.pure(
      c.logical(
        "||",
        choices.map(({ node, operand }) =>
          body.guarded(() => comparison(body, "==", subject, operand, node)),
        ),
      ),
    );
  const holds = (subject: Value, choices: typeof allowed): ir.Expression => {
    if (subject.type.kind !== "array") return anyOf(subject, choices);
    const { element } = subject.type;
    const isWhole = ({ operand }: (typeof allowed)[number]): boolean =>
      operand.kind === "value" && isAlike(operand.type, subject.type);
    const forElements = choices.filter((choice) => !isWhole(choice));
    const whole = anyOf(subject, choices.filter(isWhole));
    if (forElements.length === 0) return whole;
    const all = body.keep(c.TRUE, "allowed");
    body.repeat(c.lengthOf(subject.code), (index) => {
      const isAllowed = holds(
        value(element, c.element(subject.code, assume(index, SIZE))),
        forElements,
      );
      body.add(c.when(c.not(isAllowed), [c.store(all, c.FALSE)]));
    });
    return c.logical("||", [whole, all]);
  };
  const size = wireSizeOf(onWire(type, args));
  const back =
    body.direction === "decode" && size.isExact && !(args.wireType && type.kind === "int")
      ? size.least
      : 0;
  const subject = value(type, body.remember(code, "value"));
  const condition = holds(subject, allowed);
  body.add({ ...c.assert(condition, body.field, `must be ${wanted}`), back, stated });
  return subject.code;
}

function endingOf(
  body: Body,
  type: Type,
  args: FieldArguments,
  following: () => ast.Block,
  at: ast.Field,
): Ending | undefined {
  if (type.kind !== "array" || !isOpen(type)) return undefined;
  if (args.align) {
    const { least, isExact } = wireSizeOf(type.element);
    if (!isExact || least === 0 || type.element.kind !== "int")
      defer("open-array", "only `[..]u8` and `[..]u1` can be padding", at);
    return {
      kind: "alignment",
      bits: body.remember(body.integer(args.align, "an alignment"), "alignment"),
    };
  }
  if (args.window || args.source) return undefined;
  const later = following();
  const next = later.find(takesInput);
  if (!next) return undefined;
  const nextType = next.kind === "Field" ? attempt(() => writtenType(body, next)) : undefined;
  if (nextType && !(nextType instanceof Fault) && nextType.kind === "magic")
    return { kind: "magic", bytes: nextType.bytes };
  // An encoder has no need of the size, but the same constructs are faults in both directions.
  const tail = attempt(() => body.stage(() => body.tolerantly(() => tailOf(body, at, later))[0]));
  if (tail instanceof Fault) {
    const help = "give it a count or a subrange, or end it with magic bytes";
    defer(
      "open-array",
      "nothing tells where this array ends, as what follows has no known size",
      at.type,
      help,
    );
  }
  if (body.direction === "encode") return undefined;
  body.addAll(tail[0]);
  return { kind: "tail", bits: tail[1] };
}
