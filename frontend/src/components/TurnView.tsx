// One turn: what was asked, each run's outcome, the cards, and what can be done next.

import { Fragment, memo } from "react";
import { isNew } from "../cards";
import { isMessage, isObject, type RunRequest, type StartEvent } from "../protocol";
import { lastRun, type Run, sourcesOf, type Turn, wordsSoFar } from "../turns";
import { brief, nodeName } from "../words";
import { Answer, Sources } from "./Answer";
import { Decision } from "./Decision";
import { Loop } from "./Loop";
import { TroubleText } from "./Trouble";
import { Fields, Value } from "./Value";

export type Actions = {
  onSelect: (turn: number, card: string) => void;
  onExpand: (turn: number) => void;
  onRun: (request: RunRequest) => void;
};
type Props = Actions & {
  turn: Turn;
  index: number;
  latest: boolean;
  chat: boolean;
  selected?: string;
  searched?: Turn; // the last turn before this one that retrieved something
};

export const TurnView = memo((props: Props) => {
  const { turn, index, latest, chat, selected, searched, onSelect, onExpand, onRun } = props;
  const { end, number } = lastRun(turn) as Run;
  const sources = sourcesOf(turn);
  const interrupts = (latest && end?.interrupts) || [];
  const proceed = latest && interrupts.length === 0 && (
    <button type="button" className="button" onClick={() => onRun({})}>
      {end?.status === "paused" ? "Continue" : "Try again"}
    </button>
  );
  const result = isObject(end?.result) ? (
    <Fields values={end.result} />
  ) : (
    <Value value={end?.result} />
  );
  return (
    <article className="turn" data-status={end?.status ?? "running"}>
      {turn.runs.map((run, position) => (
        <Exchange key={run.number} turn={turn} run={run} before={turn.runs[position - 1]} />
      ))}
      {end?.status === "done" && (
        <>
          {chat && end.answer == null && (
            <p className="notice">The graph ended without adding a reply to its messages.</p>
          )}
          {(end.result != null || end.long_result) && (
            <details
              className="final part"
              open={(!end.answer || end.speaker === "tool") && !end.long_result}
              onToggle={() => end.long_result && onExpand(index)}
            >
              <summary>
                {end.structured
                  ? "The result"
                  : chat
                    ? "The rest of the final state"
                    : "The final state"}
              </summary>
              {end.long_result ? "Loading…" : result}
            </details>
          )}
          {sources.length > 0 || !searched ? (
            <Sources title="Retrieved by the search" sources={sources} />
          ) : (
            <Sources title="Retrieved for an earlier question" sources={sourcesOf(searched)} />
          )}
        </>
      )}
      {end?.error && (
        <p className="notice error" role={latest ? "alert" : undefined}>
          <TroubleText {...end} /> {proceed}
        </p>
      )}
      {end?.status === "stopped" && (
        <p className="notice">
          <span>Stopped before it finished.</span> {proceed}
        </p>
      )}
      {end?.status === "paused" && latest && (
        <p className="notice">
          <span>
            Paused before <code>{end.next?.map(nodeName).join(", ")}</code>. Continue from here, or
            send something new.
          </span>
          {proceed}
        </p>
      )}
      {interrupts.length > 0 && (
        <Decision key={number} interrupts={interrupts} onResume={(resume) => onRun({ resume })} />
      )}
      <Loop
        turn={turn}
        open={latest}
        selected={selected}
        onOpen={() => onExpand(index)}
        onSelect={(card) => onSelect(index, card)}
      />
    </article>
  );
});

/** What a fork changed in the state. Of the messages, only the new and changed ones are shown. */
function Edit({ start: { edit = {}, edited_messages: messages } }: { start: StartEvent }) {
  const { messages: _all, ...rest } = edit;
  const values = brief(messages?.length ? rest : edit).slice(0, 400);
  return (
    <>
      <p className="notice">
        <span>You edited the state: {values && <code>{values}</code>}</span>
      </p>
      {messages?.map((message, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes
        <Fragment key={index}>
          {message.role === "human" ? (
            <p className="question">{message.text}</p>
          ) : (
            <Value value={message} />
          )}
        </Fragment>
      ))}
    </>
  );
}

/** One run's input and answer. Text from the program is shown separately, as notices. */
function Exchange({ turn, run, before }: { turn: Turn; run: Run; before?: Run }) {
  const { start, end } = run;
  const last = run === lastRun(turn);
  const replies = Object.values(start.resume ?? {}).filter((reply) => !isObject(reply));
  const given = isNew(start)
    ? [start.message, start.input != null && brief(start.input)]
    : replies.map((reply) => (typeof reply === "string" ? reply : brief(reply)));
  const asked = given.filter(Boolean).join("\n") || "No input";
  const edited = turn.runs.findLast((run) => run.start.edit?.messages)?.start.edit?.messages;
  const replaced =
    !!start.message &&
    Array.isArray(edited) &&
    !edited.some((message) => isMessage(message) && message.text === start.message);
  const repeated = end?.status === "waiting" && end.answer === before?.end?.answer;
  const answer = repeated || end?.structured ? null : end?.answer;
  const ours = end?.speaker === "notice";
  const text = !end ? wordsSoFar(turn) : ours ? "" : (answer ?? (last ? end.partial : "") ?? "");
  return (
    <>
      {(isNew(start) || given.length > 0) && (
        <p className="question">
          {replaced ? <del title="You edited this message">{asked}</del> : asked}
        </p>
      )}
      {start.edit && <Edit start={start} />}
      {end?.speaker === "tool" && !end.structured && (
        <h3 className="label">A tool's result, with no reply after it</h3>
      )}
      {answer == null && end?.partial && last && (
        <h3 className="label">From the latest model call</h3>
      )}
      {(text || last) && <Answer text={text} live={last && Date.now() - (turn.heard ?? 0) < 500} />}
      {ours && (
        <p className="notice">
          <span>
            <b>Notice from the program:</b> {answer}
          </span>
        </p>
      )}
      {end?.cut_off && <p className="notice">The reply was cut off by the length limit.</p>}
      {end?.speaker === "ai" && answer?.trim() === "" && (
        <p className="notice">The model's reply has no text. Ask again, or reword the question.</p>
      )}
    </>
  );
}
