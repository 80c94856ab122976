// The threads that this tab has opened. A run goes on while another thread is being read.

import { useCallback, useEffect, useRef, useState } from "react";
import { get, readEvents, request } from "./api";
import type { RunRequest, StoredThread } from "./protocol";
import { apply, cutShort, restore, type Turn } from "./turns";

type Opened = { graph: string; turns: Turn[] };

const LOST = "The connection to the server was lost. Check the terminal, then reload the page.";
const idInAddress = () => location.hash.slice(1).replace(/[^\w-]/g, "") || null;

export function useThreads(report: (problem: string) => void) {
  const [id, setId] = useState(idInAddress);
  const [opened, setOpened] = useState(new Map<string, Opened>());
  const [revision, setRevision] = useState(0); // goes up when the list of threads has changed
  const streaming = useRef(new Set<string>());
  const listChanged = () => setRevision((count) => count + 1);
  const fail = (error: Error) => report(error.message);

  const open = useCallback((next: string | null) => {
    if (next !== idInAddress()) history.pushState(null, "", next ? `#${next}` : "/");
    setId(next);
  }, []);

  const load = useCallback(
    async (id: string) => {
      if (streaming.current.has(id) || id !== idInAddress()) return;
      try {
        const { graph, runs, busy } = await get<StoredThread>(`/threads/${id}`);
        if (streaming.current.has(id)) return;
        setOpened((all) => new Map(all).set(id, { graph, turns: restore(runs, busy) }));
        if (busy) setTimeout(load, 500, id); // another tab is running it
      } catch (error) {
        report((error as Error).message);
      }
    },
    [report],
  );

  useEffect(() => {
    if (!id) return;
    const refresh = () => load(id); // another tab may have moved the thread on
    refresh();
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, [id, load]);

  useEffect(() => {
    const follow = () => setId(idInAddress());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  async function follow(target: string, graph: string, response: Response) {
    const update = (step: (turns: Turn[]) => Turn[]) =>
      setOpened((all) =>
        new Map(all).set(target, { graph, turns: step(all.get(target)?.turns ?? []) }),
      );
    let listed = false;
    try {
      for await (const event of readEvents(response)) {
        update((turns) => apply(turns, event, Date.now()));
        if (event.type === "end") break;
        if (event.type === "node" && !listed) listChanged();
        listed ||= event.type === "node";
      }
    } catch {
      // A broken stream has no `end` event, which the next line deals with.
    }
    update((turns) => cutShort(turns, LOST));
    streaming.current.delete(target);
    listChanged();
  }

  /** Resolves as soon as the server has accepted or refused the run. */
  async function run(graph: string, body: RunRequest): Promise<boolean> {
    const target = id ?? crypto.randomUUID();
    if (streaming.current.has(target)) return false;
    streaming.current.add(target);
    report("");
    try {
      follow(target, graph, await request("POST", `/threads/${target}/runs`, { graph, ...body }));
      if (idInAddress() === id) open(target);
      return true;
    } catch (error) {
      streaming.current.delete(target);
      fail(error as Error);
      if (id) load(id); // a refusal may mean that this tab is out of date
      return false;
    }
  }

  const stop = () => request("POST", `/threads/${id}/stop`).catch(fail);

  const fork = (step: number) =>
    request("POST", `/threads/${id}/steps/${step}/fork`)
      .then(async (response) => open((await response.json()).id), fail)
      .then(listChanged);

  const remove = (target: string) =>
    request("DELETE", `/threads/${target}`)
      .then(() => target === id && open(null), fail)
      .then(listChanged);

  const thread = id ? opened.get(id) : undefined;
  return { id, thread, revision, open, run, stop, fork, remove };
}
