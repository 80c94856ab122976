// One stream for all the runs of this tab, since a browser opens only six connections to a server.
// It is open only while something runs. When the tab closes, so does it, and the server stops them.

import { readEvents, request } from "./api";
import type { RunEvent } from "./protocol";

/** Gets each event of a run, or null if the stream breaks before its `end`. */
type Listener = (event: RunEvent | null) => void;

class Channel {
  readonly id = crypto.randomUUID();
  readonly listeners = new Map<string, Listener>();
  private readonly abort = new AbortController();
  readonly opened = request("GET", `/channels/${this.id}`, undefined, this.abort.signal);

  async read() {
    try {
      for await (const event of readEvents(await this.opened)) {
        const listener = this.listeners.get(event.thread ?? "");
        if (event.type === "end") this.leave(event.thread ?? "");
        listener?.(event);
      }
    } catch {
      // The remaining listeners are told below.
    }
    for (const [thread, listener] of this.listeners) {
      this.leave(thread);
      listener(null);
    }
  }

  leave(thread: string) {
    this.listeners.delete(thread);
    if (this.listeners.size > 0) return;
    this.abort.abort();
    if (current === this) current = undefined;
  }
}

let current: Channel | undefined;

export const isStreaming = (thread: string) => current?.listeners.has(thread) ?? false;

/** Resolves once the server has accepted the run, and throws if it refuses. */
export async function startRun(thread: string, body: unknown, listener: Listener) {
  if (!current) {
    current = new Channel();
    current.read();
  }
  const channel = current;
  channel.listeners.set(thread, listener);
  try {
    await channel.opened;
    await request("POST", `/channels/${channel.id}/threads/${thread}/runs`, body);
  } catch (error) {
    channel.leave(thread);
    throw error;
  }
}
