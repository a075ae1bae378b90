// Which of Kiln's languages stands in for one of another service.

import type { Language } from "../../toolchain/languages.ts";
import type { Dependencies } from "../dependencies.ts";

export interface Offered {
  readonly language: Language;
  /** Unknown until a worker has joined. */
  readonly version: string | undefined;
}

/** The first that a worker has. While there is no worker, any may yet come, and a job waits for it. */
export function firstOffered(
  { languages, service: { roster } }: Dependencies,
  ids: readonly string[],
): Offered | undefined {
  for (const id of ids) {
    const [language, version] = [languages.get(id), roster.versionOf(id)];
    if (language && (version !== undefined || roster.workers.length === 0))
      return { language, version };
  }
  return undefined;
}

/** The ids of the languages that can be run, other than these. */
export function runnableBesides({ languages }: Dependencies, ids: readonly string[]): string[] {
  return languages.all
    .filter(({ id, dialect, find }) => (dialect || find) && !ids.includes(id))
    .map(({ id }) => id);
}

export function isCompiled({ dialect, build }: Language): boolean {
  return dialect !== undefined || build !== undefined;
}
