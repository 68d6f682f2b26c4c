import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import type { InboxItem } from "../../src/shapes/cases.ts";
import { UrgencyTag } from "../case/tags.tsx";
import { useDesk } from "../context.ts";
import { Tag } from "../ui/parts.tsx";
import type { Entry } from "./entries.ts";

interface ItemListProps {
  entries: Entry[];
  openId: string | null;
  openGroup: string | null;
  onOpen(item: InboxItem): void;
  onOpenGroup(key: string): void;
}

const keepInSight = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: "nearest" });

export function ItemList({ entries, openId, openGroup, onOpen, onOpenGroup }: ItemListProps): ReactNode {
  const { t, f, session } = useDesk();
  return (
    <ul>
      {entries.map(({ key, items }) => (
        <li key={key} className={items.length > 1 ? "group" : undefined}>
          {items.length > 1 && (
            <button
              type="button"
              className="item heading"
              aria-current={key === openGroup}
              onClick={() => onOpenGroup(key)}
            >
              <Copy /> <span className="capital">{f.name(items[0]?.question?.alike ?? "")}</span>{" "}
              <u>{t.decideTogether(items.length)}</u>
            </button>
          )}
          {items.map((item) => (
            <button
              type="button"
              key={item.id}
              className="item"
              aria-current={item.id === openId}
              ref={item.id === openId ? keepInSight : undefined}
              onClick={() => onOpen(item)}
            >
              <strong>
                <UrgencyTag of={item} /> {item.question?.title ?? t.couldNotGoOn}
              </strong>
              <span className="muted">
                <span>{[item.tenant, item.subject ?? item.id].filter(Boolean).join(" · ")}</span>
                {item.openBy
                  .filter((name) => name !== session.name)
                  .map((name) => (
                    <Tag key={name} tone="warn">
                      {name}
                    </Tag>
                  ))}
                <span className={Date.parse(item.deadline) < Date.now() ? "late" : undefined}>
                  {t.due(f.fromNow(item.deadline))}
                </span>
              </span>
            </button>
          ))}
        </li>
      ))}
    </ul>
  );
}
