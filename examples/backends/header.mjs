// A back end that writes the C++ declarations of an MC file's functions:
//
//   kiln compile examples/course/gcd.mc --backend examples/backends/header.mjs

import { defineBackend, doc, indent, join } from "kiln/codegen";

export default defineBackend({
  name: "header",
  flags: { integer: { description: "the C++ type for i64", default: "int64_t" } },
  naming: { linkerSymbols: true },
  templates: { FloatType: "double", Global: "" },
  hooks: {
    IntType: (_type, cx) => cx.flags.integer,
    Function(node, cx) {
      if (node.linkage !== "exported") return "";
      const types = node.parameters.map(({ type }) => cx.emit(type));
      const list = types.length > 0 ? join(types, ", ") : "void";
      return indent(doc`${cx.emit(node.result)} ${cx.name(node)}(${list});\n`);
    },
  },
  wrappers: {
    programStart: () => '#include <stdint.h>\n\nextern "C" {\n',
    programEnd: () => "}\n",
  },
});
