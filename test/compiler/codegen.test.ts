import { describe, expect, test } from "vitest";
import {
  defineBackend,
  doc,
  generate,
  type ir,
  llvm,
  pass,
  plain,
  structure,
  type TraceEntry,
  walk,
} from "../../src/compiler/codegen/index.ts";
import { check, checkFormats, compile } from "../../src/compiler/index.ts";
import { loadFixtures } from "../support/fixtures.ts";

function programOf(text: string) {
  return check([{ name: "a.mc", text }]).value?.[0] as ir.Program;
}

function emit(text: string, backend: Parameters<typeof generate>[1], options = {}) {
  const { value, diagnostics } = generate(programOf(text), backend, options);
  return value?.text ?? diagnostics[0]?.rendered;
}

const bare = defineBackend({ name: "bare" });
const bodies = defineBackend({
  name: "bodies",
  hooks: { Function: (node, cx) => (node.body ? cx.emit(node.body) : "") },
});

test("the defaults print every kind of node, and only the printer indents", () => {
  const source = `var g = -1.0, a: i64[2] in
    def f(x) { var t in for i = 0, x in a[x] = !x; while x && 1 in prints("é\\n"); x ? i64(sqrt(g)) : 1 / x }`;
  expect(emit(source, bare)).toMatchInlineSnapshot(`
    "var g: f64 = -1.0;
    var a: i64[2];

    fn f(x: i64): i64 {
      var t: i64;
      var i: i64;
      {
        t = 0;
        {
          i = 0;
          do {
            {
              let index = x;
              a[below(2, index, "runtime error: index out of bounds at 2:42")] = !x
            };
            let more = x;
            i += 1;
          } while (more);
          0
        }
      };
      {
        while (x && 1) {
          prints("é\\n");
        }
        0
      };
      if (x) {
        i64(sqrt(g))
      } else {
        1 / nonzero(x, "runtime error: division by zero at 2:104")
      }
    }

    fn prints(x: string): i64;

    fn i64(x: f64): i64;

    fn sqrt(x: f64): f64;
    "
  `);
});

test("the tiers run in order, and each may decline or call the rest", () => {
  const parent = defineBackend({
    name: "parent",
    extends: bodies,
    hooks: { IntLiteral: (node, cx) => doc`parentHook(${cx.fallback(node)})` },
    templates: { IntLiteral: "parentTemplate({{fallback}})" },
  });
  const child = defineBackend({
    name: "child",
    extends: parent,
    hooks: {
      IntLiteral: (node, cx) => (node.value === 1n ? doc`hook(${cx.fallback(node)})` : pass),
    },
    templates: { IntLiteral: "template({{fallback}})" },
  });
  const options = { templates: { IntLiteral: "request({{fallback}})" } };
  expect(emit("1", child, options)).toContain(
    "request(hook(template(parentHook(parentTemplate(1)))))",
  );
  expect(emit("def f() 2", child)).toBe("template(parentHook(parentTemplate(2)))");
});

test("before may take over, and after may rework, a node or the whole run", () => {
  const backend = defineBackend({
    name: "around",
    extends: bodies,
    before: { IntLiteral: (node) => (node.value === 0n ? "zero" : pass) },
    after: {
      Read: (output) => doc`<${output}>`,
      IntLiteral: () => pass,
      run: (output) => doc`[${output}]`,
    },
  });
  expect(emit("def f(x) x + 0 + 1", backend)).toBe("[<x> + zero + 1]");
  expect(emit("1", defineBackend({ name: "all", before: { run: () => "mine" } }))).toBe("mine");
});

test("a wrapper replaces one part of a default flow", () => {
  const backend = defineBackend({
    name: "wrapped",
    wrappers: {
      programStart: () => "begin\n",
      functionStart: (node, cx) => `sub ${cx.name(node)}`,
      functionEnd: () => pass,
    },
  });
  expect(emit("def f() 1", backend)).toBe("begin\nsub f {\n  1\n}\n");
});

test("state is fresh for each run, flags have defaults, and phases repeat the program", () => {
  const backend = defineBackend({
    name: "phased",
    state: () => ({ count: 0 }),
    flags: { prefix: { description: "goes before each name", default: "k_" } },
    phases: ["declare", "define"],
    hooks: {
      Function: (node, cx) => `${cx.phase} ${cx.flags.prefix}${node.name} ${++cx.state.count};`,
    },
  });
  expect(emit("def f() 1", backend)).toBe("declare k_f 1;define k_f 2;");
  expect(emit("def f() 1", backend, { flags: { prefix: "" } })).toBe("declare f 1;define f 2;");
  expect(emit("def f() 1", backend, { flags: { prefx: "" } })).toContain(
    "it has prefix (goes before each name)",
  );
});

test("reserved and repeated names are renamed", () => {
  const backend = defineBackend({ name: "careful", naming: { reserved: ["class"] } });
  expect(emit("var f in def f(class) var x = class, x = x in x + f", backend)).toBe(
    "var f1: i64;\n\nfn f(class1: i64): i64 {\n  var x: i64;\n  var x2: i64;\n  x = class1;\n  x2 = x;\n  x2 + f1\n}\n",
  );
});

test("a failure travels up with its node's position", () => {
  const backend = defineBackend({
    name: "integers",
    hooks: { FloatLiteral: (_node, cx) => cx.fail("no floats") },
  });
  expect(emit("def f(x)\n  x + i64(1.5)", backend)).toMatch(/^a.mc:2:11: error: no floats/);
  expect(emit("1", { name: "sloppy", hooks: { IntLiteral: () => undefined as never } })).toContain(
    "returned undefined",
  );
});

test("output lines map to the source", () => {
  const program = programOf("def f(x)\n  f(x)\n  * 2");
  const { text = "", origins = [] } = generate(program, llvm, { map: true }).value ?? {};
  const sourceOf = (fragment: string) => {
    const origin = origins[text.split("\n").findIndex((line) => line.includes(fragment))];
    return program.source.text.slice(origin?.start, origin?.end);
  };
  expect([sourceOf("define"), sourceOf("call i64"), sourceOf("mul i64")]).toEqual([
    "f",
    "f(x)",
    "f(x)\n  * 2",
  ]);
});

test("a back end that extends LLVM's keeps its names, and has its wrappers and statements printed", () => {
  const backend = defineBackend({
    name: "annotated",
    extends: llvm,
    naming: { reserved: ["top"] },
    before: { run: (node, cx) => ["; first\n", cx.fallback(node)] },
    wrappers: { functionStart: (node, cx) => ["\n; a function", cx.fallback(node)] },
    after: { While: (output) => [output, "  ; a loop\n"] },
  });
  expect(emit("var top in def f(top) while 0 in 0", backend)).toMatch(
    /^; first\n.*@top1 =.*; a function\ndefine i64 @f\(i64 %top\).*afterwhile:\n  ; a loop\n/s,
  );
  expect(emit("1", { name: "typo", wrappers: { functionStrat: () => "" } as object })).toContain(
    "did you mean `functionStart`",
  );
});

test("a trace names the tier behind each piece", () => {
  const entries: TraceEntry[] = [];
  emit("def f(x) -x", bodies, {
    trace: (entry: TraceEntry) => entries.push(entry),
    templates: { Read: "r" },
  });
  expect(entries.map(({ kind, tier }) => `${kind}: ${tier}`)).toEqual(
    expect.arrayContaining(["Read: request template", "Unary: default", "Function: bodies hook"]),
  );
});

test.each(loadFixtures("extensions"))(
  "$name gives the same IR whole, mapped, or a function at a time",
  ({ source }) => {
    const streamed = compile([{ name: "a.mc", text: source }]).value?.outputs[0];
    expect(emit(source, llvm)).toBe(streamed);
    expect(emit(source, llvm, { map: true })).toBe(streamed);
  },
);

describe("templates", () => {
  test.each([
    [
      { Call: '{{callee}}<{{#each args "; "}}{{this}}:{{this.kind}}{{/each}}>' },
      "f<x:Read; 1:IntLiteral> + (2 * x)",
    ],
    [
      {
        Chain:
          '{{#each steps}}{{#if operator == "+"}}add{{else}}other{{/if}}({{first}}, {{operand}}){{/each}}',
      },
      "add(f(x, 1), other(2, x))",
    ],
    [{ Call: "{{{#indent}}\n{{#if args}}some{{/if}}{{/indent}}\n}" }, "{\n  some\n} + (2 * x)"],
  ])("%j", (templates, expected) => {
    expect(emit("def f(x y) f(x, 1) + 2 * x", bodies, { templates })).toBe(expected);
  });

  test("a function's name is its legal one", () => {
    const backend = defineBackend({
      name: "prototypes",
      naming: { reserved: ["int"] },
      templates: { Function: "{{name}}();" },
    });
    expect(emit("def int() 1", backend)).toBe("int1();");
  });

  test("text from the source stays text", () => {
    expect(
      emit('def f() prints("\\"{{x}}\\n")', bodies, { templates: { TextLiteral: "{{value}}" } }),
    ).toBe('prints("\\"{{x}}\\n")');
  });

  test.each([
    [
      { Call: "a\n {{calee}}" },
      /^templates.Call:2:2: error: unknown field `calee`[^]*did you mean `callee`/,
    ],
    [{ Call: "{{constructor}}" }, /unknown field `constructor`/],
    [{ Call: "{{callee.__proto__}}" }, /unknown field `__proto__`/],
    [{ Call: "{{args}}" }, /needs `#each`/],
    [{ Call: "{{#each callee}}{{/each}}" }, /needs a list/],
    [{ Call: "{{#if args}}" }, /has no `{{\/if}}`/],
    [{ Call: "{{/if}}" }, /closes nothing/],
    [{ Call: "{{callee" }, /has no `}}`/],
    [{ Call: "{{#indent}}".repeat(1000) }, /nested too deeply/],
    [{ Unary: '{{#if operator "-"}}{{/if}}' }, /a test by value/],
    [{ Cal: "" }, /did you mean `Call`/],
  ])("%j is refused on loading", (templates, message) => {
    expect(emit("1", bodies, { templates })).toMatch(message);
  });
});

describe("structs", () => {
  const text = "format A:\n  n :u8\n  items :[n]u8\n  fn own():\n    ..\nfn free():\n  ..";
  const program = checkFormats([{ name: "a.bgn", text }]).value as ir.Program;

  test.each([
    ["inside", "<A n items set_items write read own > free "],
    ["after", "<A n items > set_items write read own free "],
    ["apart", "<A n items > set_items write read free own "],
  ] as const)("have their methods %s, in a fixed order", (methods, expected) => {
    const backend = defineBackend({
      name: "outline",
      methods,
      templates: { Field: "{{name}} ", Function: "{{name}} " },
      wrappers: { structStart: ({ name }) => `<${name} `, structEnd: () => "> " },
    });
    expect(generate(program, backend).value?.text.replace(/\s+/g, " ")).toBe(expected);
  });

  test("are printed by the defaults, and a function is followed by its wrapper", () => {
    const backend = defineBackend({
      name: "wrapping",
      wrappers: { functionWrapper: ({ name }) => `after ${name}\n` },
    });
    expect(generate(program, backend).value?.text).toMatch(
      /struct A \{\n  n: u8;\n  items: bytes;\n\}.*return A \{ n: n, items: items \};\n\}\nafter read\n/s,
    );
  });
});

test("only the parts of a runtime that are used are printed, in their order", () => {
  const backend = defineBackend({
    name: "helped",
    runtime: () => ({ low: "def low", unused: "def unused", high: "def high: low" }),
    hooks: { Program: (_node, cx) => [cx.runtime, 'high("unused")'] },
  });
  expect(emit("1", backend)).toBe('\ndef low\n\ndef high: low\nhigh("unused")');
});

test("structuring a program fixes the order of evaluation, and leaves the original alone", () => {
  const program = programOf("def f(x) x + (x = f(x))");
  const before = generate(program, llvm).value?.text;
  const templates = { Binary: "add({{(left)}}, {{(right)}})" };
  expect(
    generate(program, { name: "flat", prepare: structure }, { templates }).value?.text,
  ).toMatch(/let value = x;\n  let result = f\(x\);\n  x = result;\n  return add\(value, x\);/);
  expect(generate(program, llvm).value?.text).toBe(before);
});

test("a walker descends wherever it has no handler, and a value ends the walk", () => {
  const program = programOf("def f(x) f(1 + x) + f(f(2)) + i64(f64(x))");
  const seen: string[] = [];
  walk(program, { Call: (node) => void seen.push(plain(node)) });
  expect(seen).toEqual(["f(1 + x)", "f(f(2))"]);
  expect(walk(program, { IntLiteral: ({ value }) => (value > 1 ? value : undefined) })).toBe(2n);
  expect(walk(programOf("def f(x) i64(f64(x))"), { FloatType: (type) => plain(type) })).toBe("f64");
  expect(
    walk(
      programOf("def f(x) i64(f64(x))"),
      { FloatType: (type) => plain(type) },
      { skip: ["types"] },
    ),
  ).toBeUndefined();
  expect(walk(program, { Call: () => true }, { skip: ["expressions"] })).toBeUndefined();
});
