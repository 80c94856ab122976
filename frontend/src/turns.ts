// A thread as the page shows it: turns, each with its runs and, once they are loaded, its cards.

import { type Card, fold, isNew } from "./cards";
import { callsOf, type EndEvent, type RunEvent, type Source, type StartEvent } from "./protocol";

export type Run = { number: number; start: StartEvent; end?: EndEvent; partial?: string };

/** Some input and everything that followed from it, which may take several runs. */
export type Turn = {
  runs: Run[];
  cards?: Card[];
  heard?: number; // when its last event came over the stream
};

export const lastRun = (turn?: Turn) => turn?.runs.at(-1);
export const countRuns = (turns: Turn[]) => (lastRun(turns.at(-1))?.number ?? -1) + 1;

export function apply(turns: Turn[], event: RunEvent, heard?: number): Turn[] {
  const begins = event.type === "start" && isNew(event);
  const old = begins ? { runs: [], cards: [] } : turns.at(-1);
  if (!old) return turns;
  const runs: Run[] = old.runs.map((run) => ({ ...run }));
  if (event.type === "start") runs.push({ number: countRuns(turns), start: event });
  const run = runs.at(-1) as Run;
  if (event.type === "end") run.end = event;
  const cards = old.cards?.map((card) => ({ ...card }));
  if (cards) fold(cards, event, run.number);
  return [...(begins ? turns : turns.slice(0, -1)), { runs, cards, heard }];
}

/** Close a run whose `end` never came. */
export function cutShort(turns: Turn[], error: string): Turn[] {
  const turn = turns.at(-1);
  if (!turn || lastRun(turn)?.end) return turns;
  const at = turn.cards?.at(-1)?.at ?? 0;
  return apply(turns, { type: "end", status: "error", error, at, partial: wordsSoFar(turn) });
}

/** A stored run that has not ended is still going, or else the server died during it. */
function settle(end: EndEvent, going: boolean): EndEvent | undefined {
  if (end.status !== "running") return end;
  return going
    ? undefined
    : { ...end, status: "error", error: "The server stopped during this run." };
}

/** Turns with no cards yet, except those of `known` that have not changed. */
export function outline(stored: [StartEvent, EndEvent][], busy: boolean, known: Turn[]): Turn[] {
  const turns: Turn[] = [];
  stored.forEach(([start, end], number) => {
    if (isNew(start) || number === 0) turns.push({ runs: [] });
    const going = busy && number === stored.length - 1;
    turns.at(-1)?.runs.push({ number, start, end: settle(end, going), partial: end.partial });
  });
  const mark = (turn?: Turn) => {
    const { number, end } = lastRun(turn) ?? {};
    return JSON.stringify([number, end?.at, end?.status]);
  };
  return turns.map((turn, index) =>
    lastRun(turn)?.end && mark(turn) === mark(known[index]) ? (known[index] as Turn) : turn,
  );
}

/** The turn with its cards, given the stored events of each of its runs. */
export function withCards(turn: Turn, logs: RunEvent[][]): Turn {
  const cards: Card[] = [];
  const runs = turn.runs.map((run, index) => {
    const events = logs[index] ?? [];
    const end = settle(events.at(-1) as EndEvent, !run.end);
    for (const event of [...events.slice(0, -1), ...(end ? [end] : [])]) {
      fold(cards, event, run.number);
    }
    return { ...run, end };
  });
  return { runs, cards };
}

/** What the model is writing now. */
export function wordsSoFar(turn: Turn): string {
  const run = lastRun(turn);
  const card = turn.cards?.findLast((card) => card.kind === "model" && card.run === run?.number);
  return callsOf(card?.output).length ? "" : (card?.text ?? run?.partial ?? "");
}

export function sourcesOf(turn: Turn): Source[] {
  const found = turn.runs.flatMap(({ end }) => end?.sources ?? []);
  return [...new Map(found.map((s) => [JSON.stringify([s.source, s.page, s.text]), s])).values()];
}
