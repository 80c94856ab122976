// The long-term store, which all threads share.

import { useState } from "react";
import { useGet } from "../api";
import type { StorePage } from "../protocol";
import { Value } from "./Value";

const PAGE = 50;

export function Store({ graph, revision }: { graph: string; revision: unknown }) {
  const [offset, setOffset] = useState(0);
  const query = new URLSearchParams({ graph, offset: String(offset) });
  const { data, error } = useGet<StorePage>(`/store?${query}`, revision);
  const turn = (label: string, by: number) => (
    <button type="button" className="button" onClick={() => setOffset(offset + by)}>
      {label}
    </button>
  );
  if (!data) return <p className="hint">{error ?? "Loading…"}</p>;
  return (
    <section className="parts store" aria-label="The store">
      <p className="hint">
        {data.own
          ? "This graph was compiled with a store of its own, which the server does not save."
          : "What nodes put in runtime.store. It is saved beside the threads, and they all share it."}
        {data.items.length === 0 && " It is empty."}
      </p>
      {data.items.map(({ namespace, key, value }) => (
        <details key={JSON.stringify([namespace, key])} className="part" open>
          <summary>
            {key} <small>{namespace.join(" / ")}</small>
          </summary>
          <Value value={value} />
        </details>
      ))}
      {offset > 0 && turn("Previous", -PAGE)} {data.more && turn("Next", PAGE)}
    </section>
  );
}
