// What the page shows at an interrupt. All the questions are answered first, then sent together.

import { useState } from "react";
import { type Interrupt, isObject, type Json } from "../protocol";
import { FreeReply } from "./FreeReply";
import { type Action, DECISIONS, isAction, Review } from "./Review";

/** Changing anything in a form withdraws its reply, so what is sent is what is on screen. */
export type Answering = {
  reply?: { value: unknown };
  onReply: (reply?: { value: unknown }) => void;
};
type Question = { interrupt: Interrupt; action?: Action; allowed?: string[]; batched?: boolean };

/** HumanInTheLoopMiddleware asks about all calls at once, or in its per_call mode about one. */
function questionsIn(interrupt: Interrupt): Question[] {
  const { value, response_schema: schema } = interrupt;
  const {
    type,
    action_requests: actions,
    review_configs: configs,
  } = isObject(value) ? value : ({} as Json);
  if (Array.isArray(actions) && actions.length > 0 && actions.every(isAction)) {
    return actions.map((action) => {
      const config = [configs].flat().find((c) => isObject(c) && c.action_name === action.name);
      const allowed = (config as Json | undefined)?.allowed_decisions as string[] | undefined;
      return { interrupt, action, allowed, batched: true };
    });
  }
  if (type === "tool_approval" && isAction(value)) {
    const offered = JSON.stringify(schema ?? null);
    const allowed = DECISIONS.filter((decision) => offered.includes(`"const":"${decision}"`));
    return [{ interrupt, action: value, allowed: allowed.length ? allowed : undefined }];
  }
  return [{ interrupt }];
}

type Props = { interrupts: Interrupt[]; onResume: (resume: Json) => void };

export function Decision({ interrupts, onResume }: Props) {
  const questions = interrupts.flatMap(questionsIn);
  const [replies, setReplies] = useState<Answering["reply"][]>(questions.map(() => undefined));

  function decide(index: number, reply: Answering["reply"]) {
    const all = replies.with(index, reply);
    setReplies(all);
    if (!all.every(Boolean)) return;
    const resume = interrupts.map(({ id }) => {
      const own = (_: unknown, index: number) => questions[index]?.interrupt.id === id;
      const values = all.filter(own).map((reply) => reply?.value);
      return [id, questions.find(own)?.batched ? { decisions: values } : values[0]];
    });
    onResume(Object.fromEntries(resume));
  }

  return (
    <section className="decision" aria-label="The graph is waiting for you">
      <h3>
        The graph is waiting for you{" "}
        {questions.length > 1 && (
          <small>
            {replies.filter(Boolean).length} of {questions.length} answered. The graph resumes when
            all are answered.
          </small>
        )}
      </h3>
      {questions.map(({ interrupt, action, allowed }, index) => {
        const key = `${interrupt.id} ${index}`;
        const answering: Answering = { reply: replies[index], onReply: (r) => decide(index, r) };
        return action ? (
          <Review key={key} action={action} allowed={allowed} {...answering} />
        ) : (
          <FreeReply key={key} interrupt={interrupt} {...answering} />
        );
      })}
    </section>
  );
}
