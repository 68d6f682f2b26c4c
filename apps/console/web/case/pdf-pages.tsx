import { GlobalWorkerOptions, getDocument, type PDFDocumentProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import workerUrl from "pdfjs-dist/legacy/build/pdf.worker.min.mjs?url";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useDesk } from "../context.ts";
import { Loading, Pager } from "../ui/parts.tsx";

GlobalWorkerOptions.workerSrc = workerUrl;

const WIDTH_PIXELS = 1400;
const MAX_HEIGHT_PIXELS = 6000;

/** Draws a PDF a page at a time. Only its pixels reach the console: none of its scripts, links or forms. */
export function PdfPages({ url, name }: { url: string; name: string }): ReactNode {
  const { t } = useDesk();
  const [pdf, setPdf] = useState<PDFDocumentProxy | "unreadable">();
  const [number, setNumber] = useState(1);
  const canvas = useRef<HTMLCanvasElement>(null);

  useEffect(() => {
    const loading = getDocument({ url, disableRange: true, useWasm: false });
    loading.promise.then(setPdf, () => loading.destroyed || setPdf("unreadable"));
    return () => void loading.destroy();
  }, [url]);

  useEffect(() => {
    if (typeof pdf !== "object") return undefined;
    const drawing = pdf.getPage(number).then((page) => {
      const { width, height } = page.getViewport({ scale: 1 });
      const viewport = page.getViewport({
        scale: Math.min(WIDTH_PIXELS / width, MAX_HEIGHT_PIXELS / height),
      });
      Object.assign(canvas.current ?? {}, { width: viewport.width, height: viewport.height });
      const task = page.render({ canvas: canvas.current, viewport });
      // Turning the page cancels the drawing of the last one.
      task.promise.catch(() => {});
      return task;
    });
    drawing.catch(() => setPdf("unreadable"));
    return () =>
      void drawing.then(
        (task) => task.cancel(),
        () => {},
      );
  }, [pdf, number]);

  if (pdf === "unreadable") return <p className="notice warn">{t.unreadableFile}</p>;
  if (!pdf) return <Loading />;
  return (
    <>
      <canvas
        ref={canvas}
        className="sheet"
        role="img"
        aria-label={`${name}, ${t.pageOf(number, pdf.numPages)}`}
      />
      {pdf.numPages > 1 && <Pager page={number} pages={pdf.numPages} onTurn={setNumber} />}
    </>
  );
}
