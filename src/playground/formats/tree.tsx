// The fields as a tree that folds.

import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Icon } from "../icons.tsx";
import { describe, previewOf } from "./describe.ts";
import { ancestorsOf, type Field } from "./fields.ts";
import { hexOf } from "./hex-text.ts";
import type { Pointing } from "./pointing.ts";
import { Rows } from "./rows.tsx";

interface Props extends Pointing {
  readonly faulty: Field | undefined;
  readonly onSelect: (field: Field) => void;
  readonly onLoad: (gap: Field) => void;
}

export function FieldTree(props: Props): JSX.Element {
  const { bytes, root, selected, hovered, faulty, onSelect, onHover } = props;
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  // At first a list shows what its first element looks like, and no other.
  const isOpen = ({ span, name }: Field): boolean =>
    chosen.get(span.path) ?? !/^\[[1-9]/.test(name);
  const setOpen = (fields: readonly Field[], open: boolean): void =>
    setChosen(new Map([...chosen, ...fields.map(({ span }) => [span.path, open] as const)]));

  const rows = useMemo(() => {
    const below = (field: Field): Field[] =>
      field.children.flatMap((child) => (isOpen(child) ? [child, ...below(child)] : child));
    return below(root);
  }, [root, chosen]);
  const row = useMemo(() => (selected ? rows.indexOf(selected) : -1), [rows, selected]);
  const target = useMemo(() => (row < 0 ? undefined : { row }), [selected, row < 0]);
  useLayoutEffect(() => {
    if (selected && row < 0) setOpen(ancestorsOf(selected), true);
  }, [selected]);
  const shownHovered = ancestorsOf(hovered).findLast((field) => !isOpen(field)) ?? hovered;

  const toggle = (field: Field): void =>
    field.isGap ? props.onLoad(field) : setOpen([field], !isOpen(field));
  const canOpen = (field: Field): boolean => field.isGap || field.children.length > 0;
  const isExpanded = (field: Field): boolean => field.children.length > 0 && isOpen(field);

  const onKey = (key: string, step: number | undefined): boolean => {
    const go = (field: Field | undefined): void => field?.parent && onSelect(field);
    if (step) go(rows[Math.max(0, Math.min(row + step, rows.length - 1))]);
    else if (!selected) return false;
    else if (key === "ArrowLeft" && !isExpanded(selected)) go(selected.parent);
    else if (key === "ArrowRight" && isExpanded(selected)) go(selected.children[0]);
    else if (["Enter", " ", "ArrowLeft", "ArrowRight"].includes(key)) toggle(selected);
    else return false;
    return true;
  };

  const drawRow = (field: Field): JSX.Element => {
    const [value, note] = describe(field, bytes);
    const { path, kind = "", bitOffset, bitLength } = field.span;
    const marks = [field === shownHovered && "hovered", field === faulty && "fault"].filter(
      Boolean,
    );
    return (
      <div
        key={path}
        role="treeitem"
        id={field === selected ? "selected-field" : undefined}
        class={["line", `tint-${field.tint}`, ...marks].join(" ")}
        data-path={path}
        aria-level={field.depth + 1}
        aria-selected={field === selected}
        aria-expanded={canOpen(field) ? isExpanded(field) : undefined}
        style={{ "--depth": `${Math.min(field.depth, 16)}` }}
        onMouseEnter={() => onHover(field)}
        onClick={({ target }) => {
          onSelect(field);
          const isOnArrow = (target as Element).closest(".twist");
          if (canOpen(field) && (isOnArrow || field === selected || !isExpanded(field)))
            toggle(field);
        }}
      >
        <span class="twist">
          {canOpen(field) ? <Icon name={isExpanded(field) ? "down" : "right"} /> : <i />}
        </span>
        <span class="name">{field.name.replace(/^\$\d+$/, "(unnamed)")}</span>
        <span class="holds">
          {value && <span class={`value ${kind}`}>{value}</span>}{" "}
          <small>{note || (!isOpen(field) && previewOf(field, bytes))}</small>
        </span>
        <span class="offset">
          {hexOf(field.start, 4)}
          {(bitOffset % 8 || bitLength % 8) !== 0 && `.${bitOffset % 8}`}
        </span>
      </div>
    );
  };

  return (
    <Rows
      count={rows.length}
      draw={(first, end) => rows.slice(first, end).map(drawRow)}
      target={target}
      onKey={onKey}
      attributes={{
        class: props.isStale ? "rows tree stale" : "rows tree",
        role: "tree",
        "aria-label": "Field tree",
        "aria-activedescendant": selected && "selected-field",
        onMouseLeave: () => onHover(undefined),
      }}
    />
  );
}
