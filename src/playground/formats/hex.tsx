// The bytes, in hex and as characters, coloured by the field that holds each.

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Field, ownersOf } from "./fields.ts";
import { hexOf, isPrintable } from "./hex-text.ts";
import type { Pointing } from "./pointing.ts";
import { Rows } from "./rows.tsx";

interface Props extends Pointing {
  /** Each new one is brought into sight. */
  readonly cursor: { readonly byte: number } | undefined;
  /** It may be just past the last byte. */
  readonly fault: number | undefined;
  readonly onCursor: (byte: number) => void;
}

const WIDE_PX = 600;
const SIDEWAYS: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

export function HexView(props: Props): JSX.Element {
  const { bytes, root, selected, hovered, cursor, fault, onCursor, onHover } = props;
  const [columns, setColumns] = useState(16);
  const length = Math.max(bytes.length, fault === bytes.length ? fault + 1 : 0);
  const target = useMemo(
    () => cursor && { row: Math.floor(cursor.byte / columns) },
    [cursor, columns],
  );

  const classOf = (at: number, owner: Field | undefined): string => {
    const holds = (field: Field | undefined): boolean =>
      !!field && !field.isGap && field.start <= at && at < field.end;
    return [
      owner && owner.children.length === 0 && !owner.isGap && `tint-${owner.tint}`,
      !bytes[at] && "zero",
      holds(hovered) && "hovered",
      holds(selected) && "selected",
      at === cursor?.byte && "cursor",
      at === fault && "fault",
    ]
      .filter(Boolean)
      .join(" ");
  };

  const draw = (first: number, end: number): JSX.Element[] => {
    const owners = ownersOf(root, first * columns, end * columns);
    return Array.from({ length: end - first }, (_, row) => {
      const start = (first + row) * columns;
      const cells = Array.from({ length: Math.min(columns, length - start) }, (_, column) => {
        const at = start + column;
        return { at, byte: bytes[at], name: classOf(at, owners[row * columns + column]) };
      });
      const column = (spell: (byte: number | undefined) => string): JSX.Element[] =>
        cells.map(({ at, byte, name }) => (
          <span key={at} class={name} data-at={at}>
            {spell(byte)}
          </span>
        ));
      return (
        <div key={start} class="line">
          <span class="offset">{hexOf(start, bytes.length > 2 ** 24 ? 7 : 6)}</span>
          <span class="digits">{column((byte) => (byte === undefined ? "--" : hexOf(byte)))}</span>
          <span class="characters" aria-hidden="true">
            {column((byte = 0) => (isPrintable(byte) ? String.fromCharCode(byte) : "·"))}
          </span>
        </div>
      );
    });
  };

  const byteUnder = ({ target }: MouseEvent): number | undefined => {
    const { at } = (target as HTMLElement).dataset;
    return at === undefined ? undefined : Number(at);
  };
  return (
    <Rows
      count={Math.ceil(length / columns)}
      draw={draw}
      target={target}
      onWidth={(width) => setColumns(width < WIDE_PX ? 8 : 16)}
      onKey={(key, rows) => {
        const step = rows === undefined ? SIDEWAYS[key] : rows * columns;
        if (step) onCursor(Math.max(0, Math.min((cursor?.byte ?? 0) + step, bytes.length - 1)));
        return !!step;
      }}
      attributes={{
        class: `rows hex columns-${columns}${props.isStale ? " uncoloured" : ""}`,
        role: "group",
        "aria-label": "Hex view",
        onMouseOver(event) {
          const at = byteUnder(event);
          onHover(at === undefined ? undefined : ownersOf(root, at, at + 1)[0]);
        },
        onMouseLeave: () => onHover(undefined),
        onClick(event) {
          const at = byteUnder(event);
          if (at !== undefined) onCursor(at);
        },
      }}
    />
  );
}
