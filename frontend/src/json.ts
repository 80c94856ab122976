// JSON whose numbers stay as they were written: 1234567890123456789 and 1.0 reach Python unchanged.

type Exact = JSON & { rawJSON(text: string): unknown; isRawJSON(value: unknown): boolean };
const json = JSON as Exact;

export const keepsNumbers = "rawJSON" in JSON;
export const isExactNumber = (value: unknown) => keepsNumbers && json.isRawJSON(value);
export const toNumber = (value: unknown) => Number(JSON.stringify(value));

export function parse<T = unknown>(text: string): T {
  return JSON.parse(text, (_key, value, { source }: { source?: string } = {}) =>
    typeof value === "number" && source && String(value) !== source ? json.rawJSON(source) : value,
  );
}

/** Undefined, if the text is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

const PYTHON = new Map([
  ["true", true],
  ["false", false],
  ["none", null],
]);

/** What a person means by some text: JSON, one of Python's constants, or else the text itself. */
export function guess(text: string): unknown {
  const word = text.trim().toLowerCase();
  const value = PYTHON.has(word) ? PYTHON.get(word) : tryParse(text);
  return value === undefined ? text : value;
}

export const pretty = (value: unknown) => JSON.stringify(value, null, 2);
