// How one state differs from another.

import { isMessage, type Json } from "./protocol";

export type Change = {
  key: string;
  how: "added" | "changed" | "removed";
  value: unknown;
  old?: unknown;
};

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export function changes(before: Json, after: Json): Change[] {
  return Object.keys({ ...before, ...after }).flatMap((key): Change[] => {
    const [old, value] = [before[key], after[key]];
    if (Array.isArray(value) && Array.isArray(old ?? [])) {
      return listChanges(key, (old ?? []) as unknown[], value);
    }
    return change(key, old, value);
  });
}

function change(key: string, old: unknown, value: unknown): Change[] {
  if (same(old, value)) return [];
  if (old === undefined) return [{ key, how: "added", value }];
  if (value === undefined) return [{ key, how: "removed", value: old }];
  return [{ key, how: "changed", value, old }];
}

/** Messages pair up by id, as in add_messages. Other items pair up by position. */
function listChanges(key: string, before: unknown[], after: unknown[]): Change[] {
  const index = (list: unknown[]) =>
    new Map(list.map((item, position) => [(isMessage(item) && item.id) || position, item]));
  const [old, now] = [index(before), index(after)];
  return [...new Set([...old.keys(), ...now.keys()])].flatMap((id) =>
    change(key, old.get(id), now.get(id)),
  );
}
