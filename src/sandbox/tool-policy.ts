// What a compiler or linker may see and do.
//
// Inside there is no /etc, and for clang and the linkers no /proc, only:
//   /src   the job's files, read-only; the host fills it when the job arrives
//   /tmp   a size-capped scratch folder in memory, which holds links to the gates, and the output
//   the system's shared libraries, and what the spec lists
//
// The tool is process 1 of its sandbox, so when it ends, the kernel ends the rest.

import { BOX, freshSandbox, type Layout } from "./launcher.ts";
import { SCRATCH, SHELL, SOURCES } from "./policy.ts";
import { commandLine } from "./shell.ts";

export interface Limits {
  readonly cpuSeconds: number;
  /** For each process. */
  readonly memoryMiB: number;
  readonly stackMiB: number;
  readonly scratchMiB: number;
  readonly processes: number;
  /** Stdout and stderr together. */
  readonly logKiB: number;
}

export interface SandboxSpec {
  /** Equal ids mean equal specs. */
  readonly id: string;
  readonly command: readonly string[];
  /** Named pipes in the scratch folder, which the command opens and reads one after another. */
  readonly gates: readonly string[];
  readonly readOnly: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly limits: Limits;
  /** A compiler that runs on a JVM or the like needs /proc, and reserves more addresses than it uses. */
  readonly isRuntime?: boolean;
}

/** Beneath a launcher's folder. The first two are folders, and all that a tool sees of it. */
export const OWN = {
  sources: "src",
  gates: "gates",
  log: "log",
  filter: "filter",
  script: "script",
} as const;

const FOLDER = "/kiln";
const GATES = "/dev/gates";
/** The launcher and bubblewrap count as processes too. */
const HELPERS = 2;

/** Specs that are equal in this can use the same launcher. */
export function layoutKindOf({ readOnly, gates, isRuntime }: SandboxSpec): string {
  return [isRuntime, gates.length, ...readOnly].join("\0");
}

export function toolLayout({ readOnly, gates, isRuntime }: SandboxSpec, folder: string): Layout {
  return {
    readOnly: [SHELL, ...readOnly],
    devices: isRuntime ? ["null", "urandom"] : ["null"],
    mounts: [
      ["--unshare-cgroup-try", "--ro-bind", folder, FOLDER],
      ["--ro-bind", `${folder}/${OWN.sources}`, BOX + SOURCES],
      ["--ro-bind", `${folder}/${OWN.gates}`, BOX + GATES],
      isRuntime ? ["--dir", `${BOX}/proc`] : [],
    ].flat(),
    pipes: [OWN.log, ...gates.map((_, index) => `${OWN.gates}/${index}`)],
    // A tool that ends early may leave one of Kiln's empty lines unread.
    script: `while read -r word <&3; do [ -z "$word" ] || . ${FOLDER}/${OWN.script}; done`,
  };
}

// Opening a gate for writing blocks until the command opens it for reading, so each "ready" means
// that the command has finished all earlier work. Kiln answers once it holds the gate itself.
// The log is opened first, as Kiln waits for its end whatever else fails.
// If Kiln dies while bubblewrap starts, no signal tells the launcher. So nothing here waits for a
// Kiln that is gone: the log opens without a reader, and every gate is then opened and left empty.
// `ulimit` can only fail where the host's own limit is stricter.
export function toolScript(spec: SandboxSpec): string {
  const { command, gates, readOnly, env, limits, isRuntime = false } = spec;
  const rest = [
    gates.flatMap((name, index) => ["--symlink", `${GATES}/${index}`, `${SCRATCH}/${name}`]),
    ["--clearenv", ...Object.entries(env).flatMap((pair) => ["--setenv", ...pair])],
    ["--chdir", SOURCES, "--", ...command],
  ];
  return `
    {
      trap '' PIPE
      for gate in ${[...gates.keys()].join(" ")}; do { echo ready; read -r _; } 9>${GATES}/$gate; done
    } <&3 >&3 &
    (
      exec 3<>${FOLDER}/${OWN.log} >${FOLDER}/${OWN.log} 3>&- 5<${FOLDER}/${OWN.filter}
      ulimit -p ${limits.processes + HELPERS}; ulimit -f ${limits.scratchMiB * 2048}; ulimit -t ${limits.cpuSeconds}
      ulimit ${isRuntime ? "-d" : "-v"} ${limits.memoryMiB * 1024}; ulimit -s ${limits.stackMiB * 1024}
      exec ${freshSandbox(readOnly, limits.scratchMiB, isRuntime)} ${commandLine(rest.flat())} 2>&1
    )
    status=$?; kill -9 $! 2>&-; wait 2>&-; echo "exit $status" >&3`;
}
