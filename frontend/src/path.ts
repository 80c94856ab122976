// Which nodes and edges of the graph a run has taken.

import type { Edge } from "./protocol";
import type { Card } from "./turns";

export const edgeKey = (source: string, target: string) => `${source}\n${target}`;

/** The edges by which the run reached `card`, or for a routing decision, the ones it chose. */
export function edgesOf(card: Card, cards: Card[], edges: Edge[]): string[] {
  const { node } = card;
  if (!node) return [];
  if (card.to) return card.to.map((target) => edgeKey(node, target));
  const step = card.kind === "end" ? card.step : card.step - 1;
  const before = cards.filter((other) => other.step === step);
  const chosen = before.filter((other) => other.to?.includes(node)).map((other) => other.node);
  const fixed = edges
    .filter((edge) => edge.target === node && !edge.conditional)
    .map((edge) => edge.source)
    .filter((source) => before.some((other) => other.node === source));
  return [...chosen, ...fixed].map((source) => edgeKey(source ?? "", node));
}

/** Add the routes that the compiled graph cannot foresee, such as one with no path map. */
export function withRoutes(edges: Edge[], nodes: string[], cards: Card[]): Edge[] {
  const all = new Map(edges.map((edge) => [edgeKey(edge.source, edge.target), edge]));
  for (const { node: source = "", to = [] } of cards) {
    for (const target of to) {
      const key = edgeKey(source, target);
      if (!all.has(key) && nodes.includes(source) && nodes.includes(target)) {
        all.set(key, { source, target, conditional: true });
      }
    }
  }
  return [...all.values()];
}
