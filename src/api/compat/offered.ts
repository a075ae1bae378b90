// Which of Kiln's languages stands in for one of another service.

import type { Language } from "../../toolchain/languages.ts";
import type { Dependencies } from "../dependencies.ts";

export interface Offered {
  readonly language: Language;
  /** Unknown until a worker has joined. */
  readonly version: string | undefined;
}

/** Every worker has clang. */
export function hasSeenWorker({ service }: Dependencies): boolean {
  return service.roster.versionOf("c") !== undefined;
}

/** The first that a worker has. Before the first worker, any may yet come, and a job waits for it. */
export function firstOffered(
  dependencies: Dependencies,
  ids: readonly string[],
): Offered | undefined {
  const { languages, service } = dependencies;
  for (const id of ids) {
    const [language, version] = [languages.get(id), service.roster.versionOf(id)];
    if (language && (version !== undefined || !hasSeenWorker(dependencies)))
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
