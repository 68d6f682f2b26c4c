import { command } from "../options.ts";

export const whatif = command("whatif", "replay history");
