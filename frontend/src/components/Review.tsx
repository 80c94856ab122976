// A tool call that waits for approval.

import { useState } from "react";
import { pretty, tryParse } from "../json";
import { isObject, type Json } from "../protocol";
import { signature } from "../words";
import type { Answering } from "./Decision";

export type Action = { name: string; args: Json; description?: string };
export const DECISIONS = ["approve", "edit", "reject", "respond"];

export const isAction = (value: unknown): value is Action =>
  isObject(value) && typeof value.name === "string" && isObject(value.args);

type Props = Answering & { action: Action; allowed?: string[] };

export function Review({ action, allowed = DECISIONS.slice(0, 3), reply, onReply }: Props) {
  const [form, setForm] = useState<{ edited?: string; message: string }>({ message: "" });
  const { edited, message } = form;
  function change(part: Partial<typeof form>) {
    setForm({ ...form, ...part });
    onReply(undefined);
  }
  const args = edited === undefined ? action.args : tryParse(edited);
  const button = (type: string, label: string, details: Json = {}, disabled = false) =>
    allowed.includes(type) && (
      <button
        type="button"
        className={`button ${type}`}
        aria-pressed={(isObject(reply?.value) && reply.value.type === type) || undefined}
        disabled={disabled}
        onClick={() => onReply({ value: { type, ...details } })}
      >
        {label}
      </button>
    );
  return (
    <div className="review">
      <code>{signature(action.name, isObject(args) ? args : action.args)}</code>
      {typeof action.description === "string" && <p>{action.description}</p>}
      {edited !== undefined && (
        <textarea
          aria-label="Arguments"
          className="json"
          value={edited}
          onChange={(event) => change({ edited: event.target.value })}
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
            onClick={() => change({ edited: edited === undefined ? pretty(args) : undefined })}
          >
            {edited === undefined ? "Edit" : "Discard the edit"}
          </button>
        )}
        {button("reject", "Reject", message ? { message } : {})}
        {button("respond", "Answer in place of the tool", { message }, !message)}
        {(allowed.includes("reject") || allowed.includes("respond")) && (
          <input
            aria-label="Note for the model"
            placeholder="If you reject it, tell the model why"
            value={message}
            onChange={(event) => change({ message: event.target.value })}
          />
        )}
      </div>
    </div>
  );
}
