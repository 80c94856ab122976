import dagre from "@dagrejs/dagre";
import { useMemo } from "react";
import { edgeKey, edgesOf, withRoutes } from "../path";
import { type Edge, END, type Graph, START } from "../protocol";
import type { Card } from "../turns";
import { nodeName } from "../words";

type Point = { x: number; y: number };
type Props = { graph: Graph; cards: Card[]; selected?: number };

function lay(nodes: string[], edges: Edge[]) {
  const layout = new dagre.graphlib.Graph();
  layout.setGraph({ ranksep: 38, nodesep: 36, edgesep: 26, marginx: 10, marginy: 8 });
  for (const node of nodes) {
    // The labels are monospaced, and Korean letters take two places.
    const places = nodeName(node).replace(/[^ -~]/g, "  ").length;
    const terminal = node === START || node === END;
    layout.setNode(node, {
      width: places * 7.8 + (terminal ? 28 : 48),
      height: terminal ? 26 : 36,
    });
  }
  for (const { source, target } of edges) layout.setEdge(source, target, {});
  dagre.layout(layout);
  return layout;
}

/** A line from the first point to the last, which bends towards the points between. */
function curve([first, ...rest]: Point[]): string {
  const bends = rest.slice(0, -1).map((point, i) => {
    const next = rest[i + 1] as Point;
    const share = i === rest.length - 2 ? 1 : 0.5;
    const [x, y] = [point.x + (next.x - point.x) * share, point.y + (next.y - point.y) * share];
    return `Q${point.x},${point.y} ${x},${y}`;
  });
  return `M${first?.x},${first?.y} ${bends.join(" ")}`;
}

export function GraphDrawing({ graph, cards, selected }: Props) {
  const edges = withRoutes(graph.edges, graph.nodes, cards);
  const shape = JSON.stringify([graph.nodes, edges]);
  const layout = useMemo(() => lay(...(JSON.parse(shape) as [string[], Edge[]])), [shape]);
  const { width = 0, height = 0 } = layout.graph();

  const past = selected === undefined ? cards : cards.slice(0, selected + 1);
  const active =
    selected === undefined ? cards.filter((card) => card.status === "running") : past.slice(-1);
  const light = (has: (card: Card) => boolean) =>
    active.some(has) ? "active" : past.some(has) ? "taken" : "idle";
  const taken = new Map(past.map((card) => [card, edgesOf(card, past, edges)]));
  const description = edges.map((edge) => `${nodeName(edge.source)} to ${nodeName(edge.target)}`);

  return (
    <figure className="drawing">
      <svg
        viewBox={`0 0 ${width} ${height}`}
        width={width * 1.1}
        height={height * 1.1}
        role="img"
        aria-label={`The graph: ${description.join(", ")}`}
      >
        {["idle", "taken", "active"].map((lit) => (
          <marker
            key={lit}
            id={`arrow-${lit}`}
            data-lit={lit}
            viewBox="0 0 10 10"
            refX="9"
            refY="5"
            markerWidth="9"
            markerHeight="9"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0 .5 10 5 0 9.5z" />
          </marker>
        ))}
        {edges.map(({ source, target, conditional }) => {
          const key = edgeKey(source, target);
          const lit = light((card) => taken.get(card)?.includes(key) ?? false);
          return (
            <path
              key={key}
              className={conditional ? "edge conditional" : "edge"}
              data-edge={`${source} ${target}`}
              data-lit={lit}
              d={curve(layout.edge(source, target).points)}
              markerEnd={`url(#arrow-${lit})`}
            />
          );
        })}
        {graph.nodes.map((name) => {
          const { x, y, width, height } = layout.node(name);
          const terminal = name === START || name === END;
          return (
            <g
              key={name}
              className={terminal ? "node terminal" : "node"}
              data-node={name}
              data-lit={light((card) => card.node === name)}
            >
              <rect
                x={x - width / 2}
                y={y - height / 2}
                width={width}
                height={height}
                rx={terminal ? 13 : 8}
              />
              <text x={x} y={y}>
                {nodeName(name)}
              </text>
            </g>
          );
        })}
      </svg>
      <figcaption>
        <span className="key" /> edge <span className="key conditional" /> conditional edge
      </figcaption>
    </figure>
  );
}
