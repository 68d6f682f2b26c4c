import { lazy, type ReactNode, Suspense } from "react";
import type { Case } from "../../src/shapes/cases.ts";
import { withQuery } from "../api.ts";
import { useDesk } from "../context.ts";
import { Card, Loading } from "../ui/parts.tsx";

// The PDF library is large, and most cases have no PDF.
const PdfPages = lazy(async () => ({ default: (await import("./pdf-pages.tsx")).PdfPages }));

export function Files({ of: { id: caseId, files } }: { of: Pick<Case, "id" | "files"> }): ReactNode {
  const { t } = useDesk();
  return [...files.entries()].map(([place, { id, name, mediaType }]) => {
    const url = withQuery("/api/file", { caseId, id });
    return (
      <Card key={place} title={name}>
        {/^image\/(jpeg|png|gif|webp)$/.test(mediaType) && (
          <img className="sheet" src={url} alt={name} loading="lazy" />
        )}
        {mediaType === "application/pdf" && (
          <Suspense fallback={<Loading />}>
            <PdfPages url={url} name={name} />
          </Suspense>
        )}
        <a href={url} download>
          {t.download}
        </a>
      </Card>
    );
  });
}
