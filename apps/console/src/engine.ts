export { parseData } from "../../../packages/engine/src/intake/event-data.ts";
export { fingerprintOf } from "../../../packages/engine/src/replay/journal.ts";
