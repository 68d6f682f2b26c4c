export const PAGE = 1000;

/** Reads a table of any size in id order, without holding it in memory or a transaction open. */
export async function* inPages<Row extends { id: number }>(
  pageAfter: (id: number) => PromiseLike<Row[]>,
): AsyncIterable<Row[]> {
  for (let afterId: number | undefined = 0; afterId !== undefined; ) {
    const page: Row[] = await pageAfter(afterId);
    if (page.length > 0) yield page;
    afterId = page.length === PAGE ? page.at(-1)?.id : undefined;
  }
}
