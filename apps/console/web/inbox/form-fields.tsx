import type { ReactNode } from "react";
import { useDesk } from "../context.ts";

/** The part of a field's JSON Schema that says how to draw it. */
interface Field {
  type?: string;
  format?: string;
  title?: string;
  description?: string;
  enum?: unknown[];
  anyOf?: Field[];
  default?: unknown;
}

type Form = { properties?: Record<string, Field>; required?: string[] };

/** A nullable field is drawn as its other kind. */
const plainOf = (field: Field): Field => ({ ...field.anyOf?.find(({ type }) => type !== "null"), ...field });
const fieldsOf = (form: Form): [string, Field][] =>
  Object.entries(form.properties ?? {}).map(([name, field]) => [name, plainOf(field)]);
const isText = ({ type, enum: options }: Field): boolean => type === "string" && !options;

/** Each field as it stands in its input: text as it is, and any other value as JSON. */
export type Typed = Record<string, string>;

export function typedFrom(form: Form, values: Record<string, unknown> = {}): Typed {
  const entries = fieldsOf(form).map(([name, field]) => {
    const value = values[name] ?? field.default ?? (field.type === "boolean" ? false : undefined);
    return [name, value === undefined ? "" : isText(field) ? String(value) : JSON.stringify(value)];
  });
  return Object.fromEntries(entries);
}

/** What cannot be read is sent as text, so that the server's message names the field. */
export function valuesFrom(form: Form, typed: Typed): Record<string, unknown> {
  const entries = fieldsOf(form).flatMap(([name, field]) => {
    const text = typed[name] ?? "";
    if (text === "") return field.anyOf && form.required?.includes(name) ? [[name, null]] : [];
    try {
      return [[name, isText(field) ? text : JSON.parse(text)]];
    } catch {
      return [[name, text]];
    }
  });
  return Object.fromEntries(entries);
}

interface FormFieldsProps {
  form: Form;
  typed: Typed;
  onChange(typed: Typed): void;
}

export function FormFields({ form, typed, onChange }: FormFieldsProps): ReactNode {
  const { f } = useDesk();
  return fieldsOf(form).map(([name, field]) => {
    const set = (text: string): void => onChange({ ...typed, [name]: text });
    const title = field.title ?? f.name(name);
    if (field.type === "boolean") {
      return (
        <label key={name} className="check">
          <input
            type="checkbox"
            checked={typed[name] === "true"}
            onChange={({ target }) => set(`${target.checked}`)}
          />{" "}
          {field.description ?? title}
        </label>
      );
    }
    const input = {
      value: typed[name] ?? "",
      required: form.required?.includes(name),
      onChange: ({ target }: { target: { value: string } }) => set(target.value),
    };
    const isNumber = field.type === "number" || field.type === "integer";
    return (
      // biome-ignore lint/a11y/noLabelWithoutControl: each branch below is a control.
      <label key={name}>
        <span className="capital">{title}</span>{" "}
        {field.description && <span className="muted">{field.description}</span>}
        {field.enum ? (
          <select {...input}>
            <option value="" />
            {field.enum.map((option) => (
              <option key={JSON.stringify(option)} value={JSON.stringify(option)}>
                {f.name(String(option))}
              </option>
            ))}
          </select>
        ) : (
          <input
            {...input}
            type={isNumber ? "number" : field.format === "date" ? "date" : "text"}
            step={isNumber ? "any" : undefined}
          />
        )}
      </label>
    );
  });
}
