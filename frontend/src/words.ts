// How cards and values are put into words.

import type { Card } from "./cards";
import { callsOf, END, isMessage, isObject, type Offer, START } from "./protocol";

export const nodeName = (name: string) => (name === START ? "START" : name === END ? "END" : name);
export const pathName = (path: string[]) => path.map(nodeName).join(" › ");
export const fileName = (path: string) => path.split(/[\\/]/).at(-1);

/** A lesson is known by its file. One file of your own may hold several graphs. */
export function graphName(graph: string, sources: Offer["graphs"]) {
  const source = sources.find(({ name }) => name === graph);
  return (graph.includes(":") ? source?.title : source?.file) ?? fileName(graph);
}

export const duration = (ms: number) =>
  ms < 1 ? "<1 ms" : ms < 999.5 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;

export const count = (n: number, noun: string) =>
  `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const asText = (value: unknown): string =>
  typeof value === "string" ? value : isMessage(value) ? value.text : JSON.stringify(value);

/** A value on one line: an object as its fields, and a message as its text. */
export function brief(value: unknown): string {
  const inner = (part: unknown) =>
    JSON.stringify(part, (_key, item) => (isMessage(item) ? item.text : item));
  return isObject(value)
    ? Object.entries(value)
        .map(([key, item]) => `${key}=${inner(item)}`)
        .join(", ")
    : inner(value);
}

export const signature = (name: string, args: unknown) => `${name}(${brief(args)})`;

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
  const node = pathName(card.path);
  switch (card.kind) {
    case "start":
      return ["Graph start", ""];
    case "resume":
      return ["Graph resumes", ""];
    case "edit":
      return ["State edited", ""];
    case "node":
      return [card.subgraph ? "Subgraph" : "Node", node];
    case "model":
      return ["Model call", node];
    case "tool":
      return [card.skipped ? "Tool not run" : "Tool call", node];
    case "route":
      return [card.replaced ? "Routing before your edit" : "Routing", card.name];
    case "end":
      if (card.status === "waiting") return ["Interrupt", card.name];
      return card.status === "done" ? ["Graph end", ""] : [STATUS_WORDS[card.status], card.name];
  }
}

/** A card's result, in one line. */
export function resultOf(card: Card): string {
  const { kind, output, args } = card;
  switch (kind) {
    case "start":
    case "edit":
      return args == null ? "" : brief(args);
    case "resume":
      return isObject(args) ? Object.values(args).map(brief).join(", ") : "";
    case "route": {
      const to = card.to?.map(nodeName).join(", ") || "nowhere";
      const sends = card.choice?.filter((choice) => String(choice).startsWith("Send(")).length;
      return `${pathName(card.path.slice(-1))} → ${to}${sends ? ` (${count(sends, "Send")})` : ""}`;
    }
    case "node":
      return "";
    case "tool":
      return output == null ? "" : `→ ${asText(output)}`;
    case "end":
      return Array.isArray(output) ? output.map(brief).join(" · ") : "";
    case "model": {
      const calls = callsOf(output).map((call) => signature(call.name, call.args));
      if (calls.length) return `Asks for ${calls.join(", ")}`;
      if (card.status !== "running") return output == null ? "" : asText(output);
      return card.text ? "Writing…" : "Reading the messages…";
    }
  }
}

/** What a card's node returned. Under a call, messages are only counted: it shows their text. */
export function updateOf({ kind, update }: Card): string {
  if (update === undefined) return "";
  const parts = [update].flat().map((part) => {
    if (kind === "node" || !isObject(part) || !part.messages)
      return part == null ? "" : brief(part);
    const { messages, ...rest } = part;
    return [count([messages].flat().length, "message"), brief(rest)].filter(Boolean).join(", ");
  });
  const text = Array.isArray(update) && !update.every(isObject) ? brief(update) : parts.join("; ");
  return `${kind === "node" ? "Returns" : "The node returns"} ${text || "no update"}`;
}
