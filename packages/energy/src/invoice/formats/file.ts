import { decodeText } from "@worthit/files";

/** The ASCII at a file's start, in any encoding. */
export const asciiHead = (bytes: Uint8Array): string =>
  Buffer.from(bytes.subarray(0, 65_536))
    .toString("latin1")
    .replace(/[^\t\n\r -~]/g, "");

export function xmlIn(bytes: Uint8Array): string {
  const declared = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]{1,40})["']/.exec(asciiHead(bytes))?.[1];
  return decodeText(bytes, declared).trimStart();
}

/** The e-invoice that a Factur-X, ZUGFeRD or XRechnung PDF carries, whatever its attachment is called. */
export async function xmlInPdf(bytes: Uint8Array): Promise<string | undefined> {
  // Later versions of unpdf do not load on Node 20.
  const { getDocumentProxy } = await import("unpdf");
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, isEvalSupported: false });
  try {
    const attachments: Record<string, { content: Uint8Array | null }> = (await pdf.getAttachments()) ?? {};
    for (const { content } of Object.values(attachments)) {
      if (content && /<(\w+:)?(CrossIndustryInvoice|Invoice|CreditNote)[\s>]/.test(asciiHead(content)))
        return xmlIn(content);
    }
    return undefined;
  } finally {
    await pdf.loadingTask.destroy();
  }
}
