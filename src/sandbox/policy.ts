// The places and the user that every sandbox has.

import { existsSync, lstatSync, readdirSync } from "node:fs";

export const SOURCES = "/src";
export const SCRATCH = "/tmp";
export const SHELL = "/usr/bin/dash";

/** Root hands its sandboxes to this user and group, which Debian gives to no account. */
export const UNPRIVILEGED_ID = process.getuid?.() === 0 ? 65533 : undefined;

export interface SystemLibraries {
  readonly folders: readonly string[];
  /** Symbolic links that lead there, such as /lib. */
  readonly links: readonly string[];
}

let system: SystemLibraries | undefined;

/** The shared libraries, and the loader at the path that programs name it by. */
export function systemLibraries(): SystemLibraries {
  if (system) return system;
  const inside = (folder: string, name: RegExp): string[] =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((each) => name.test(each))
      .map((each) => `${folder}/${each}`);
  const loaders = ["/usr/lib", "/usr/lib64"].flatMap((folder) => inside(folder, /^ld-linux/));
  const paths = [
    ...inside("/", /^(bin|lib|lib64)$/),
    ...inside("/usr/lib", /-linux-gnu$/),
    ...loaders,
  ];
  const links = paths.filter((path) => lstatSync(path).isSymbolicLink());
  system = { folders: paths.filter((path) => !links.includes(path)), links };
  return system;
}

/** The system's programs, and the locale that they are told to use. */
export function systemPrograms(): string[] {
  return ["/usr/bin", "/usr/lib/locale/C.utf8"].filter((path) => existsSync(path));
}

export function bubblewrapPath(): string {
  const candidates = (process.env.PATH ?? "").split(":").map((folder) => `${folder}/bwrap`);
  return candidates.find((path) => existsSync(path)) ?? "/usr/bin/bwrap";
}
