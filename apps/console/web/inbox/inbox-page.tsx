import { keepPreviousData } from "@tanstack/react-query";
import { ArrowLeft } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useSearchParams } from "wouter";
import type { InboxItem } from "../../src/shapes/cases.ts";
import { useRead, useWrite } from "../api.ts";
import { DANGER } from "../case/tags.tsx";
import { useDesk } from "../context.ts";
import { Empty, Loaded } from "../ui/parts.tsx";
import { entriesOf, nextAfter } from "./entries.ts";
import { GroupPane } from "./group-pane.tsx";
import { useKeys } from "./hooks.ts";
import { ItemList } from "./item-list.tsx";
import { ItemPane } from "./item-pane.tsx";

const PAGE = 200;
const MAX_SHOWN = 1000;
const hasRoomForBoth = (): boolean => matchMedia("(min-width: 801px)").matches;

export function InboxPage(): ReactNode {
  const { t, may } = useDesk();
  const [params, setParams] = useSearchParams();
  const [limit, setLimit] = useState(PAGE);
  const query = useRead(
    "inbox",
    { limit },
    { refetchInterval: 2000, placeholderData: keepPreviousData, gcTime: 0 },
  );
  const take = useWrite<{ id: string }>("inbox/take");
  // Decided items are hidden until the list has been read again, or the last one would reopen at once.
  const [finished, setFinished] = useState<{ ids: string[]; listAt: number }>();
  const goneIds = finished?.listAt === query.dataUpdatedAt ? finished.ids : [];
  const entries = entriesOf(query.data?.items.filter((item) => !goneIds.includes(item.id)) ?? []);
  const ordered = entries.flatMap(({ items }) => items);
  const [id, groupKey] = [params.get("id"), params.get("group")];
  const group = entries.find(({ key }) => key === groupKey);
  const isOpen = Boolean(id || group);

  // What is open is named in the address, so a new arrival never replaces it under the operator's hand.
  const firstId = ordered[0]?.id;
  useEffect(() => {
    if (!isOpen && firstId && hasRoomForBoth()) setParams({ id: firstId }, { replace: true });
  }, [isOpen, firstId, setParams]);

  /**
   * A danger case is marked as taken only when a person opens it, and not when an unattended page opens it by
   * itself.
   */
  function open(item: InboxItem | undefined): void {
    if (!item) return;
    setParams({ id: item.id }, { replace: isOpen });
    if (may.approve && item.urgency >= DANGER && !item.takenBy) take.mutate({ id: item.id });
  }
  function finish(ids: string[]): void {
    const next = nextAfter(ordered, ids);
    setFinished({ ids, listAt: query.dataUpdatedAt });
    setParams(next ? { id: next.id } : {}, { replace: true });
  }
  const place = ordered.findIndex((item) => item.id === id);
  useKeys({ j: () => open(ordered[place + 1]), k: () => open(ordered[place - 1]) });

  return (
    <main className={isOpen ? "inbox open" : "inbox"}>
      <section className="list" aria-label={t.pages.inbox}>
        <h1>{t.waitingForYou}</h1>
        <Loaded query={query}>
          {({ items, total }) => (
            <>
              {total === 0 && <Empty>{t.inboxEmpty}</Empty>}
              <ItemList
                entries={entries}
                openId={id}
                openGroup={groupKey}
                onOpen={open}
                onOpenGroup={(key) => setParams({ group: key }, { replace: isOpen })}
              />
              {total > items.length && (
                <button
                  type="button"
                  className="more"
                  disabled={limit >= MAX_SHOWN}
                  onClick={() => setLimit(limit + PAGE)}
                >
                  {t.more} ({items.length} / {total})
                </button>
              )}
            </>
          )}
        </Loaded>
        <p className="keys desk">
          <kbd>J</kbd> <kbd>K</kbd> {t.moveKeys}
        </p>
      </section>
      <div className="pane" key={id ?? groupKey}>
        <button type="button" className="back" onClick={() => setParams({})}>
          <ArrowLeft /> {t.pages.inbox}
        </button>
        {id && <ItemPane id={id} listed={ordered[place]} onDone={() => finish([id])} />}
        {!id && group && <GroupPane items={group.items} onDone={finish} />}
      </div>
    </main>
  );
}
