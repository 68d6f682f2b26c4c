import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Account } from "./account.ts";
import { makeFolder, newFolder } from "./homes.ts";
import { hireJanitor } from "./janitor.ts";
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

export interface InstallSite {
  folder: string;
  /** For downloads. It is this install's own, so a broken or locked cache cannot pass to another run. */
  scratch: string;
  run(path: string, args: string[], env?: Record<string, string>): Promise<void>;
}

interface Manager {
  name: string;
  source: "conda" | "apt";
  install(path: string, packageName: string, site: InstallSite): Promise<void>;
}

/** In order of preference. Each installs into one folder and needs no root. */
const MANAGERS: Manager[] = [
  { name: "micromamba", source: "conda", install: createEnvironment },
  { name: "conda", source: "conda", install: createEnvironment },
  { name: "apt-get", source: "apt", install: unpackDebs },
];

async function createEnvironment(path: string, packageName: string, site: InstallSite): Promise<void> {
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await site.run(path, ["create", "--yes", "--prefix", join(site.folder, "env"), ...channel, packageName], {
    CONDA_PKGS_DIRS: site.scratch,
    MAMBA_ROOT_PREFIX: site.scratch,
    XDG_CACHE_HOME: site.scratch,
    CONDA_REGISTER_ENVS: "false",
  });
}

/** apt fetches the package and the dependencies that this machine lacks; nothing is installed system-wide. */
async function unpackDebs(path: string, packageName: string, site: InstallSite): Promise<void> {
  const lists = join(site.scratch, "lists");
  const archives = join(site.scratch, "archives");
  for (const folder of [lists, archives]) await mkdir(join(folder, "partial"), { recursive: true });
  const options = [
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${site.scratch}`,
    `Dir::Cache::Archives=${archives}`,
    "Debug::NoLocking=true",
    "Acquire::Languages=none",
  ].flatMap((option) => ["-o", option]);

  await site.run(path, [...options, "update"]);
  await site.run(path, [
    ...options,
    "install",
    "--yes",
    "--download-only",
    "--no-install-recommends",
    packageName,
  ]);
  for (const file of await readdir(archives)) {
    if (file.endsWith(".deb"))
      await site.run("dpkg", ["-x", join(archives, file), join(site.folder, "root")]);
  }
}

function installCommand({ packages }: Service): string {
  if (process.platform === "darwin") return `brew install ${packages.brew}`;
  if (findOnPath("apt-get")) return `sudo apt-get install ${packages.apt}`;
  if (findOnPath("dnf")) return `sudo dnf install ${packages.dnf}`;
  if (findOnPath("pacman")) return `sudo pacman -S ${packages.pacman}`;
  if (findOnPath("apk")) return `sudo apk add ${packages.apk}`;
  return `conda install --channel conda-forge ${packages.conda}`;
}
