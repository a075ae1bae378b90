// Output as a tree. Hooks say what goes where; only the printer indents and counts lines.

import type { Span } from "../source/source-file.ts";

export type Doc = string | readonly Doc[] | Indented | Sourced | Printed;

interface Indented {
  readonly indented: Doc;
}

interface Sourced {
  readonly from: Span;
  readonly doc: Doc;
}

export function doc(texts: TemplateStringsArray, ...holes: (Doc | number | bigint)[]): Doc {
  const pieces: Doc[] = [texts[0] ?? ""];
  holes.forEach((hole, index) =>
    pieces.push(typeof hole === "object" ? hole : String(hole), texts[index + 1] ?? ""),
  );
  return pieces;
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

/** A list that goes on one line if it is short, and otherwise has one item to a line. */
export function fitted(open: string, items: readonly Doc[], close: string, padding = ""): Doc {
  const texts = items.map(flat);
  if (texts.length === 0) return open + close;
  const line = texts.join(", ");
  if (line.length <= 60 && !line.includes("\n")) return open + padding + line + padding + close;
  const isTable = texts.every((text) => /^-?\d\w*$/.test(text));
  const rows = isTable
    ? (line.match(/(?:[^ ]+ ?){1,8}/g) ?? []).map((row) => row.replace(/,? ?$/, ""))
    : items;
  return [open, indent(rows.map((row) => ["\n", row, ","])), "\n", close];
}

export function isEmpty(node: Doc): boolean {
  if (typeof node === "string") return node === "";
  if (isSequence(node)) return node.every(isEmpty);
  return isEmpty("indented" in node ? node.indented : "text" in node ? node.text : node.doc);
}

export interface Printed {
  readonly text: string;
  /** For each line of the text, the source that its first mapped piece came from. */
  readonly origins: readonly (Span | undefined)[];
}

export function print(root: Doc, indentation = "  "): Printed {
  const printer = new Printer(indentation);
  printer.visit(root, "", undefined);
  return { text: printer.pieces.join(""), origins: printer.origins };
}

class Printer {
  readonly pieces: string[] = [];
  readonly origins: (Span | undefined)[] = [];
  readonly #indentation: string;
  /** The line breaks in the pieces that have been counted. */
  #line = 0;
  #counted = 0;

  constructor(indentation: string) {
    this.#indentation = indentation;
  }

  visit(node: Doc, margin: string, origin: Span | undefined): void {
    if (typeof node === "string") {
      // Most text is neither indented nor mapped, and then its lines do not matter.
      if (margin === "" && !origin) this.#write(node);
      else this.#writeLines(node, margin, origin);
    } else if (isSequence(node)) for (const item of node) this.visit(item, margin, origin);
    else if ("indented" in node) this.visit(node.indented, margin + this.#indentation, origin);
    else if ("text" in node) this.#writePrinted(node, margin, origin);
    else this.visit(node.doc, margin, node.from);
  }

  #writePrinted({ text, origins }: Printed, margin: string, origin: Span | undefined): void {
    const first = this.#currentLine();
    origins.forEach((from, line) => (this.origins[first + line] ??= from));
    this.visit(text, margin, origin);
  }

  #writeLines(text: string, margin: string, origin: Span | undefined): void {
    if (!text.includes("\n")) return this.#writeLine(text, margin, origin);
    text.split("\n").forEach((line, index) => {
      if (index > 0) this.#write("\n");
      this.#writeLine(line, margin, origin);
    });
  }

  #writeLine(line: string, margin: string, origin: Span | undefined): void {
    if (line === "") return;
    if (this.pieces.at(-1)?.endsWith("\n") ?? true) this.#write(margin);
    if (origin) this.origins[this.#currentLine()] ??= origin;
    this.#write(line);
  }

  #write(text: string): void {
    if (text !== "") this.pieces.push(text);
  }

  #currentLine(): number {
    for (; this.#counted < this.pieces.length; this.#counted++) {
      const piece = this.pieces[this.#counted] as string;
      for (let at = piece.indexOf("\n"); at >= 0; at = piece.indexOf("\n", at + 1)) this.#line++;
    }
    return this.#line;
  }
}

function isSequence(node: Doc): node is readonly Doc[] {
  return Array.isArray(node);
}

/** A Doc as one string, for output that is not laid out, such as an operand. */
export function flat(node: Doc): string {
  return typeof node === "string" ? node : print(node).text;
}
