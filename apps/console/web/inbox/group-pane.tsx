import Big from "big.js";
import { type ReactNode, useState } from "react";
import { Link, useSearchParams } from "wouter";
import type { InboxItem } from "../../src/shapes/cases.ts";
import type { DecisionResults } from "../../src/shapes/controls.ts";
import { useWrite, withQuery } from "../api.ts";
import { useDesk } from "../context.ts";
import { hasDraft, useDraft } from "../ui/drafts.ts";
import { Table, Tag, Trouble } from "../ui/parts.tsx";
import type { Entry } from "./entries.ts";
import { useMinutesOn, useSettled } from "./hooks.ts";

const seenAs = ({ id, question }: InboxItem): string => `${question?.shown} ${id}`;

function totalsOf(items: InboxItem[]): [currency: string, amount: string][] {
  const totals = new Map<string, Big>();
  for (const { question } of items) {
    const { amount, currency = "" } = question?.proposal ?? {};
    if (amount) totals.set(currency, new Big(amount).plus(totals.get(currency) ?? 0));
  }
  return [...totals].map(([currency, total]) => [currency, total.toFixed()]);
}

export function GroupPane({
  of: { key: groupKey, items },
  onDone,
}: {
  of: Entry;
  onDone(ids: string[]): void;
}): ReactNode {
  const { t, f, may, session, announce } = useDesk();
  const isEdited = ({ id, question }: InboxItem): boolean =>
    hasDraft(session.name, [id, question?.step ?? ""]);
  const othersAt = ({ openBy }: InboxItem): string[] => openBy.filter((name) => name !== session.name);
  // What was unticked stays so after a look at one of the items.
  const kept = useDraft(["(group)", groupKey], { unticked: "[]" });
  const unticked: string[] = JSON.parse(kept.fields.unticked);
  // An item that arrives or changes while the group is open is not ticked, so it is never decided unseen.
  const [ticked, setTicked] = useState(() =>
    items.filter((item) => !unticked.includes(item.id) && othersAt(item).length === 0).map(seenAs),
  );
  const [visit] = useState(() => `group ${performance.now()}`);
  const minutes = useMinutesOn(visit);
  const [params] = useSearchParams();
  const settled = useSettled();
  const chosen = items.filter((item) => ticked.includes(seenAs(item)) && !isEdited(item));
  const decision = useWrite<object, DecisionResults>("inbox/decide-together", (verdicts) => {
    const decided = verdicts.filter(({ ok }) => ok).length;
    announce(t.decidedTogether(decided, verdicts.length - decided));
    kept.discard();
    onDone(verdicts.map(({ id }) => id));
  });

  function decide(approved: boolean): void {
    const seen = chosen.map(({ id, question }) => ({ id, step: question?.step, shown: question?.shown }));
    decision.mutate({ items: seen, approved, minutes: minutes() });
  }
  function tick(item: InboxItem, on: boolean): void {
    setTicked(on ? [...ticked, seenAs(item)] : ticked.filter((other) => other !== seenAs(item)));
    kept.edit({
      unticked: JSON.stringify(on ? unticked.filter((id) => id !== item.id) : [...unticked, item.id]),
    });
  }
  const title = f.name(items[0]?.question?.alike ?? "");

  return (
    <>
      <div>
        <h1 className="title capital">{title}</h1>
        <p className="muted">{t.groupHelp}</p>
      </div>
      <div className="card">
        <Table label={title}>
          <tbody>
            {items.map((item) => {
              const { title, proposal } = item.question ?? {};
              return (
                <tr key={item.id}>
                  <td className="tick">
                    <input
                      type="checkbox"
                      aria-label={title}
                      checked={chosen.includes(item)}
                      disabled={isEdited(item)}
                      onChange={({ target }) => tick(item, target.checked)}
                    />
                  </td>
                  <td className="words">
                    <Link
                      href={withQuery("/", { ...Object.fromEntries(params), group: undefined, id: item.id })}
                    >
                      {title}
                    </Link>{" "}
                    {isEdited(item) && <Tag tone="warn">{t.editedStaysOut}</Tag>}{" "}
                    {othersAt(item).length > 0 && (
                      <Tag tone="warn">{t.alsoOpenBy(othersAt(item).join(", "))}</Tag>
                    )}
                  </td>
                  <td className="figure">
                    {proposal?.amount && f.proposed(proposal.amount, proposal.currency)}
                  </td>
                </tr>
              );
            })}
          </tbody>
          <tfoot>
            {totalsOf(chosen).map(([currency, total]) => (
              <tr key={currency}>
                <td />
                <td>{t.total}</td>
                <td className="figure">{f.proposed(total, currency)}</td>
              </tr>
            ))}
          </tfoot>
        </Table>
        <Trouble error={decision.error} />
        <fieldset
          className="buttons"
          disabled={!may.approve || !settled || decision.isPending || chosen.length === 0}
        >
          <button type="button" className="primary" onClick={() => decide(true)}>
            {t.approve} ({chosen.length})
          </button>
          <button type="button" className="danger" onClick={() => decide(false)}>
            {t.reject} ({chosen.length})
          </button>
        </fieldset>
      </div>
    </>
  );
}
