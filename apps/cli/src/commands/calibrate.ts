import { command } from "../options.ts";

export const calibrate = command("calibrate", "measure thresholds");
