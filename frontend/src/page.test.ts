import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { readEvents } from "./api";
import { changes } from "./changes";
import { Formatted } from "./components/Answer";
import { draftOf, read } from "./forms";
import { withDollars } from "./markdown";
import type { EndEvent, StartEvent } from "./protocol";
import { outline } from "./turns";
import { Typewriter } from "./typewriter";

/** Seeded whole numbers below a limit. */
function chance(seed: number) {
  let state = seed + 1;
  return (limit: number) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
}

test("events are intact wherever the network splits them", async () => {
  const events = ["안녕", "a\n\ndata: b\r\n", "👋"].map((text) => ({ type: "token", text }));
  const wire = events.map((event) => `: ping\n\ndata: ${JSON.stringify(event)}\n\n`).join("");
  const bytes = new TextEncoder().encode(wire);
  for (let cut = 0; cut <= bytes.length; cut++) {
    const body = new ReadableStream({
      start(stream) {
        stream.enqueue(bytes.slice(0, cut));
        stream.enqueue(bytes.slice(cut));
        stream.close();
      },
    });
    const read = [];
    for await (const event of readEvents(new Response(body))) read.push(event);
    expect(read).toEqual(events);
  }
});

test("the typewriter takes 18 ms a character when it has the time", () => {
  const writer = new Typewriter();
  writer.write("abcdefghijklmnopqrst", 5000);
  expect([5000, 5018, 5180, 5360].map((now) => writer.read(now).length)).toEqual([0, 1, 10, 20]);
});

test("the typewriter is never a second behind, and never shows half an emoji", () => {
  for (let seed = 0; seed < 20; seed++) {
    const below = chance(seed);
    const writer = new Typewriter();
    const written: string[] = [];
    let text = "";
    for (let frame = 0; frame < 300; frame++) {
      if (below(8) === 0) text += "가👋 ".repeat(below(10) ? below(4) : below(500));
      writer.write(text, frame * 16);
      written.push(text);
      const shown = writer.read(frame * 16);
      expect(text.startsWith(shown) && !/[\ud800-\udbff]$/.test(shown)).toBe(true);
      expect(shown.length).toBeGreaterThanOrEqual(written.at(-60)?.length ?? 0);
    }
  }
});

test("a correction takes back the wrong words at once", () => {
  const writer = new Typewriter();
  writer.write("It is 41.", 0);
  writer.write("It is unknown.", 1000);
  expect([writer.read(1000), writer.read(2000)]).toEqual(["It is ", "It is unknown."]);
});

test("messages are compared by id", () => {
  const [a, b, c] = ["a", "b", "c"].map((id) => ({ id, role: "ai", text: id }));
  const edited = { ...b, text: "edited" };
  expect(
    changes({ messages: [a, b], n: 1, same: 0 }, { messages: [edited, c], n: 2, same: 0 }),
  ).toEqual([
    { key: "messages", how: "removed", value: a },
    { key: "messages", how: "changed", value: edited, old: b },
    { key: "messages", how: "added", value: c },
    { key: "n", how: "changed", value: 2, old: 1 },
  ]);
});

test("a stored run with no end was cut short, unless it is still going", () => {
  const run: [StartEvent, EndEvent] = [
    { type: "start", at: 0, step: 0, message: "hello", resume: null },
    { type: "end", at: 1, status: "running" },
  ];
  const statuses = (busy: boolean) =>
    outline([run, run], busy, []).map((turn) => turn.runs[0]?.end?.status);
  expect(statuses(false)).toEqual(["error", "error"]);
  expect(statuses(true)).toEqual(["error", undefined]);
});

const html = (text: string) => renderToStaticMarkup(createElement(Formatted, { text }));
const shown = (text: string) =>
  html(text)
    .replace(/<[^>]*>/g, "")
    .replaceAll("&#x27;", "'")
    .replaceAll("&amp;", "&");

test.each([
  "150*45 = 6750 and 6750*2",
  "2**3 + 4**2",
  "1234567.",
  "42.",
  "Open __init__.md or _private_",
  "가로*세로*높이",
  "1990. One\n2005. Two",
  "[1]: setup.md",
  "It costs $5, or $7 with tax.",
  "15%*2 and 10%*3; $5*$3*$2",
  "SELECT COUNT(*), SUM(*)",
  "C:\\dir\\_a and \\\\server\\*.txt",
  "C:\\dir\\\nD:\\",
  "Write &lt; for it",
])("Markdown leaves %j as it is", (text) => expect(shown(text)).toBe(text));

test("Markdown leaves any sum as it is", () => {
  for (let seed = 0; seed < 300; seed++) {
    const below = chance(seed);
    const pick = (items: string[]) => items[below(items.length)];
    const operand = () => pick([`${below(999)}`, "x", "1.5", "(a+2)", "n_1"]);
    let sum = `So ${operand()}`;
    for (let n = below(6); n >= 0; n--)
      sum += `${pick(["*", "**", " * ", " + ", " = "])}${operand()}`;
    expect(shown(sum)).toBe(sum);
  }
});

test("Markdown keeps every mark that stands inside a word", () => {
  const operands = ["7", "x", "15%", "$5", "₩3", "€", "90°", "f()", "a[0]", "n!", "x'", "é", "C:"];
  for (let seed = 0; seed < 300; seed++) {
    const below = chance(seed);
    const pick = (items: string[]) => items[below(items.length)];
    let text = `So ${pick(operands)}`;
    for (let n = below(8); n >= 0; n--)
      text += `${pick(["*", "*", "**", "***", "_", "~~", "\\", "\\_", "\\*", " and "])}${pick(operands)}`;
    expect(shown(text)).toBe(text);
  }
});

test.each([
  "(**a**)",
  '"*a*", and',
  "***a***",
  "값은**a**입니다",
  "**a**'s",
  "so—**a**.",
  "|**a**|\n|-|",
  ">**a**",
  "- **a:** b",
])("%j is still emphasis", (text) => expect(shown(text)).not.toContain("*"));

test("real emphasis and lists are still formatted", () => {
  expect(html("**47**개, *so* **2*3*4**")).toBe(
    "<p><strong>47</strong>개, <em>so</em> <strong>2*3*4</strong></p>",
  );
  expect(html("1. a\n2. b")).toContain("<ol>");
});

test("TeX is found outside code only", () => {
  expect(withDollars("\\( 14 \\div 5 \\), $a \\times b$, `\\(x\\)`, $5 or $6")).toBe(
    "$$14 \\div 5$$, $$a \\times b$$, `\\(x\\)`, $5 or $6",
  );
});

test("any value comes back from a form as it went in", () => {
  const properties = { a: { type: "string" }, b: { type: "integer" }, c: {} };
  const values = [undefined, "", "False", "12", 12, 1.5, true, null, [1, "x"], { k: null }];
  for (let seed = 0; seed < 300; seed++) {
    const below = chance(seed);
    const picked = ["a", "b", "c", "d"].map((name) => [name, values[below(values.length + 3)]]);
    const value = Object.fromEntries(picked.filter(([, item]) => item !== undefined));
    expect(read({ properties }, draftOf({ properties }, value))).toEqual({ value });
  }
});
