export { DELIVERY_STATES, type DeliveryState } from "@worthit/store";
export { type DeliveryView, listDeliveries, retryDeliveries } from "./deliveries.ts";
export { isHttpUrl } from "./http.ts";
export { type HeldReply, heldRepliesOf, withShadowMode } from "./shadow.ts";
export { type Taken, takeCase, takenCases } from "./take.ts";
