import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useState } from "react";
import { parse } from "./json";
import type { RunEvent, Trouble, Where } from "./protocol";

/** An error whose message is fit to show. With no answer at all, `status` is 0. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 0,
    readonly where?: Where,
  ) {
    super(message);
  }
}

export async function request(method: string, path: string, body?: unknown, signal?: AbortSignal) {
  const response = await fetch(`/api${path}`, {
    method,
    signal,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Refusal("The server is not answering. Start it again in the terminal.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  const fallback =
    response.status === 413
      ? "That is too long to send. Shorten it."
      : `The server failed (${response.status}). The terminal says why.`;
  throw new Refusal(refusal.detail ?? fallback, response.status, refusal.where);
}

export const get = async <T>(path: string, signal?: AbortSignal) =>
  parse<T>(await (await request("GET", path, undefined, signal)).text());

/** The events of a stream. The decoder holds back a character that is split across two reads. */
export async function* readEvents(response: Response): AsyncGenerator<RunEvent> {
  const reader = response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  while (reader) {
    const { value } = await reader.read();
    if (!value) return;
    yield parse(value.data);
  }
}

/** GET `path`, and again whenever `revision` changes. A failure keeps the data from before it. */
export function useGet<T>(path: string | null, revision?: unknown): Trouble & { data?: T } {
  const [result, setResult] = useState<Trouble & { path: string; data?: T }>();
  // biome-ignore lint/correctness/useExhaustiveDependencies: revision exists to cause a refetch
  useEffect(() => {
    if (path === null) return;
    const abort = new AbortController();
    get<T>(path, abort.signal).then(
      (data) => abort.signal.aborted || setResult({ path, data }),
      ({ message: error, where }: Refusal) =>
        abort.signal.aborted ||
        setResult((old) => ({
          path,
          error,
          where,
          data: old?.path === path ? old.data : undefined,
        })),
    );
    return () => abort.abort();
  }, [path, revision]);
  return result?.path === path ? result : {};
}
