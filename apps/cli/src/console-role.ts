import { listOperators } from "@worthit/store";
import type { Role } from "./roles.ts";

export function consoleRole({ host, port = 3000 }: { host: string; port?: number }): Role {
  return async (system) => {
    const { ADD_OPERATOR, startConsole } = await import("@worthit/console");
    const running = await startConsole(system, { host, port, proxies: process.env.WORTHIT_CONSOLE_PROXIES });
    if ((await listOperators(system.db.sql)).length === 0)
      system.log.warn(`Nobody can sign in at ${running.url} yet. Add an operator with: ${ADD_OPERATOR}`);
    return running;
  };
}
