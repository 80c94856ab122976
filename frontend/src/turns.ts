// Events, folded into what the page shows. Live runs and stored runs take the same path.

import {
  callsOf,
  END,
  type EndEvent,
  isMessage,
  isObject,
  type Json,
  type Message,
  type RunEvent,
  START,
  type Status,
  type Usage,
} from "./protocol";

export type Card = {
  kind: "start" | "resume" | "node" | "model" | "tool" | "route" | "end";
  name: string;
  status: Status;
  step: number;
  at: number;
  ms?: number;
  id?: string;
  node?: string; // the graph node that did the work
  nodeRun?: string; // the id of that node's event
  update?: unknown; // what the node returned, once it has
  messages?: Message[];
  options?: Json;
  text?: string; // a model's tokens so far
  usage?: Usage;
  callId?: string | null;
  args?: unknown;
  skipped?: boolean; // a call that got a result without its tool being run
  output?: unknown;
  error?: string;
  choice?: unknown[];
  to?: string[];
};

/** A question and everything that it set off, which may take several runs. */
export type Turn = {
  message: string;
  cards: Card[];
  step: number;
  end?: EndEvent;
  heard?: number; // when its last event came over the stream
};

export function apply(turns: Turn[], event: RunEvent, heard?: number): Turn[] {
  if (event.type === "start" && event.message !== null) {
    const { at, step, message } = event;
    const start: Card = { kind: "start", name: "", status: "done", node: START, at, step };
    return [...turns, { message, step, cards: [start] }];
  }
  const last = turns.at(-1);
  if (!last) return turns;
  const turn = { ...last, heard, cards: last.cards.map((card) => ({ ...card })) };
  change(turn, event);
  return turns.with(-1, turn);
}

/** Close a run whose `end` never came. */
export function cutShort(turns: Turn[], error: string): Turn[] {
  const turn = turns.at(-1);
  if (!turn || turn.end) return turns;
  return apply(turns, { type: "end", status: "error", error, at: turn.cards.at(-1)?.at ?? 0 });
}

export function restore(runs: RunEvent[][], busy: boolean): Turn[] {
  let turns: Turn[] = [];
  for (const run of runs) {
    turns = run.reduce((turns, event) => apply(turns, event), turns);
    if (!busy || run !== runs.at(-1))
      turns = cutShort(turns, "The server stopped during this run.");
  }
  return turns;
}

function change(turn: Turn, event: RunEvent) {
  const { cards } = turn;
  const now = { at: event.at, step: turn.step, status: "running" as Status };
  switch (event.type) {
    case "start":
      turn.end = undefined;
      turn.step = now.step = event.step;
      cards.push({ ...now, kind: "resume", name: "", status: "done", args: event.resume });
      break;
    case "node": {
      const { id, name, step } = event;
      turn.step = step;
      cards.push({ ...now, kind: "node", id, name, step, node: name, nodeRun: id });
      break;
    }
    case "model": {
      const { id, name, messages, options } = event;
      const wrapper = cards.find((card) => card.id === id);
      if (wrapper) Object.assign(wrapper, { name, messages, options });
      else addWork(cards, event.node, { ...now, kind: "model", id, name, messages, options });
      break;
    }
    case "tool": {
      const { id, name, args, call_id: callId } = event;
      addWork(cards, event.node, { ...now, kind: "tool", id, name, args, callId });
      break;
    }
    case "token": {
      const card = cards.find((card) => card.id === event.id);
      if (card) card.text = (card.text ?? "") + event.text;
      break;
    }
    case "route": {
      const { name, choice, to, source: node } = event;
      cards.push({ ...now, kind: "route", status: "done", name, node, choice, to });
      break;
    }
    case "finish": {
      const { id, status, output, usage, error } = event;
      const card = cards.find((card) => card.id === id);
      if (card) Object.assign(card, { status, output, usage, error, ms: event.at - card.at });
      if (status === "done" && cards.some((card) => card.nodeRun === id)) {
        addResults(cards, id, output, now);
        for (const card of cards) if (card.nodeRun === id) card.update = output ?? null;
      }
      break;
    }
    case "end": {
      const { status, at } = event;
      for (const card of cards) if (card.status === "running") card.status = "stopped";
      const node = status === "done" ? END : undefined;
      cards.push({ ...now, kind: "end", name: event.next?.join(", ") ?? "", status, node, ms: at });
      turn.end = event;
    }
  }
}

/** A node has a card of its own only until a model or tool call inside it takes that place. */
function addWork(cards: Card[], nodeRun: string, work: Card) {
  const index = cards.findIndex((card) => card.nodeRun === nodeRun);
  const card = { ...work, nodeRun, node: cards[index]?.node };
  if (cards[index]?.kind === "node") cards[index] = card;
  else cards.push(card);
}

/** Show each call the result that the model will read, even if its tool raised or never ran. */
function addResults(
  cards: Card[],
  nodeRun: string,
  update: unknown,
  now: Omit<Card, "kind" | "name">,
) {
  const written = [update].flat().flatMap((part) => (isObject(part) ? part.messages : []));
  const asked = cards.flatMap((card) => (card.kind === "model" ? callsOf(card.output) : []));
  const ran = cards.filter((card) => card.kind === "tool");
  const here = ran.filter((card) => card.nodeRun === nodeRun);
  for (const output of written.filter(isMessage)) {
    const callId = output.tool_call_id;
    const status: Status = output.status === "error" ? "error" : "done";
    const card = here.find((card) => card.callId === callId);
    const call = asked.find((call) => call.id === callId);
    if (card) {
      Object.assign(card, { output, status: card.error ? "error" : status });
    } else if (call && ran.every((card) => card.callId && card.callId !== callId)) {
      const { name, args } = call;
      const work = { ...now, name, args, callId, output, status, skipped: true };
      addWork(cards, nodeRun, { ...work, kind: "tool" });
    }
  }
}

/** The answer in the state once the run is over, and until then what the model is writing. */
export function answerOf(turn: Turn): string {
  if (turn.end && turn.end.status !== "stopped" && !turn.end.error) return turn.end.answer ?? "";
  const card = turn.cards.findLast((card) => card.kind === "model");
  return callsOf(card?.output).length ? "" : (card?.text ?? "");
}

export type Source = { source: string; page?: number | null; text: string };

export function sourcesOf(turn: Turn): Source[] {
  const found = turn.cards
    .flatMap(({ kind, output }) => (kind === "tool" && isMessage(output) ? output.artifact : []))
    .filter(
      (s): s is Source => isObject(s) && [s.source, s.text].every((v) => typeof v === "string"),
    );
  return [...new Map(found.map((s) => [`${s.source}\n${s.page}\n${s.text}`, s])).values()];
}
