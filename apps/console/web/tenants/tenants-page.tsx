import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Tenant } from "../../src/shapes/tenants.ts";
import { useRead, useWrite, withQuery } from "../api.ts";
import { useDesk } from "../context.ts";
import { Bar, Card, CsvLink, Empty, Loaded, Table, Tag, Trouble } from "../ui/parts.tsx";

const MAX_LISTED = 100;

export function TenantsPage(): ReactNode {
  const { t, f, may } = useDesk();
  const [text, setText] = useState("");
  const [edited, setEdited] = useState<string>();
  const query = useRead("tenants", {}, { refetchInterval: 15_000 });
  return (
    <main className="page">
      <div className="spread">
        <h1>{t.pages.tenants}</h1>
        <input
          type="search"
          aria-label={t.findTenant}
          placeholder={t.findTenant}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </div>
      <Loaded query={query}>
        {(all) => {
          const found = all.filter(({ tenant }) => tenant.toLowerCase().includes(text.trim().toLowerCase()));
          const open = all.find(({ tenant }) => tenant === edited);
          return (
            <div className="stack">
              {open && <TenantForm key={open.tenant} of={open} onDone={() => setEdited(undefined)} />}
              <div className="card">
                <Table label={t.pages.tenants}>
                  <thead>
                    <tr>
                      <th>{t.tenant}</th>
                      <th className="figure desk">{t.weight}</th>
                      <th className="figure desk">{t.openCases}</th>
                      <th className="capital">{t.spans.day}</th>
                      <th className="capital">{t.spans.month}</th>
                      {may.administer && <td />}
                    </tr>
                  </thead>
                  <tbody>
                    {found
                      .slice(0, MAX_LISTED)
                      .map(({ tenant, paused, deferring, weight, openCases, day, month }) => (
                        <tr key={tenant}>
                          <td className="words">
                            <Link href={withQuery("/cases", { tenant })}>{tenant}</Link>{" "}
                            {paused && <Tag tone="warn">{t.paused}</Tag>}{" "}
                            {deferring && <Tag tone="bad">{t.deferring}</Tag>}
                          </td>
                          <td className="figure desk">{f.number(weight)}</td>
                          <td className="figure desk">{f.number(openCases)}</td>
                          <Spending of={day} deferring={deferring} />
                          <Spending of={month} deferring={deferring} />
                          {may.administer && (
                            <td>
                              <button
                                type="button"
                                aria-label={`${t.edit} ${tenant}`}
                                onClick={() => setEdited(tenant)}
                              >
                                {t.edit}
                              </button>
                            </td>
                          )}
                        </tr>
                      ))}
                  </tbody>
                </Table>
                {found.length > MAX_LISTED && (
                  <p className="muted">{t.moreTenants(f.number(found.length - MAX_LISTED))}</p>
                )}
              </div>
              <MonthBill />
            </div>
          );
        }}
      </Loaded>
    </main>
  );
}

function Spending({
  of: { spentUsd, limitUsd },
  deferring,
}: {
  of: Tenant["day"];
  deferring: boolean;
}): ReactNode {
  const { f } = useDesk();
  const share = Number(limitUsd) > 0 ? Number(spentUsd) / Number(limitUsd) : 1;
  return (
    <td>
      {f.usd(spentUsd)}
      {limitUsd !== null && (
        <>
          {" "}
          / {f.usd(limitUsd)}
          <Bar share={share} tone={deferring || share >= 0.8 ? "bad" : "good"} />
        </>
      )}
    </td>
  );
}

function TenantForm({
  of: { tenant, paused, weight, day, month },
  onDone,
}: {
  of: Tenant;
  onDone(): void;
}): ReactNode {
  const { t, announce } = useDesk();
  const set = useWrite<object, { recalled: number }>("tenants/set", ({ recalled }) => {
    announce(t.tenantSet(tenant, recalled));
    onDone();
  });
  const shown = { day: day.limitUsd ?? "", month: month.limitUsd ?? "", weight: String(weight) };

  /** Only what was changed is sent, so that the rest goes on following the config. */
  function submit(form: HTMLFormElement): void {
    const changes = [...new FormData(form)].flatMap(([name, given]) => {
      const figure = String(given).trim().replace(",", ".");
      if (Object.entries(shown).some(([field, was]) => field === name && was === figure)) return [];
      return [[name, name === "weight" ? Number(figure) : figure === "" ? null : `${figure} USD`]];
    });
    set.mutate({ tenant, ...Object.fromEntries(changes) });
  }

  return (
    <Card title={tenant}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <fieldset className="stack" disabled={set.isPending}>
          <div className="inputs">
            {(["day", "month", "weight"] as const).map((name) => (
              <label key={name}>
                {name === "weight" ? t.weight : t.tenantLimits[name]}
                <input
                  name={name}
                  className="amount"
                  inputMode="decimal"
                  pattern="\d+([.,](\d{1,2}|\d{4,}))?|0[.,]\d+"
                  required={name === "weight"}
                  defaultValue={shown[name]}
                />
              </label>
            ))}
          </div>
          <p className="muted">{t.tenantHelp}</p>
          <Trouble error={set.error} />
          <div className="buttons">
            <button type="submit" className="primary">
              {t.save}
            </button>
            <button type="button" onClick={() => set.mutate({ tenant, paused: !paused })}>
              {paused ? t.resume : t.pause}
            </button>
            <button
              type="button"
              onClick={() => set.mutate({ tenant, day: "config", month: "config", weight: "config" })}
            >
              {t.followConfig}
            </button>
          </div>
        </fieldset>
      </form>
    </Card>
  );
}

function MonthBill(): ReactNode {
  const { t, f } = useDesk();
  const [month, setMonth] = useState("");
  const query = useRead("bill", { month });
  return (
    <Card title={t.bill}>
      <div className="inputs">
        <label>
          {t.month}
          <input
            type="month"
            value={month || (query.data?.from.slice(0, 7) ?? "")}
            onChange={({ target }) => setMonth(target.value)}
          />
        </label>
        <CsvLink path="bill" query={{ month }} />
      </div>
      <Loaded query={query}>
        {({ tenants, currency }) =>
          tenants.length === 0 ? (
            <Empty>{t.noCalls}</Empty>
          ) : (
            <Table label={t.bill}>
              <thead>
                <tr>
                  <th>{t.tenant}</th>
                  {[t.pages.cases, t.cost, t.timeSaved, t.net].map((heading) => (
                    <th key={heading} className="figure">
                      {heading}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {tenants
                  .toSorted((a, b) => Number(b.cost) - Number(a.cost))
                  .slice(0, MAX_LISTED)
                  .map(({ tenant, cases, cost, savedMinutes, net }) => (
                    <tr key={tenant}>
                      <td className="words">{tenant}</td>
                      <td className="figure">{f.number(cases)}</td>
                      <td className="figure">{f.money(cost, currency)}</td>
                      <td className="figure">{f.rough(savedMinutes)}&nbsp;min</td>
                      <td className="figure">{f.money(net, currency)}</td>
                    </tr>
                  ))}
              </tbody>
            </Table>
          )
        }
      </Loaded>
    </Card>
  );
}
