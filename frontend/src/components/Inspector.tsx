import { useEffect } from "react";
import { useGet } from "../api";
import type { Card } from "../cards";
import { changes } from "../changes";
import { isObject, type ModelEvent, type RunEvent, type Step } from "../protocol";
import { count, nodeName, pathName, titleOf } from "../words";
import { Fork, type OnFork } from "./Fork";
import { IconButton } from "./Icon";
import { TroubleText } from "./Trouble";
import { Fields, Value } from "./Value";

type Props = {
  thread: string;
  cards: Card[];
  card: Card;
  busy: boolean;
  onMove: (card: string) => void;
  onFork: OnFork;
  onClose: () => void;
};

export function Inspector({ thread, cards, card, busy, onMove, onFork, onClose }: Props) {
  const finished =
    !card.unsaved &&
    (card.node ? card.update !== undefined : ["done", "paused"].includes(card.status));
  const step = useGet<Step>(
    finished ? `/threads/${thread}/steps/${card.step}` : null,
    cards.length,
  );
  const shown = cards.filter((other) => !other.hidden || other === card);
  const index = shown.indexOf(card);
  const move = (by: number) => shown[index + by] && onMove(shown[index + by]?.key as string);
  useEffect(() => {
    function onKeyDown({ key, target, altKey, metaKey }: KeyboardEvent) {
      if (altKey || metaKey || (target as Element).closest("input, textarea, select")) return;
      if (key === "ArrowLeft" || key === "ArrowRight") move(key === "ArrowLeft" ? -1 : 1);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
  const writers = cards.filter(
    (other) => other.kind === "node" && other.step === card.step && other.outer.length === 0,
  );
  const names = [...new Set(writers.map((writer) => writer.name))];
  const alone = writers.length <= 1 && card.outer.length === 0;
  return (
    <section className="inspector" aria-label="Details of the card" tabIndex={-1}>
      <div className="stepper">
        <h2 aria-live="polite">
          {titleOf(card)[0]} <small>{`${index + 1} of ${shown.length}`}</small>
        </h2>
        <IconButton
          icon="left"
          label="Previous card"
          aria-disabled={index === 0}
          onClick={() => move(-1)}
        />
        <IconButton
          icon="right"
          label="Next card"
          aria-disabled={index === shown.length - 1}
          onClick={() => move(1)}
        />
        <IconButton icon="close" label="Close the details" onClick={onClose} />
      </div>
      <div className="parts" key={card.key}>
        {(card.error || card.warning) && (
          <p className={card.error ? "notice error" : "notice"}>
            <TroubleText {...card} />
          </p>
        )}
        {card.kind === "model" && <Sent thread={thread} card={card} />}
        <Work card={card} />
        {step.data && <State card={card} step={step.data} sharedBy={alone ? undefined : names} />}
        {step.error && <p className="hint">{step.error}</p>}
        {!finished && (
          <p className="hint">This step has not finished, so it has not changed the state.</p>
        )}
      </div>
      {step.data && (
        <Fork
          key={card.step}
          step={card.step}
          state={step.data.after}
          busy={busy}
          onFork={onFork}
        />
      )}
    </section>
  );
}

type PartProps = { title: string; note?: string; shut?: boolean; children: React.ReactNode };

function Part({ title, note, shut, children }: PartProps) {
  return (
    <details className="part" open={!shut}>
      <summary>
        {title} <small>{note}</small>
      </summary>
      {children}
    </details>
  );
}

/** A stored call's messages are fetched only when they are wanted. */
function Sent({ thread, card }: { thread: string; card: Card }) {
  const path = `/threads/${thread}/runs/${card.run}?whole=true`;
  const stored = useGet<RunEvent[]>(card.messages ? null : path);
  const call = stored.data?.findLast((event) => event.type === "model" && event.id === card.id);
  const { messages, options = {} } = (call as ModelEvent | undefined) ?? card;
  if (!messages) return <p className="hint">{stored.error ?? "Loading…"}</p>;
  return (
    <>
      <Part title="Sent to the model" note={`${card.name}, ${count(messages.length, "message")}`}>
        <Value value={messages} />
      </Part>
      {Object.keys(options).length > 0 && (
        <Part title="Options sent" note={Object.keys(options).join(", ")} shut>
          <Value value={options} />
        </Part>
      )}
    </>
  );
}

const GIVEN = { tool: "Arguments", start: "Input", edit: "Your edit", resume: "Your reply" };
const GOT = { model: "The reply", tool: "Result", end: "The question" };

function Work({ card }: { card: Card }) {
  const { kind, args, output, update } = card;
  return (
    <>
      {args != null && (
        <Part title={GIVEN[kind as keyof typeof GIVEN]} note={card.name}>
          <Value value={args} />
        </Part>
      )}
      {output != null && kind !== "node" && (
        <Part title={GOT[kind as keyof typeof GOT]}>
          <Value value={output} />
        </Part>
      )}
      {update != null && (
        <Part title="The node returned" note={pathName(card.path)}>
          {isObject(update) ? <Fields values={update} /> : <Value value={update} />}
        </Part>
      )}
      {card.traceback && (
        <Part title="Traceback" shut>
          <pre>{card.traceback}</pre>
        </Part>
      )}
      {card.to && (
        <Part title="The decision">
          <p>
            After <code>{pathName(card.path)}</code>, <code>{card.name}</code> gave{" "}
            <code>{card.choice?.map((choice) => JSON.stringify(choice)).join(", ") || "[]"}</code>,
            so the graph goes to <code>{card.to.map(nodeName).join(", ") || "no node"}</code>.
          </p>
        </Part>
      )}
    </>
  );
}

/** A step's changes belong to a card only if no other node shared that step. */
function State({ card, step, sharedBy }: { card: Card; step: Step; sharedBy?: string[] }) {
  const writes = card.node !== undefined || card.kind === "start" || card.kind === "edit";
  const changed = changes(step.before, step.after);
  return (
    <>
      {writes && (
        <Part
          title={sharedBy ? "How the whole step changed the state" : "How the state changed"}
          note={`step ${card.step}${sharedBy ? `: ${sharedBy.join(", ")}` : ""}`}
          shut={!!sharedBy}
        >
          {changed.length === 0 && <p>The state did not change.</p>}
          {changed.map(({ key, how, value, old }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes
            <div key={index} className="change" data-how={how}>
              <small>
                <code>{key}</code>: {how}
              </small>
              {how === "changed" && (
                <del>
                  <Value value={old} />
                </del>
              )}
              <Value value={value} />
            </div>
          ))}
        </Part>
      )}
      <Part title="The whole state" note={`after step ${card.step}`} shut={writes}>
        <Fields values={step.after} />
      </Part>
    </>
  );
}
