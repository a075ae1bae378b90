import { homedir } from "node:os";
import { join } from "node:path";

/** A path in the folder that scripts/install-tools.sh installs to. */
export function installedTool(path: string): string {
  return join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "kiln", path);
}
