import { newSecret, type Role } from "./roles.ts";

export function consoleRole({ host, port = 3000 }: { host: string; port?: number }): Role {
  return async (system) => {
    const { startConsole } = await import("@worthit/console");
    const password = process.env.WORTHIT_CONSOLE_PASSWORD || newSecret();
    const running = await startConsole(system, { host, port, password });
    if (!process.env.WORTHIT_CONSOLE_PASSWORD) {
      console.error(`Sign in at ${running.url}/queues with any name and this run's password: ${password}`);
    }
    return running;
  };
}
