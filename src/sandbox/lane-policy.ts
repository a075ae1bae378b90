// What a running program may see and do.
//
//   launcher ── bwrap ── GNU time (process 1) ── dash, then the program
//
// Each run has a fresh sandbox and its own cgroup.
//
// Only a parent can tell a signal from an exit code, so GNU time is process 1. It runs from a copy
// that cannot be read, which keeps the program from tracing it or opening its descriptors.

import { totalmem } from "node:os";
import type { Cgroups } from "./cgroups.ts";
import { BOX, freshSandbox, type Layout } from "./launcher.ts";
import { SCRATCH, SHELL, systemPrograms } from "./policy.ts";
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

const GROUPS = "/cgroups";

export function laneLayout(view: View, folder: string, cgroups: Cgroups | undefined): Layout {
  const link = (target: string, path: string): string[] => ["--symlink", target, BOX + path];
  // Opening these again must work. So they lead to the real file and named pipes, and not to /proc.
  const streams = STREAMS.flatMap((name, fd) => [
    link(`${LANE}/${name}`, `/dev/${name}`),
    link(`${LANE}/${name}`, `/dev/fd/${fd}`),
    link(`${LANE}/${name}`, `/proc/self/fd/${fd}`),
  ]);
  return {
    readOnly: [...systemPrograms(), ...view.readOnly],
    devices: ["null", "zero", "urandom"],
    writable: (cgroups?.folders ?? []).map((path, index) => [path, `${GROUPS}/${index}`]),
    mounts: [
      ...streams,
      // Bash names a pipe of `<(...)` so, and counts down from 63.
      ...Array.from({ length: view.hasProc ? 8 : 0 }, (_, index) =>
        link(`/proc/self/fd/${63 - index}`, `/dev/fd/${63 - index}`),
      ),
      link(SCRATCH, "/dev/shm"),
      // Each mount costs every run a little.
      link("urandom", "/dev/random"),
      ["--ro-bind", folder, BOX + LANE],
    ].flat(),
    pipes: ["stdout", "stderr"],
    script: laneScript(view, cgroups),
  };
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
  const command = [
    "--chdir",
    SCRATCH,
    "--",
    `${LANE}/time`,
    "-f",
    format,
    SHELL,
    "-c",
    start.join("\n"),
    "kiln",
  ];
  const sandbox = `${freshSandbox(view.readOnly, SCRATCH_MIB, view.hasProc)} ${commandLine(command)}`;
  const groups = joins.map(
    ({ fd, index }) => `${fd}>${GROUPS}/${index}/$group/${cgroups?.files.join}`,
  );
  return `
    while read -r group <&3; do
      said=$(${sandbox} 2>&1 5<${BOX}${LANE}/filter ${groups.join(" ")})
      printf '%s\\nover\\n' "$said" >&3
    done`;
}
