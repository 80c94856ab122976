import type { Trouble } from "../protocol";
import { fileName } from "../words";

/** An error or a warning, with the line of the learner's code that it comes from. */
export function TroubleText({ error, warning, where }: Trouble) {
  if (!error && !warning) return null;
  return (
    <span className="trouble">
      {error ?? warning}
      {where && (
        <span className="where" title={where.file}>
          {fileName(where.file)}, line {where.line}: <code>{where.code}</code>
        </span>
      )}
    </span>
  );
}
