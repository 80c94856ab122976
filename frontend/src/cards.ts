// A run's events, reduced to cards. Live runs and stored runs take the same path.

import { toNumber } from "./json";
import {
  callsOf,
  END,
  type EndEvent,
  type FinishEvent,
  isMessage,
  isObject,
  type Json,
  type Message,
  type RunEvent,
  START,
  type StartEvent,
  type Status,
  type Trouble,
  type Usage,
} from "./protocol";

export type Card = Trouble & {
  key: string;
  kind: "start" | "resume" | "edit" | "node" | "model" | "tool" | "route" | "end";
  name: string;
  status: Status;
  run: number;
  step: number;
  at: number;
  ms?: number;
  id?: string;
  path: string[]; // the node that did the work, after the subgraphs that it is in
  node?: string; // the key of that node's card
  outer: string[]; // the keys of those subgraphs' cards
  hidden?: boolean; // a node that is shown as its model or tool calls
  subgraph?: boolean;
  update?: unknown; // what the node returned, once it has
  unsaved?: boolean; // its step never reached a checkpoint
  messages?: Message[];
  options?: Json;
  text?: string; // a model's tokens so far
  usage?: Usage;
  callId?: string | null;
  args?: unknown;
  skipped?: boolean; // a call that got a result without its tool being run
  output?: unknown;
  traceback?: string;
  choice?: unknown[];
  to?: string[];
  replaced?: boolean; // a routing decision that was made again after a state edit
};

export const isNew = (start: StartEvent) => start.message != null || start.input != null;

/** Changes `cards` in place. `run` is the number of the run that the event belongs to. */
export function fold(cards: Card[], event: RunEvent, run: number) {
  const find = (id?: string | null) => cards.findLast((card) => card.key === `${run}:${id}`);
  const at = toNumber(event.at);
  const step = cards.findLast((card) => card.run === run)?.step ?? 0;
  const add = (card: Partial<Card> & Pick<Card, "kind">) => {
    const key = card.id ? `${run}:${card.id}` : `${run}-${cards.length}`;
    insert(cards, { key, name: "", status: "done", path: [], outer: [], run, step, at, ...card });
  };
  switch (event.type) {
    case "start":
      if (isNew(event)) add({ kind: "start", step: event.step, path: [START], args: event.input });
      else if (event.edit) add({ kind: "edit", step: event.step, args: event.edit });
      else add({ kind: "resume", step: event.step, args: event.resume });
      break;
    case "node": {
      const { id, name, step, path = [name] } = event;
      const parent = find(event.node);
      if (parent) Object.assign(parent, { subgraph: true, hidden: false });
      const outer = parent ? [...parent.outer, parent.key] : [];
      add({ kind: "node", status: "running", id, name, step, path, outer, node: `${run}:${id}` });
      break;
    }
    case "model": {
      const { id, name, messages, options } = event;
      const wrapper = find(id); // format 1 reports a wrapped model twice
      const work = { kind: "model", id, name, messages, options } as const;
      if (wrapper) Object.assign(wrapper, work);
      else add({ ...replacing(find(event.node)), status: "running", ...work });
      break;
    }
    case "tool": {
      const { id, name, args, call_id: callId } = event;
      add({
        ...replacing(find(event.node)),
        kind: "tool",
        status: "running",
        id,
        name,
        args,
        callId,
      });
      break;
    }
    case "token": {
      const card = find(event.id);
      if (card) card.text = (card.text ?? "") + event.text;
      break;
    }
    case "route": {
      const { name, choice, to, path = [event.source], warning, where } = event;
      const owner = find(event.node); // for a subgraph's START, that is the subgraph's card
      const outer = owner ? [...owner.outer, owner.key].slice(0, path.length - 1) : [];
      if (cards.some((card) => card.kind === "edit" && card.run === run)) {
        const earlier = cards.filter((card) => card.kind === "route" && card.step === step - 1);
        for (const card of earlier) card.replaced ||= card.path.join("|") === event.source;
      }
      add({ kind: "route", name, path, outer, choice, to, warning, where });
      break;
    }
    case "finish": {
      const card = find(event.id);
      if (card) finish(cards, card, event, at);
      break;
    }
    case "end": {
      const { status, error, where, traceback, interrupts } = event;
      const path = status === "done" ? [END] : [];
      const output = interrupts?.length ? interrupts.map(({ value }) => value) : undefined;
      close(cards, event, run);
      const name = event.next?.join(", ") ?? "";
      add({ kind: "end", name, status, path, ms: at, output, error, where, traceback });
    }
  }
}

/** Parallel subgraphs' events interleave, but each card belongs under its own subgraph. */
function insert(cards: Card[], card: Card) {
  const parent = card.outer.at(-1);
  const last = parent
    ? cards.findLastIndex(({ node, outer }) => node === parent || outer.includes(parent))
    : cards.length - 1;
  cards.splice(last + 1, 0, card);
}

/** Hides a node's card, and gives its position to a model or tool call inside it. */
function replacing(node?: Card): Partial<Card> {
  if (!node) return {};
  node.hidden = !node.subgraph;
  return { node: node.key, path: node.path, outer: node.outer, step: node.step };
}

function finish(cards: Card[], card: Card, event: FinishEvent, at: number) {
  const { status, output, usage, error, warning, where } = event;
  Object.assign(card, { status, output, usage, error, warning, where, ms: at - card.at });
  if (card.kind !== "node") return;
  if (status === "done") {
    addResults(cards, card);
    for (const own of cards) if (own.node === card.key) own.update = output ?? null;
  }
  // An error or a warning in the node itself, outside its calls, needs a card of its own.
  const shown = cards.some(
    (own) => own !== card && own.node === card.key && own.status === status && own.error === error,
  );
  if (card.hidden && (warning || !shown) && (warning || status !== "done")) {
    insert(cards, { ...card, key: `${card.key}!`, hidden: false });
  }
}

function close(cards: Card[], end: EndEvent, run: number) {
  for (const card of cards.filter((card) => card.run === run)) {
    if (card.status === "running") card.status = "stopped";
    card.unsaved = card.step > (end.checkpoint_step ?? Number.POSITIVE_INFINITY);
    if (card.kind === "node" && card.outer.length === 0 && card.step === end.refused_step) {
      const error = "LangGraph could not apply this step's updates to the state.";
      Object.assign(card, { status: "error", hidden: false, error });
    }
  }
}

/** Show each call the result that the model will read, even if its tool raised or never ran. */
function addResults(cards: Card[], node: Card) {
  const updates = [node.output].flat().filter(isObject);
  // create_agent takes a typed answer as a tool call, and confirms it. There is no tool to run.
  const typedAnswer = updates.some((update) => update.structured_response != null);
  const written = updates.flatMap((update) => update.messages);
  const asked = cards.flatMap((card) => (card.kind === "model" ? callsOf(card.output) : []));
  const ran = cards.filter((card) => card.kind === "tool");
  for (const output of written.filter(isMessage)) {
    const callId = output.tool_call_id;
    const status: Status = output.status === "error" ? "error" : "done";
    const card = ran.find((card) => card.node === node.key && card.callId === callId);
    const call = asked.find((call) => call.id === callId);
    if (card) {
      Object.assign(card, { output, status: card.error ? "error" : status });
    } else if (call && !typedAnswer && ran.every((card) => card.callId && card.callId !== callId)) {
      const { name, args } = call;
      const work = { key: `${node.key}:${callId}`, name, args, callId, output, status };
      insert(cards, {
        ...node,
        ...replacing(node),
        ...work,
        kind: "tool",
        skipped: true,
        hidden: false,
      });
    }
  }
}
