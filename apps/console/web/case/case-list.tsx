import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { CaseSummary } from "../../src/shapes/cases.ts";
import { read } from "../api.ts";
import { useDesk } from "../context.ts";
import { Empty, Loaded } from "../ui/parts.tsx";

interface CaseListProps {
  search: Record<string, string>;
  empty: string;
  refetchInterval?: number;
  children(cases: CaseSummary[]): ReactNode;
}

/** The cases that a search finds, a page at a time. */
export function CaseList({ search, empty, refetchInterval, children }: CaseListProps): ReactNode {
  const { t } = useDesk();
  const query = useInfiniteQuery({
    queryKey: ["cases", search],
    queryFn: ({ pageParam }) => read("cases", { ...search, before: pageParam }),
    initialPageParam: 0,
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    refetchInterval,
  });
  return (
    <Loaded query={query}>
      {({ pages }) => {
        const cases = pages.flatMap((page) => page.cases);
        return (
          <div className="stack" aria-busy={query.isPlaceholderData}>
            {cases.length > 0 ? children(cases) : <Empty>{empty}</Empty>}
            {query.hasNextPage && (
              <button type="button" disabled={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
                {t.more}
              </button>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
