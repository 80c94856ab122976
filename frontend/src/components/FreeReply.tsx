// Any other interrupt: yes or no, some text or JSON, or a form if it has a response_schema.

import { useState } from "react";
import { EMPTY, type Reading, read } from "../forms";
import { guess } from "../json";
import { onEnter } from "../keys";
import { type Interrupt, isObject } from "../protocol";
import type { Answering } from "./Decision";
import { Form } from "./Form";
import { Fields, Value } from "./Value";

const NODE_INTERRUPT = "placeholder-id"; // the id that LangGraph gives a NodeInterrupt

/** How the node will receive a value, in Python's terms. */
function inPython(value: unknown): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return `the boolean ${value ? "True" : "False"}`;
  const json = JSON.stringify(value);
  if (typeof value === "string") return `the text ${json}. Python treats any text as true`;
  return `the ${Array.isArray(value) ? "list" : isObject(value) ? "dict" : "number"} ${json}`;
}

export function FreeReply({ interrupt, reply, onReply }: Answering & { interrupt: Interrupt }) {
  const { value: question, response_schema: schema } = interrupt;
  const blank = { text: "", asText: false, draft: EMPTY };
  const [form, setForm] = useState(blank);
  const { text, asText, draft } = form;
  function change(part: Partial<typeof form>) {
    setForm({ ...form, ...part });
    onReply(undefined);
  }
  const typed: Reading = text.trim() ? { value: asText ? text : guess(text) } : {};
  const { value } = schema ? read(schema, draft) : typed;
  const shown = reply ? reply.value : value;
  const send = () => value !== undefined && onReply({ value });
  const choice = (label: string, value: boolean) => (
    <button
      type="button"
      className="button"
      title={`Sends ${inPython(value)}`}
      aria-pressed={reply?.value === value || undefined}
      onClick={() => {
        setForm(blank);
        onReply({ value });
      }}
    >
      {label}
    </button>
  );
  const asked = isObject(question) ? <Fields values={question} /> : <Value value={question} />;
  if (interrupt.id === NODE_INTERRUPT) {
    return (
      <div className="review">
        {asked}
        <p className="reading">
          The node raised <code>NodeInterrupt</code>, which takes no reply. To get past it, select a
          card before this node, press <b>Edit the state</b>, and change what the node checks.
        </p>
      </div>
    );
  }
  return (
    <div className="review">
      {asked}
      {schema ? (
        <Form
          title="Reply"
          schema={schema}
          draft={draft}
          onChange={(draft) => change({ draft })}
          onSend={send}
        />
      ) : (
        <textarea
          aria-label="Reply"
          placeholder="Text, or JSON such as 42"
          value={text}
          onChange={(event) => change({ text: event.target.value })}
          onKeyDown={onEnter(send)}
        />
      )}
      {shown !== undefined && <p className="reading">The node will get {inPython(shown)}.</p>}
      <div className="choices">
        <button
          type="button"
          className="button approve"
          aria-pressed={(reply && value !== undefined) || undefined}
          disabled={value === undefined}
          onClick={send}
        >
          Resume
        </button>
        {(!schema || schema.type === "boolean") && (
          <>
            {choice("Yes (True)", true)}
            {choice("No (False)", false)}
          </>
        )}
        {text.trim() && guess(text) !== text && (
          <label>
            <input type="checkbox" checked={asText} onChange={() => change({ asText: !asText })} />{" "}
            Send it as text
          </label>
        )}
      </div>
    </div>
  );
}
