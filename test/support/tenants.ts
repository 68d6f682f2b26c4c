import { openIntake } from "@worthit/cases";
import { askEvent } from "./flows.ts";

export const eventsOf = (tenant, count, data, rest) =>
  Array.from({ length: count }, (_, index) => askEvent(`${tenant}-${index}`, data, { tenant, ...rest }));

export const send = ({ system }, ...events) => {
  const intake = openIntake(system);
  return Promise.all(events.map((event) => intake({ event })));
};
