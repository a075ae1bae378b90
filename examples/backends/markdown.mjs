// A back end that documents the formats of a .bgn file. docs/tutorial.md explains it.
//
//   kiln compile examples/formats/wav.bgn --backend examples/backends/markdown.mjs

import { defineBackend, describeSize, doc, pass, plain, walk } from "kiln/codegen";

export default defineBackend({
  name: "markdown",
  flags: { heading: { description: "what starts a heading", default: "##" } },
  state: () => ({ count: 0 }),
  methods: "apart",

  templates: {
    Field: "| {{name}} | {{type}} |",
    ListType: "list of {{element}}",
    UnionType: "one of {{declaration}}",
    Function: "",
    Enum: "",
    Union: "",
  },

  hooks: {
    BytesType: ({ length }) => (length > 0 ? describeSize(length * 8) : pass),
  },

  wrappers: {
    structStart(node, cx) {
      cx.state.count++;
      return `\n${cx.flags.heading} ${cx.name(node)}\n\n| Field | Type |\n| --- | --- |`;
    },
    structEnd(node, cx) {
      const checks = [];
      const decoder = cx.methodsOf(node).find(({ role }) => role === "decode");
      if (decoder) walk(decoder, { Assert: (check) => void checks.push(check) });
      return checks
        .filter(({ stated }) => stated)
        .map(({ condition }) => `\nIt checks \`${plain(condition)}\`.\n`);
    },
  },

  indentation: "",
  after: { run: (output, _program, cx) => doc`# ${cx.state.count} structs\n${output}` },
});
