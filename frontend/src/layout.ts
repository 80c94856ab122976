// Where each node and edge of the drawing goes. An open subgraph is laid out first, as one box.

import dagre from "@dagrejs/dagre";
import { edgeId, idOf } from "./path";
import { END, type Shape, START } from "./protocol";
import { nodeName } from "./words";

type Point = { x: number; y: number };
type Size = { width: number; height: number };
export type Box = Point &
  Size & {
    path: string[];
    terminal: boolean;
    subgraph: boolean;
    open: boolean;
    undeclared: boolean;
  };
export type Line = { id: string; ends: string[]; conditional: boolean; points: Point[] };
export type Layout = Size & { boxes: Box[]; lines: Line[] };

const HEADING = 30;

/** Middleware makes long names, such as HumanInTheLoopMiddleware.after_model. They get two lines. */
export const labelOf = (name: string) => nodeName(name).replace(/(?<=^.{12,})\./, "\n.");

export function lay(shape: Shape, open: string[], inside: string[] = []): Layout {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ ranksep: 28, nodesep: 24, edgesep: 22, marginx: 12, marginy: 10 });
  const parts = shape.nodes.map((name) => {
    const path = [...inside, name];
    const sub = Object.hasOwn(shape.subgraphs, name) ? shape.subgraphs[name] : undefined;
    const inner = sub && open.includes(idOf(path)) ? lay(sub, open, path) : undefined;
    const terminal = name === START || name === END;
    const undeclared = shape.undeclared.includes(name);
    // The labels are monospaced, and Korean letters take two places.
    const rows = labelOf(name).split("\n");
    const lengths = rows.map((row) => row.replace(/[^ -~]/g, "  ").length);
    const places = Math.max(...lengths) + (undeclared ? 4 : 0);
    const label = places * 7.9 + (terminal ? 28 : 48) + (sub ? 24 : 0);
    const width = Math.max(label, inner?.width ?? 0);
    const height = inner ? inner.height + HEADING : terminal ? 26 : 20 + 14 * rows.length;
    graph.setNode(idOf(path), { width, height });
    return { inner, box: { path, terminal, undeclared, subgraph: !!sub, open: !!inner } };
  });
  const ends = ({ source, target }: Shape["edges"][number]) =>
    [idOf([...inside, source]), idOf([...inside, target])] as [string, string];
  for (const edge of shape.edges) graph.setEdge(...ends(edge), {});
  dagre.layout(graph);

  const lines: Line[] = shape.edges.map((edge) => ({
    id: edgeId(inside, edge.source, edge.target),
    ends: ends(edge),
    conditional: edge.conditional,
    points: graph.edge(...ends(edge)).points,
  }));
  const boxes = parts.flatMap(({ inner, box }) => {
    const { x, y, width, height } = graph.node(idOf(box.path));
    const own = { ...box, x: x - width / 2, y: y - height / 2, width, height };
    if (!inner) return [own];
    const move = <T extends Point>(point: T) => ({
      ...point,
      x: point.x + x - inner.width / 2,
      y: point.y + own.y + HEADING,
    });
    lines.push(...inner.lines.map((line) => ({ ...line, points: line.points.map(move) })));
    return [own, ...inner.boxes.map(move)];
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, boxes, lines };
}

/** A line from the first point to the last, which bends towards the points between. */
export function curve([first, ...rest]: Point[]): string {
  const bends = rest.slice(0, -1).map((point, i) => {
    const next = rest[i + 1] as Point;
    const share = i === rest.length - 2 ? 1 : 0.5;
    const [x, y] = [point.x + (next.x - point.x) * share, point.y + (next.y - point.y) * share];
    return `Q${point.x},${point.y} ${x},${y}`;
  });
  return `M${first?.x},${first?.y} ${bends.join(" ")}`;
}
