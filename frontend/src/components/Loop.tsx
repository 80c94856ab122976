import { useEffect, useRef } from "react";
import type { Card, Turn } from "../turns";
import { count, duration, resultOf, STATUS_WORDS, titleOf, workerOf } from "../words";
import { Icon } from "./Icon";

type Props = { turn: Turn; open: boolean; selected?: number; onSelect: (card: number) => void };

export function Loop({ turn, open, selected, onSelect }: Props) {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    if (selected !== undefined)
      list.current?.children[selected]?.scrollIntoView({ block: "nearest" });
  }, [selected]);

  const of = (kind: Card["kind"]) =>
    turn.cards.filter((card) => card.kind === kind && !card.skipped);
  const sum = (numbers: (number | undefined)[]) =>
    numbers.reduce((a: number, b) => a + (b ?? 0), 0);
  const tokens = sum(
    of("model").flatMap(({ usage }) => [usage?.input_tokens, usage?.output_tokens]),
  );
  const totals = [
    count(of("model").length, "model call"),
    count(of("tool").length, "tool call"),
    tokens > 0 && count(tokens, "token"),
    turn.end && duration(sum(of("end").map((card) => card.ms))),
  ];
  return (
    <details className="loop" open={open}>
      <summary>
        <Icon name="right" />
        <strong>Agent Loop</strong>
        <span>
          {totals.flatMap((total) => (total ? total.replaceAll(" ", "\u00a0") : [])).join(" · ")}
        </span>
      </summary>
      <ol ref={list}>
        {turn.cards.map((card, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a card keeps its place
          <li key={index}>
            <CardView card={card} selected={index === selected} onClick={() => onSelect(index)} />
          </li>
        ))}
      </ol>
    </details>
  );
}

function CardView({
  card,
  selected,
  onClick,
}: {
  card: Card;
  selected: boolean;
  onClick: () => void;
}) {
  const [title, name] = titleOf(card);
  const { kind, status, usage, ms } = card;
  const result = resultOf(card);
  return (
    <button
      type="button"
      className="card"
      data-kind={kind}
      data-status={status}
      aria-current={selected || undefined}
      onClick={onClick}
    >
      <span className="mark" role="img" aria-label={STATUS_WORDS[status]}>
        <Icon name={kind === "route" ? "route" : status} />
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
      {result && <span className="result">{result.slice(0, 400)}</span>}
    </button>
  );
}
