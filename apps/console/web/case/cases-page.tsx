import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import type { CaseSummary } from "../../src/shapes/cases.ts";
import { useDesk } from "../context.ts";
import { CaseLink, Table } from "../ui/parts.tsx";
import { CaseList } from "./case-list.tsx";
import { Tags } from "./tag-progress.tsx";
import { StateTag } from "./tags.tsx";

export function CasesPage(): ReactNode {
  const { t, session } = useDesk();
  const [params, setParams] = useSearchParams();
  const search = Object.fromEntries(params);
  const choices = [
    ["type", t.flow, Object.fromEntries(session.flows.map(({ type }) => [type, type]))],
    ["state", t.state, t.states],
    ["route", t.route, t.routes],
  ] as const;

  function apply(form: HTMLFormElement): void {
    const given = [...new FormData(form)].flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
    setParams(new URLSearchParams(given), { replace: true });
  }

  return (
    <main className="page">
      <h1>{t.pages.cases}</h1>
      <form
        className="inputs"
        onChange={({ currentTarget, target }) =>
          !["text", "tag", "tenant"].includes(target.getAttribute("name") ?? "") && apply(currentTarget)
        }
        onSubmit={(event) => {
          event.preventDefault();
          apply(event.currentTarget);
        }}
      >
        <label className="wide">
          {t.searchFor}
          <input type="search" name="text" maxLength={200} defaultValue={search.text} />
        </label>
        <label>
          {t.tag}
          <input name="tag" key={search.tag} defaultValue={search.tag} />
        </label>
        {session.hasTenants && (
          <label>
            {t.tenant}
            <input name="tenant" key={search.tenant} defaultValue={search.tenant} />
          </label>
        )}
        {search.parent && <input type="hidden" name="parent" value={search.parent} />}
        {choices.map(([name, label, options]) => (
          <label key={name}>
            {label}
            <select name={name} defaultValue={search[name]}>
              <option value="">{t.any}</option>
              {Object.entries(options).map(([value, text]) => (
                <option key={value} value={value}>
                  {text}
                </option>
              ))}
            </select>
          </label>
        ))}
        <label>
          {t.day}
          <input type="date" name="day" defaultValue={search.day} />
        </label>
        <button type="submit" className="primary">
          {t.search}
        </button>
      </form>
      <Tags tag={search.tag} tenant={search.tenant} />
      <CaseList search={search} empty={t.noCases}>
        {(cases) => <CaseTable cases={cases} />}
      </CaseList>
    </main>
  );
}

function CaseTable({ cases }: { cases: CaseSummary[] }): ReactNode {
  const { t, f } = useDesk();
  return (
    <div className="card">
      <Table label={t.pages.cases}>
        <thead>
          <tr>
            <th>{t.case}</th>
            <th className="desk">{t.flow}</th>
            <th className="desk">{t.subject}</th>
            <th>{t.state}</th>
            <th className="desk">{t.received}</th>
            <th className="figure desk">{t.cost}</th>
          </tr>
        </thead>
        <tbody>
          {cases.map((one) => (
            <tr key={one.id}>
              <td className="words">
                <CaseLink id={one.id} />
              </td>
              <td className="desk">{one.type}</td>
              <td className="desk words">{[one.tenant, one.subject].filter(Boolean).join(" · ")}</td>
              <td>
                <StateTag of={one} />
              </td>
              <td className="desk">{f.time(one.receivedAt)}</td>
              <td className="figure desk">{f.usd(one.costUsd)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
    </div>
  );
}
