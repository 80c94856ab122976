// Which nodes and edges of the graph a turn has taken.

import type { Card } from "./cards";
import { type Edge, END, type Shape, START } from "./protocol";

export type Light = "idle" | "taken" | "active" | "waiting" | "error" | "stopped";

/** A node's path as one string. LangGraph allows no | or : in a name. */
export const idOf = (path: string[]) => path.join("|");
export const edgeId = (inside: string[], source: string, target: string) =>
  `${idOf([...inside, source])}:${idOf([...inside, target])}`;

function shapeAt(root: Shape, inside: string[]): Shape {
  return inside.reduce((shape, name) => {
    if (!Object.hasOwn(shape.subgraphs, name)) {
      shape.subgraphs[name] = { nodes: [], edges: [], undeclared: [], subgraphs: {} };
    }
    return shape.subgraphs[name] as Shape;
  }, root);
}

/** Add what only a run shows: a route with no path map, or the tasks of an @entrypoint. */
export function withDiscoveries({ nodes, edges, undeclared, subgraphs }: Shape, cards: Card[]) {
  const root: Shape = structuredClone({ nodes, edges, undeclared, subgraphs });
  for (const { kind, path, to = [] } of cards) {
    const source = path.at(-1) as string;
    if ((kind !== "node" && kind !== "route") || !root.nodes.includes(path[0] as string)) continue;
    const shape = shapeAt(root, path.slice(0, -1));
    shape.nodes = [...new Set([...shape.nodes, source, ...to])];
    const drawn = (target: string) => (edge: Edge) =>
      edge.source === source && edge.target === target;
    for (const target of to) {
      if (!shape.edges.some(drawn(target))) shape.edges.push({ source, target, conditional: true });
    }
  }
  return root;
}

/** The colour of each node and edge, now or as of the selected card. */
export function lights(root: Shape, cards: Card[], selected?: Card): Map<string, Light> {
  const lit = new Map<string, Light>();
  const arrivals = new Map<string, { step: number; edges: string[] }>();
  const active: string[] = [];

  function follow(path: string[], targets: string[], step: number) {
    const inside = path.slice(0, -1);
    return targets.map((target) => {
      const [id, node] = [edgeId(inside, path.at(-1) as string, target), idOf([...inside, target])];
      const known = arrivals.get(node);
      arrivals.set(node, { step, edges: [...(known?.step === step ? known.edges : []), id] });
      lit.set(id, "taken");
      if (target === END && inside.length > 0) lit.set(node, "taken");
      return id;
    });
  }

  function leave(path: string[], step: number) {
    const shape = path
      .slice(0, -1)
      .reduce<Shape | undefined>((shape, name) => shape?.subgraphs[name], root);
    const fixed = shape?.edges.filter((edge) => edge.source === path.at(-1) && !edge.conditional);
    follow(path, fixed?.map((edge) => edge.target) ?? [], step);
    lit.set(idOf(path), "taken");
  }

  for (const card of selected ? cards.slice(0, cards.indexOf(selected) + 1) : cards) {
    if (card.replaced && card !== selected) continue;
    const { kind, path, status, step } = card;
    const id = idOf(path);
    const holdsSelected = card.key === selected?.node || selected?.outer.includes(card.key);
    const chosen = card.to ? follow(path, card.to, step) : undefined;
    if (kind === "start" || (kind === "end" && status === "done")) leave(path, step);
    if (kind === "node") {
      if (card.subgraph) leave([...path, START], step);
      if (status === "done" && !holdsSelected) leave(path, step);
      else
        lit.set(
          id,
          status === "error" || status === "waiting" || status === "stopped" ? status : "active",
        );
    }
    if (selected ? card === selected : kind === "node" && status === "running") {
      active.push(...(chosen ?? arrivals.get(id)?.edges ?? []));
      if (lit.get(id) === "taken" || (kind === "node" && status === "running")) active.push(id);
    }
  }
  for (const id of active) lit.set(id, "active");
  return lit;
}
