import type { ReactNode } from "react";
import type { Overview } from "../../src/shapes/overview.ts";
import { useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { providerLabel } from "../overview/attention.tsx";
import { Night } from "../overview/night.tsx";
import { Empty, Tag, Trouble } from "../ui/parts.tsx";

export function RaiseForm({ budgets }: Pick<Overview, "budgets">): ReactNode {
  const { t, f, may, announce } = useDesk();
  const raise = useWrite<object, { recalled: number }>("budgets/raise", ({ recalled }) =>
    announce(t.raised(recalled)),
  );
  const takeBack = useWrite<object, { usd: string }>("budgets/take-back", ({ usd }) =>
    announce(t.raiseTakenBack(f.usd(usd))),
  );
  const daily = budgets.filter(({ span, limitUsd }) => span === "day" && limitUsd !== null);
  if (daily.length === 0) return <Empty>{t.noLimit}</Empty>;

  function submit(form: HTMLFormElement): void {
    const fields = new FormData(form);
    const usd = String(fields.get("usd")).replace(",", ".");
    raise.mutate(
      { budget: fields.get("budget"), usd, runDeferred: fields.has("runDeferred") },
      { onSuccess: () => form.reset() },
    );
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submit(event.currentTarget);
      }}
    >
      <fieldset className="stack" disabled={!may.administer || raise.isPending}>
        <div className="inputs">
          <label className="wide">
            {t.budget}
            <select name="budget">
              {daily.map(({ budget, limitUsd, leftUsd }) => (
                <option key={budget} value={budget}>
                  {t.budgetNames[budget]}: {f.usd(limitUsd ?? 0)}
                  {leftUsd && `, ${t.left} ${f.usd(leftUsd)}`}
                </option>
              ))}
            </select>
          </label>
          <label>
            {t.addUsd}
            <input
              name="usd"
              className="amount"
              inputMode="decimal"
              pattern="\d{1,6}([.,]\d{1,2})?"
              required
            />
          </label>
        </div>
        <label className="check">
          <input type="checkbox" name="runDeferred" defaultChecked /> {t.runDeferred}
        </label>
        <Trouble error={raise.error ?? takeBack.error} />
        <div className="buttons">
          <button type="submit">{t.raise}</button>
          {daily
            .filter(({ raisedUsd }) => Number(raisedUsd) > 0)
            .map(({ budget, raisedUsd }) => (
              <button
                key={budget}
                type="button"
                disabled={takeBack.isPending}
                onClick={() => takeBack.mutate({ budget })}
              >
                {t.takeBack(f.usd(raisedUsd), t.budgetNames[budget])}
              </button>
            ))}
        </div>
      </fieldset>
    </form>
  );
}

export function ProviderSwitches({ providers }: Pick<Overview, "providers">): ReactNode {
  const { t, f, may, session } = useDesk();
  const pause = useWrite("providers/pause");
  const untriaged = session.flows.flatMap(({ explain }) =>
    explain.noTriage ? f.label(explain.noTriage) : [],
  );
  return (
    <fieldset disabled={!may.administer || pause.isPending}>
      <ul className="rows">
        {providers.map(({ name, closedFor, ifPaused }) => (
          <li key={name}>
            <div className="spread">
              <span>
                <strong>{providerLabel(name)}</strong>{" "}
                <Tag tone={closedFor ? "bad" : "good"}>{closedFor ? t.closures[closedFor] : t.open}</Tag>
              </span>
              <span className="buttons">
                {closedFor && (
                  <button type="button" onClick={() => pause.mutate({ provider: name, paused: false })}>
                    {t.resume} {providerLabel(name)}
                  </button>
                )}
                {closedFor !== "paused" && (
                  <button type="button" onClick={() => pause.mutate({ provider: name, paused: true })}>
                    {t.pause} {providerLabel(name)}
                  </button>
                )}
              </span>
            </div>
            <p className="muted">
              {[
                t.whilePaused,
                ...ifPaused.flatMap((what) => [
                  t.ifPaused[what],
                  ...(what === "nothing_triages" ? untriaged : []),
                ]),
              ].join(" ")}
            </p>
          </li>
        ))}
      </ul>
      <Trouble error={pause.error} />
    </fieldset>
  );
}

export function NightSwitch({ night }: Pick<Overview, "night">): ReactNode {
  const { t, may, announce } = useDesk();
  const start = useWrite("night/start", () => announce(t.nightRunning));
  return (
    <>
      <Night night={night} />
      <Trouble error={start.error} />
      <div className="buttons">
        <button type="button" disabled={!may.administer || start.isPending} onClick={() => start.mutate({})}>
          {t.startNight}
        </button>
      </div>
    </>
  );
}
