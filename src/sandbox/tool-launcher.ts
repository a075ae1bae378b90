// A launcher for compilers and linkers. See tool-policy.ts for what is inside.

import { Launcher } from "./launcher.ts";
import { seccompFilter } from "./seccomp.ts";
import { createFolder, createStagingFolder, emptyFolder, removeFile, stage } from "./staging.ts";
import { OWN, type SandboxSpec, toolLayout, toolScript } from "./tool-policy.ts";

export class ToolLauncher extends Launcher {
  #loaded: SandboxSpec | undefined;

  constructor(spec: SandboxSpec) {
    const filter = seccompFilter();
    const folder = createStagingFolder();
    for (const name of [OWN.sources, OWN.gates]) createFolder(`${folder}/${name}`);
    stage(folder, [{ name: OWN.filter, content: filter }]);
    super(folder, toolLayout(spec, folder));
  }

  /** Chooses what the next sandbox will run. */
  load(spec: SandboxSpec): void {
    if (this.fault) throw this.fault;
    if (spec === this.#loaded) return;
    removeFile(`${this.folder}/${OWN.script}`);
    stage(this.folder, [{ name: OWN.script, content: Buffer.from(toolScript(spec)) }]);
    this.#loaded = spec;
  }

  /** Removes the last job's files. False if that fails, and it must serve no other job. */
  empty(): boolean {
    try {
      emptyFolder(`${this.folder}/${OWN.sources}`);
      return true;
    } catch {
      return false;
    }
  }
}
