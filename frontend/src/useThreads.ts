// The threads that this tab has opened. A run goes on while another thread is being read.

import { useCallback, useEffect, useRef, useState } from "react";
import { get, type Refusal, request, useGet } from "./api";
import { isStreaming, startRun } from "./channel";
import type { Json, RunEvent, RunRequest, StoredThread, ThreadEntry } from "./protocol";
import { apply, countRuns, cutShort, lastRun, outline, type Turn, withCards } from "./turns";

type Opened = { graph: string; turns: Turn[] };

const POLL_MS = 2000;
const LOST = "The connection to the server was lost. Check the terminal.";
const idInAddress = () => location.hash.slice(1).replace(/[^\w-]/g, "") || null;

async function loadCards(id: string, turn: Turn): Promise<Turn> {
  const logs = turn.runs.map(({ number }) => get<RunEvent[]>(`/threads/${id}/runs/${number}`));
  return withCards(turn, await Promise.all(logs));
}

/** A number that goes up now and then, so that the page notices other tabs and a restart. */
function useTick(): [number, () => void] {
  const [tick, setTick] = useState(0);
  const next = useCallback(() => setTick((tick) => tick + 1), []);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || next(), POLL_MS);
    addEventListener("focus", next);
    return () => {
      clearInterval(timer);
      removeEventListener("focus", next);
    };
  }, [next]);
  return [tick, next];
}

export function useThreads(report: (problem: string) => void) {
  const [id, setId] = useState(idInAddress);
  const [blank, setBlank] = useState(() => crypto.randomUUID()); // the id of the next new thread
  const [opened, setOpened] = useState(new Map<string, Opened>());
  const [tick, refresh] = useTick();
  const list = useGet<ThreadEntry[]>("/threads", tick);
  const thread = id ? opened.get(id) : undefined;
  const known = useRef(opened);
  known.current = opened;
  const fail = (error: Refusal) => report(error.message);

  const change = useCallback((id: string, graph: string, step: (turns: Turn[]) => Turn[]) => {
    setOpened((all) => new Map(all).set(id, { graph, turns: step(all.get(id)?.turns ?? []) }));
  }, []);

  const open = useCallback((next: string | null) => {
    if (next !== idInAddress()) history.pushState(null, "", next ? `#${next}` : "/");
    setId(next);
  }, []);

  const forget = useCallback((gone: string) => {
    setOpened((all) => new Map([...all].filter(([id]) => id !== gone)));
    if (gone !== idInAddress()) return;
    history.replaceState(null, "", "/");
    setId(null);
  }, []);

  useEffect(() => {
    const follow = () => setId(idInAddress());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  // Load the open thread again when the list says that it has changed, or while it runs elsewhere.
  const entry = list.data?.find((entry) => entry.id === id);
  const unsure = !entry || entry.status === "running";
  const version = JSON.stringify([entry?.updated, unsure && tick, list.error]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: version exists to cause a reload
  useEffect(() => {
    if (!id || isStreaming(id)) return;
    let wanted = true;
    (async () => {
      const before = known.current.get(id)?.turns ?? [];
      const { graph, runs, busy } = await get<StoredThread>(`/threads/${id}`);
      const turns = outline(runs, busy, before);
      const last = turns.pop();
      if (last) turns.push(last.cards ? last : await loadCards(id, last));
      if (!wanted || isStreaming(id)) return;
      change(id, graph, (now) => (countRuns(now) > runs.length ? now : turns));
    })().catch((error: Refusal) => {
      if (!wanted) return;
      if (error.status === 404) forget(id);
      if (error.status) report(error.message);
    });
    return () => {
      wanted = false;
    };
  }, [id, version, change, forget, report]);

  /** Resolves as soon as the server has accepted or refused the run. */
  async function run(graph: string, body: RunRequest): Promise<boolean> {
    const target = id ?? blank;
    if (isStreaming(target) || (id && !thread)) return false;
    report("");
    const runs_seen = countRuns(thread?.turns ?? []);
    try {
      await startRun(target, { graph, runs_seen, ...body }, (event) => {
        if (event) change(target, graph, (turns) => apply(turns, event, Date.now()));
        else change(target, graph, (turns) => cutShort(turns, LOST));
        if (!event || event.type === "end") refresh();
      });
      if (idInAddress() === id) open(target);
      if (!id) setBlank(crypto.randomUUID());
      return true;
    } catch (error) {
      if ((error as Refusal).status) fail(error as Refusal); // or else the list reports it
      return false;
    } finally {
      refresh();
    }
  }

  async function expand(index: number) {
    const turn = thread?.turns[index];
    if (!id || !turn || turn.cards || !lastRun(turn)?.end) return;
    const full = await loadCards(id, turn).catch(fail);
    if (full) change(id, thread.graph, (turns) => turns.map((t, i) => (i === index ? full : t)));
  }

  const stop = () => request("POST", `/threads/${id}/stop`).then(refresh, fail);

  async function fork(step: number, values: Json) {
    const response = await request("POST", `/threads/${id}/steps/${step}/fork`, { values });
    open((await response.json()).id);
    refresh();
  }

  const remove = (target: string) =>
    request("DELETE", `/threads/${target}`)
      .then(() => forget(target), fail)
      .then(refresh);

  return { id, key: id ?? blank, thread, list, tick, open, run, expand, stop, fork, remove };
}
