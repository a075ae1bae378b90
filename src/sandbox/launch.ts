// Starts bubblewrap, never as root.

import { type ChildProcess, spawn } from "node:child_process";
import { realpathSync, statSync } from "node:fs";
import { dirname, relative } from "node:path";
import { maskingInherited } from "./inherited.ts";
import { SHELL, UNPRIVILEGED_ID } from "./policy.ts";
import { commandLine } from "./shell.ts";

/** A fault of the sandbox itself, and never of the program in it. */
export class SandboxError extends Error {}

/** `mounted` names those of the sandbox's paths that may lie in somebody's home. */
export function launch(
  args: readonly string[],
  mounted: readonly string[],
  streams: readonly ("ignore" | "pipe")[],
): ChildProcess {
  const passage = UNPRIVILEGED_ID === undefined ? "" : passageTo(mounted);
  const id = passage ? undefined : UNPRIVILEGED_ID;
  const [program, ...before] = passage
    ? ["unshare", "--mount", SHELL, "-ec", passage, "bwrap"]
    : ["bwrap"];
  return spawn(program, [...before, ...args], {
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
function passageTo(paths: readonly string[]): string {
  const closed = [...new Set(paths.flatMap((path) => closedFolderAbove(path) ?? []))];
  const steps = closed.flatMap((folder) => [
    // The working folder stays the real one, beneath what is mounted over it.
    ["cd", folder],
    ["mount", "-t", "tmpfs", "-o", "mode=755", "kiln", folder],
    ...paths
      .filter((path) => closedFolderAbove(path) === folder)
      .flatMap((path) => [
        statSync(path).isDirectory() ? ["mkdir", "-p", path] : ["install", "-D", "/dev/null", path],
        [
          "mount",
          "--no-canonicalize",
          "--rbind",
          `./${relative(folder, realpathSync(path))}`,
          path,
        ],
      ]),
  ]);
  if (steps.length === 0) return "";
  // bubblewrap ends up as Kiln's own child, and so dies with it.
  const user = `--reuid=${UNPRIVILEGED_ID} --regid=${UNPRIVILEGED_ID} --clear-groups`;
  return `umask 022\n${steps.map(commandLine).join("\n")}\ncd /; exec setpriv ${user} bwrap "$@"`;
}

/** The outermost, if there is one. */
function closedFolderAbove(path: string): string | undefined {
  const parent = dirname(path);
  if (parent === "/") return undefined;
  const mode = statSync(parent, { throwIfNoEntry: false })?.mode ?? 0o001;
  return closedFolderAbove(parent) ?? (mode & 0o001 ? undefined : parent);
}
