// What was typed into a form, read as JSON according to a schema.

import { guess, tryParse } from "./json";
import { isObject, type Schema } from "./protocol";

/** The text of each field, or else of the JSON view. */
export type Draft = { fields: Record<string, string>; json?: string };
export type Reading = { value?: unknown; problem?: string };

export const EMPTY: Draft = { fields: {} };
const WHOLE = "value"; // the one field of a schema that is not an object

export const fieldsOf = (schema: Schema) =>
  Object.entries(schema.properties ?? { [WHOLE]: schema });

/** Optional[X] is filled in as X is. */
export function core(schema: Schema): Schema {
  const others = schema.anyOf?.filter(({ type }) => type !== "null");
  return others?.length === 1 ? (others[0] as Schema) : schema;
}

export const optionsOf = (schema: Schema) =>
  core(schema).type === "boolean" ? [true, false] : core(schema).enum;

const isText = (schema: Schema) => core(schema).type === "string" && !optionsOf(schema);

const EXAMPLES: Record<string, unknown> = { string: "text", integer: 1, number: 1.5 };

/** A value of the right shape, to show in an empty field. A type may contain itself. */
export function exampleOf(schema: Schema, defs = schema.$defs, depth = 0): unknown {
  const { type = "", $ref, items = {}, properties = { key: {} } } = core(schema);
  const inner = (part: Schema) => (depth > 4 ? "…" : exampleOf(part, defs, depth + 1));
  if ($ref) return inner(defs?.[$ref.replace("#/$defs/", "")] ?? {});
  if (type === "array") return [inner(items)];
  if (type !== "object") return optionsOf(schema)?.[0] ?? EXAMPLES[type] ?? "…";
  return Object.fromEntries(Object.entries(properties).map(([key, part]) => [key, inner(part)]));
}

const FITS: Record<string, (value: unknown) => boolean> = {
  integer: (value) => /^-?\d+$/.test(JSON.stringify(value)),
  number: (value) => /^-?\d/.test(JSON.stringify(value)),
  array: Array.isArray,
  object: isObject,
};

export function read(schema: Schema, { fields, json }: Draft): Reading {
  if (json?.trim()) {
    const value = tryParse(json);
    if (schema.properties && !isObject(value)) return { problem: "Write one JSON object." };
    return value === undefined ? { problem: "That is not JSON." } : { value };
  }
  const entries: [string, unknown][] = [];
  for (const [name, field] of fieldsOf(schema)) {
    const text = fields[name] ?? "";
    if (text === "") {
      if (!schema.properties || schema.required?.includes(name))
        return { problem: `Fill in ${name}.` };
      continue;
    }
    const { type = "" } = core(field);
    const value = isText(field) ? text : guess(text);
    if (FITS[type]?.(value) === false) return { problem: `${name} must be a JSON ${type}.` };
    entries.push([name, value]);
  }
  return { value: schema.properties ? Object.fromEntries(entries) : entries[0]?.[1] };
}

/** A draft that reads as `value`: in the fields if they can hold it, and otherwise as JSON. */
export function draftOf(schema: Schema, value: unknown): Draft {
  const given = schema.properties && isObject(value) ? value : { [WHOLE]: value };
  const texts = fieldsOf(schema).flatMap(([name, field]) =>
    given[name] === undefined
      ? []
      : [[name, isText(field) ? String(given[name]) : JSON.stringify(given[name])]],
  );
  const draft = { fields: Object.fromEntries(texts) };
  const sorted = (object: unknown) =>
    JSON.stringify(
      isObject(object) ? Object.entries(object).sort(([a], [b]) => (a < b ? -1 : 1)) : object,
    );
  const same = sorted(read({ ...schema, required: [] }, draft).value) === sorted(value);
  return same ? draft : { fields: {}, json: JSON.stringify(value, null, 2) };
}
