import type { Gate } from "@worthit/engine";

export const gates: Gate[] = [];
