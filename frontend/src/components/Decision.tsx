// What the page shows at an interrupt.

import { useState } from "react";
import { type Interrupt, isObject, type Json } from "../protocol";
import { signature } from "../words";
import { Value } from "./Value";

type Action = { name: string; args: Json; description?: string };
type Reply = (value: unknown) => void;

const DECISIONS = ["approve", "edit", "reject", "respond"];

const isAction = (value: unknown): value is Action =>
  isObject(value) && typeof value.name === "string" && isObject(value.args);

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function Decision({ interrupt, onReply }: { interrupt: Interrupt; onReply: Reply }) {
  const { value, response_schema: schema } = interrupt;
  const {
    type,
    action_requests: actions,
    review_configs: configs,
  } = isObject(value) ? value : ({} as Json);
  let form = <FreeReply value={value} onReply={onReply} />;
  // HumanInTheLoopMiddleware asks about all calls at once, or in its per_call mode about one.
  if (Array.isArray(actions) && actions.length > 0 && actions.every(isAction)) {
    form = (
      <Batch actions={actions} configs={Array.isArray(configs) ? configs : []} onReply={onReply} />
    );
  } else if (type === "tool_approval" && isAction(value)) {
    const offered = JSON.stringify(schema ?? null);
    const allowed = DECISIONS.filter((decision) => offered.includes(`"const":"${decision}"`));
    form = (
      <Review action={value} allowed={allowed.length ? allowed : undefined} onReply={onReply} />
    );
  }
  return (
    <section className="decision" aria-label="The graph is waiting for you">
      <h3>The graph is waiting for you</h3>
      {form}
    </section>
  );
}

function Batch({
  actions,
  configs,
  onReply,
}: {
  actions: Action[];
  configs: Json[];
  onReply: Reply;
}) {
  const [decisions, setDecisions] = useState<(Json | undefined)[]>(actions.map(() => undefined));
  function decide(index: number, decision: unknown) {
    const all = decisions.with(index, decision as Json);
    setDecisions(all);
    if (all.every(Boolean)) onReply({ decisions: all });
  }
  return actions.map((action, index) => (
    <Review
      // biome-ignore lint/suspicious/noArrayIndexKey: decisions are matched by position
      key={index}
      action={action}
      allowed={
        configs.find((config) => config?.action_name === action.name)?.allowed_decisions as
          | string[]
          | undefined
      }
      chosen={decisions[index]?.type}
      onReply={(decision) => decide(index, decision)}
    />
  ));
}

type ReviewProps = { action: Action; allowed?: string[]; chosen?: unknown; onReply: Reply };

function Review({ action, allowed = DECISIONS.slice(0, 3), chosen, onReply }: ReviewProps) {
  const [edited, setEdited] = useState<string>();
  const [message, setMessage] = useState("");
  const args = edited === undefined ? action.args : parse(edited);
  const button = (type: string, label: string, details: Json = {}, disabled = false) =>
    allowed.includes(type) && (
      <button
        type="button"
        className={`button ${type}`}
        aria-pressed={chosen === type || undefined}
        disabled={disabled}
        onClick={() => onReply({ type, ...details })}
      >
        {label}
      </button>
    );
  return (
    <div className="review">
      <code>{signature(action.name, action.args)}</code>
      {typeof action.description === "string" && <p>{action.description}</p>}
      {edited !== undefined && (
        <textarea
          aria-label="Arguments"
          rows={Math.min(edited.split("\n").length, 12)}
          value={edited}
          onChange={(event) => setEdited(event.target.value)}
        />
      )}
      {!isObject(args) && <p role="alert">The arguments must be one JSON object.</p>}
      <div className="choices">
        {edited === undefined
          ? button("approve", "Approve")
          : button(
              "edit",
              "Run as edited",
              { edited_action: { name: action.name, args } },
              !isObject(args),
            )}
        {allowed.includes("edit") && (
          <button
            type="button"
            className="button"
            onClick={() =>
              setEdited(edited === undefined ? JSON.stringify(args, null, 2) : undefined)
            }
          >
            {edited === undefined ? "Edit" : "Discard the edit"}
          </button>
        )}
        {button("reject", "Reject", message ? { message } : {})}
        {button("respond", "Answer for the tool", { message }, !message)}
        {(allowed.includes("reject") || allowed.includes("respond")) && (
          <input
            aria-label="Note for the model"
            placeholder="If not, tell the model why"
            value={message}
            onChange={(event) => setMessage(event.target.value)}
          />
        )}
      </div>
    </div>
  );
}

function FreeReply({ value, onReply }: { value: unknown; onReply: Reply }) {
  const [text, setText] = useState("");
  return (
    <div className="review">
      <Value value={value} />
      <textarea
        aria-label="Reply"
        placeholder="Text, or JSON such as true or 42"
        rows={2}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <div className="choices">
        <button
          type="button"
          className="button approve"
          disabled={!text.trim()}
          onClick={() => onReply(parse(text))}
        >
          Resume
        </button>
      </div>
    </div>
  );
}
