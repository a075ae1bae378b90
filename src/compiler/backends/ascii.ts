// Draws each format as the RFCs do, 32 bits to a row, with its variants and its constraints.

import { type Context, defineBackend } from "../codegen/backend.ts";
import { type Doc, indent } from "../codegen/doc.ts";
import type * as ir from "../ir/nodes.ts";
import { walk } from "../ir/walk.ts";
import { printable } from "../source/excerpt.ts";
import { describeSize } from "../source/wording.ts";

const ROW_BITS = 32;
/** A longer field is drawn as if its size varied. */
const MAX_ROWS = 8;
/** A label may run down its cell this far, as the flags of TCP do. */
const MAX_LINES = 3;
const RULER = ` 0                   1                   2                   3\n${Array.from({ length: ROW_BITS }, (_, bit) => ` ${bit % 10}`).join("")}`;

/** The part of a field that lies in one row. */
interface Cell {
  readonly item: object;
  readonly label: string;
  readonly bits: number;
  readonly varies: boolean;
}

export const ascii = defineBackend({
  name: "ascii",
  hooks: {
    Program: ({ structs, enums, language }, cx) =>
      language === "bgn"
        ? [
            structs
              .filter((each) => each.kind === "Struct" && each.role === "format")
              .toSorted(bySource),
            enums.toSorted(bySource),
          ]
            .flat()
            .map((each) => cx.emit(each))
        : cx.fail("only a .bgn file has a layout to draw"),
    Struct(node, cx) {
      const title = `${node.name}${node.bits === undefined ? "" : ` (${describeSize(node.bits)})`}`;
      const constraints = constraintsOf(node, cx).map((text) => `\n- ${text}`);
      return [
        heading(title),
        layout(node.wire),
        constraints.length > 0 ? ["\nConstraints:", indent(constraints), "\n"] : "",
        "\n",
      ];
    },
    Enum: ({ name, members }) => [
      heading(`${name} (enum)`),
      table(
        members.map(({ name: member, value, last, label }) => [
          member,
          last > value ? `${value} to ${last}` : String(value),
          label ?? "",
        ]),
      ),
      "\n",
    ],
  },
  after: { Struct: plainText, Enum: plainText },
});

function plainText(output: Doc): Doc {
  if (typeof output === "string") return printable(output);
  if (Array.isArray(output)) return (output as Doc[]).map(plainText);
  return "indented" in output ? indent(plainText(output.indented)) : output;
}

/** What is imported has no position, and comes last. */
function bySource(a: ir.Declaration, b: ir.Declaration): number {
  return Number(a.end === 0) - Number(b.end === 0) || a.start - b.start;
}

function heading(title: string): string {
  return `${title}\n${"=".repeat(title.length)}\n`;
}

function constraintsOf(struct: ir.Struct, cx: Context): string[] {
  const found = new Set<string | null>();
  const decoder = cx.methodsOf(struct).find(({ role }) => role === "decode");
  if (decoder)
    walk(
      decoder,
      { Assert: ({ stated }) => void found.add(stated) },
      { skip: ["expressions", "types"] },
    );
  return [...found].filter((text) => text !== null);
}

function table(rows: readonly (readonly string[])[]): Doc {
  const width = (column: number): number =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
  const [first, second] = [width(0), width(1)];
  return indent(
    rows
      .map(
        ([a = "", b = "", c = ""]) =>
          `\n${`${a.padEnd(first)}  ${b.padEnd(second)}  ${c}`.trimEnd()}`,
      )
      .concat("\n"),
  );
}

function layout(wire: readonly ir.WireItem[], start = 0): Doc {
  const fields = wire.flatMap((item) =>
    "arms" in item ? [] : [[item.name || "(unnamed)", item.type, sizeOf(item)]],
  );
  const { rows: labelled, starts } = rowsOf(wire, start);
  const { rows, legend } = abbreviated(labelled);
  const variants = wire.flatMap((item) =>
    "arms" in item
      ? item.arms.map(({ when, variant }) => {
          const inner = variant?.struct.wire ?? [];
          return [
            `\n${item.field.name}, ${when}:`,
            inner.length > 0 ? ["\n", indent(layout(inner, starts.get(item)))] : " nothing\n",
          ];
        })
      : [],
  );
  return [
    rows.length > 0 ? `\n${RULER}\n${draw(rows)}\n` : "",
    legend.length > 0 ? table(legend) : "",
    fields.length > 0 ? table(fields) : "",
    variants,
  ];
}

function sizeOf({ bits, advances }: ir.WireField): string {
  if (!advances) return "read without moving on";
  return bits === null ? "varies" : describeSize(bits);
}

/** `start` is where in a row a variant begins. */
function rowsOf(
  wire: readonly ir.WireItem[],
  start: number,
): { rows: Cell[][]; starts: Map<ir.WireItem, number> } {
  const rows: Cell[][] = [];
  const starts = new Map<ir.WireItem, number>();
  let used = 0;
  const add = (cell: Cell): void => {
    if (used === 0) rows.push([]);
    rows.at(-1)?.push(cell);
    used = (used + cell.bits) % ROW_BITS;
  };
  if (start > 0) add({ item: {}, label: "", bits: start, varies: false });
  for (const item of wire) {
    starts.set(item, used);
    const bits = "arms" in item ? null : item.bits;
    const label =
      "arms" in item ? `<${item.field.name}>` : item.name || (item.magic ? item.type : "");
    if (bits === null || bits > MAX_ROWS * ROW_BITS) {
      if (used > 0 && (ROW_BITS - used) * 2 - 1 < label.length)
        add({ item, label: "", bits: ROW_BITS - used, varies: true });
      add({ item, label, bits: ROW_BITS - used, varies: true });
      continue;
    }
    const pieces: number[] = [];
    for (let left = bits, room = ROW_BITS - used; left > 0; left -= room, room = ROW_BITS)
      pieces.push(Math.min(left, room));
    const widest = pieces.indexOf(Math.max(...pieces));
    pieces.forEach((size, index) =>
      add({ item, label: index === widest ? label : "", bits: size, varies: false }),
    );
  }
  return { rows, starts };
}

/** Puts a letter in place of each label that does not fit its cell. */
function abbreviated(rows: readonly Cell[][]): { rows: Cell[][]; legend: string[][] } {
  const labels = new Set(rows.flat().map(({ label }) => label));
  const legend: string[][] = [];
  let count = 0;
  const shorten = (cell: Cell): Cell => {
    if (piecesOf(cell).length <= MAX_LINES) return cell;
    let label = letters(count++);
    while (labels.has(label)) label = letters(count++);
    legend.push([`${label}:`, cell.label]);
    return { ...cell, label };
  };
  return { rows: rows.map((row) => row.map(shorten)), legend };
}

/** A to Z, then AA, as a spreadsheet names its columns. */
function letters(index: number): string {
  const last = String.fromCharCode(65 + (index % 26));
  return index < 26 ? last : letters(Math.floor(index / 26) - 1) + last;
}

function piecesOf({ label, bits }: Cell): string[] {
  return label.match(new RegExp(`.{1,${bits * 2 - 1}}`, "gu")) ?? [];
}

function draw(rows: readonly Cell[][]): string {
  const owners = (row: readonly Cell[] = []): object[] =>
    row.flatMap(({ item, bits }) => Array<object>(bits).fill(item));
  // The line between two rows is open where a field goes on.
  const border = (index: number): string => {
    const [above, below] = [owners(rows[index - 1]), owners(rows[index])];
    const isOpen = (bit: number): boolean => above[bit] !== undefined && above[bit] === below[bit];
    const cells = Array.from({ length: Math.max(above.length, below.length) }, (_, bit) =>
      isOpen(bit) ? (isOpen(bit + 1) ? "  " : " +") : "-+",
    );
    return `+${cells.join("")}`;
  };
  return [
    ...rows.flatMap((row, index) => [border(index), ...linesOf(row)]),
    border(rows.length),
  ].join("\n");
}

function linesOf(row: readonly Cell[]): string[] {
  const columns = row.map(piecesOf);
  const height = Math.max(1, ...columns.map((column) => column.length));
  return Array.from({ length: height }, (_, line) => {
    const cells = row.map(({ bits, varies }, index) => {
      const text = columns[index]?.[line] ?? "";
      const room = bits * 2 - 1;
      return text.padStart((room + text.length) >> 1).padEnd(room) + (varies ? "~" : "|");
    });
    return (row[0]?.varies ? "~" : "|") + cells.join("");
  });
}
