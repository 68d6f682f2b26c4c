import { command } from "../options.ts";

export const operator = command("operator", "manage the console's operators");
