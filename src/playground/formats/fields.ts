// The tree of fields that an outline describes.

import type { DecodeResult } from "../../client/index.ts";
import { TINTS } from "../tints.ts";

export type Span = NonNullable<DecodeResult["spans"]>[number];

export interface Field {
  readonly span: Span;
  readonly name: string;
  readonly parent: Field | undefined;
  readonly depth: number;
  readonly children: Field[];
  /** Its bytes, from `start` up to `end`. */
  readonly start: number;
  readonly end: number;
  /** Also covers its children, which may lie elsewhere in the input. */
  readonly reach: { start: number; end: number };
  readonly tint: number;
  /** It stands for elements that the outline leaves out, and has the path of the first. */
  readonly isGap: boolean;
}

export interface Fields {
  readonly root: Field;
  readonly byPath: ReadonlyMap<string, Field>;
}

const endOf = ({ bitOffset, bitLength }: Span): number => bitOffset + bitLength;
const indexOf = (name: string): number => Number(/^\[(\d+)/.exec(name)?.[1] ?? Number.NaN);

export function fieldsOf(spans: readonly Span[]): Fields {
  const byPath = new Map<string, Field>();
  let tint = 0;
  const add = (parent: Field | undefined, span: Span, name: string, isGap = false): Field => {
    const [start, end] = [Math.floor(span.bitOffset / 8), Math.ceil(endOf(span) / 8)];
    const depth = (parent?.depth ?? -2) + 1;
    // Only fields without children are coloured, so a first child takes over its parent's turn.
    if (parent?.children.length) tint = (tint + 1) % TINTS;
    const field = {
      span,
      name,
      parent,
      depth,
      children: [],
      start,
      end,
      reach: { start, end },
      tint,
      isGap,
    };
    parent?.children.push(field);
    for (let outer = parent; outer; outer = outer.parent) {
      outer.reach.start = Math.min(outer.reach.start, start);
      outer.reach.end = Math.max(outer.reach.end, end);
    }
    byPath.set(span.path, field);
    return field;
  };
  const markGap = (list: Field, upToIndex: number, upToBit: number): void => {
    const last = list.children.at(-1);
    const from = last ? indexOf(last.name) + 1 : 0;
    if (!(from < upToIndex)) return;
    const bitOffset = last ? endOf(last.span) : list.span.bitOffset;
    const span = {
      path: `${list.span.path}[${from}]`,
      bitOffset,
      bitLength: Math.max(upToBit - bitOffset, 0),
    };
    add(list, { ...span, length: upToIndex - from }, `[${from}…${upToIndex - 1}]`, true);
  };

  const root = add(undefined, { path: "", bitOffset: 0, bitLength: 0 }, "");
  for (const span of spans) {
    const cut = Math.max(span.path.lastIndexOf("."), span.path.lastIndexOf("["), 0);
    const parent = byPath.get(span.path.slice(0, cut)) ?? root;
    const name = span.path.slice(cut).replace(/^\./, "");
    markGap(parent, indexOf(name), span.bitOffset);
    add(parent, span, name);
  }
  for (const list of byPath.values()) {
    if (list.span.kind === "list" && list.children.length > 0)
      markGap(list, list.span.length ?? 0, endOf(list.span));
  }
  return { root, byPath };
}

/** For each byte from `start` up to `end`, the innermost field that holds it. */
export function ownersOf(root: Field, start: number, end: number): (Field | undefined)[] {
  const owners = Array.from<Field | undefined>({ length: end - start });
  const paint = (field: Field): void => {
    if (field.reach.end <= start || field.reach.start >= end) return;
    owners.fill(field, Math.max(field.start - start, 0), Math.max(field.end - start, 0));
    field.children.forEach(paint);
  };
  root.children.forEach(paint);
  return owners;
}

export function ancestorsOf(field: Field | undefined): Field[] {
  return field?.parent ? [field.parent, ...ancestorsOf(field.parent)] : [];
}

/** A field that was read whole and then found wrong is at fault itself, not the byte after it. */
export function faultyByte(offset: number, field: Field | undefined): number {
  return field?.children.length === 0 && field.end <= offset ? field.start : offset;
}
