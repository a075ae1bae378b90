// A function's control-flow graph, laid out by dagre and drawn as SVG.

import {
  type EdgeLabel,
  Graph,
  type GraphLabel,
  layout,
  type NodeLabel,
  type Point,
} from "@dagrejs/dagre";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Icon } from "../icons.tsx";
import { Empty, Select } from "../widgets.tsx";
import { type Block, type Flow, flowsOf } from "./flow.ts";
import { type Lines, type Linking, sourceLineOf } from "./linking.ts";

/** The layout's time grows faster than the graph, and it runs on the page's own thread. */
const MAX_SIZE = 400;
const MAX_LINES = 24;
const MAX_COLUMNS = 52;
const [CHARACTER, LINE, HEAD, PADDING] = [6.65, 16, 22, 9];

function shownLines({ lines }: Block): Lines {
  const hidden = lines.length - MAX_LINES + 1;
  const kept =
    hidden > 1 ? lines.toSpliced(MAX_LINES - 4, hidden, { text: `… ${hidden} more` }) : lines;
  return kept.map((line) => {
    const text = line.text.replace(/, (align \d+|![\w.]+ !\d+)/g, "");
    return {
      ...line,
      text: text.length > MAX_COLUMNS ? `${text.slice(0, MAX_COLUMNS - 1)}…` : text,
    };
  });
}

/** Runs through the middle of each side of the polygon, with its corners rounded. */
function curveThrough(points: readonly Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${x},${y}`;
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return steps.join(" ");
}

function laidOut({ blocks }: Flow) {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ nodesep: 28, ranksep: 36, marginx: 16, marginy: 16 });
  const ids = new Map(blocks.map(({ name }, index) => [name, `b${index}`]));
  const nodes = blocks.map((block, index) => {
    const lines = shownLines(block);
    const columns = Math.max(block.name.length, ...lines.map(({ text }) => text.length));
    const box: NodeLabel = {
      width: columns * CHARACTER + 2 * PADDING,
      height: HEAD + lines.length * LINE + 8,
    };
    graph.setNode(`b${index}`, box);
    return { name: block.name, lines, box };
  });
  const edges = blocks.flatMap(({ jumps }, from) =>
    jumps.flatMap(({ to, when }, index) => {
      const id = ids.get(to);
      if (!id) return [];
      const route: EdgeLabel = { width: when.length * CHARACTER, height: 12, labelpos: "c" };
      graph.setEdge(`b${from}`, id, route, `${index}`);
      return { when, route };
    }),
  );
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return { nodes, edges, width, height };
}

function Picture({
  flow,
  zoom,
  linking,
}: {
  flow: Flow;
  zoom: number;
  linking: Linking;
}): JSX.Element {
  const { nodes, edges, width, height } = useMemo(() => laidOut(flow), [flow]);
  return (
    <svg
      role="img"
      aria-label={`The control flow of ${flow.name}`}
      viewBox={`0 0 ${width} ${height}`}
      // It shrinks to fit the pane, for as long as it can still be read.
      style={{ width: `calc(${zoom} * clamp(${0.7 * width}px, 100%, ${width}px))` }}
      onMouseLeave={() => linking.point(undefined, "mouse", "output")}
    >
      <marker
        id="arrow"
        viewBox="0 0 8 8"
        refX="7"
        refY="4"
        markerWidth="6"
        markerHeight="6"
        orient="auto"
      >
        <path d="M0 0 8 4 0 8z" />
      </marker>
      {edges.map(({ when, route: { points = [], x, y } }) => (
        <g class="jump" data-when={when}>
          <path d={curveThrough(points)} marker-end="url(#arrow)" />
          <text x={x} y={y}>
            {when}
          </text>
        </g>
      ))}
      {nodes.map(({ name, lines, box: { x = 0, y = 0, width, height } }) => (
        <g class="block" transform={`translate(${x - width / 2} ${y - height / 2})`}>
          <rect class="frame" width={width} height={height} rx="6" />
          <text class="name" x={PADDING} y="15">
            {name}
          </text>
          {lines.map((line, index) => (
            <g
              class={`row ${linking.classOf(sourceLineOf(line))}`}
              transform={`translate(0 ${HEAD + index * LINE})`}
              onMouseEnter={() => linking.point(sourceLineOf(line), "mouse", "output")}
              onClick={() => linking.point(sourceLineOf(line), "cursor", "output")}
            >
              <rect x="1" width={width - 2} height={LINE} />
              <text x={PADDING} y="12">
                {line.text}
              </text>
            </g>
          ))}
        </g>
      ))}
    </svg>
  );
}

interface Props {
  readonly lines: Lines;
  readonly linking: Linking;
  readonly isStale: boolean;
  readonly name: string;
  readonly onName: (name: string) => void;
}

export function FlowGraph({ lines, linking, isStale, name, onName }: Props): JSX.Element {
  const flows = useMemo(() => flowsOf(lines), [lines]);
  const [zoom, setZoom] = useState(1);
  const flow = flows.find((each) => each.name === name) ?? flows[0];
  if (!flow) return <Empty>Define a function to see its graph.</Empty>;
  const size = flow.blocks.reduce((sum, { jumps }) => sum + 1 + jumps.length, 0);
  return (
    <div class={isStale ? "graph stale" : "graph"}>
      <div class="floating">
        <Select
          label="Function"
          value={flow.name}
          options={flows.map((each) => [each.name, each.name])}
          onChange={onName}
        />
        <button aria-label="Zoom out" onClick={() => setZoom(Math.max(zoom / 1.25, 0.1))}>
          <Icon name="minus" />
        </button>
        <button aria-label="Zoom in" onClick={() => setZoom(Math.min(zoom * 1.25, 4))}>
          <Icon name="plus" />
        </button>
      </div>
      {size > MAX_SIZE ? (
        <Empty>
          This function has {size} blocks and jumps. At most {MAX_SIZE} are drawn.
        </Empty>
      ) : (
        <div class="canvas" role="group" aria-label="Graph" tabIndex={0}>
          <Picture flow={flow} zoom={zoom} linking={linking} />
        </div>
      )}
    </div>
  );
}
