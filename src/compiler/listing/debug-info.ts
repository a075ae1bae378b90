// Gives LLVM IR debug locations, so that they can be read back from what LLVM makes of it.
//
// It takes one instruction to a line, and the continuation lines that LLVM itself prints. IR that
// is laid out otherwise may come out invalid, so whoever passes IR that Kiln did not write has to
// be ready for that.

import { quote } from "../backends/llvm/index.ts";
import { linesOf, type Place, withoutComment } from "./listing.ts";

const MAX_COLUMN = 65_535;
const LINES_TO_A_PART = 256;
const LABEL = /^\s*([\w.$-]+|"[^"]*"):$/;
const CONTINUATION = /^\s*(to|unwind|catch|filter|cleanup)\b/;

/** Lines that are joined soon die young, which keeps the collector's work linear. */
class Lines {
  readonly parts: string[] = [];
  count = 0;

  add(line: string): void {
    this.parts.push(line);
    if (++this.count % LINES_TO_A_PART === 0)
      this.parts.push(this.parts.splice(-LINES_TO_A_PART).join("\n"));
  }
}

/** A function whose first line has no place is left as it is. */
export function withDebugInfo(
  text: string,
  file: string,
  placeAt: (index: number) => Place | undefined,
): string {
  const lines = linesOf(text);
  const numbers = text.match(/(?<=^!)\d+/gm) ?? [];
  const first = 1 + numbers.reduce((most, each) => Math.max(most, Number(each)), 0);
  const [body, nodes] = [new Lines(), new Lines()];
  const node = (content: string): string => {
    const id = `!${first + nodes.count}`;
    nodes.add(`${id} = ${content}`);
    return id;
  };
  const source = node(`!DIFile(filename: ${quote(file)}, directory: "")`);
  const unit = node(
    `distinct !DICompileUnit(language: DW_LANG_C, file: ${source}, emissionKind: LineTablesOnly)`,
  );
  const type = node("!DISubroutineType(types: !{})");
  const version = node('!{i32 2, !"Debug Info Version", i32 3}');

  let scope: string | undefined;
  let start: number | undefined;
  let isInList = false;
  for (let index = 0; index < lines.length; index++) {
    const whole = (lines[index] as string).trimEnd();
    const code = withoutComment(whole, ";");
    let located = code;
    if (/^\s*define\b/.test(code) && code.endsWith("{")) {
      const line = placeAt(index)?.line;
      const fields = `file: ${source}, line: ${line}, scopeLine: ${line}, type: ${type}, unit: ${unit}`;
      scope = line
        ? node(`distinct !DISubprogram(${fields}, spFlags: DISPFlagDefinition)`)
        : undefined;
      if (scope) located = `${code.slice(0, -1).trimEnd()} !dbg ${scope} {`;
    } else if (code.trim() === "}") scope = undefined;
    else if (scope && code !== "" && !LABEL.test(code)) {
      start ??= index;
      isInList = code.endsWith("[") || (isInList && !code.includes("]"));
      if (!isInList && !CONTINUATION.test(lines[index + 1] ?? "")) {
        const { line = 0, column = 0 } = placeAt(start) ?? {};
        const fields = `line: ${line}, column: ${column > MAX_COLUMN ? 0 : column}, scope: ${scope}`;
        located += `, !dbg ${node(`!DILocation(${fields})`)}`;
        start = undefined;
      }
    }
    body.add(located + whole.slice(code.length));
  }
  // LLVM adds to a list that is given twice.
  const lists = [`!llvm.dbg.cu = !{${unit}}`, `!llvm.module.flags = !{${version}}`];
  return body.parts.concat("", lists, nodes.parts, "").join("\n");
}
