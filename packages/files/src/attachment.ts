import type { InputFile } from "@worthit/flow";
import { filetypemime } from "magic-bytes.js";

/** A file as an event carries it. Its type is told from its content, since a name can lie. */
export function attachmentOf({ name, bytes }: InputFile): {
  name: string;
  mediaType: string;
  base64: string;
} {
  const [mediaType = "application/octet-stream"] = filetypemime(bytes.subarray(0, 4100));
  return { name, mediaType, base64: Buffer.from(bytes).toString("base64") };
}
