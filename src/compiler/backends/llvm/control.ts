// Branches and loops, in the block structure that the MC course uses.

import type { Hooks } from "../../codegen/backend.ts";
import type * as ir from "../../ir/nodes.ts";
import { widenTruth } from "./operators.ts";
import {
  branch,
  type Cx,
  compute,
  jump,
  label,
  open,
  perform,
  runtime,
  spell,
  stringConstant,
  truthOf,
} from "./state.ts";

const FORMS = {
  if: { test: "ifcond", yes: "then", no: "else", join: "ifcont", value: "iftmp" },
  ternary: {
    test: "ternarycond",
    yes: "value1",
    no: "value2",
    join: "ternarycont",
    value: "ternarytmp",
  },
} as const;

/** A statement's own hook adds its instructions and gives no text, but a template's text is kept. */
function execute(statements: readonly ir.Statement[], cx: Cx): void {
  for (const statement of statements) {
    const text = cx.emit(statement);
    if (text !== "") cx.state.lines.push(text);
  }
}

export const control: Hooks<Cx> = {
  Block({ statements, value }, cx) {
    execute(statements, cx);
    return cx.emit(value);
  },

  // Each arm has its own join block and phi, as if the next arm were nested in its `else`.
  Conditional(node, cx) {
    const pending = node.arms.map((arm) => {
      const names = FORMS[arm.form];
      const [yes, no, join] = [label(names.yes), label(names.no), label(names.join)];
      branch(truthOf(arm.condition, names.test, cx), yes, no, cx);
      open(yes, cx);
      const taken = `[ ${spell(arm.value, cx)}, %${cx.state.label} ]`;
      jump(join, cx);
      open(no, cx);
      return { names, join, taken };
    });
    const type = spell(node.type, cx);
    let value = spell(node.otherwise, cx);
    for (const { names, join, taken } of pending.reverse()) {
      const notTaken = `[ ${value}, %${cx.state.label} ]`;
      jump(join, cx);
      open(join, cx);
      value = compute(names.value, `phi ${type} ${taken}, ${notTaken}`, cx);
    }
    return value;
  },

  Logical({ operator, operands }, cx) {
    const prefix = operator === "&&" ? "and" : "or";
    const join = label(`${prefix}cont`);
    const incoming = operands.map((operand, index) => {
      const test = truthOf(operand, `${prefix}cond`, cx);
      const from = cx.state.label;
      if (index === operands.length - 1) {
        jump(join, cx);
        return `[ ${test}, %${from} ]`;
      }
      const next = label(`${prefix}next`);
      if (operator === "&&") branch(test, next, join, cx);
      else branch(test, join, next, cx);
      open(next, cx);
      return `[ ${operator === "||"}, %${from} ]`;
    });
    open(join, cx);
    return widenTruth(compute(`${prefix}tmp`, `phi i1 ${incoming.join(", ")}`, cx), cx);
  },

  Guard(node, cx) {
    const value = spell(node.operand, cx);
    const test = node.below === null ? `ne i64 ${value}, 0` : `ult i64 ${value}, ${node.below}`;
    const [safe, trap] = [label("safe"), label("trap")];
    branch(compute("issafe", `icmp ${test}`, cx), safe, trap, cx);
    open(trap, cx);
    const message = stringConstant(`${cx.failureOf(node)}\n`, cx);
    perform(`call void ${runtime("__kiln_trap", cx)}(ptr ${message})`, cx);
    perform("unreachable", cx);
    open(safe, cx);
    return value;
  },

  While(node, cx) {
    const [head, body, after] = [label("while"), label("whilebody"), label("afterwhile")];
    jump(head, cx);
    open(head, cx);
    branch(truthOf(node.condition, "whilecond", cx), body, after, cx);
    open(body, cx);
    execute(node.body, cx);
    jump(head, cx);
    open(after, cx);
    return "";
  },

  Repeat(node, cx) {
    const [body, after] = [label("loop"), label("afterloop")];
    jump(body, cx);
    open(body, cx);
    execute(node.body, cx);
    branch(truthOf(node.condition, "loopcond", cx), body, after, cx);
    open(after, cx);
    return "";
  },
};
