import { command } from "../options.ts";

export const deliveries = command("deliveries", "list webhook deliveries");
