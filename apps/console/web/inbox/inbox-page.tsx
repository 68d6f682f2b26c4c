import { keepPreviousData } from "@tanstack/react-query";
import { ArrowLeft } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useSearchParams } from "wouter";
import type { InboxItem } from "../../src/shapes/cases.ts";
import { useRead, useWrite } from "../api.ts";
import { DANGER } from "../case/tags.tsx";
import { useDesk } from "../context.ts";
import { Filters } from "../ui/filters.tsx";
import { useKeys } from "../ui/keys.ts";
import { Empty, Loaded, Pager } from "../ui/parts.tsx";
import { entriesOf, nextAfter } from "./entries.ts";
import { GroupPane } from "./group-pane.tsx";
import { ItemList } from "./item-list.tsx";
import { ItemPane } from "./item-pane.tsx";

const PAGE = 200;
const hasRoomForBoth = (): boolean => matchMedia("(min-width: 801px)").matches;

export function InboxPage(): ReactNode {
  const { t, may } = useDesk();
  const [params, setParams] = useSearchParams();
  const { id = null, group: groupKey = null, page = "1", ...filter } = Object.fromEntries(params);
  const offset = PAGE * Math.max(Math.trunc(Number(page)) - 1 || 0, 0);
  const query = useRead(
    "inbox",
    { ...filter, limit: PAGE, offset },
    { refetchInterval: 2000, placeholderData: keepPreviousData, gcTime: 0 },
  );
  /** Opens something, or nothing, and keeps the filter and the page. */
  const show = (what: Record<string, string>, replace = false): void =>
    setParams({ ...filter, ...(offset > 0 && { page }), ...what }, { replace });
  const [isFiltered] = useState(Object.keys(filter).length > 0);
  const take = useWrite<{ id: string }>("inbox/take");
  // Decided items are hidden until the list has been read again, or the last one would reopen at once.
  const [finished, setFinished] = useState<{ ids: string[]; listAt: number }>();
  const goneIds = finished?.listAt === query.dataUpdatedAt ? finished.ids : [];
  const entries = entriesOf(query.data?.items.filter((item) => !goneIds.includes(item.id)) ?? []);
  const ordered = entries.flatMap(({ items }) => items);
  const group = entries.find(({ key }) => key === groupKey);
  const isOpen = Boolean(id || group);

  // What is open is named in the address, so a new arrival never replaces it under the operator's hand.
  const firstId = query.isPlaceholderData ? undefined : ordered[0]?.id;
  const openFirst = useEffectEvent((first: string) => show({ id: first }, true));
  useEffect(() => {
    if (!isOpen && firstId && hasRoomForBoth()) openFirst(firstId);
  }, [isOpen, firstId]);

  /** A danger case is taken only by a click on it, and not by a key or by a page that opens it unattended. */
  function open(item: InboxItem): void {
    show({ id: item.id }, isOpen);
    if (may.approve && item.urgency >= DANGER && !item.takenBy) take.mutate({ id: item.id });
  }
  function finish(ids: string[]): void {
    // The answer may have come after the operator went on to something else.
    const now = new URLSearchParams(location.search);
    const isStillOpen = now.has("id")
      ? id !== null && ids.includes(now.get("id") ?? "")
      : now.has("group") && now.get("group") === groupKey;
    if (location.pathname !== "/" || !isStillOpen) return;
    const next = nextAfter(ordered, ids);
    setFinished({ ids, listAt: query.dataUpdatedAt });
    show(next ? { id: next.id } : {}, true);
  }
  const place = ordered.findIndex((item) => item.id === id);
  function move(by: number): void {
    const item = ordered[place + by];
    if (item) show({ id: item.id }, isOpen);
  }
  useKeys({ j: () => move(1), k: () => move(-1) });

  return (
    <main className={isOpen ? "inbox open" : "inbox"}>
      <section className="list" aria-label={t.pages.inbox}>
        <h1>{t.waitingForYou}</h1>
        <details open={isFiltered}>
          <summary>{t.findAndFilter}</summary>
          <Filters choices={{ fault: [t.state, t.waitingKinds] }} />
        </details>
        <Loaded query={query}>
          {({ total }) => (
            <>
              {total === 0 && <Empty>{Object.keys(filter).length > 0 ? t.noCases : t.inboxEmpty}</Empty>}
              <ItemList
                entries={entries}
                openId={id}
                openGroup={groupKey}
                onOpen={open}
                onOpenGroup={(key) => show({ group: key }, isOpen)}
              />
              {(total > PAGE || offset > 0) && (
                <Pager
                  page={offset / PAGE + 1}
                  pages={Math.ceil(total / PAGE)}
                  onTurn={(to) => setParams({ ...filter, page: `${to}` })}
                />
              )}
            </>
          )}
        </Loaded>
        <p className="keys desk">
          <kbd>J</kbd> <kbd>K</kbd> {t.moveKeys}
        </p>
      </section>
      <div className="pane" key={id ?? groupKey}>
        <button type="button" className="back" onClick={() => show({})}>
          <ArrowLeft /> {t.pages.inbox}
        </button>
        {id && <ItemPane id={id} listed={ordered[place]} onDone={() => finish([id])} />}
        {!id && group && <GroupPane of={group} onDone={finish} />}
      </div>
    </main>
  );
}
