import { useRef, useState } from "react";
import type { RunRequest, Status } from "../protocol";
import { IconButton } from "./Icon";

type Props = {
  status?: Status;
  questions?: string[];
  onRun: (request: RunRequest) => Promise<boolean>;
  onStop: () => void;
};

export function Composer({ status, questions = [], onRun, onStop }: Props) {
  const [text, setText] = useState("");
  const sending = useRef(false);
  const free = status !== "running" && status !== "waiting";

  async function send() {
    if (!free || sending.current || !text.trim()) return;
    sending.current = true;
    // The text stays until the server has accepted it, so a refusal loses nothing.
    if (await onRun({ message: text })) {
      setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
    }
    sending.current = false;
  }

  function onKeyDown(event: React.KeyboardEvent) {
    // An Enter that ends a Korean or Japanese syllable belongs to the input method.
    // Safari marks it only by the key code.
    if (event.nativeEvent.isComposing || event.keyCode === 229) return;
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      send();
    }
  }

  return (
    <>
      {questions.length > 0 && (
        <div className="chips">
          {questions.map((message) => (
            <button
              key={message}
              type="button"
              title={message}
              disabled={!free}
              onClick={() => onRun({ message })}
            >
              {message}
            </button>
          ))}
        </div>
      )}
      <div className="composer">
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
          onChange={(event) => setText(event.target.value)}
          onKeyDown={onKeyDown}
        />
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
            label="Send"
            aria-disabled={!free || !text.trim()}
            onClick={send}
          />
        )}
      </div>
    </>
  );
}
