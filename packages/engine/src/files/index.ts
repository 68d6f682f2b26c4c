export { decodeText } from "./decode-text.ts";
export { filesAt } from "./files-at.ts";
export { jsonFaultInWords } from "./json.ts";
export type { Parcel } from "./parcel.ts";
export { ReadUsageError, readEvents } from "./read-events.ts";
