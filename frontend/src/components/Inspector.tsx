import { useGet } from "../api";
import { changes } from "../changes";
import type { Step } from "../protocol";
import type { Card, Turn } from "../turns";
import { count, nodeName, titleOf } from "../words";
import { IconButton } from "./Icon";
import { Value } from "./Value";

type Props = {
  thread: string;
  turn: Turn;
  index: number;
  busy: boolean;
  onMove: (index: number) => void;
  onFork: (step: number) => void;
  onClose: () => void;
};

export function Inspector({ thread, turn, index, busy, onMove, onFork, onClose }: Props) {
  const card = turn.cards[index] as Card;
  const finished = card.nodeRun
    ? card.update !== undefined
    : ["done", "paused"].includes(card.status);
  const step = useGet<Step>(
    finished ? `/threads/${thread}/steps/${card.step}` : null,
    turn.cards.length,
  );
  const move = (by: number) => turn.cards[index + by] && onMove(index + by);
  return (
    <section
      className="inspector"
      aria-label="Details of the card"
      tabIndex={-1}
      onKeyDown={({ key }) => (key === "ArrowLeft" ? move(-1) : key === "ArrowRight" && move(1))}
    >
      <div className="stepper">
        <h2 aria-live="polite">
          {titleOf(card)[0]} <small>{`${index + 1} of ${turn.cards.length}`}</small>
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
          aria-disabled={index === turn.cards.length - 1}
          onClick={() => move(1)}
        />
        <IconButton icon="close" label="Close the details" onClick={onClose} />
      </div>
      <div className="parts" key={index}>
        <Work card={card} />
        {step.data && <State card={card} step={step.data} />}
        {step.error && <p className="hint">{step.error}</p>}
        {!finished && (
          <p className="hint">This step has not finished, so it has not changed the state.</p>
        )}
      </div>
      {step.data && (
        <div className="fork">
          <button
            type="button"
            className="button"
            disabled={busy}
            onClick={() => onFork(card.step)}
          >
            Fork from here
          </button>
          <small>Copies the thread up to the end of step {card.step}.</small>
        </div>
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

function Work({ card }: { card: Card }) {
  const { kind, messages, options = {}, args, output } = card;
  const outputTitle =
    kind === "model" ? "The reply" : kind === "tool" ? "Result" : "The node returned";
  return (
    <>
      {messages && (
        <Part title="Sent to the model" note={count(messages.length, "message")}>
          <Value value={messages} />
        </Part>
      )}
      {Object.keys(options).length > 0 && (
        <Part title="Also sent" note={Object.keys(options).join(", ")} shut>
          <Value value={options} />
        </Part>
      )}
      {args != null && (
        <Part title={kind === "tool" ? "Arguments" : "Your reply"} note={card.name}>
          <Value value={args} />
        </Part>
      )}
      {output != null && (
        <Part title={outputTitle}>
          <Value value={output} />
        </Part>
      )}
      {card.to && (
        <Part title="The decision">
          <p>
            After <code>{nodeName(card.node ?? "")}</code>, <code>{card.name}</code> gave{" "}
            <code>{card.choice?.map((choice) => JSON.stringify(choice)).join(", ")}</code>, so the
            graph goes to <code>{card.to.map(nodeName).join(", ") || "END"}</code>.
          </p>
        </Part>
      )}
    </>
  );
}

function State({ card, step }: { card: Card; step: Step }) {
  const writes = card.nodeRun !== undefined || card.kind === "start";
  const changed = changes(step.before, step.after);
  return (
    <>
      {writes && (
        <Part title="How the state changed" note={`in step ${card.step}`}>
          {changed.length === 0 && <p>It did not.</p>}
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
        {Object.entries(step.after).map(([key, value]) => (
          <div key={key}>
            <small>
              <code>{key}</code>
            </small>
            <Value value={value} />
          </div>
        ))}
      </Part>
    </>
  );
}
