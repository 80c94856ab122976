import { callsOf, isMessage } from "../protocol";
import { signature } from "../words";

/** A message or a list of them, shown as such, and anything else as JSON. */
export function Value({ value }: { value: unknown }): React.ReactNode {
  if (Array.isArray(value) && value.length > 0 && value.every(isMessage)) {
    // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes
    return value.map((message, index) => <Value key={index} value={message} />);
  }
  if (!isMessage(value)) return <pre>{JSON.stringify(value, null, 2)}</pre>;
  return (
    <div className="message" data-role={value.role}>
      <small>
        <b>{value.role}</b> {value.tool_call_id && `answers ${value.tool_call_id}`}
      </small>
      {value.text && <p>{value.text}</p>}
      {callsOf(value).map(({ id, name, args }) => (
        <p key={id}>
          <code>{signature(name, args)}</code> <small>{id}</small>
        </p>
      ))}
    </div>
  );
}
