import type { Graph, RunRequest } from "../protocol";
import { brief } from "../words";
import { Icon } from "./Icon";

type OnRun = (request: RunRequest) => void;
type Props = { file?: string; graph?: Graph; loading: boolean; onRun: OnRun };

export function Welcome({ file, graph, loading, onRun }: Props) {
  return (
    <div className="chat">
      <div className="welcome">
        <h2>Watch a graph run</h2>
        <p>
          {graph?.chat === false ? "Fill in the input" : "Ask something"}, and follow each model
          call, routing decision and tool call as <code>{file ?? "the graph"}</code> runs.
          {graph?.docs && (
            <>
              {" "}
              It searches <code>{graph.docs}</code>.
            </>
          )}
        </p>
        {loading && (
          <p role="status">
            <Icon name="running" /> Building the graph…
          </p>
        )}
        <Suggestions className="suggestions" questions={graph?.questions ?? []} onRun={onRun} />
      </div>
    </div>
  );
}

type SuggestionsProps = {
  className: string;
  questions: unknown[];
  disabled?: boolean;
  onRun: OnRun;
};

/** Text is sent as a message, and anything else as the graph's input. */
export function Suggestions({ className, questions, disabled, onRun }: SuggestionsProps) {
  if (questions.length === 0) return null;
  return (
    <div className={className}>
      {questions.map((question) => {
        const isText = typeof question === "string";
        const label = isText ? question : brief(question);
        return (
          <button
            key={label}
            type="button"
            disabled={disabled}
            onClick={(event) =>
              event.detail < 2 && onRun(isText ? { message: question } : { input: question })
            }
          >
            {label} <Icon name="right" />
          </button>
        );
      })}
    </div>
  );
}
