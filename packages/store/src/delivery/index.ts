export { DELIVERY_STATES, type DeliveryState, type Destination } from "../schema/delivery.ts";
export * from "./alarms.ts";
export * from "./deliveries.ts";
export * from "./destinations.ts";
export * from "./rates.ts";
