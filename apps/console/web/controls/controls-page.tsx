import { type ReactNode, useState } from "react";
import { useRead } from "../api.ts";
import { useDesk } from "../context.ts";
import { Card, CsvLink, Empty, Loaded } from "../ui/parts.tsx";
import { FailedDeliveries } from "./deliveries.tsx";
import { NightSwitch, ProviderSwitches, RaiseForm } from "./switches.tsx";
import { UploadForm } from "./upload-form.tsx";

export function ControlsPage(): ReactNode {
  const { t, may, session } = useDesk();
  const overview = useRead("overview", {}, { refetchInterval: 5000 });
  if (session.tenants)
    return (
      <main className="page">
        <h1>{t.pages.controls}</h1>
        <div className="columns">
          <UploadForm />
          <LedgerExport />
        </div>
      </main>
    );
  return (
    <main className="page">
      <h1>{t.pages.controls}</h1>
      {!may.administer && <p className="notice plain">{t.needsAdmin}</p>}
      <div className="columns">
        <div className="stack">
          <UploadForm />
          <Card title={t.raiseBudget}>
            <Loaded query={overview}>{({ budgets }) => <RaiseForm budgets={budgets} />}</Loaded>
          </Card>
          <LedgerExport />
        </div>
        <div className="stack">
          <Card title={t.providers}>
            <Loaded query={overview}>{({ providers }) => <ProviderSwitches providers={providers} />}</Loaded>
          </Card>
          <Card title={t.night}>
            <Loaded query={overview}>{({ night }) => <NightSwitch night={night} />}</Loaded>
          </Card>
          <FailedDeliveries />
          <ActionLog />
        </div>
      </div>
    </main>
  );
}

function LedgerExport(): ReactNode {
  const { t } = useDesk();
  const [day, setDay] = useState("");
  return (
    <Card title={t.ledger}>
      <div className="inputs">
        <label>
          {t.dayOrAll}
          <input type="date" value={day} onChange={({ target }) => setDay(target.value)} />
        </label>
        <CsvLink path="ledger" query={{ day }} />
      </div>
    </Card>
  );
}

function ActionLog(): ReactNode {
  const { t, f } = useDesk();
  const query = useRead("actions", {}, { refetchInterval: 15_000 });
  const names = new Map(Object.entries(t.actions));
  return (
    <Card title={t.actionLog}>
      <Loaded query={query}>
        {(actions) =>
          actions.length === 0 ? (
            <Empty>{t.noActions}</Empty>
          ) : (
            <ul className="rows">
              {actions.map(({ id, at, operator, action, detail }) => (
                <li key={id}>
                  <strong>{operator}</strong> {names.get(action) ?? action}
                  <p className="muted words">
                    {[
                      f.time(at),
                      ...Object.entries(detail).map(
                        ([name, value]) => `${f.name(name)} ${f.written(`${value}`)}`,
                      ),
                    ].join(" · ")}
                  </p>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
