import {
  Controls,
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import { createContext, memo, use, useEffect, useMemo, useState } from "react";
import type { Card } from "../cards";
import { toggled } from "../drafts";
import { type Box, curve, type Layout, type Line, labelOf, lay } from "../layout";
import { idOf, type Light, lights, withDiscoveries } from "../path";
import type { Shape } from "../protocol";
import { nodeName } from "../words";
import { Icon } from "./Icon";

type Pausing = { pauses: string[]; onPause: (node: string) => void };
type Props = Pausing & { graph: Shape; cards?: Card[]; selected?: Card };

// Colours change with every event. They go by context, so that the nodes are not measured again.
const Drawing = createContext(
  {} as Pausing & { lit: Map<string, Light>; onToggle: (id: string) => void },
);
// The least zoom at which the drawing is first shown: to fit its height, and to fit its width.
const [READABLE, SMALLEST] = [0.8, 0.5];

function NodeView({ id, data: box }: NodeProps<Node<Box>>) {
  const { lit, pauses, onPause, onToggle } = use(Drawing);
  const name = nodeName(box.path.at(-1) as string);
  return (
    <div
      className={`node ${box.terminal ? "terminal" : ""} ${box.open ? "open" : ""}`}
      data-node={id}
      data-lit={lit.get(id) ?? "idle"}
    >
      {box.path.length === 1 && !box.terminal && (
        <button
          type="button"
          className="pause"
          aria-label={`Pause before ${name}`}
          title={`Pause before ${name}`}
          aria-pressed={pauses.includes(id)}
          onClick={() => onPause(id)}
        />
      )}
      <span>{labelOf(name)}</span>
      {box.undeclared && <span title="No path map: only a run shows where it can go">→ ?</span>}
      {box.subgraph && (
        <button
          type="button"
          aria-label={`${box.open ? "Close" : "Open"} the subgraph ${name}`}
          onClick={() => onToggle(id)}
        >
          <Icon name={box.open ? "minus" : "plus"} />
        </button>
      )}
      <Handle type="target" position={Position.Top} isConnectable={false} />
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </div>
  );
}

function EdgeView({ id, data }: EdgeProps<Edge<Line>>) {
  const { points, conditional, ends } = data as Line;
  const lit = use(Drawing).lit.get(id) ?? "idle";
  return (
    <path
      className={conditional ? "edge conditional" : "edge"}
      data-edge={ends.join(" ")}
      data-lit={lit}
      d={curve(points)}
      markerEnd={`url(#arrow-${lit})`}
    />
  );
}

/** Shows all of the graph if that is readable, and otherwise the part around `focus`. */
function Camera({ layout, focus }: { layout: Layout; focus?: Box }) {
  const { setViewport, viewportInitialized: ready } = useReactFlow();
  const [width, height] = [
    useViewportStore((state) => state.width),
    useViewportStore((state) => state.height),
  ];
  const zoom = Math.min(
    Math.max(width / layout.width, SMALLEST),
    Math.max(height / layout.height, READABLE),
    1.1,
  );
  function place(room: number, size: number, middle: number) {
    const spare = room - size * zoom;
    return spare >= 0 ? spare / 2 : Math.min(Math.max(room / 2 - middle * zoom, spare), 0);
  }
  const box = focus ?? layout.boxes[0];
  const x = place(width, layout.width, box ? box.x + box.width / 2 : 0);
  const y = place(height, layout.height, box ? box.y + box.height / 2 : 0);
  useEffect(() => {
    if (ready) setViewport({ x, y, zoom });
  }, [ready, x, y, zoom, setViewport]);
  return null;
}

const TYPES = { nodeTypes: { box: NodeView }, edgeTypes: { line: EdgeView } };

export const GraphDrawing = memo(({ graph, cards = [], selected, pauses, onPause }: Props) => {
  const [open, setOpen] = useState<string[]>([]);
  const shape = withDiscoveries(graph, cards);
  const drawn = JSON.stringify(shape);
  const { layout, nodes, edges } = useMemo(() => {
    const layout = lay(JSON.parse(drawn), open);
    const nodes = layout.boxes.map((box) => {
      const { x, y, width, height, path } = box;
      const zIndex = box.open ? -1 : 1;
      return { id: idOf(path), type: "box", position: { x, y }, width, height, zIndex, data: box };
    });
    const edges = layout.lines.map((line) => {
      const [source = "", target = ""] = line.ends;
      return { id: line.id, type: "line", source, target, data: line };
    });
    return { layout, nodes, edges };
  }, [drawn, open]);

  const current = (selected ?? cards.findLast((card) => card.kind === "node"))?.path ?? [];
  const focus = layout.boxes.findLast(({ path }) => path.every((name, i) => name === current[i]));
  const onToggle = (id: string) => setOpen(toggled(open, id));
  return (
    <figure className="drawing" aria-label="The graph">
      <svg className="unseen" aria-hidden="true">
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
      </svg>
      <ReactFlowProvider>
        <Drawing value={{ lit: lights(shape, cards, selected), pauses, onPause, onToggle }}>
          <ReactFlow
            nodes={nodes}
            edges={edges}
            {...TYPES}
            minZoom={0.2}
            nodesDraggable={false}
            nodesFocusable={false}
            edgesFocusable={false}
            elementsSelectable={false}
            zoomOnDoubleClick={false}
            panActivationKeyCode={null}
            deleteKeyCode={null}
          >
            <Camera layout={layout} focus={focus} />
          </ReactFlow>
        </Drawing>
        <figcaption>
          <Controls showInteractive={false} orientation="horizontal" />
          <span>
            <span className="key" /> edge <span className="key conditional" /> conditional
            <span className="key pause" /> pause
          </span>
        </figcaption>
      </ReactFlowProvider>
    </figure>
  );
});
