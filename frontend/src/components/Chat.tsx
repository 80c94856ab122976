import { useEffect, useRef } from "react";
import { lastRun, sourcesOf, type Turn } from "../turns";
import { STATUS_WORDS } from "../words";
import { type Actions, TurnView } from "./TurnView";

type Props = Actions & { turns: Turn[]; chat: boolean; selected?: { turn: number; card: string } };

/** Where to scroll: to the newest card, or to the answer above the cards once there is one. */
function placeToWatch(box: HTMLElement): number {
  const turn = box.querySelector<HTMLElement>(".turn:last-child");
  const loop = turn?.querySelector<HTMLElement>(".loop");
  const answered = turn?.querySelector(".answer > *, .notice, .final, .decision");
  if (!turn || !loop || !answered) return box.scrollHeight;
  return Math.max(turn.offsetTop - 16, loop.offsetTop + 120 - box.clientHeight);
}

export function Chat({ turns, selected, ...shared }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const last = turns.at(-1);
  const end = lastRun(last)?.end;
  let found: Turn | undefined;
  const searched = turns.map((turn) => {
    if (sourcesOf(turn).length > 0) found = turn;
    return found;
  });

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
  const running = !end;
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
            searched={searched[index]}
            {...shared}
          />
        ))}
      </div>
      <p className="unseen" role="status">
        {last && `${STATUS_WORDS[end?.status ?? "running"]}. ${end?.answer ?? ""}`}
      </p>
    </div>
  );
}
