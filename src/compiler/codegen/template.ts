// The middle tier: text with holes. A template is checked against its node's shape when it is
// loaded, and can do nothing but print that node's fields, so a request may bring its own.
//
//   {{field}}  {{(field)}}  {{fallback}}
//   {{#each list ", "}} {{this}} {{/each}}
//   {{#if field}} {{else}} {{/if}}    {{#if operator == "+"}} {{/if}}
//   {{#indent}} {{/indent}}

import type * as ir from "../ir/nodes.ts";
import { type Fields, fieldOf, isList, SHAPES, type Shape } from "../ir/shapes.ts";
import { locate } from "../source/diagnostic.ts";
import { SourceFile, type Span } from "../source/source-file.ts";
import { didYouMean, quote } from "../source/wording.ts";
import type { Context } from "./backend.ts";
import { type Doc, indent, join } from "./doc.ts";
import { GenerationError } from "./failure.ts";
import type { Named } from "./names.ts";

const MAX_TEMPLATE_NESTING = 32;
const TAG = /\{\{(?!\{)(.*?)(\}\}|$)/gm;
const OPENING = /^#(each|if|indent)(?:\s+([\w.]+))?(?:\s*(==)?\s*("(?:[^"\\]|\\["\\nt])*"))?$/;

/** `scopes` holds the node, then the item of each enclosing `#each`. */
type Render = (scopes: readonly unknown[], cx: Context) => Doc;

interface Field {
  readonly shape: Shape;
  readonly read: (scopes: readonly unknown[]) => unknown;
}

export function loadTemplate(kind: ir.Kind, text: string): (node: ir.Node, cx: Context) => Doc {
  const source = new SourceFile(`templates.${kind}`, text);
  const render = new TemplateParser(source).parse(SHAPES[kind]);
  return (node, cx) => render([node], cx);
}

class TemplateParser {
  readonly #source: SourceFile;
  readonly #tags: Iterator<RegExpExecArray>;
  #offset = 0;
  #depth = 0;

  constructor(source: SourceFile) {
    this.#source = source;
    this.#tags = source.text.matchAll(TAG);
  }

  parse(node: Fields): Render {
    return this.#sequence([node], [], { start: 0, end: 0 }).render;
  }

  /** Reads up to one of `closers`, or to the end if there are none. */
  #sequence(
    shapes: readonly Shape[],
    closers: readonly string[],
    opening: Span,
  ): { render: Render; closer: string } {
    const parts: Render[] = [];
    const render: Render = (scopes, cx) => parts.map((part) => part(scopes, cx));
    for (;;) {
      const next = this.#tags.next();
      const text = this.#source.text.slice(this.#offset, next.done ? undefined : next.value.index);
      parts.push(() => text);
      if (next.done) {
        if (closers.length > 0) this.#fail(`this has no \`{{${closers[0]}}}\``, opening);
        return { render, closer: "" };
      }
      const [whole, inside = "", close] = next.value;
      const at = { start: next.value.index, end: next.value.index + whole.length };
      const tag = inside.trim();
      this.#offset = at.end;
      if (!close) this.#fail("this `{{` has no `}}` on its line", at);
      if (closers.includes(tag)) return { render, closer: tag };
      parts.push(
        tag.startsWith("#") ? this.#section(tag, shapes, at) : this.#hole(tag, shapes, at),
      );
    }
  }

  #hole(tag: string, shapes: readonly Shape[], at: Span): Render {
    if (tag === "fallback") return ([node], cx) => cx.fallback(node as ir.Node);
    if (tag === "else" || tag.startsWith("/")) this.#fail(`${quote(tag)} closes nothing here`, at);
    const operand = /^\((.*)\)$/.exec(tag)?.[1];
    const { shape, read } = this.#field(operand ?? tag, shapes, at);
    if (typeof shape !== "string")
      return this.#fail(`${quote(tag)} needs \`#each\` or a field`, at);
    if (shape === "data") return this.#fail(`${quote(tag)} can be used only by a hook`, at);
    if (operand && shape !== "node")
      return this.#fail("only a child can be put in parentheses", at);
    if (operand)
      return (scopes, cx) => (read(scopes) ? cx.operand(read(scopes) as ir.Expression) : "");
    return (scopes, cx) => show(read(scopes), shape, cx);
  }

  #section(tag: string, shapes: readonly Shape[], at: Span): Render {
    const [, keyword, path = "", equals, literal] =
      OPENING.exec(tag.replace(/\p{Cc}/gu, " ")) ?? [];
    if (!keyword) this.#fail("expected `#each list`, `#if field` or `#indent`", at);
    if (keyword === "if" && Boolean(equals) !== Boolean(literal))
      this.#fail('a test by value is `#if field == "text"`', at);
    if (++this.#depth > MAX_TEMPLATE_NESTING) this.#fail("sections are nested too deeply", at);
    const text = literal === undefined ? undefined : (JSON.parse(literal) as string);
    let render: Render;
    if (keyword === "each")
      render = this.#each(this.#field(path, shapes, at), text ?? "", shapes, at);
    else if (keyword === "if") {
      render = this.#if(this.#field(path, shapes, at), equals && text, shapes, at);
    } else {
      const body = this.#sequence(shapes, ["/indent"], at).render;
      render = (scopes, cx) => indent(body(scopes, cx));
    }
    this.#depth--;
    return render;
  }

  #each({ shape, read }: Field, separator: string, shapes: readonly Shape[], at: Span): Render {
    if (!isList(shape)) return this.#fail("`#each` needs a list", at);
    const body = this.#sequence([...shapes, shape[0]], ["/each"], at).render;
    return (scopes, cx) => {
      const items = ((read(scopes) ?? []) as unknown[]).map((item) => body([...scopes, item], cx));
      return join(items, separator);
    };
  }

  #if({ read }: Field, wanted: string | undefined, shapes: readonly Shape[], at: Span): Render {
    const yes = this.#sequence(shapes, ["/if", "else"], at);
    const no = yes.closer === "else" ? this.#sequence(shapes, ["/if"], at).render : () => "";
    const holds = (value: unknown): boolean => {
      if (wanted !== undefined) return String(value) === wanted;
      return Array.isArray(value) ? value.length > 0 : Boolean(value);
    };
    return (scopes, cx) => (holds(read(scopes)) ? yes.render : no)(scopes, cx);
  }

  /** The first name of a path is looked for in the innermost scope first. */
  #field(path: string, shapes: readonly Shape[], at: Span): Field {
    const [head = "", ...rest] = path.split(".");
    const steps = head === "this" && shapes.length > 1 ? rest : [head, ...rest];
    const owner = shapes.findLastIndex((shape) => Object.hasOwn(fieldsOf(shape), head));
    const level = owner < 0 ? shapes.length - 1 : owner;
    let shape = shapes[level] as Shape;
    for (const step of steps) {
      const fields = fieldsOf(shape);
      if (!Object.hasOwn(fields, step)) {
        const known = Object.keys(fields);
        const help =
          didYouMean(step, known) ?? `the fields here are: ${known.join(", ") || "none"}`;
        this.#fail(`unknown field ${quote(step)}`, at, help);
      }
      shape = fields[step] as Shape;
    }
    // A name is asked of the declaration itself.
    const route = shape === "own name" ? steps.slice(0, -1) : steps;
    const read = (scopes: readonly unknown[]): unknown =>
      route.reduce((value, step) => value && fieldOf(value, step), scopes[level]);
    return { shape, read };
  }

  #fail(message: string, at: Span, help?: string): never {
    throw new GenerationError(locate(this.#source, { code: "bad-template", message, at, help }));
  }
}

function fieldsOf(shape: Shape): Fields {
  if (shape === "node") return { kind: "plain", type: "type" };
  if (shape === "type") return { kind: "plain", bits: "plain", signed: "plain" };
  if (shape === "name") return { type: "type", struct: "name" };
  return typeof shape === "string" || isList(shape) ? {} : shape;
}

function show(value: unknown, shape: Exclude<Extract<Shape, string>, "data">, cx: Context): Doc {
  if (value === null || value === undefined) return "";
  switch (shape) {
    case "node":
    case "type":
      return cx.emit(value as ir.Node);
    case "name":
    case "own name":
      return cx.name(value as Named);
    case "text":
      return cx.quote(value as string);
    case "plain":
      return `${value as string | number | bigint | boolean}`;
  }
}
