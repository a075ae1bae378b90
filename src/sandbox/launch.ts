// Starts bubblewrap, never as root.

import { type ChildProcess, spawn } from "node:child_process";
import { statSync } from "node:fs";
import { dirname } from "node:path";
import { maskingInherited } from "./inherited.ts";
import { UNPRIVILEGED_ID } from "./policy.ts";

/** A fault of the sandbox itself, and never of the program in it. */
export class SandboxError extends Error {}

/** `mounted` names those of the sandbox's paths that may lie in somebody's home. */
export function launch(
  args: readonly string[],
  mounted: readonly string[],
  streams: readonly ("ignore" | "pipe")[],
): ChildProcess {
  const passage = passageTo(mounted);
  const id = passage.length > 0 ? undefined : UNPRIVILEGED_ID;
  return spawn("bwrap", [...passage, ...args], {
    stdio: maskingInherited(streams),
    cwd: "/",
    env: { PATH: process.env.PATH },
    uid: id,
    gid: id,
    // Ctrl-C is for Kiln, which lets running jobs finish.
    detached: true,
  });
}

/**
 * The user that root hands its sandboxes to cannot walk through root's home, where pyenv and rustup
 * install. So root first makes a mount namespace in which that home is open and holds nothing else.
 */
function passageTo(paths: readonly string[]): string[] {
  if (UNPRIVILEGED_ID === undefined) return [];
  const behind = paths.filter(closedFolderAbove);
  if (behind.length === 0) return [];
  const closed = new Set(behind.flatMap((path) => closedFolderAbove(path) ?? []));
  return [
    ["--die-with-parent", "--dev-bind", "/", "/"],
    [...closed].flatMap((folder) => ["--tmpfs", folder]),
    behind.flatMap((path) => ["--dir", dirname(path), "--ro-bind", path, path]),
    ["--", "setpriv", `--reuid=${UNPRIVILEGED_ID}`, `--regid=${UNPRIVILEGED_ID}`, "--clear-groups"],
    ["bwrap"],
  ].flat();
}

/** The outermost, if there is one. */
function closedFolderAbove(path: string): string | undefined {
  const parent = dirname(path);
  if (parent === "/") return undefined;
  const mode = statSync(parent, { throwIfNoEntry: false })?.mode ?? 0o001;
  return closedFolderAbove(parent) ?? (mode & 0o001 ? undefined : parent);
}
