// A shell in a lasting sandbox, which starts one fresh sandbox after another inside it.
//
//   Kiln ── bwrap ── launcher (dash) ── bwrap ── a tool or a run
//           └───── lasts for many ─────┘ └─ made anew for each ─┘
//
// Node takes milliseconds to fork, and bubblewrap as long again to mount and to make a network
// namespace. So the outer sandbox holds what no job can change: read-only mounts, and a network
// namespace that is empty and, without `socket`, stays so. Each fresh sandbox has its own user,
// process, IPC and mount namespaces, and its own scratch folder.
//
// Invariant: a launcher has one sandbox at a time, and reports its end only once all its processes are gone.

import { readlinkSync } from "node:fs";
import type { Socket } from "node:net";
import { json } from "node:stream/consumers";
import { launch, SandboxError } from "./launch.ts";
import { bubblewrapPath, SCRATCH, SHELL, systemLibraries } from "./policy.ts";
import { childrenOf, kill } from "./process-tree.ts";
import { commandLine } from "./shell.ts";
import { createPipes, removeFolder } from "./staging.ts";

/** In the launcher, what a fresh sandbox has as its root. */
export const BOX = "/box";
export const START_MS = 30_000;

export interface Layout {
  /** What a fresh sandbox sees of the host, besides the system's libraries. */
  readonly readOnly: readonly string[];
  readonly devices: readonly string[];
  /** Writable, and out of a fresh sandbox's sight. */
  readonly writable?: readonly (readonly [host: string, inside: string])[];
  /** Further arguments for the outer bubblewrap. */
  readonly mounts: readonly string[];
  /** Named pipes to make, beneath the launcher's folder. */
  readonly pipes: readonly string[];
  /** For dash, which talks with Kiln on descriptor 3. */
  readonly script: string;
}

export interface Listener {
  onSaid(text: string): void;
  onGone(fault: SandboxError): void;
}

/** The start of the command for a fresh sandbox. It reads its system-call filter from descriptor 5. */
export function freshSandbox(
  readOnly: readonly string[],
  scratchMiB: number,
  hasProc: boolean,
): string {
  return commandLine(
    [
      ["/bwrap", "--unshare-user", "--unshare-pid", "--unshare-ipc", "--disable-userns"],
      ["--cap-drop", "ALL", "--uid", "1000", "--gid", "1000", "--seccomp", "5"],
      ["--die-with-parent", "--new-session", "--as-pid-1", "--dev-bind", BOX, "/"],
      ["--size", `${scratchMiB * 2 ** 20}`, "--tmpfs", SCRATCH],
      // The scratch folder has just covered these.
      readOnly
        .filter((path) => path.startsWith(`${SCRATCH}/`))
        .flatMap((path) => ["--ro-bind", BOX + path, path]),
      hasProc ? ["--proc", "/proc"] : [],
    ].flat(),
  );
}

function outerArguments({ readOnly, devices, writable = [], mounts, script }: Layout): string[] {
  const { folders, links } = systemLibraries();
  return [
    ["--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-uts", "--hostname", "kiln"],
    ["--die-with-parent", "--new-session", "--as-pid-1", "--clearenv", "--info-fd", "4"],
    // The links come first, as a view may hold the folder that they are in.
    links.flatMap((path) => ["--symlink", readlinkSync(path), BOX + path]),
    [...folders, ...readOnly].flatMap((path) => ["--ro-bind", path, BOX + path]),
    devices.flatMap((name) => ["--dev-bind", `/dev/${name}`, `${BOX}/dev/${name}`]),
    [...mounts, "--dir", BOX + SCRATCH],
    // The rest is for the launcher alone.
    ["usr", "bin", "lib", "lib64", "dev"].flatMap((name) => [
      "--symlink",
      `box/${name}`,
      `/${name}`,
    ]),
    ["--ro-bind", bubblewrapPath(), "/bwrap", "--dir", "/tmp", "--proc", "/proc"],
    writable.flatMap((pair) => ["--bind", ...pair]),
    // If the machine runs out of memory, the kernel is to kill a job rather than Kiln.
    ["--remount-ro", "/", "--", SHELL, "-c"],
    `echo 1000 >/proc/self/oom_score_adj; ulimit -c 0; ulimit -n 256\n${script}`,
  ].flat();
}

export class Launcher {
  /** On the host. It is removed with the launcher. */
  readonly folder: string;
  /** Resolves once `pid` is known, or never will be. It can be told things before that. */
  readonly started: Promise<void>;
  readonly #control: Socket;
  readonly #gone: Promise<void>;
  listener: Listener | undefined;
  pid: number | undefined;
  /** Why it has ended. */
  fault: SandboxError | undefined;

  constructor(folder: string, layout: Layout) {
    this.folder = folder;
    const mounted = [...layout.readOnly, ...(layout.writable ?? []).map(([host]) => host)];
    createPipes(folder, layout.pipes);
    const child = launch(outerArguments(layout), mounted, [
      "ignore",
      "ignore",
      "pipe",
      "pipe",
      "pipe",
    ]);
    let complaints = "";
    this.#gone = new Promise((resolve) => {
      child.on("error", (error) => (complaints += error.message));
      child.on("close", () => {
        this.fault = new SandboxError(complaints.trim() || "the sandbox was killed");
        this.listener?.onGone(this.fault);
        resolve();
      });
    });
    // A broken pipe means that the launcher is ending, which "close" reports.
    const pipe = (fd: number): Socket => (child.stdio[fd] as Socket).on("error", () => {});
    pipe(2).on("data", (chunk) => (complaints = (complaints + chunk.toString()).slice(0, 4096)));
    this.#control = pipe(3);
    this.started = json(pipe(4))
      .then((info) => (this.pid = (info as { "child-pid": number })["child-pid"]))
      .catch(() => {})
      .then(
        () => void this.#control.on("data", (chunk) => this.listener?.onSaid(chunk.toString())),
      );
  }

  /** Process 1 of the fresh sandbox. */
  init(): number | undefined {
    return this.pid === undefined ? undefined : childrenOf(this.pid).flatMap(childrenOf)[0];
  }

  say(line: string): void {
    this.#control.write(`${line}\n`);
  }

  /** The launcher is process 1 of the outer sandbox, so all else goes with it. */
  kill(): void {
    if (this.pid !== undefined && !this.fault) kill(this.pid);
  }

  async close(): Promise<void> {
    await this.started;
    this.kill();
    removeFolder(this.folder);
    await this.#gone;
  }
}
