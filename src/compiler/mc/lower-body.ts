// Checks the expressions of one function and lowers them to IR, in one pass.
//
// MC binds names in the order of evaluation, and a local lasts to the end of its function. So
// there is one table of locals, and children are lowered in the order in which they run.

import * as make from "../ir/build.ts";
import type * as ir from "../ir/nodes.ts";
import { F64, I64, TEXT } from "../ir/types.ts";
import type { Finding } from "../source/diagnostic.ts";
import type { Span } from "../source/source-file.ts";
import type * as ast from "./ast.ts";
import * as errors from "./errors.ts";
import type { ModuleScope } from "./module-scope.ts";
import { fits, isUndeclaredBuiltin, UNKNOWN } from "./types.ts";

export class BodyLowering {
  readonly #module: ModuleScope;
  readonly #locals: ir.Variable[];
  readonly #visible = new Map<string, ir.Variable>();
  /** How many constructs around this point may skip it. */
  #branches = 0;

  /** Adds the variables that the body declares to `locals`. */
  constructor(module: ModuleScope, parameters: readonly ir.Variable[], locals: ir.Variable[]) {
    this.#module = module;
    this.#locals = locals;
    for (const parameter of parameters) this.#visible.set(parameter.name, parameter);
  }

  lowerAs(type: ir.Type, node: ast.Expression, role: string): ir.Expression {
    if (type === TEXT && node.kind === "String") {
      return { kind: "TextLiteral", type, start: node.start, end: node.end, value: node.value };
    }
    return this.#expect(type, this.lower(node), role, node);
  }

  #expect(type: ir.Type, value: ir.Expression, role: string, at: Span): ir.Expression {
    return fits(type, value.type) ? value : this.#fault(errors.misfit(role, type, value.type, at));
  }

  lower(node: ast.Expression): ir.Expression {
    switch (node.kind) {
      case "Int":
        return make.int(node.value, node);
      case "Float":
        return make.float(node.value, node);
      case "String":
        return this.#fault(errors.misplacedString(node));
      case "Name":
        return this.#read(node);
      case "Index":
        return this.#element(node, this.#array(node), this.#index(node));
      case "Call":
        return this.#call(node);
      case "Unary":
        return this.#unary(node);
      case "Binary":
        return this.#binary(node);
      case "Assign":
        return this.#assign(node);
      case "Parentheses":
        return this.lower(node.inner);
      case "Block":
        return this.#block(node);
      case "If":
        return this.#if(node);
      case "For":
        return this.#for(node);
      case "While":
        return this.#while(node);
      case "Var":
        return this.#var(node);
    }
  }

  /** Lowers a binding's initial value, and gives the binding's type with it. */
  initial(binding: ast.Binding, storage: "global" | "local"): [ir.Type, ir.Expression | null] {
    const type = this.#module.declaredType(binding, storage);
    if (!binding.initial) return [type, null];
    if (binding.type) return [type, this.lowerAs(type, binding.initial, "the initial value")];
    const value = this.lower(binding.initial);
    return [value.type, value];
  }

  #block(node: ast.Block): ir.Expression {
    const statements = node.items.map((item) => make.evaluate(this.lower(item)));
    return make.block(statements, this.lower(node.last), node);
  }

  #var(node: ast.Var): ir.Expression {
    const statements = node.bindings.map((binding) => this.#bind(binding));
    return make.block(statements, this.lower(node.body), node);
  }

  #bind(binding: ast.Binding): ir.Statement {
    const { name } = binding;
    const [type, value] = this.initial(binding, "local");
    const variable = this.#declare(name, type, this.#branches > 0);
    if (value) return make.evaluate(make.assign(make.read(variable, name), value, name));
    return { kind: "Clear", start: name.start, end: name.end, variable };
  }

  #declare({ name }: ast.Name, type: ir.Type, mayBeSkipped: boolean): ir.Variable {
    const variable = make.variable(name, type, "local", mayBeSkipped);
    this.#locals.push(variable);
    this.#visible.set(name, variable);
    return variable;
  }

  #lookUp(node: ast.Name): ir.Variable | undefined {
    return this.#visible.get(node.name) ?? this.#module.global(node, this.#visible);
  }

  #read(node: ast.Name): ir.Expression {
    const variable = this.#lookUp(node);
    if (variable?.type.kind === "ArrayType") return this.#fault(errors.arrayAsValue(node));
    return variable ? make.read(variable, node) : faulty(node);
  }

  #array({ array }: ast.Index): ir.Expression {
    const variable = this.#lookUp(array);
    if (!variable || variable.type === UNKNOWN) return faulty(array);
    if (variable.type.kind !== "ArrayType") return this.#fault(errors.notAnArray(array));
    return make.read(variable, array);
  }

  #index(node: ast.Index): ir.Expression {
    return this.lowerAs(I64, node.index, "an index");
  }

  #element(node: ast.Index, array: ir.Expression, unchecked: ir.Expression): ir.Expression {
    if (array.type.kind !== "ArrayType") return faulty(node);
    const { element, length } = array.type;
    const index = make.guard(unchecked, length, "index out of bounds", node.bracket);
    return { kind: "Element", type: element, start: node.start, end: node.end, array, index };
  }

  #assign(node: ast.Assign): ir.Expression {
    let place = node.target;
    while (place.kind === "Parentheses") place = place.inner;
    const checked = (value: ir.Expression, { type }: ir.Expression): ir.Expression =>
      this.#expect(type, value, "the assigned value", node.equals);

    if (place.kind === "Name") {
      // The value runs first, so it may declare the very variable that is assigned.
      const value = this.lower(node.value);
      const target = this.#read(place);
      return target.kind === "Read"
        ? make.assign(target, checked(value, target), node)
        : faulty(node);
    }
    if (place.kind === "Index") {
      // The index runs first, but is checked last.
      const before: ir.Statement[] = [];
      const array = this.#array(place);
      const index = make.remember("index", this.#index(place), before);
      const target = this.#element(place, array, index);
      const value = checked(this.lower(node.value), target);
      if (target.kind !== "Element") return faulty(node);
      return make.block(before, make.assign(target, value, node), node);
    }
    this.lower(place);
    this.lower(node.value);
    return this.#fault(errors.badAssignmentTarget(node));
  }

  #call(node: ast.Call): ir.Expression {
    const callee = this.#module.function(node.callee);
    if (!callee || callee.parameters.length !== node.args.length) {
      for (const arg of node.args) if (arg.kind !== "String") this.lower(arg);
      return callee ? this.#fault(errors.wrongArgumentCount(node, callee)) : faulty(node);
    }
    const args = node.args.map((arg, index) =>
      this.lowerAs(callee.parameters[index]?.type ?? UNKNOWN, arg, "this argument"),
    );
    const [operand] = args;
    // Without an `extern`, which lets a harness replace them, these are single instructions.
    if (operand && isUndeclaredBuiltin(callee)) {
      if (callee.name === "sqrt") return make.unary("sqrt", operand, node);
      if (callee.name === "f64" || callee.name === "i64") {
        return make.cast(callee.result, operand, node);
      }
    }
    return { kind: "Call", type: callee.result, start: node.start, end: node.end, callee, args };
  }

  #unary(node: ast.Unary): ir.Expression {
    const { operator, start } = node;
    const operand = this.lower(node.operand);
    if (operand.type === F64 && operator !== "-") {
      return this.#fault(errors.integersOnly(operator, { start, end: start + 1 }));
    }
    return make.unary(operator, operand, node);
  }

  #binary(node: ast.Binary): ir.Expression {
    const first = this.lower(node.first);
    const lead = node.rest[0]?.operator;
    if (lead === "&&" || lead === "||") return this.#logical(lead, first, node);
    let { type } = first;
    const steps = node.rest.map((operation): ir.Step => {
      const operator = operation.operator as ir.BinaryOperator;
      let operand = this.lower(operation.operand);
      type = this.#resultOf(operation, type, operand.type);
      if ((operator === "/" || operator === "%") && operand.type !== F64) {
        operand = make.guard(operand, null, "division by zero", operation);
      }
      return { operator, operand };
    });
    return type === UNKNOWN ? faulty(node) : make.chain(type, first, steps, node);
  }

  #logical(operator: "&&" | "||", first: ir.Expression, node: ast.Binary): ir.Expression {
    let { type } = first;
    this.#branches++;
    const rest = node.rest.map((operation) => {
      const operand = this.lower(operation.operand);
      type = this.#resultOf(operation, type, operand.type);
      return operand;
    });
    this.#branches--;
    return make.logical(operator, [first, ...rest], node);
  }

  #resultOf(operation: ast.Operation, left: ir.Type, right: ir.Type): ir.Type {
    const { operator } = operation;
    if (left === UNKNOWN || right === UNKNOWN) return UNKNOWN;
    if ((left === F64 || right === F64) && !make.appliesToFloats(operator)) {
      return this.#fault(errors.integersOnly(operator, operation)).type;
    }
    if (left !== right) return this.#fault(errors.mixedOperands(operation, left, right)).type;
    return left === F64 && !make.isComparison(operator) ? F64 : I64;
  }

  #condition(node: ast.Expression): ir.Expression {
    return this.lowerAs(I64, node, "a condition");
  }

  #if(node: ast.If): ir.Expression {
    const outside = this.#branches;
    const arms = node.arms.map((arm): ir.Arm => {
      const condition = this.#condition(arm.condition);
      this.#branches = outside + 1;
      return { form: arm.form, condition, value: this.lower(arm.value) };
    });
    const otherwise = this.lower(node.otherwise);
    this.#branches = outside;

    // To each arm, all that follows it is the second arm.
    const mismatch = arms.findLastIndex(({ value }) => !fits(value.type, otherwise.type));
    const wanted = arms[mismatch]?.value.type;
    if (wanted) {
      const next = node.arms[mismatch + 1];
      const at = next?.form === "ternary" ? next.condition : (next ?? node.otherwise);
      return this.#fault(
        errors.misfit("this arm, like the one before,", wanted, otherwise.type, at),
      );
    }
    const { start, end } = node;
    return { kind: "Conditional", type: otherwise.type, start, end, arms, otherwise };
  }

  #for(node: ast.For): ir.Expression {
    const { start, end, variable: name } = node;
    const initial = this.lower(node.initial);
    const hidden = this.#visible.get(name.name);
    const variable = this.#declare(name, initial.type, false);

    const body: ir.Statement[] = [make.evaluate(this.lower(node.body))];
    const step = node.step
      ? this.lowerAs(variable.type, node.step, "the step")
      : make.numberOf(variable.type, 1, name);
    const amount = make.remember("step", step, body);
    const condition = make.remember("more", this.#condition(node.condition), body);
    body.push({ kind: "Increment", start: name.start, end: name.end, amount, variable });

    if (hidden) this.#visible.set(name.name, hidden);
    else this.#visible.delete(name.name);
    const setUp = make.evaluate(make.assign(make.read(variable, name), initial, name));
    const loop: ir.Repeat = { kind: "Repeat", start, end, body, condition };
    return make.block([setUp, loop], make.int(0n, node), node);
  }

  #while(node: ast.While): ir.Expression {
    const condition = this.#condition(node.condition);
    this.#branches++;
    const body = [make.evaluate(this.lower(node.body))];
    this.#branches--;
    const loop: ir.While = { kind: "While", start: node.start, end: node.end, condition, body };
    return make.block([loop], make.int(0n, node), node);
  }

  #fault(finding: Finding): ir.Expression {
    this.#module.reporter.report(finding);
    return faulty(finding.at);
  }
}

/** Stands in for an expression whose fault is already reported. */
function faulty(at: Span): ir.Read {
  return make.read(make.variable("", UNKNOWN, "temporary"), at);
}
