// What the server sends. docs/event-protocol.md describes each field.

import { isExactNumber } from "./json";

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
  blocks?: unknown;
  extra?: unknown;
};
export type Usage = { input_tokens: number; output_tokens: number };
export type Schema = {
  type?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  default?: unknown;
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  $ref?: string;
  $defs?: Record<string, Schema>;
};
export type Interrupt = { id: string; value: unknown; response_schema?: Schema | null };
export type Status = "running" | "done" | "waiting" | "paused" | "stopped" | "error";
export type Json = Record<string, unknown>;
export type Where = { file: string; line: number; code: string };
export type Trouble = { error?: string; warning?: string; where?: Where | null };
export type Source = { source: string; page?: number | null; text: string };

export type StartEvent = {
  type: "start";
  at: number;
  step: number;
  message: string | null;
  input?: unknown;
  resume: Json | null;
  context?: Json | null;
  edit?: Json;
  edited_messages?: Message[];
};
export type EndEvent = Trouble & {
  type: "end";
  at: number;
  status: Status;
  answer?: string | null;
  speaker?: "ai" | "tool" | "notice";
  structured?: boolean;
  cut_off?: boolean;
  partial?: string;
  result?: unknown;
  long_result?: boolean;
  sources?: Source[];
  traceback?: string;
  next?: string[];
  interrupts?: Interrupt[];
  checkpoint_step?: number | null;
  refused_step?: number | null;
};
type Inside = { node?: string | null; name: string };
export type ModelEvent = Inside & {
  type: "model";
  id: string;
  messages?: Message[];
  options?: Json;
};
export type FinishEvent = Trouble & {
  type: "finish";
  id: string;
  status: Status;
  output?: unknown;
  usage?: Usage;
};
export type RunEvent = { at: number; thread?: string } & (
  | StartEvent
  | (Inside & { type: "node"; id: string; step: number; path?: string[] })
  | ModelEvent
  | { type: "token"; id: string; text: string }
  | (Inside & { type: "tool"; id: string; call_id: string | null; args: unknown })
  | (Inside &
      Trouble & { type: "route"; source: string; path?: string[]; choice: unknown[]; to: string[] })
  | FinishEvent
  | EndEvent
);

export type RunRequest = {
  message?: string;
  input?: unknown;
  resume?: Json;
  context?: unknown;
  pause_before?: string[];
};
export type Offer = {
  banner: string;
  default: string;
  revision: number;
  graphs: { name: string; title: string; file: string }[];
};
export type Edge = { source: string; target: string; conditional: boolean };
export type Shape = {
  nodes: string[];
  edges: Edge[];
  undeclared: string[];
  subgraphs: Record<string, Shape>;
};
export type Graph = Shape & {
  chat: boolean;
  input: Schema;
  context: Schema | null;
  questions: unknown[];
  own_model: boolean;
  docs: string | null;
};
export type ThreadEntry = {
  id: string;
  graph: string;
  title: string;
  status: Status;
  updated: unknown;
};
export type StoredThread = ThreadEntry & { busy: boolean; runs: [StartEvent, EndEvent][] };
export type Step = { before: Json; after: Json; next: string[] };
export type StorePage = {
  items: { namespace: string[]; key: string; value: unknown }[];
  more: boolean;
  own: boolean;
};

export const START = "__start__";
export const END = "__end__";

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isExactNumber(value);

export const isMessage = (value: unknown): value is Message =>
  isObject(value) && typeof value.role === "string" && typeof value.text === "string";

export const callsOf = (message: unknown): ToolCall[] =>
  isMessage(message) ? [...(message.tool_calls ?? []), ...(message.invalid_tool_calls ?? [])] : [];
