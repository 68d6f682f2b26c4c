export { demoBookings } from "./demo.ts";
export { booking } from "./flow.ts";
