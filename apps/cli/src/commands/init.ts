import { command } from "../options.ts";

export const init = command("init", "start a project");
