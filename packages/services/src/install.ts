import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Account } from "./account.ts";
import { makeFolder, newFolder } from "./homes.ts";
import { hireJanitor } from "./janitor.ts";
import { installCommand, MANAGERS, type Manager } from "./managers.ts";
import { findOnPath, firstUsable, INSTALLED_MARKER, installedPrograms } from "./programs.ts";
import { runToEnd } from "./supervise.ts";
import type { Program, Service, ServiceOptions } from "./types.ts";

interface Request {
  service: Service;
  account: Account | undefined;
  announce: ServiceOptions["announce"];
}

export async function installProgram(request: Request): Promise<Program> {
  const { service } = request;
  const failures: string[] = [];
  for (const manager of MANAGERS) {
    const path = findOnPath(manager.name);
    if (!path) continue;
    try {
      return await installWith(manager, path, request);
    } catch (error) {
      failures.push(error instanceof Error ? error.message : String(error));
    }
  }
  const { major, minor } = service.minimumVersion;
  const needed = `${service.name} ${minor ? `${major}.${minor}` : major} or later`;
  const remedy = `${needed} was not found and could not be installed. Install it with: ${installCommand(service)}`;
  throw new Error([remedy, ...failures].join("\n\n"));
}

/** Every install has a folder of its own, so two at once need no lock. */
async function installWith(manager: Manager, path: string, request: Request): Promise<Program> {
  const { service, account, announce } = request;
  const packageName = service.packages[manager.source];
  const folder = await newFolder("programs", service.id, account);
  const janitor = await hireJanitor(folder);
  try {
    announce(`${service.name} was not found. Installing ${packageName} with ${manager.name} into ${folder}`);
    const scratch = join(folder, "scratch");
    await makeFolder(scratch);
    const supervision = { janitor, logFile: join(folder, "install.log") };
    await manager.install(path, packageName, {
      folder,
      scratch,
      run: (path, args, env) => runToEnd({ path, args, env: { ...process.env, ...env } }, supervision),
    });
    await rm(scratch, { recursive: true, force: true });

    const program = await firstUsable(installedPrograms(folder, service), service, account);
    if (!program) throw new Error(`The ${packageName} from ${manager.name} is too old or does not run here.`);
    await janitor.keep();
    await writeFile(join(folder, INSTALLED_MARKER), "");
    return program;
  } catch (error) {
    await janitor.remove();
    throw error;
  }
}
