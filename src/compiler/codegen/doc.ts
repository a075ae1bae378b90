// Output as a tree. Hooks say what goes where; only the printer indents and counts lines.

import type { Span } from "../source/source-file.ts";

export type Doc = string | readonly Doc[] | Indented | Sourced;

interface Indented {
  readonly indented: Doc;
}

interface Sourced {
  readonly from: Span;
  readonly doc: Doc;
}

export function doc(texts: TemplateStringsArray, ...holes: (Doc | number | bigint)[]): Doc {
  return texts.flatMap((text, index) => {
    const hole = holes[index] ?? "";
    return [text, typeof hole === "object" ? hole : String(hole)];
  });
}

export function join(docs: readonly Doc[], separator: Doc): Doc {
  return docs.map((item, index) => (index === 0 ? item : [separator, item]));
}

/** Indents the lines that start inside `indented`. */
export function indent(indented: Doc): Doc {
  return { indented };
}

/** One item to a line, between braces. */
export function braces(items: readonly Doc[]): Doc {
  return ["{", indent(items.map((item) => ["\n", item])), "\n}"];
}

export interface Printed {
  readonly text: string;
  /** For each line of the text, the source that its first mapped piece came from. */
  readonly origins: readonly (Span | undefined)[];
}

export function print(root: Doc, indentation = "  "): Printed {
  const pieces: string[] = [];
  const origins: (Span | undefined)[] = [];
  let line = 0;
  let atLineStart = true;

  function write(text: string, margin: string, origin: Span | undefined): void {
    if (text === "") return;
    pieces.push(atLineStart ? margin + text : text);
    atLineStart = false;
    if (origin) origins[line] ??= origin;
  }

  function visit(node: Doc, margin: string, origin: Span | undefined): void {
    if (typeof node === "string") {
      let from = 0;
      for (let end = node.indexOf("\n"); end >= 0; end = node.indexOf("\n", from)) {
        write(node.slice(from, end), margin, origin);
        pieces.push("\n");
        line++;
        atLineStart = true;
        from = end + 1;
      }
      write(from === 0 ? node : node.slice(from), margin, origin);
    } else if (isSequence(node)) for (const item of node) visit(item, margin, origin);
    else if ("indented" in node) visit(node.indented, margin + indentation, origin);
    else visit(node.doc, margin, node.from);
  }

  visit(root, "", undefined);
  return { text: pieces.join(""), origins };
}

function isSequence(node: Doc): node is readonly Doc[] {
  return Array.isArray(node);
}

/** A Doc as one string, for output that is not laid out, such as an operand. */
export function flat(node: Doc): string {
  return typeof node === "string" ? node : print(node).text;
}
