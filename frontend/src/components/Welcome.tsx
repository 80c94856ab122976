import type { RunRequest } from "../protocol";
import { Icon } from "./Icon";

type Props = {
  file?: string;
  questions?: string[];
  loading: boolean;
  onRun: (request: RunRequest) => void;
};

export function Welcome({ file, questions = [], loading, onRun }: Props) {
  return (
    <div className="chat">
      <div className="welcome">
        <h2>Watch a graph think</h2>
        <p>
          Ask something, and follow each model call, routing decision and tool call as{" "}
          <code>{file ?? "the graph"}</code> runs.
        </p>
        {loading && (
          <p role="status">
            <Icon name="running" /> Building the graph…
          </p>
        )}
        {questions.map((message) => (
          <button
            key={message}
            type="button"
            className="suggestion"
            onClick={(event) => event.detail < 2 && onRun({ message })}
          >
            {message} <Icon name="right" />
          </button>
        ))}
      </div>
    </div>
  );
}
