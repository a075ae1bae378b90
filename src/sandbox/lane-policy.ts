// What a running program may see and do.
//
//   Kiln ── bwrap ── lane (dash) ── bwrap ── GNU time (process 1) ── dash, then the program
//           └── lasts for many runs ┘ └──────────── made anew for each run ────────────┘
//
// The outer sandbox holds what no run can change: read-only mounts, and a network namespace that is
// empty and, without `socket`, stays so. Each run has its own user, process, IPC and mount
// namespaces, its own scratch folder and its own cgroup.
//
// Only a parent can tell a signal from an exit code, so GNU time is process 1. It runs from a copy
// that cannot be read, which keeps the program from tracing it or opening its descriptors.

import { readlinkSync } from "node:fs";
import { totalmem } from "node:os";
import type { Cgroups } from "./cgroups.ts";
import { bubblewrapPath, SCRATCH, SHELL, systemLibraries, systemPrograms } from "./policy.ts";
import { commandLine } from "./shell.ts";

/** What a program sees of the host, besides the system's libraries and /usr/bin. */
export interface View {
  /** Equal ids mean equal views. */
  readonly id: string;
  readonly readOnly: readonly string[];
  /** A /proc of the run's own processes, which most runtimes need. */
  readonly hasProc: boolean;
}

export const PLAIN_VIEW: View = { id: "plain", readOnly: [], hasProc: false };

/** The lane's folder, as a run sees it. */
export const LANE = "/kiln";
export const STREAMS = ["stdin", "stdout", "stderr"] as const;
export const SCRATCH_MIB = 64;
export const TIME = "/usr/bin/time";

/**
 * Asking for this much at once is fatal, and counts as running out of memory. The kernel might
 * refuse it, and the program would then crash on a null pointer, which hides the cause.
 */
export const HUGE_BYTES = Math.min(totalmem(), 8 * 2 ** 30);

const BOX = "/box";
const GROUPS = "/cgroups";
const DEVICES = ["null", "zero", "urandom"].map((name) => `/dev/${name}`);

export function laneArguments(view: View, folder: string, cgroups: Cgroups | undefined): string[] {
  const link = (target: string, path: string): string[] => ["--symlink", target, BOX + path];
  // Opening these again must work. So they lead to the real file and named pipes, and not to /proc.
  const streams = STREAMS.flatMap((name, fd) => [
    link(`${LANE}/${name}`, `/dev/${name}`),
    link(`${LANE}/${name}`, `/dev/fd/${fd}`),
    link(`${LANE}/${name}`, `/proc/self/fd/${fd}`),
  ]);
  const { folders, links } = systemLibraries();
  return [
    ["--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-uts", "--hostname", "kiln"],
    ["--die-with-parent", "--new-session", "--as-pid-1", "--clearenv", "--info-fd", "4"],
    // The links come first, as a view may hold the folder that they are in.
    links.flatMap((path) => link(readlinkSync(path), path)),
    [...folders, ...systemPrograms(), ...view.readOnly].flatMap((path) => [
      "--ro-bind",
      path,
      BOX + path,
    ]),
    DEVICES.flatMap((path) => ["--dev-bind", path, BOX + path]),
    ...streams,
    link(SCRATCH, "/dev/shm"),
    // Each mount costs every run a little.
    link("urandom", "/dev/random"),
    ["--ro-bind", folder, BOX + LANE, "--dir", BOX + SCRATCH],
    // The rest is for the lane, and out of a run's sight.
    ["usr", "bin", "lib", "lib64", "dev"].flatMap((name) => [
      "--symlink",
      `box/${name}`,
      `/${name}`,
    ]),
    ["--ro-bind", bubblewrapPath(), "/bwrap", "--dir", "/tmp"],
    ["--proc", "/proc"],
    (cgroups?.folders ?? []).flatMap((path, index) => ["--bind", path, `${GROUPS}/${index}`]),
    ["--remount-ro", "/", "--", SHELL, "-c", laneScript(view, cgroups)],
  ].flat();
}

// Kiln writes to descriptor 3: the name of a cgroup for the lane, and then a script for the run.
// The run's shell says "ready", and the lane passes on what GNU time said, ending with "over".
function laneScript(view: View, cgroups: Cgroups | undefined): string {
  const joins = (cgroups?.folders ?? []).map((_, index) => ({ fd: 7 + index, index }));
  const start = [
    // If the shell cannot start the program, that must not look like the program's own exit.
    "trap 'echo did not start >&2' EXIT",
    ...joins.map(({ fd }) => `echo 0 >&${fd} || exit; exec ${fd}>&-`),
    `echo ready >&3; read -r _ <&3 && exec 3>&- && . ${LANE}/script`,
  ];
  // GNU time writes one byte at a time, so it is asked only for what no cgroup tells.
  const format = cgroups?.hasPeak ? "%x" : "%x %U %S %M %R";
  const sandbox = commandLine(
    [
      ["/bwrap", "--unshare-user", "--unshare-pid", "--unshare-ipc", "--disable-userns"],
      ["--cap-drop", "ALL", "--uid", "1000", "--gid", "1000", "--seccomp", "5"],
      ["--die-with-parent", "--new-session", "--as-pid-1", "--dev-bind", BOX, "/"],
      ["--size", `${SCRATCH_MIB * 2 ** 20}`, "--tmpfs", SCRATCH, "--chdir", SCRATCH],
      // The scratch folder has just covered these.
      view.readOnly
        .filter((path) => path.startsWith(`${SCRATCH}/`))
        .flatMap((path) => ["--ro-bind", BOX + path, path]),
      view.hasProc ? ["--proc", "/proc"] : [],
      ["--", `${LANE}/time`, "-f", format, SHELL, "-c", start.join("\n"), "kiln"],
    ].flat(),
  );
  const groups = joins.map(
    ({ fd, index }) => `${fd}>${GROUPS}/${index}/$group/${cgroups?.files.join}`,
  );
  // If the machine runs out of memory, the kernel is to kill a run rather than Kiln.
  return `
    echo 1000 >/proc/self/oom_score_adj; ulimit -c 0; ulimit -n 256
    while read -r group <&3; do
      said=$(${sandbox} 2>&1 5<${BOX}${LANE}/filter ${groups.join(" ")})
      printf '%s\\nover\\n' "$said" >&3
    done`;
}
