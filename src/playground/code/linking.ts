// Ties each line of a source to the lines of output that it became.

import { useMemo, useState } from "preact/hooks";
import type { Listing } from "../../client/index.ts";
import { isInSource, type Target } from "../editor/editor.tsx";
import { TINTS } from "../tints.ts";

export type Lines = Listing["lines"];
type Side = "source" | "output";

export interface Linking {
  /** Of a line of the source, and of all that it became. */
  readonly classOf: (sourceLine: number | undefined) => string;
  readonly classOfOutput: (line: number) => string;
  readonly point: (sourceLine: number | undefined, by: "mouse" | "cursor", side: Side) => void;
  /** Where each side scrolls to, when the cursor has moved on the other. */
  readonly targets: Partial<Record<Side, Target>>;
}

export function sourceLineOf(line: Lines[number] | undefined): number | undefined {
  return line?.source && isInSource(line.source) ? line.source.line : undefined;
}

export function useLinking(lines: Lines | undefined): Linking {
  const [hovered, setHovered] = useState<number>();
  const [cursor, setCursor] = useState<number>();
  const [targets, setTargets] = useState<Linking["targets"]>({});
  const tints = useMemo(() => {
    const used = [...new Set(lines?.flatMap((line) => sourceLineOf(line) ?? []))];
    return new Map(used.sort((a, b) => a - b).map((line, index) => [line, index % TINTS]));
  }, [lines]);
  const lit = hovered ?? cursor;

  return useMemo(() => {
    const classOf = (line = 0): string =>
      tints.has(line) ? `tint tint-${tints.get(line)}${line === lit ? " lit" : ""}` : "";
    return {
      targets,
      classOf,
      classOfOutput: (line) => classOf(sourceLineOf(lines?.[line - 1])),
      point(line, by, side) {
        setHovered(by === "mouse" ? line : undefined);
        if (by === "mouse") return;
        setCursor(line);
        if (line === undefined) return;
        if (side === "output") return setTargets({ ...targets, source: { line } });
        const first = lines?.findIndex((each) => sourceLineOf(each) === line) ?? -1;
        if (first >= 0) setTargets({ ...targets, output: { line: first + 1 } });
      },
    };
  }, [tints, lit, targets]);
}
