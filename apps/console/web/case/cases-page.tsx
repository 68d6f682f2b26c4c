import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import type { CaseSummary } from "../../src/shapes/cases.ts";
import { useDesk } from "../context.ts";
import { Filters } from "../ui/filters.tsx";
import { CaseLink, Table } from "../ui/parts.tsx";
import { CaseList } from "./case-list.tsx";
import { Tags } from "./tag-progress.tsx";
import { StateTag } from "./tags.tsx";

export function CasesPage(): ReactNode {
  const { t } = useDesk();
  const search = Object.fromEntries(useSearchParams()[0]);
  return (
    <main className="page">
      <h1>{t.pages.cases}</h1>
      <Filters choices={{ state: [t.state, t.states], route: [t.route, t.routes] }} />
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
              <td className="desk">{f.name(one.type)}</td>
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
