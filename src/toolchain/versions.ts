// Which languages this machine has, with the versions that their own tools report.

import { buildInfo } from "./installation.ts";
import { installationOf } from "./installed.ts";
import type { Language, Languages } from "./languages.ts";
import type { Tools } from "./tools.ts";

export async function versionsOf(
  tools: Tools,
  languages: Languages,
): Promise<Record<string, string>> {
  const clang = (await tools.clang(["-dumpversion"], [])).log.trim();
  const entryOf = async (language: Language): Promise<string[][]> => {
    const { id, find, toolName } = language;
    if (!find) return [[id, toolName === "kiln" ? buildInfo().version : clang]];
    return installationOf(language).then(
      ({ version }) => [[id, version]],
      () => [],
    );
  };
  return Object.fromEntries((await Promise.all(languages.all.map(entryOf))).flat());
}
