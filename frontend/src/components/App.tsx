import { useCallback, useRef, useState } from "react";
import { useGet } from "../api";
import type { Graph, Offer, RunRequest, ThreadEntry } from "../protocol";
import { useThreads } from "../useThreads";
import { Chat } from "./Chat";
import { Composer } from "./Composer";
import { GraphDrawing } from "./GraphDrawing";
import { IconButton } from "./Icon";
import { Inspector } from "./Inspector";
import { Sidebar } from "./Sidebar";
import { Welcome } from "./Welcome";

type Selection = { thread: string | null; turn: number; card: number };

const focus = (selector: string) =>
  requestAnimationFrame(() => document.querySelector<HTMLElement>(selector)?.focus());

export function App() {
  const [problem, setProblem] = useState("");
  const [picked, setPicked] = useState<string>();
  const [selection, setSelection] = useState<Selection>();
  const [drawer, setDrawer] = useState<"threads" | "details">(); // on a narrow screen
  const threads = useThreads(setProblem);
  const { id, thread } = threads;

  const offer = useGet<Offer>("/graphs");
  const list = useGet<ThreadEntry[]>("/threads", threads.revision);
  const name = thread?.graph ?? picked ?? offer.data?.default;
  const graph = useGet<Graph>(name ? `/graph?${new URLSearchParams({ name })}` : null);
  const sources = offer.data?.graphs ?? [];
  const source = sources.find((source) => source.name === name);

  const turns = thread?.turns ?? [];
  const last = turns.at(-1);
  const selected =
    selection?.thread === id && turns[selection.turn]?.cards[selection.card]
      ? selection
      : undefined;
  const shownTurn = selected ? turns[selected.turn] : last;
  const notice = problem || offer.error || graph.error;

  // Kept stable, so that finished turns are not drawn again for each token of a new one.
  const latest = useRef({ id, name, threads });
  latest.current = { id, name, threads };
  const run = useCallback(async (body: RunRequest) => {
    const { name, threads } = latest.current;
    setSelection(undefined);
    setPicked(name);
    focus("#message");
    return name !== undefined && threads.run(name, body);
  }, []);
  const select = useCallback((turn: number, card: number) => {
    setSelection({ thread: latest.current.id, turn, card });
    setDrawer("details");
    focus(".inspector");
  }, []);

  function open(next: string | null) {
    setPicked(source?.name);
    setProblem("");
    setDrawer(undefined);
    threads.open(next);
    focus("#message");
  }

  function close() {
    const opener = drawer === "threads" ? ".only-narrow.threads" : ".only-narrow.details";
    document.querySelector<HTMLElement>(selected ? ".card[aria-current]" : opener)?.focus();
    setSelection(undefined);
    setDrawer(undefined);
  }

  function toggle(which: "threads" | "details") {
    setDrawer(which);
    focus(which === "threads" ? ".sidebar button" : ".side button");
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: Escape bubbles up from any control
    <div
      className="app"
      data-drawer={drawer}
      onKeyDown={(event) => event.key === "Escape" && (selected || drawer) && close()}
    >
      <button type="button" className="skip" onClick={() => focus("#message")}>
        Skip to the message box
      </button>
      <Sidebar
        threads={list.data ?? []}
        sources={sources}
        current={id}
        onOpen={open}
        onDelete={threads.remove}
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
            value={name ?? ""}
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
          <Chat key={id} turns={turns} selected={selected} onSelect={select} onRun={run} />
        ) : (
          <Welcome
            file={source?.file}
            questions={graph.data?.questions}
            loading={!graph.data && !notice}
            onRun={run}
          />
        )}
        <footer>
          {notice && (
            <p className="notice error" role="alert">
              {notice}
            </p>
          )}
          <Composer
            status={last && (last.end?.status ?? "running")}
            questions={
              id ? graph.data?.questions.filter((q) => !turns.some((t) => t.message === q)) : []
            }
            onRun={run}
            onStop={threads.stop}
          />
          <p className="banner">
            {graph.data?.own_model &&
              `${source?.file} chooses its own model, so this holds for the lessons only. `}
            {offer.data?.banner}
          </p>
        </footer>
      </main>
      <aside className="side" aria-label="Graph and details">
        <div className="side-heading">
          <h2>Graph</h2>
          <code>{source?.file}</code>
          <IconButton icon="close" label="Close" className="only-narrow details" onClick={close} />
        </div>
        {graph.data && (
          <GraphDrawing
            graph={graph.data}
            cards={shownTurn?.cards ?? []}
            selected={selected?.card}
          />
        )}
        {selected && shownTurn && id ? (
          <Inspector
            thread={id}
            turn={shownTurn}
            index={selected.card}
            busy={!last?.end}
            onMove={(card) => setSelection({ ...selected, card })}
            onFork={(step) =>
              threads.fork(step).then(() => {
                setDrawer(undefined);
                focus("#message");
              })
            }
            onClose={close}
          />
        ) : (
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
