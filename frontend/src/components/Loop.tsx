import { useEffect, useRef, useState } from "react";
import type { Card } from "../cards";
import { toggled } from "../drafts";
import { toNumber } from "../json";
import { lastRun, type Turn } from "../turns";
import {
  count,
  duration,
  resultOf,
  STATUS_WORDS,
  signature,
  titleOf,
  updateOf,
  workerOf,
} from "../words";
import { Icon, IconButton } from "./Icon";
import { TroubleText } from "./Trouble";

type Props = {
  turn: Turn;
  open: boolean;
  selected?: string;
  onOpen: () => void;
  onSelect: (card: string) => void;
};

export function Loop({ turn, open, selected, onOpen, onSelect }: Props) {
  const list = useRef<HTMLOListElement>(null);
  const [shut, setShut] = useState<string[]>([]); // subgraphs
  useEffect(() => {
    if (selected)
      list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [selected]);

  const cards = turn.cards ?? [];
  const of = (kind: Card["kind"]) => cards.filter((card) => card.kind === kind && !card.skipped);
  const sum = (numbers: unknown[]) => numbers.reduce((a: number, b) => a + toNumber(b ?? 0), 0);
  const tokens = sum(
    of("model").flatMap(({ usage }) => [usage?.input_tokens, usage?.output_tokens]),
  );
  const totals = [
    turn.cards && count(of("model").length, "model call"),
    turn.cards && count(of("tool").length, "tool call"),
    tokens > 0 && count(tokens, "token"),
    lastRun(turn)?.end && duration(sum(turn.runs.map(({ end }) => end?.at))),
  ];
  const shown = cards.filter(
    ({ key, hidden, outer }) =>
      !hidden && (key === selected || !outer.some((k) => shut.includes(k))),
  );
  const lastOfNode = new Map(shown.map((card) => [card.node, card]));
  return (
    <details
      className="loop"
      open={open}
      onToggle={(event) => event.currentTarget.open && onOpen()}
    >
      <summary>
        <Icon name="right" />
        <strong>Agent Loop</strong>
        <span>
          {totals.flatMap((total) => (total ? total.replaceAll(" ", "\u00a0") : [])).join(" · ")}
        </span>
      </summary>
      <ol ref={list}>
        {shown.map((card) => {
          const { key, outer, subgraph, name } = card;
          const closed = shut.includes(key);
          return (
            <li key={key} style={{ marginLeft: Math.min(outer.length, 4) * 18 }}>
              <div>
                <CardView
                  card={card}
                  update={card.kind === "node" || lastOfNode.get(card.node) === card}
                  selected={key === selected}
                  onClick={() => onSelect(key)}
                />
                {subgraph && (
                  <IconButton
                    icon={closed ? "plus" : "minus"}
                    label={`${closed ? "Show" : "Hide"} the cards of ${name}`}
                    onClick={() => setShut(toggled(shut, key))}
                  />
                )}
              </div>
            </li>
          );
        })}
      </ol>
    </details>
  );
}

type CardProps = { card: Card; update: boolean; selected: boolean; onClick: () => void };

function CardView({ card, update, selected, onClick }: CardProps) {
  const [title, name] = titleOf(card);
  const { kind, status, usage, ms, warning } = card;
  const [result, returned] = [resultOf(card), update ? updateOf(card) : ""];
  return (
    <button
      type="button"
      className="card"
      data-kind={kind}
      data-status={warning ? "warning" : status}
      aria-current={selected || undefined}
      onClick={onClick}
    >
      <span className="mark" role="img" aria-label={warning ? "Warning" : STATUS_WORDS[status]}>
        <Icon name={warning ? "error" : kind === "route" ? "route" : status} />
      </span>
      <span className="title">
        <strong>{title}</strong> {name && <code>{name}</code>}
      </span>
      <span className="figures">
        {usage && (
          <span title="Tokens read and written">{`${usage.input_tokens} in · ${usage.output_tokens} out`}</span>
        )}
        {ms !== undefined && <span>{duration(ms)}</span>}
      </span>
      <span className={`badge ${workerOf(card)}`}>{workerOf(card)}</span>
      {kind === "tool" && (
        <code className="call">{signature(card.name, card.args).slice(0, 400)}</code>
      )}
      {result && <span className="result">{result.slice(0, 400)}</span>}
      {returned && <span className="update">{returned.slice(0, 400)}</span>}
      {kind !== "end" && <TroubleText error={card.error} warning={warning} where={card.where} />}
    </button>
  );
}
