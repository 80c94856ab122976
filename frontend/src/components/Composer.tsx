// Where a run's input is written: a message, a form, or both, and the runtime context.

import { useRef } from "react";
import { type ChangeDrafts, contextOf, type Drafts } from "../drafts";
import { fieldsOf, read } from "../forms";
import { onEnter } from "../keys";
import type { Graph, RunRequest, Status } from "../protocol";
import { Form } from "./Form";
import { IconButton } from "./Icon";
import { Suggestions } from "./Welcome";

type Props = {
  graph?: Graph;
  status?: Status;
  questions: unknown[];
  drafts: Drafts;
  onChange: ChangeDrafts;
  onRun: (request: RunRequest) => Promise<boolean>;
  onStop: () => void;
};

export function Composer({ graph, status, questions, drafts, onChange, onRun, onStop }: Props) {
  const { text } = drafts;
  const sending = useRef(false);
  const free = status !== "running" && status !== "waiting";
  const chat = graph?.chat ?? true;
  const hasInputs = graph && (!chat || fieldsOf(graph.input).length > 0);
  const input = hasInputs ? read(graph.input, drafts.input) : {};
  const filled = Object.keys(input.value ?? {}).length > 0;
  const ready = free && (!chat || filled || !!text.trim());

  async function send() {
    if (!ready || sending.current) return;
    sending.current = true;
    const message = chat && text.trim() ? text : undefined;
    // What was typed stays until the server has accepted it, so a refusal loses nothing.
    if (await onRun({ message, input: message ? undefined : (input.value ?? {}) })) {
      onChange((now) => ({
        text: now.text.startsWith(text) ? now.text.slice(text.length) : now.text,
      }));
    }
    sending.current = false;
  }

  const inputForm = hasInputs && (
    <Form
      title="Input"
      schema={graph.input}
      draft={drafts.input}
      onChange={(input) => onChange(() => ({ input }))}
      onSend={send}
    />
  );
  return (
    <>
      <Suggestions className="chips" questions={questions} disabled={!free} onRun={onRun} />
      <div className="forms">
        {graph && (
          <details open={!!graph.context?.required?.length}>
            <summary>Runtime context</summary>
            <Form
              title="Context"
              schema={contextOf(graph)}
              draft={drafts.context}
              onChange={(context) => onChange(() => ({ context }))}
              onSend={send}
            />
          </details>
        )}
        {chat && inputForm && (
          <details open={!!graph?.input.required?.length}>
            <summary>More input{filled && ", sent with each message"}</summary>
            {inputForm}
          </details>
        )}
      </div>
      <div className="composer">
        {chat ? (
          <textarea
            id="message"
            aria-label="Message"
            placeholder={
              status === "waiting" ? "The graph is waiting for your decision" : "Ask a question"
            }
            rows={1}
            // biome-ignore lint/a11y/noAutofocus: asking is what the page is for
            autoFocus
            value={text}
            onChange={({ target }) => onChange(() => ({ text: target.value }))}
            onKeyDown={onEnter(send)}
          />
        ) : (
          inputForm
        )}
        {status === "running" ? (
          <IconButton
            icon="stopped"
            label="Stop"
            className="stop"
            onClick={(event) => event.detail < 2 && onStop()}
          />
        ) : (
          <IconButton
            icon="send"
            label={chat ? "Send" : "Run"}
            aria-disabled={!ready}
            onClick={(event) => event.detail < 2 && send()}
          />
        )}
      </div>
    </>
  );
}
