// Copies a thread up to a step, as it is or with its state edited.

import { useState } from "react";
import { pretty, tryParse } from "../json";
import { isObject, type Json } from "../protocol";

export type OnFork = (step: number, values: Json) => Promise<void>;
type Props = { step: number; state: Json; busy: boolean; onFork: OnFork };

export function Fork({ step, state, busy, onFork }: Props) {
  const [text, setText] = useState<string>();
  const [forking, setForking] = useState(false);
  const [refusal, setRefusal] = useState("");
  const edited = text === undefined ? state : tryParse(text);
  const lost = isObject(edited) && Object.keys(state).find((key) => !(key in edited));
  const problem = !isObject(edited)
    ? "The state must be one JSON object."
    : lost && `Keep the key ${lost}: a key can be changed, but not removed.`;

  async function fork() {
    const changed = Object.entries(edited as Json).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(state[key]),
    );
    setForking(true);
    await onFork(step, Object.fromEntries(changed)).catch((error) => setRefusal(error.message));
    setForking(false);
  }

  return (
    <div className="fork">
      {text !== undefined && (
        <textarea
          aria-label="State"
          className="json"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      )}
      {(problem || refusal) && <p role="alert">{problem || refusal}</p>}
      <button
        type="button"
        className="button"
        disabled={busy || forking || !!problem}
        onClick={(event) => event.detail < 2 && fork()}
      >
        {text === undefined ? "Fork from here" : "Fork with this state"}
      </button>
      <button
        type="button"
        className="button"
        onClick={() => setText(text === undefined ? pretty(state) : undefined)}
      >
        {text === undefined ? "Edit the state" : "Discard the edit"}
      </button>
      <small>A fork copies the thread up to the end of step {step}.</small>
    </div>
  );
}
