import { useCallback, useEffect, useRef, useState } from "react";
import { useGet } from "../api";
import { complete, useDrafts, usePauses } from "../drafts";
import { keepsNumbers } from "../json";
import type { Graph, Offer, RunRequest } from "../protocol";
import { lastRun } from "../turns";
import { useThreads } from "../useThreads";
import { Chat } from "./Chat";
import { Composer } from "./Composer";
import { GraphDrawing } from "./GraphDrawing";
import { IconButton } from "./Icon";
import { Inspector } from "./Inspector";
import { Sidebar } from "./Sidebar";
import { Store } from "./Store";
import { TroubleText } from "./Trouble";
import { Welcome } from "./Welcome";

type Selection = { thread: string | null; turn: number; card: string };

const COMPOSER = ".composer :is(textarea, select)";
const OLD_BROWSER = "This browser would round long numbers. Update it before you send one.";

const focus = (selector: string) =>
  requestAnimationFrame(() => document.querySelector<HTMLElement>(selector)?.focus());

export function App() {
  const [problem, setProblem] = useState(keepsNumbers ? "" : OLD_BROWSER);
  const [picked, setPicked] = useState<string>();
  const [selection, setSelection] = useState<Selection>();
  const [drawer, setDrawer] = useState<"threads" | "details">(); // on a narrow screen
  const [tab, setTab] = useState<"Graph" | "Store">("Graph");
  const threads = useThreads(setProblem);
  const { id, thread, list } = threads;

  const offer = useGet<Offer>("/graphs", threads.tick);
  const name = thread?.graph ?? picked ?? offer.data?.default ?? "";
  const loaded = useGet<Graph>(
    name ? `/graph?${new URLSearchParams({ name })}` : null,
    `${offer.data?.revision} ${offer.error}`,
  );
  const graph = loaded.data;
  const sources = offer.data?.graphs ?? [];
  const source = sources.find((source) => source.name === name);

  const turns = thread?.turns ?? [];
  const last = lastRun(turns.at(-1));
  const chosen = selection?.thread === id ? turns[selection.turn] : undefined;
  const card = chosen?.cards?.find((card) => card.key === selection?.card);
  const selected = card && selection;
  const cards = (card ? chosen : turns.at(-1))?.cards;
  const error = offer.error ?? list.error ?? problem;
  const notice = error ? { error } : loaded.error !== last?.end?.error ? loaded : {};

  const [drafts, changeDrafts] = useDrafts(`${threads.key} ${name}`, graph, last?.start.context);
  const [pauses, togglePause] = usePauses(name);

  // Kept stable, so that finished turns are not drawn again for each token of a new one.
  const latest = useRef({ name, threads, graph, drafts, pauses });
  latest.current = { name, threads, graph, drafts, pauses };
  const run = useCallback(async (asked: RunRequest) => {
    const { name, threads, graph, drafts, pauses } = latest.current;
    const { problem, body } = complete(asked, graph, drafts);
    setProblem(problem ?? "");
    if (problem || !name) return false;
    setSelection(undefined);
    setPicked(name);
    focus("#message");
    return threads.run(name, { ...body, pause_before: pauses });
  }, []);
  const expand = useCallback((turn: number) => latest.current.threads.expand(turn), []);
  const select = useCallback((turn: number, card: string) => {
    setSelection({ thread: latest.current.threads.id, turn, card });
    setTab("Graph");
    setDrawer("details");
    focus(".inspector");
  }, []);

  function settle() {
    setDrawer(undefined);
    focus(COMPOSER);
  }

  function open(next: string | null) {
    setPicked(source?.name);
    setProblem("");
    threads.open(next);
    settle();
  }

  function close() {
    const opener = drawer === "threads" ? ".only-narrow.threads" : ".only-narrow.details";
    document.querySelector<HTMLElement>(selected ? ".card[aria-current]" : opener)?.focus();
    setSelection(undefined);
    setDrawer(undefined);
  }

  useEffect(() => {
    const onKeyDown = ({ key }: KeyboardEvent) =>
      key === "Escape" && (selected || drawer) && close();
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });

  function toggle(which: "threads" | "details") {
    setDrawer(which);
    focus(which === "threads" ? ".sidebar button" : ".side button");
  }

  const asked = turns.map(({ runs }) => runs[0]?.start.message);
  return (
    <div className="app" data-drawer={drawer}>
      <button type="button" className="skip" onClick={() => focus(COMPOSER)}>
        Skip to the message box
      </button>
      <Sidebar
        threads={list.data ?? []}
        sources={sources}
        current={id}
        onOpen={open}
        onDelete={(target) => threads.remove(target).then(() => focus(".sidebar > button"))}
      />
      <main>
        <header>
          <IconButton
            icon="menu"
            label="Threads"
            className="only-narrow threads"
            onClick={() => toggle("threads")}
          />
          <select
            aria-label="Graph"
            value={name}
            onChange={(event) => {
              setProblem("");
              setPicked(event.target.value);
              threads.open(null);
            }}
          >
            {!source && <option value={name}>{name}</option>}
            {sources.map(({ name, title }) => (
              <option key={name} value={name}>
                {title.replace(/\.$/, "")}
              </option>
            ))}
          </select>
          <IconButton
            icon="graph"
            label="Show the graph"
            className="only-narrow details"
            onClick={() => toggle("details")}
          />
        </header>
        {id ? (
          <Chat
            key={id}
            turns={turns}
            chat={graph?.chat ?? false}
            selected={selected}
            onSelect={select}
            onExpand={expand}
            onRun={run}
          />
        ) : (
          <Welcome
            file={source?.file}
            graph={graph}
            loading={!graph && !notice.error}
            onRun={run}
          />
        )}
        <footer>
          {notice.error && (
            <p className="notice error" role="alert">
              <TroubleText {...notice} />
            </p>
          )}
          <Composer
            graph={graph}
            status={last && (last.end?.status ?? "running")}
            questions={(id && graph?.questions.filter((q) => !asked.includes(q as string))) || []}
            drafts={drafts}
            onChange={changeDrafts}
            onRun={run}
            onStop={threads.stop}
          />
          <p className="banner">
            {graph?.own_model
              ? offer.data?.banner.replace(/^Model: .*(?= Tracing: )/, "Model: set in your code.")
              : offer.data?.banner}
            {graph?.docs && ` Documents: ${graph.docs}`}
          </p>
        </footer>
      </main>
      <aside className="side" aria-label="Graph and details">
        <div className="side-heading">
          {(["Graph", "Store"] as const).map((title) => (
            <button
              key={title}
              type="button"
              className="tab"
              aria-pressed={tab === title}
              onClick={() => setTab(title)}
            >
              {title}
            </button>
          ))}
          <code>{source?.file}</code>
          <IconButton icon="close" label="Close" className="only-narrow details" onClick={close} />
        </div>
        {tab === "Store" && (
          <Store key={name} graph={name} revision={`${last?.number} ${!last?.end}`} />
        )}
        {tab === "Graph" && graph && (
          <GraphDrawing
            key={name}
            graph={graph}
            cards={cards}
            selected={card}
            pauses={pauses}
            onPause={togglePause}
          />
        )}
        {tab === "Graph" && selected && cards && id && (
          <Inspector
            thread={id}
            cards={cards}
            card={card}
            busy={!last?.end}
            onMove={(card) => setSelection({ ...selected, card })}
            onFork={(step, values) => threads.fork(step, values).then(settle)}
            onClose={close}
          />
        )}
        {tab === "Graph" && !selected && (
          <p className="hint">
            Select a card in the Agent Loop to see what the model was sent and how the state
            changed.
          </p>
        )}
      </aside>
      <button
        type="button"
        className="backdrop"
        aria-label="Close the panel"
        tabIndex={-1}
        onClick={close}
      />
    </div>
  );
}
