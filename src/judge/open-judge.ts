// Wires a Judge to this machine's tools and data folder.

import { Builder } from "../build/builder.ts";
import type { Settings } from "../settings.ts";
import type { Cache } from "../store/cache.ts";
import { findToolchain } from "../toolchain/discover.ts";
import { loadLanguages } from "../toolchain/language-table.ts";
import { Judge } from "./judge.ts";

/** `startAhead` keeps compilers waiting, which pays from the second program on. */
export async function openJudge(
  settings: Settings,
  cache: Cache,
  startAhead: boolean,
): Promise<Judge> {
  const { slots, compileSeconds: cpuSeconds, llvmDir, languagesFile, mayUseCgroups } = settings;
  const languages = await loadLanguages(languagesFile);
  return new Judge(
    new Builder(findToolchain(llvmDir, cache), cache, { slots, startAhead, cpuSeconds }),
    languages,
    mayUseCgroups,
  );
}
