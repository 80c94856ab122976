// What has been set for the next run: each thread's message and forms, and each graph's pauses.

import { useCallback, useState } from "react";
import { type Draft, draftOf, EMPTY, fieldsOf, read } from "./forms";
import type { Graph, Json, RunRequest, Schema } from "./protocol";

export type Drafts = { text: string; input: Draft; context: Draft };
export type ChangeDrafts = (change: (drafts: Drafts) => Partial<Drafts>) => void;

/** With no schema, a graph may still read `config["configurable"]`, so any JSON object will do. */
export const contextOf = (graph?: Graph): Schema => graph?.context ?? { properties: {} };

/** The context form starts from `used`, the context of the thread's last run. */
export function useDrafts(key: string, graph?: Graph, used?: Json | null): [Drafts, ChangeDrafts] {
  const [all, setAll] = useState<Record<string, Partial<Drafts>>>({});
  const context = used ? draftOf(contextOf(graph), used) : EMPTY;
  const filled = (own?: Partial<Drafts>) => ({ text: "", input: EMPTY, context, ...own });
  return [
    filled(all[key]),
    (change) => setAll((all) => ({ ...all, [key]: { ...all[key], ...change(filled(all[key])) } })),
  ];
}

const NONE: string[] = [];

export function usePauses(graph: string): [string[], (node: string) => void] {
  const [all, setAll] = useState<Record<string, string[]>>({});
  const toggle = useCallback(
    (node: string) => setAll((all) => ({ ...all, [graph]: toggled(all[graph] ?? NONE, node) })),
    [graph],
  );
  return [all[graph] ?? NONE, toggle];
}

export const toggled = (list: string[], item: string) =>
  list.includes(item) ? list.filter((other) => other !== item) : [...list, item];

/** The request with what the forms hold, or what is wrong with that. */
export function complete(body: RunRequest, graph: Graph | undefined, drafts: Drafts) {
  const context = graph ? read({ ...contextOf(graph), required: [] }, drafts.context) : {};
  const typed = graph && (graph.chat ? (body.message ?? body.input) : body.input) !== undefined;
  const suggested = graph?.questions.includes(body.input);
  const useForm = typed && !suggested && (!graph.chat || fieldsOf(graph.input).length > 0);
  const form = useForm ? read(graph.input, drafts.input) : {};
  const empty = body.message !== undefined && Object.keys(form.value ?? {}).length === 0;
  const input = empty ? undefined : (form.value ?? body.input);
  return {
    problem: context.problem ?? form.problem,
    body: { ...body, input, context: context.value },
  };
}
