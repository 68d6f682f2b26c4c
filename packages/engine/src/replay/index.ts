// The engine's insides, for code that runs flows with a host of its own.
export { failed, finalFailureOf, signalOf } from "../attempts.ts";
export { DRAFT_STEP as SHADOW_DRAFT } from "../delivery/shadow.ts";
export { isJson, itemsOf } from "../files/json.ts";
export { parseData } from "../intake/event-data.ts";
export { NIGHT_MARGIN_MS, nextNight } from "../night/schedule.ts";
export { contextOf, type Policy } from "../policy.ts";
export { billOf, expectedCostOf, modelOf, quoteClaude, quoteJev, requirePrice } from "../quotes.ts";
export type { PaidDetail } from "../run/visit.ts";
export { type ClaudeCall, type Host, type Results, Suspension } from "./host.ts";
export { fingerprintOf, type Meeting } from "./journal.ts";
export { play } from "./play.ts";
export { notesOf, routeOf } from "./summary.ts";
