import { memo, useEffect, useRef } from "react";
import type { RunRequest } from "../protocol";
import { answerOf, sourcesOf, type Turn } from "../turns";
import { STATUS_WORDS } from "../words";
import { Answer, Sources } from "./Answer";
import { Decision } from "./Decision";
import { Loop } from "./Loop";

type Actions = {
  onSelect: (turn: number, card: number) => void;
  onRun: (request: RunRequest) => void;
};
type Props = Actions & { turns: Turn[]; selected?: { turn: number; card: number } };

/** The newest card, until there is an answer: that stands above what may be a long loop. */
function placeToWatch(box: HTMLElement): number {
  const turn = box.querySelector<HTMLElement>(".turn:last-child");
  const loop = turn?.querySelector<HTMLElement>(".loop");
  const answered = turn?.querySelector(".answer > *, .notice") && !turn.querySelector(".decision");
  if (!turn || !loop || !answered) return box.scrollHeight;
  return Math.max(turn.offsetTop - 16, loop.offsetTop + 120 - box.clientHeight);
}

export function Chat({ turns, selected, ...actions }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const last = turns.at(-1);

  // Follow new content, unless the reader has scrolled up or is opening something.
  useEffect(() => {
    const box = scroller.current as HTMLDivElement;
    const observer = new ResizeObserver(() => {
      if (!following.current) return;
      box.scrollTop = placeToWatch(box);
      lastTop.current = box.scrollTop;
    });
    observer.observe(box.children[0] as Element);
    return () => observer.disconnect();
  }, []);
  const running = !last?.end;
  useEffect(() => {
    if (running) following.current = true;
  }, [running]);

  function onScroll({ currentTarget: box }: React.UIEvent) {
    if (box.scrollHeight - box.scrollTop - box.clientHeight < 8) following.current = true;
    else if (box.scrollTop < lastTop.current) following.current = false;
    lastTop.current = box.scrollTop;
  }

  function onClickCapture({ target }: React.MouseEvent) {
    if ((target as Element).closest("summary")) following.current = false;
  }

  return (
    <div className="chat" ref={scroller} onScroll={onScroll} onClickCapture={onClickCapture}>
      <div className="turns">
        {turns.map((turn, index) => (
          <TurnView
            // biome-ignore lint/suspicious/noArrayIndexKey: turns are only ever appended
            key={index}
            turn={turn}
            index={index}
            latest={turn === last}
            selected={selected?.turn === index ? selected.card : undefined}
            {...actions}
          />
        ))}
      </div>
      <p className="unseen" role="status">
        {last && `${STATUS_WORDS[last.end?.status ?? "running"]}. ${last.end?.answer ?? ""}`}
      </p>
    </div>
  );
}

type TurnProps = Actions & { turn: Turn; index: number; latest: boolean; selected?: number };

const TurnView = memo(({ turn, index, latest, selected, onSelect, onRun }: TurnProps) => {
  const { end } = turn;
  const next = latest && !end?.interrupts?.length && end?.next?.join(", ");
  const carryOn = next && (
    <button type="button" className="button" onClick={() => onRun({})}>
      {end?.error ? "Try again" : "Continue"}
    </button>
  );
  return (
    <article className="turn" data-status={end?.status ?? "running"}>
      <p className="question">{turn.message}</p>
      <Answer text={answerOf(turn)} live={Date.now() - (turn.heard ?? 0) < 500} />
      {end?.status === "done" && <Sources sources={sourcesOf(turn)} />}
      {end?.error && (
        <p className="notice error" role={latest ? "alert" : undefined}>
          <span>{end.error}</span> {carryOn}
        </p>
      )}
      {end?.status === "stopped" && <p className="notice">Stopped before it finished.</p>}
      {end?.status === "paused" && carryOn && (
        <p className="notice">
          <span>
            Paused before <code>{next}</code>. Continue from here, or send a new message.
          </span>
          {carryOn}
        </p>
      )}
      <Loop
        turn={turn}
        open={latest}
        selected={selected}
        onSelect={(card) => onSelect(index, card)}
      />
      {latest &&
        end?.interrupts?.map((interrupt) => (
          <Decision
            key={interrupt.id}
            interrupt={interrupt}
            onReply={(value) => onRun({ resume: { [interrupt.id]: value } })}
          />
        ))}
    </article>
  );
});
