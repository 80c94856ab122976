// How cards and values are put into words.

import { callsOf, END, isMessage, isObject, START } from "./protocol";
import type { Card } from "./turns";

export const nodeName = (name: string) => (name === START ? "START" : name === END ? "END" : name);

export const duration = (ms: number) =>
  ms < 1 ? "<1 ms" : ms < 999.5 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;

export const count = (n: number, noun: string) =>
  `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const asText = (value: unknown): string =>
  typeof value === "string" ? value : isMessage(value) ? value.text : JSON.stringify(value);

export function signature(name: string, args: unknown): string {
  const parts = isObject(args)
    ? Object.entries(args).map(([key, value]) => `${key}=${JSON.stringify(value)}`)
    : [JSON.stringify(args)];
  return `${name}(${parts.join(", ")})`;
}

export const STATUS_WORDS = {
  running: "Running",
  done: "Done",
  waiting: "Waiting for you",
  paused: "Paused",
  stopped: "Stopped",
  error: "Failed",
};

export const workerOf = ({ kind, skipped }: Card) =>
  kind === "model" || (kind === "tool" && !skipped) ? "langchain" : "langgraph";

/** A card's heading, and the name from the learner's code that goes with it. */
export function titleOf(card: Card): [string, string] {
  switch (card.kind) {
    case "start":
      return ["Graph start", ""];
    case "resume":
      return ["Graph resumes", ""];
    case "node":
      return ["Node", card.name];
    case "model":
      return ["Model call", card.name];
    case "tool":
      return [card.skipped ? "Tool not run" : "Tool call", signature(card.name, card.args)];
    case "route":
      return ["Routing", card.name];
    case "end":
      if (card.status === "waiting") return ["Interrupt", card.name];
      return card.status === "done" ? ["Graph end", ""] : [STATUS_WORDS[card.status], card.name];
  }
}

/** What came of a card, in a line. */
export function resultOf(card: Card): string {
  const calls = callsOf(card.output).map((call) => signature(call.name, call.args));
  if (card.to) return `${nodeName(card.node ?? "")} → ${card.to.map(nodeName).join(", ") || "END"}`;
  if (card.kind === "resume")
    return isObject(card.args) ? Object.values(card.args).map(asText).join() : "";
  if (card.kind === "node" && card.status === "done") {
    const keys = [card.output].flat().flatMap((part) => (isObject(part) ? Object.keys(part) : []));
    return keys.length ? `Updates ${keys.join(", ")}` : "No update";
  }
  if (calls.length) return `Asks for ${calls.join(", ")}`;
  if (card.kind === "model" && card.status === "running") {
    return card.text ? "Writing…" : `Reading ${count(card.messages?.length ?? 0, "message")}…`;
  }
  if (card.output != null) return `${card.kind === "tool" ? "→ " : ""}${asText(card.output)}`;
  return card.error ?? "";
}
