export { decodeText, TextError } from "./decode-text.ts";
export { filesAt } from "./files-at.ts";
export type { Parcel, Refusal } from "./parcel.ts";
export { type ReadOptions, ReadUsageError, readEvents } from "./read-events.ts";
