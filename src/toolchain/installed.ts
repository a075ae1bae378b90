// Finds a language's tool with its `find` script, once for each process.

import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { systemLibraries, systemPrograms } from "../sandbox/policy.ts";
import { keyOf } from "../store/hash.ts";
import { ask } from "./asking.ts";
import type { Language } from "./languages.ts";

export interface Installed {
  readonly version: string;
  readonly tool: string;
  /** What its sandboxes see of the host, besides the system's libraries and /usr/bin. */
  readonly paths: readonly string[];
  /** Differs whenever equal sources could give another program. */
  readonly identity: string;
}

export class NotInstalledError extends Error {}

/** Many of Debian's programs, such as awk and cc, are links that lead through here. */
const ALTERNATIVES = "/etc/alternatives";

const found = new WeakMap<Language, Promise<Installed>>();

export function installationOf(language: Language): Promise<Installed> {
  const installed = found.get(language) ?? find(language);
  found.set(language, installed);
  return installed;
}

async function find(language: Language): Promise<Installed> {
  const missing = (why = ""): NotInstalledError =>
    new NotInstalledError(`${language.title} is not installed${why}`);
  const [version = "", tool = "", ...others] = await ask(language);
  if (!tool.startsWith("/") || !existsSync(tool)) throw missing();
  const wanted = [...new Set([tool, ...others, ALTERNATIVES])].filter(
    (path) => path.startsWith("/") && existsSync(path),
  );
  const exposing = wanted.find((path) => isWithin(homedir(), realpathSync(path)));
  if (exposing) throw missing(` apart from a home folder, which showing ${exposing} would expose`);
  const shown = [...systemPrograms(), ...systemLibraries().folders];
  const paths = wanted.filter(
    (path) =>
      ![...shown, ...wanted.filter((other) => other !== path)].some((folder) =>
        isWithin(path, folder),
      ),
  );
  const { size, mtimeMs } = statSync(tool);
  const { prepare, build, check } = language;
  return {
    version,
    tool,
    paths,
    identity: keyOf(version, tool, paths, size, mtimeMs, prepare, build, check),
  };
}

function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.replace(/\/?$/, "/"));
}
