// What a C program calls: each format's decode and encode, and `main`.

import { braces, type Doc, doc } from "../../codegen/doc.ts";
import type * as ir from "../../ir/nodes.ts";
import { ownsMemory } from "../../ir/types.ts";
import { mainOf } from "../structured.ts";
import { type Cx, detacher, spell } from "./containers.ts";

export function publicCodec(node: ir.FunctionDeclaration, cx: Cx): Doc {
  const { state } = cx.program;
  const type = cx.name(node.owner as ir.Struct);
  const isDecoder = node.role === "decode";
  const shared = state && node.effects.usesState ? spell(state.variable.type, cx) : "";
  const subject = isDecoder
    ? `${type} *value, kiln_bytes input`
    : `const ${type} *value, kiln_bytes *output`;
  const head = `bool ${cx.topLevelName(`${type}_${node.role}`)}(${subject}, kiln_arena *arena, kiln_error *error${shared && `, ${shared} *state`})`;
  if (cx.phase === "prototypes") return `${head};\n`;
  const context = shared ? "&io, state ? state : &initial" : "&io";
  const lines: Doc[] = state && shared ? [doc`${shared} initial = ${cx.emit(state.initial)};`] : [];
  if (isDecoder)
    lines.push(
      "kiln_stream io = kiln_reader(input, arena, error);",
      `return ${cx.name(node)}(${context}, value);`,
    );
  else {
    const { self, effects } = node;
    lines.push('kiln_stream io = {.data = (const uint8_t *)"", .arena = arena, .error = error};');
    if (effects.changesSelf) lines.push(`${type} copy = *value;`);
    if (effects.changesSelf && self && ownsMemory(self.type))
      lines.push(`if (!${detacher(self.type, cx)}(&io, &copy)) return false;`);
    lines.push(
      `if (!${cx.name(node)}(${effects.changesSelf ? "&copy" : "value"}, ${context})) return false;`,
      "*output = (kiln_bytes){io.data, io.size};",
      "return true;",
    );
  }
  return doc`\n${head} ${braces(lines)}\n`;
}

export function mainFunction(node: ir.Program, cx: Cx): Doc {
  const main = mainOf(node);
  if (main) return `\nint main(void) {\n    return (int)(${cx.name(main)}() & 0xff);\n}\n`;
  if (!node.entry) return "";
  const type = cx.name(node.entry);
  const codec = (role: ir.Role, bytes: string): string => {
    const usesState = cx
      .methodsOf(node.entry as ir.Struct)
      .some((each) => each.role === role && each.effects.usesState);
    return `${cx.topLevelName(`${type}_${role}`)}(&kiln_value, ${bytes}, &arena, &error${usesState ? ", NULL" : ""})`;
  };
  return `
int main(void) {
    static ${type} kiln_value;
    kiln_arena arena = {0};
    kiln_error error = {"stdin", "cannot be read", 0};
    kiln_bytes input, output;
    bool ok = kiln_read_all(stdin, &arena, &input) &&
              ${codec("decode", "input")} &&
              ${codec("encode", "&output")};
    if (ok) ok = fwrite(output.items, 1, output.length, stdout) == output.length && fflush(stdout) == 0;
    else fprintf(stderr, "error: %s: %s (at byte %zu)\\n", error.field, error.message, error.offset);
    kiln_arena_free(&arena);
    return ok ? 0 : 1;
}
`;
}
