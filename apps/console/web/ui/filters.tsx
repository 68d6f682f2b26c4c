import type { ReactNode } from "react";
import { useEffect, useRef } from "react";
import { useSearchParams } from "wouter";
import { DANGER, URGENT } from "../case/tags.tsx";
import { useDesk } from "../context.ts";

/** By the name of a query's field: its label, and the text of each option. */
type Choices = Record<string, [label: string, options: Record<string, string>]>;

/** The filters that the inbox and the list of cases share. They live in the address, so a link keeps them. */
export function Filters({ choices }: { choices: Choices }): ReactNode {
  const { t, f, session } = useDesk();
  const [params, setParams] = useSearchParams();
  const given = Object.fromEntries(params);
  const all: Choices = {
    type: [t.flow, Object.fromEntries(session.flows.map(({ type }) => [type, f.name(type)]))],
    ...choices,
    urgency: [t.urgency, { [URGENT]: t.urgent, [DANGER]: t.danger }],
  };
  const fields = { tag: t.tag, ...(session.hasTenants && { tenant: t.tenant }), from: t.from, to: t.to };

  // A link can change the address. The fields follow it, and keep the cursor.
  const element = useRef<HTMLFormElement>(null);
  const filter = JSON.stringify({
    from: given.day,
    to: given.day,
    ...given,
    id: undefined,
    group: undefined,
  });
  useEffect(() => {
    const values = JSON.parse(filter);
    for (const field of element.current?.querySelectorAll<HTMLInputElement>("[name]") ?? [])
      field.value = values[field.name] ?? "";
  }, [filter]);

  function apply(form: HTMLFormElement): void {
    const filled = [...new FormData(form)].flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
    setParams(new URLSearchParams(filled), { replace: true });
  }
  return (
    <form
      ref={element}
      className="inputs"
      onChange={({ currentTarget, target }) => target instanceof HTMLSelectElement && apply(currentTarget)}
      onSubmit={(event) => {
        event.preventDefault();
        apply(event.currentTarget);
      }}
    >
      <label className="wide">
        {t.searchFor}
        <input type="search" name="text" maxLength={200} />
      </label>
      {Object.entries(all).map(([name, [label, options]]) => (
        <label key={name}>
          {label}
          <select name={name}>
            <option value="">{t.any}</option>
            {Object.entries(options).map(([value, text]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </select>
        </label>
      ))}
      {Object.entries(fields).map(([name, label]) => (
        <label key={name}>
          {label}
          <input type={name === "from" || name === "to" ? "date" : "text"} size={10} name={name} />
        </label>
      ))}
      {given.parent && <input type="hidden" name="parent" value={given.parent} />}
      <button type="submit" className="primary">
        {t.search}
      </button>
    </form>
  );
}
