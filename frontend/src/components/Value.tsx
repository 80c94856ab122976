import { pretty } from "../json";
import { callsOf, isMessage, type Json } from "../protocol";
import { signature } from "../words";

/** A message or a list of them, shown as such, text as itself, and anything else as JSON. */
export function Value({ value }: { value: unknown }): React.ReactNode {
  if (Array.isArray(value) && value.length > 0 && value.every(isMessage)) {
    // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes
    return value.map((message, index) => <Value key={index} value={message} />);
  }
  if (typeof value === "string") return <pre className="text">{value}</pre>;
  if (!isMessage(value)) return <pre>{pretty(value)}</pre>;
  const { role, text, name, tool_call_id, id, status, tool_calls, invalid_tool_calls, ...rest } =
    value;
  return (
    <div className="message" data-role={role}>
      <small>
        <b>{role}</b> {name && `named ${name}`} {tool_call_id && `answers ${tool_call_id}`}
      </small>
      {text && <p>{text}</p>}
      {callsOf(value).map(({ id, name, args }) => (
        <p key={id}>
          <code>{signature(name, args)}</code> <small>{id}</small>
        </p>
      ))}
      {Object.entries(rest).map(([key, part]) => (
        <details key={key} open={key === "blocks"}>
          <summary>{key}</summary>
          <pre>{pretty(part)}</pre>
        </details>
      ))}
    </div>
  );
}

/** A state or an update, key by key. */
export function Fields({ values }: { values: Json }) {
  const entries = Object.entries(values);
  if (entries.length === 0) return <pre>{"{}"}</pre>;
  return entries.map(([key, value]) => (
    <div key={key}>
      <small>
        <code>{key}</code>
      </small>
      <Value value={value} />
    </div>
  ));
}
