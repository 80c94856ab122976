import { useState } from "react";
import type { Offer, ThreadEntry } from "../protocol";
import { graphName } from "../words";
import { Icon } from "./Icon";

type Props = {
  threads: ThreadEntry[];
  sources: Offer["graphs"];
  current: string | null;
  onOpen: (id: string | null) => void;
  onDelete: (id: string) => void;
};

export function Sidebar({ threads, sources, current, onOpen, onDelete }: Props) {
  const [confirming, setConfirming] = useState<string>();
  return (
    <nav className="sidebar" aria-label="Threads">
      <h1>
        <img src="/icon.svg" alt="" /> agentsteps <span>live view</span>
      </h1>
      <button type="button" className="button" onClick={() => onOpen(null)}>
        <Icon name="plus" /> New thread
      </button>
      <ul>
        {threads.map(({ id, title, graph, status }) => (
          <li key={id} data-current={id === current}>
            <button
              type="button"
              className="thread"
              aria-current={id === current || undefined}
              onClick={() => onOpen(id)}
            >
              <span>{title}</span>
              <small>
                {status === "waiting" ? <b>Waiting for you</b> : graphName(graph, sources)}
              </small>
            </button>
            <button
              type="button"
              className={confirming === id ? "button danger" : "icon-button delete"}
              aria-label={`${confirming === id ? "Really delete" : "Delete"} ${title}`}
              // A double click does not count as a confirmation.
              onClick={({ detail }) =>
                confirming === id && detail < 2 ? onDelete(id) : setConfirming(id)
              }
              onBlur={() => setConfirming(undefined)}
            >
              {confirming === id ? "Delete?" : <Icon name="trash" />}
            </button>
          </li>
        ))}
      </ul>
    </nav>
  );
}
