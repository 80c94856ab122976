// What the server sends. docs/event-protocol.md describes each field.

export type ToolCall = { id: string; name: string; args: unknown };
export type Message = {
  role: string;
  text: string;
  id?: string;
  name?: string;
  tool_calls?: ToolCall[];
  invalid_tool_calls?: ToolCall[];
  tool_call_id?: string;
  status?: string;
  artifact?: unknown;
};
export type Usage = { input_tokens: number; output_tokens: number };
export type Interrupt = { id: string; value: unknown; response_schema?: unknown };
export type Status = "running" | "done" | "waiting" | "paused" | "stopped" | "error";
export type Json = Record<string, unknown>;

export type EndEvent = {
  type: "end";
  status: Status;
  answer?: string | null;
  error?: string;
  next?: string[];
  interrupts?: Interrupt[];
};
export type RunEvent = { at: number } & (
  | { type: "start"; step: number; message: string | null; resume: Json | null }
  | { type: "node"; id: string; name: string; step: number }
  | { type: "model"; id: string; node: string; name: string; messages: Message[]; options: Json }
  | { type: "token"; id: string; text: string }
  | { type: "tool"; id: string; node: string; name: string; call_id: string | null; args: unknown }
  | { type: "route"; name: string; source: string; choice: unknown[]; to: string[] }
  | { type: "finish"; id: string; status: Status; output?: unknown; usage?: Usage; error?: string }
  | EndEvent
);

export type RunRequest = { message?: string; resume?: Json };
export type Offer = {
  banner: string;
  default: string;
  graphs: { name: string; title: string; file: string }[];
};
export type Edge = { source: string; target: string; conditional: boolean };
export type Graph = { nodes: string[]; edges: Edge[]; questions: string[]; own_model: boolean };
export type ThreadEntry = { id: string; graph: string; title: string; status: Status };
export type StoredThread = ThreadEntry & { busy: boolean; runs: RunEvent[][] };
export type Step = { before: Json; after: Json; next: string[] };

export const START = "__start__";
export const END = "__end__";

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isMessage = (value: unknown): value is Message =>
  isObject(value) && typeof value.role === "string" && typeof value.text === "string";

export const callsOf = (message: unknown): ToolCall[] =>
  isMessage(message) ? [...(message.tool_calls ?? []), ...(message.invalid_tool_calls ?? [])] : [];
