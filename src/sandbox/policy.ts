// What a compiler or linker may see and do, as arguments for bubblewrap.
//
// Inside there is no /etc, and for clang and the linkers no /proc, only:
//   /src   the job's files, read-only; the host fills it when the job arrives
//   /tmp   a size-capped scratch folder in memory, which holds the gates and the output
//   the system's shared libraries, and what the spec lists

import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";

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

export const SOURCES = "/src";
export const SCRATCH = "/tmp";
export const SHELL = "/usr/bin/dash";
export const FD = { control: 3, log: 4, seccomp: 5, info: 6 } as const;

/** Root hands its sandboxes to this user and group, which Debian gives to no account. */
export const UNPRIVILEGED_ID = process.getuid?.() === 0 ? 65533 : undefined;

export const MKFIFO = "/usr/bin/mkfifo";

export interface SystemLibraries {
  readonly folders: readonly string[];
  /** Symbolic links that lead there, such as /lib. */
  readonly links: readonly string[];
}

let system: SystemLibraries | undefined;

/** The shared libraries, and the loader at the path that programs name it by. */
export function systemLibraries(): SystemLibraries {
  if (system) return system;
  const inside = (folder: string, name: RegExp): string[] =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((each) => name.test(each))
      .map((each) => `${folder}/${each}`);
  const loaders = ["/usr/lib", "/usr/lib64"].flatMap((folder) => inside(folder, /^ld-linux/));
  const paths = [
    ...inside("/", /^(bin|lib|lib64)$/),
    ...inside("/usr/lib", /-linux-gnu$/),
    ...loaders,
  ];
  const links = paths.filter((path) => lstatSync(path).isSymbolicLink());
  system = { folders: paths.filter((path) => !links.includes(path)), links };
  return system;
}

/** The system's programs, and the locale that they are told to use. */
export function systemPrograms(): string[] {
  return ["/usr/bin", "/usr/lib/locale/C.utf8"].filter((path) => existsSync(path));
}

export function bubblewrapPath(): string {
  const candidates = (process.env.PATH ?? "").split(":").map((folder) => `${folder}/bwrap`);
  return candidates.find((path) => existsSync(path)) ?? "/usr/bin/bwrap";
}

export function bubblewrapArguments(spec: SandboxSpec, sources: string): string[] {
  const { folders, links } = systemLibraries();
  return [
    ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"],
    ["--uid", "1000", "--gid", "1000", "--hostname", "kiln"],
    ["--die-with-parent", "--new-session", "--as-pid-1"],
    ["--seccomp", `${FD.seccomp}`, "--info-fd", `${FD.info}`],
    ["--clearenv", ...Object.entries(spec.env).flatMap((pair) => ["--setenv", ...pair])],
    ["--size", `${spec.limits.scratchMiB * 2 ** 20}`, "--tmpfs", SCRATCH],
    links.flatMap((path) => ["--symlink", readlinkSync(path), path]),
    [...folders, SHELL, MKFIFO, ...spec.readOnly].flatMap((path) => ["--ro-bind", path, path]),
    spec.isRuntime ? ["--proc", "/proc", "--dev-bind", "/dev/urandom", "/dev/urandom"] : [],
    ["--dev-bind", "/dev/null", "/dev/null", "--ro-bind", sources, SOURCES],
    ["--remount-ro", "/", "--chdir", SCRATCH],
    ["--", SHELL, "-c", supervisor(spec), "kiln", ...spec.command],
  ].flat();
}

// Process 1 of the sandbox; when it ends, the kernel ends the rest. Opening a gate for writing
// blocks until the command opens it for reading, so each "ready" means that the command has
// finished all earlier work. `ulimit` can only fail where the host's own limit is stricter.
function supervisor({ gates, limits, isRuntime }: SandboxSpec): string {
  const names = gates.join(" ");
  return `
    ulimit -c 0; ulimit -n 256; ulimit -p ${limits.processes}; ulimit -f ${limits.scratchMiB * 2048}
    ulimit -t ${limits.cpuSeconds}; ulimit ${isRuntime ? "-d" : "-v"} ${limits.memoryMiB * 1024}; ulimit -s ${limits.stackMiB * 1024}
    ${MKFIFO} ${names} || exit
    for gate in ${names}; do
      { echo ready; read -r _; } 9>"$gate"
    done <&${FD.control} >&${FD.control} ${FD.log}>&- &
    cd ${SOURCES}; unset OLDPWD
    ("$@" >&${FD.log} 2>&1 ${FD.control}>&- ${FD.log}>&-)
    echo "exit $?" >&${FD.control}`;
}
