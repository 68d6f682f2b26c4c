import type { InboxItem } from "../../src/shapes/cases.ts";

/** A place in the list: one item, or several that are alike. */
export interface Entry {
  key: string;
  items: InboxItem[];
}

/** Like items gather at the place of the most urgent of them. */
export function entriesOf(items: InboxItem[]): Entry[] {
  const entries = new Map<string, InboxItem[]>();
  for (const item of items) {
    const key =
      item.question?.alike && !item.question.form && !item.question.originalAmount
        ? `${item.tenant ? `${item.tenant}/` : ""}${item.type}/${item.question.alike}`
        : `/${item.id}`;
    entries.set(key, [...(entries.get(key) ?? []), item]);
  }
  return [...entries].map(([key, items]) => ({ key, items }));
}

/** What to open once some items are done: the first after them, or else the first of all that are left. */
export function nextAfter(ordered: InboxItem[], doneIds: string[]): InboxItem | undefined {
  const place = ordered.findIndex(({ id }) => doneIds.includes(id));
  return [...ordered.slice(place + 1), ...ordered].find(({ id }) => !doneIds.includes(id));
}
