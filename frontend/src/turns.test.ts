// What a turn and its forms show, given the server's events.

import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test, vi } from "vitest";
import { TurnView } from "./components/TurnView";
import { complete } from "./drafts";
import { EMPTY, exampleOf } from "./forms";
import { onEnter } from "./keys";
import { lights, withDiscoveries } from "./path";
import type { Graph, RunEvent } from "./protocol";
import { apply, type Turn } from "./turns";
import { graphName } from "./words";

const turnOf = (...events: object[]) =>
  events.reduce<Turn[]>((turns, e) => apply(turns, { at: 0, ...e } as RunEvent), [])[0] as Turn;
const start = { type: "start", step: 0, message: "old question" };
const node = (id: string, path: string[], node?: string) => ({
  type: "node",
  id,
  name: path.at(-1),
  path,
  node,
  step: 1,
});
const route = (path: string[], to: string, node?: string) => ({
  type: "route",
  name: "pick",
  source: path.at(-1),
  path,
  node,
  choice: [to],
  to: [to],
});

function html(turn: Turn) {
  const actions = { onSelect() {}, onExpand() {}, onRun() {} };
  return renderToStaticMarkup(
    createElement(TurnView, { turn, index: 0, latest: true, chat: true, ...actions }),
  );
}

test("after an edit, the new route and the new question replace the old ones", () => {
  const messages = [{ role: "human", text: "new question" }];
  const turn = turnOf(
    start,
    node("1", ["a"]),
    route(["a"], "b", "1"),
    { type: "end", status: "paused" },
    { type: "start", step: 2, edit: { messages }, edited_messages: messages },
    route(["a"], "c"),
    { type: "end", status: "paused" },
  );
  const cards = turn.cards ?? [];
  const shape = withDiscoveries({ nodes: ["a"], edges: [], undeclared: [], subgraphs: {} }, cards);
  const lit = lights(shape, cards);
  expect([lit.get("a:b"), lit.get("a:c")]).toEqual([undefined, "taken"]);
  expect(html(turn)).toMatch(/old question<\/del>.*"question">new question.*before your edit/);
});

test("the cards of parallel subgraphs stand under their own subgraph", () => {
  const { cards = [] } = turnOf(
    start,
    node("1", ["a"]),
    node("2", ["b"]),
    route(["a", "__start__"], "x", "1"),
    node("3", ["b", "x"], "2"),
    node("4", ["a", "x"], "1"),
    { type: "tool", id: "5", node: "4", name: "add" },
    node("6", ["b", "y"], "2"),
  );
  const order = cards.slice(1).map(({ path }) => path.join("/"));
  expect(order).toEqual(["a", "a/__start__", "a/x", "a/x", "b", "b/x", "b/y"]);
});

test("a typed answer is shown as the result", () => {
  const end = { type: "end", status: "done", answer: "Returning", speaker: "tool" };
  const result = { structured_response: { city: "Oslo" } };
  const page = html(turnOf(start, { ...end, result, structured: true }));
  expect(page).toMatch(/open=""><summary>The result.*Oslo/s);
  expect(page).not.toMatch(/Returning|no reply|without adding/);
});

test("the call that carries a typed answer gets no tool card", () => {
  const receipt = { role: "tool", text: "Returning", tool_call_id: "a" };
  const kinds = (update: object) =>
    turnOf(
      start,
      node("1", ["model"]),
      { type: "model", id: "2", node: "1", name: "m" },
      {
        type: "finish",
        id: "2",
        status: "done",
        output: { role: "ai", text: "", tool_calls: [{ id: "a", name: "Answer", args: {} }] },
      },
      { type: "finish", id: "1", status: "done", output: { messages: [receipt], ...update } },
    ).cards?.map(({ kind }) => kind);
  expect(kinds({})).toContain("tool");
  expect(kinds({ structured_response: { text: "Hi" } })).not.toContain("tool");
});

test("a NodeInterrupt points to editing the state, and offers no reply", () => {
  const waiting = (id: string) =>
    html(turnOf(start, { type: "end", status: "waiting", interrupts: [{ id, value: "?" }] }));
  expect(waiting("placeholder-id")).toContain("Edit the state");
  expect(waiting("placeholder-id")).not.toContain("Yes (True)");
  expect(waiting("1f")).toContain("Yes (True)");
});

test("Enter sends, but not with Shift or while composing", () => {
  const sends = (more: object) => {
    const send = vi.fn();
    onEnter(send)({ key: "Enter", nativeEvent: {}, preventDefault() {}, ...more } as never);
    return send.mock.calls.length;
  };
  const presses = [
    {},
    { shiftKey: true },
    { nativeEvent: { isComposing: true } },
    { keyCode: 229 },
  ];
  expect(presses.map(sends)).toEqual([1, 0, 0, 0]);
});

test("a graph with no context schema takes any JSON object as its context", () => {
  const graph = {
    chat: true,
    input: { properties: {} },
    context: null,
    questions: [] as unknown[],
  };
  const sent = (json: string) =>
    complete({ message: "hi" }, graph as Graph, {
      text: "",
      input: EMPTY,
      context: { fields: {}, json },
    });
  expect(sent('{"user_id": "ana"}').body.context).toEqual({ user_id: "ana" });
  expect(sent("").body.context).toEqual({});
  expect(sent("ana").problem).toBeTruthy();
});

test("a field's example has the shape of its type, even one that contains itself", () => {
  const list = { type: "array", items: { $ref: "#/$defs/Log" } };
  const Log = { type: "object", properties: { id: { type: "string" } } };
  expect(exampleOf({ ...list, $defs: { Log } })).toEqual([{ id: "text" }]);
  expect(JSON.stringify(exampleOf({ ...list, $defs: { Log: list } }))).toBe('[[["…"]]]');
});

test("the sidebar tells two graphs of one file apart", () => {
  const sources = [
    { name: "/a/mine.py:one", title: "first", file: "mine.py" },
    { name: "5", title: "Step 5", file: "step5.py" },
  ];
  const names = ["/a/mine.py:one", "/a/mine.py:two", "5"].map((name) => graphName(name, sources));
  expect(names).toEqual(["first", "mine.py:two", "step5.py"]);
});
