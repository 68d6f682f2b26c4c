export * from "./attachment.ts";
export * from "./decode-text.ts";
export { binaryKindOf } from "./file-kinds.ts";
export * from "./files-at.ts";
export * from "./json.ts";
export * from "./read-events.ts";
export * from "./results.ts";
