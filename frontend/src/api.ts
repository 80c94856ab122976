import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useState } from "react";
import type { RunEvent } from "./protocol";

/** Throws an Error whose message is fit to show. */
export async function request(method: string, path: string, body?: unknown): Promise<Response> {
  const response = await fetch(`/api${path}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server is not answering. Start it again in the terminal, then retry.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  const fallback =
    response.status === 413
      ? "That is too long to send. Shorten it."
      : `The server failed (${response.status}). The terminal says why.`;
  throw new Error(refusal.detail ?? fallback);
}

export const get = async <T>(path: string): Promise<T> => (await request("GET", path)).json();

/** The events of a run. The decoder holds back a character that is split across two reads. */
export async function* readEvents(response: Response): AsyncGenerator<RunEvent> {
  const reader = response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  while (reader) {
    const { value } = await reader.read();
    if (!value) return;
    yield JSON.parse(value.data);
  }
}

/** GET `path`, and again whenever `revision` changes. */
export function useGet<T>(path: string | null, revision?: unknown): { data?: T; error?: string } {
  const [result, setResult] = useState<{ path: string; data?: T; error?: string }>();
  // biome-ignore lint/correctness/useExhaustiveDependencies: revision exists to cause a refetch
  useEffect(() => {
    if (path === null) return;
    let current = true;
    get<T>(path).then(
      (data) => current && setResult({ path, data }),
      (error) => current && setResult({ path, error: error.message }),
    );
    return () => {
      current = false;
    };
  }, [path, revision]);
  return result?.path === path ? result : {};
}
