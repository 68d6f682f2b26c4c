import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { findOnPath } from "./programs.ts";
import type { Service } from "./types.ts";

export interface InstallSite {
  folder: string;
  /** For downloads. It is this install's own, so a broken or locked cache cannot pass to another run. */
  scratch: string;
  run(path: string, args: string[], env?: Record<string, string>): Promise<void>;
}

export interface Manager {
  name: string;
  source: "conda" | "apt";
  install(path: string, packageName: string, site: InstallSite): Promise<void>;
}

/** In order of preference. Each installs into one folder and needs no root. */
export const MANAGERS: Manager[] = [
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

export function installCommand({ packages }: Service): string {
  if (process.platform === "darwin") return `brew install ${packages.brew}`;
  if (findOnPath("apt-get")) return `sudo apt-get install ${packages.apt}`;
  if (findOnPath("dnf")) return `sudo dnf install ${packages.dnf}`;
  if (findOnPath("pacman")) return `sudo pacman -S ${packages.pacman}`;
  if (findOnPath("apk")) return `sudo apk add ${packages.apk}`;
  return `conda install --channel conda-forge ${packages.conda}`;
}
