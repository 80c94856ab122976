// A form made from a JSON schema, with a JSON view of the same value.

import { core, type Draft, draftOf, exampleOf, fieldsOf, optionsOf, read } from "../forms";
import { pretty } from "../json";
import { onEnter } from "../keys";
import type { Schema } from "../protocol";
import { asText } from "../words";

type Props = {
  title: string;
  schema: Schema;
  draft: Draft;
  onChange: (draft: Draft) => void;
  onSend: () => void;
};

export function Form({ title, schema, draft, onChange, onSend }: Props) {
  const { value, problem } = read({ ...schema, required: [] }, draft);
  const noFields = fieldsOf(schema).length === 0;
  const asJson = noFields || draft.json !== undefined;
  const blank = !asJson && !Object.values(draft.fields).some(Boolean);
  const other = asJson ? draftOf(schema, value) : { fields: {}, json: pretty(value) ?? "" };
  return (
    <fieldset className="form" aria-label={title}>
      {asJson ? (
        <textarea
          aria-label={`${title} as JSON`}
          className="json"
          placeholder={noFields ? '{"user_id": "ana"}' : undefined}
          value={draft.json ?? ""}
          onChange={(event) => onChange({ fields: {}, json: event.target.value })}
        />
      ) : (
        fieldsOf(schema).map(([name, field]) => (
          <Field
            key={name}
            name={name}
            schema={field}
            required={schema.required?.includes(name) ?? false}
            text={draft.fields[name] ?? ""}
            onChange={(text) => onChange({ fields: { ...draft.fields, [name]: text } })}
            onSend={onSend}
          />
        ))
      )}
      <p>
        {!noFields && (
          <button
            type="button"
            className="link"
            disabled={asJson ? other.json !== undefined || !!problem : !!problem && !blank}
            onClick={() => onChange(other)}
          >
            {asJson ? "Show as a form" : "Show as JSON"}
          </button>
        )}
        {problem && !blank && <span role="alert">{problem}</span>}
      </p>
    </fieldset>
  );
}

type FieldProps = {
  name: string;
  schema: Schema;
  required: boolean;
  text: string;
  onChange: (text: string) => void;
  onSend: () => void;
};

function Field({ name, schema, required, text, onChange, onSend }: FieldProps) {
  const options = optionsOf(schema);
  const { type = "text or JSON" } = core(schema);
  const example = exampleOf(schema);
  const hint = !options && typeof example === "object" ? JSON.stringify(example) : "";
  const fallback = "default" in schema ? asText(schema.default) : hint;
  const shared = {
    "aria-label": name,
    value: text,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: it holds one of the two below
    <label title={schema.description}>
      <span>
        <code>{name}</code> <small>{type + (required ? ", required" : "")}</small>
      </span>
      {options ? (
        <select {...shared}>
          <option value="">{fallback && `default: ${fallback}`}</option>
          {options.map((option) => (
            <option key={JSON.stringify(option)} value={JSON.stringify(option)}>
              {asText(option)}
            </option>
          ))}
        </select>
      ) : (
        <textarea rows={1} placeholder={fallback} onKeyDown={onEnter(onSend)} {...shared} />
      )}
    </label>
  );
}
