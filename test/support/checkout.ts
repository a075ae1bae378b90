// A shell in a folder that looks like a checkout, with `kiln` on its PATH.

import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Env, environment, KILN, ROOT, run, temporaryFolder } from "./kiln.ts";

export function checkout(env: Env = {}) {
  const cwd = temporaryFolder();
  cpSync(join(ROOT, "examples"), join(cwd, "examples"), { recursive: true });
  symlinkSync(join(ROOT, "test"), join(cwd, "test"));
  const bin = join(cwd, "node_modules/.bin");
  mkdirSync(bin, { recursive: true });
  symlinkSync(KILN, join(bin, "kiln"));
  const PATH = `${bin}:${dirname(process.execPath)}:${process.env.PATH}`;
  const options = { cwd, env: environment({ PATH, KILN_DATA_DIR: join(cwd, "data"), ...env }) };
  const shell = (line: string, input = "") =>
    run("bash", ["-o", "pipefail", "-c", line], { ...options, input });
  return { shell, cwd };
}
