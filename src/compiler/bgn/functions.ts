// Lowers whole functions: those of the source, and each format's decoder and encoder.

import { declareFunction, variable } from "../ir/build.ts";
import * as c from "../ir/compose.ts";
import type * as ir from "../ir/nodes.ts";
import { VOID as IR_VOID, structType } from "../ir/types.ts";
import type { Span } from "../source/source-file.ts";
import * as ast from "./ast.ts";
import { Body } from "./body.ts";
import type { Compilation } from "./compilation.ts";
import { commonType, zeroOf } from "./conversions.ts";
import { reject } from "./fault.ts";
import type { Direction, Fn, Format, Instance, Layout, Type } from "./model.ts";
import { resolveType } from "./resolve-type.ts";
import { bind } from "./scope.ts";
import { checkFit } from "./steps.ts";
import { storageOf, VOID } from "./types.ts";
import { NO_VALUE, place } from "./values.ts";

export function newInstance(
  name: string,
  at: Span,
  result: Type | null,
  details: Partial<ir.FunctionDeclaration> = {},
  parameters: readonly Type[] = [],
): Instance {
  const plain = declareFunction(
    { name, start: at.start, end: at.end },
    "exported",
    [],
    result ? storageOf(result) : IR_VOID,
  );
  return {
    declared: { ...plain, statements: [], ...details },
    parameters,
    result,
    captures: new Map(),
    isLowered: false,
    isSealed: false,
    usesWire: false,
    writes: false,
    changesSelf: false,
    knowledge: "always",
  };
}

export function selfOf(format: Format | null): Pick<ir.FunctionDeclaration, "owner" | "self"> {
  return {
    owner: format?.struct ?? null,
    self: format && variable("self", structType(format.struct), "reference"),
  };
}

/** A function that never touches the wire serves both directions. */
export function instanceOf(
  definition: Fn,
  direction: Direction,
  caller: Body | undefined,
  unit: Compilation,
): Instance {
  const { instances, node, scope, owner } = definition;
  const other = instances[direction === "decode" ? "encode" : "decode"];
  const known = instances[direction] ?? (other?.isLowered && !other.usesWire ? other : undefined);
  if (known) return known;

  const typeOf = (type: ast.Type, holder?: string): Type => {
    const resolved = resolveType(type, { unit, scope, holder });
    if (resolved.kind === "format") unit.layoutOf(resolved.format);
    return resolved;
  };
  const types = unit.reporting(scope, () =>
    node.parameters.map(({ name, type }) => typeOf(type, name?.name)),
  );
  const lower = (result: Type | null): [Instance, Body] => {
    const parameters = types.map((type, index) =>
      type.kind === "void"
        ? null
        : variable(node.parameters[index]?.name?.name ?? "unnamed", storageOf(type), "parameter"),
    );
    const instance = newInstance(
      node.name.name,
      unit.spanOf(node, scope),
      result,
      { ...selfOf(owner), parameters: parameters.filter((each) => each !== null) },
      types,
    );
    instances[direction] = instance;
    const body = new Body({
      unit,
      instance,
      scope,
      direction,
      format: owner,
      definitions: definition.definitions,
      caller,
    });
    node.parameters.forEach(({ name }, index) => {
      const parameter = parameters[index];
      if (name)
        body.scope.define(
          name,
          bind(parameter ? place(types[index] as Type, c.use(parameter)) : NO_VALUE),
        );
    });
    unit.deeper(node, () => {
      body.declareOrders(node.body);
      body.block(node.body, false);
    });
    return [instance, body];
  };

  const returnsValue = ast.some(node.body, (each) => each.kind === "Return" && each.value !== null);
  const declaredResult =
    node.result && unit.reporting(scope, () => typeOf(node.result as ast.Type));
  let result = declaredResult ?? other?.result ?? (returnsValue ? null : VOID);
  if (!result) {
    // A first pass, whose code is dropped, finds what is returned.
    const { returned } = unit.quietly(() => lower(null)[1]);
    delete instances[direction];
    result =
      returned.length === 0
        ? VOID
        : unit.reporting(
            scope,
            () =>
              commonType(returned) ??
              reject("type-mismatch", "this function returns unrelated types", node.name),
          );
  }
  const [instance, body] = lower(result);
  if (result.kind !== "void")
    body.add(c.fail(body.title, `${node.name.name} ends without a result`));
  instance.declared.statements = body.statements;
  instance.isLowered = true;
  if (other?.usesWire) {
    other.declared.name = `${node.name.name}_${direction === "encode" ? "decoding" : "encoding"}`;
    instance.declared.name = `${node.name.name}_${direction === "encode" ? "encoding" : "decoding"}`;
  }
  unit.functions.push(instance.declared);
  return instance;
}

export function declareCodec(format: Format, direction: Direction, unit: Compilation): Instance {
  const isDecoder = direction === "decode";
  const { owner, self } = selfOf(format);
  const details = { role: direction, owner, self: isDecoder ? null : self };
  const at = unit.spanOf(format.node, format.scope);
  const instance = newInstance(
    isDecoder ? "read" : "write",
    at,
    isDecoder ? { kind: "format", format } : VOID,
    details,
  );
  instance.usesWire = true;
  unit.functions.push(instance.declared);
  return instance;
}

export function lowerCodec(
  format: Format,
  direction: Direction,
  instance: Instance,
  caller: Body | undefined,
  unit: Compilation,
): void {
  const layout = unit.layoutOf(format);
  const custom = layout.methods.get(direction);
  const statements = custom?.node.body ?? format.node.body;
  const common = { unit, instance, direction, format, caller };
  const body = new Body(
    custom
      ? { ...common, scope: custom.scope, definitions: custom.definitions }
      : { ...common, scope: format.scope, layout },
  );
  const needsSelf =
    custom ||
    ast.some(
      statements,
      (node) =>
        node.kind === "Return" ||
        (node.kind === "Call" && node.callee.kind === "Name" && isMethod(node.callee.name, layout)),
    );
  if (direction === "decode" && needsSelf) startFromZero(body, layout);
  else if (direction === "decode") body.openShapes.set(layout.shape, c.FALSE);
  else if (custom) checkStorage(body, layout);
  body.declareOrders(statements);
  body.block(statements, false);
  if (direction === "decode") body.finishCodec();
  instance.declared.statements = body.statements;
  instance.isLowered = true;
}

function isMethod(name: string, { definitions }: Layout): boolean {
  for (const { bindings } of definitions.values()) {
    const binding = bindings.get(name);
    if (binding?.kind === "operand" && binding.operand.kind === "function") return true;
  }
  return false;
}

function ownMembers({ members, shape }: Layout) {
  return [...members.values()].flatMap((member) =>
    "shape" in member && member.shape === shape && member.field
      ? { ...member, field: member.field }
      : [],
  );
}

function startFromZero(body: Body, layout: Layout): void {
  const self = c.temporary("value", structType(layout.shape.struct));
  body.add(c.define(self, c.zero(self.type)));
  body.open(self);
  for (const { type, field } of ownMembers(layout)) {
    if (
      field.type.kind === "ListType" &&
      type.kind === "array" &&
      type.length &&
      layout.methods.has("decode")
    ) {
      body.add(c.store(c.member(c.use(self), field), zeroOf(body, type)));
    }
  }
}

/** A custom encoder computes with its fields, and counts on their widths. */
function checkStorage(body: Body, layout: Layout): void {
  for (const { field } of ownMembers(layout)) {
    body.field = `${body.title}.${field.name}`;
    if (field.type.kind === "IntType" || field.type.kind === "ArrayType")
      checkFit(body, c.member(c.use(body.self as ir.Variable), field));
  }
  body.field = body.title;
}
