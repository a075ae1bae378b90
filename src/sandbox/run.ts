// One run of a program in a lane's waiting sandbox, watched and measured.

import * as fs from "node:fs";
import { constants } from "node:os";
import { Capture } from "./capture.ts";
import { FILES, type Lane } from "./lane.ts";
import { HUGE_BYTES, LANE, SCRATCH_MIB, type View } from "./lane-policy.ts";
import { SandboxError } from "./launch.ts";
import { type Meter, PollingMeter, type Rusage } from "./meter.ts";
import { SCRATCH } from "./policy.ts";
import { childrenOf, hasRunnableThread, kill } from "./process-tree.ts";
import { Scratch } from "./scratch.ts";
import { type InputFile, removeFile, type Shared, type SharedFile, stage } from "./staging.ts";

/** Where a run finds its `files`. */
export const RUN_FILES = `${LANE}/${FILES}`;

export interface RunLimits {
  readonly cpuMs: number;
  /** Without the time that it waits for a core, or for Kiln. */
  readonly wallMs: number;
  readonly memoryMiB: number;
  /** Stdout and stderr together, unless `isOutputForEach`. */
  readonly outputKiB: number;
  readonly isOutputForEach?: boolean | undefined;
  readonly fileKiB: number;
  /** Threads count too. */
  readonly processes: number;
  /** If absent, only the memory limits the stack. */
  readonly stackKiB?: number | undefined;
}

/** `merged` sends stderr to stdout. `interleaved` keeps them apart, and gives them together too. */
export type Streams = "apart" | "merged" | "interleaved";

export interface RunSpec {
  readonly view: View;
  readonly files: readonly SharedFile[];
  /** For dash, in the scratch folder, before the limits on processes, files and the stack apply. */
  readonly setUp: string;
  /** Follows that, and must end by `exec`ing the program. */
  readonly script: string;
  readonly streams: Streams;
  readonly stdin?: Shared | undefined;
  readonly limits: RunLimits;
  /** A sanitizer maps terabytes that it never uses. */
  readonly mapsFreely?: boolean | undefined;
  /** A folder in the scratch folder, whose files are wanted afterwards. */
  readonly keep?: string | undefined;
}

export type Exceeded = "cpu" | "wall" | "memory" | "output" | "file";

export interface RunResult {
  readonly exitCode: number | null;
  readonly signal: string | null;
  readonly exceeded: Exceeded | undefined;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  readonly interleaved?: Buffer;
  readonly cpuMs: number;
  readonly wallMs: number;
  readonly memoryKiB: number;
  readonly kept: readonly InputFile[];
}

/** However busy the machine is, a run holds its place for at most this many times its wall limit. */
const PATIENCE = 30;
const PIPE_BYTES = 64 * 1024;
const NOTHING = Buffer.alloc(0);

export class Run {
  readonly #lane: Lane;
  readonly #spec: RunSpec;
  readonly #meter: Meter;
  #partner: Run | undefined;
  #exceeded: Exceeded | undefined;
  #isStopped = false;
  #isRunning = false;

  /** The lane must be ready. */
  constructor(lane: Lane, spec: RunSpec) {
    this.#lane = lane;
    this.#spec = spec;
    const limitKiB = Math.ceil(spec.limits.memoryMiB * 1024);
    this.#meter =
      lane.group?.limitMemory(limitKiB) ??
      new PollingMeter(limitKiB, (spec.stdin?.size ?? 0) / 1024);
  }

  /** With a partner, each reads what the other writes, and is not charged for waiting on its work. */
  async perform(partner?: Run): Promise<RunResult> {
    const { folder, init } = this.#lane;
    const { files, stdin, limits, keep, streams } = this.#spec;
    this.#partner = partner;
    this.#lane.hold(files);
    removeFile(`${folder}/stdin`);
    if (partner) fs.linkSync(`${partner.#lane.folder}/stdout`, `${folder}/stdin`);
    else stage(folder, [{ name: "stdin", content: stdin ?? NOTHING } as SharedFile]);
    const scratch = keep === undefined ? undefined : new Scratch(childrenOf(init() ?? 0)[0] ?? 0);

    const pipes = (partner ? ["stderr"] : ["stderr", "stdout"]).map((name) => `${folder}/${name}`);
    const capture = new Capture(
      pipes,
      {
        maxBytes: limits.outputKiB * 1024,
        isForEach: limits.isOutputForEach,
        keepsOrder: streams !== "apart",
      },
      () => this.#exceed("output"),
    );
    const start = performance.now();
    const watch = this.#watch(start, capture);
    try {
      let output: Buffer[];
      let report: string;
      try {
        this.#isRunning = true;
        report = await this.#lane.start(this.#script());
      } finally {
        this.#isRunning = false;
        clearInterval(watch);
        output = capture.finish();
      }
      const wallMs = Math.round(performance.now() - start);
      const [stderr = NOTHING, stdout = NOTHING] = output;
      const kept = scratch ? scratch.takeAll(keep ?? "", SCRATCH_MIB * 2 ** 20) : [];
      if (!kept) this.#exceeded ??= "file";
      const result = {
        ...this.#conclude(parseReport(report, stderr)),
        stdout,
        stderr,
        wallMs,
        kept: kept ?? [],
      };
      if (streams === "apart") return result;
      // Even when they are merged, a program that opens /dev/stderr reaches the second pipe.
      return streams === "merged"
        ? { ...result, stdout: capture.interleaved(), stderr: NOTHING }
        : { ...result, interleaved: capture.interleaved() };
    } finally {
      scratch?.close();
    }
  }

  /** Kills GNU time's children rather than itself, so that it still reports. */
  stop(): void {
    this.#isStopped = true;
    const init = this.#isRunning ? this.#lane.init() : undefined;
    if (init !== undefined) childrenOf(init).forEach(kill);
  }

  #script(): string {
    const { limits, setUp, script, streams, mapsFreely } = this.#spec;
    // Where a cgroup does not hold memory, these stand in should Kiln stall and stop watching.
    const backstops = [
      `ulimit -t ${Math.ceil(limits.cpuMs / 1000) + 2}`,
      this.#lane.group || mapsFreely ? "" : `ulimit -d ${Math.ceil(HUGE_BYTES / 1024) + 2 ** 20}`,
    ];
    // Opening a named pipe for reading would block if the partner has already ended.
    const input = this.#partner ? `4<>${LANE}/stdin <${LANE}/stdin 4>&-` : `<${LANE}/stdin`;
    const errors = streams === "merged" ? "&1" : `${LANE}/stderr`;
    // GNU time counts as a process, and files are counted in blocks of 512 bytes.
    return `${backstops.join("\n")}
      export PATH=/usr/bin HOME=${SCRATCH} USER=kiln LANG=C.UTF-8
      {\n${setUp}
      ulimit -s ${limits.stackKiB ?? "unlimited"} 2>&- || ulimit -s "$(ulimit -Hs)"
      ulimit -p ${limits.processes + 1}; ulimit -f ${2 * limits.fileKiB}
      ${script}\n} ${input} >${LANE}/stdout 2>${errors}`;
  }

  #watch(start: number, capture: Capture): NodeJS.Timeout {
    const { limits } = this.#spec;
    const { intervalMs } = this.#meter;
    let [last, captured, asleepMs] = [start, 0, 0];
    const look = (): void => {
      const now = performance.now();
      // A program that has filled its pipe waits for Kiln, and so does any while Kiln is held up.
      const isPrinting = capture.size - captured >= PIPE_BYTES / 2;
      const partner = this.#partner;
      if (!isPrinting && !this.#wantsCore() && !(partner && partner.#wantsCore()))
        asleepMs += Math.min(now - last, 2 * intervalMs);
      [last, captured] = [now, capture.size];
      const { cpuMs, isOutOfMemory } = this.#meter.sample(this.#lane.init);
      // What the clock would show on a machine that had nothing else to do.
      const wallMs = Math.min(now - start, asleepMs + cpuMs);
      if (this.#isStopped) this.stop();
      else if (isOutOfMemory) this.#exceed("memory");
      else if (cpuMs > limits.cpuMs) this.#exceed("cpu");
      else if (wallMs > limits.wallMs || now - start > PATIENCE * limits.wallMs)
        this.#exceed("wall");
    };
    return setInterval(() => {
      try {
        look();
      } catch {
        // Its cgroup is gone, and concluding the run will say so.
        this.stop();
      }
    }, intervalMs);
  }

  #wantsCore(): boolean {
    const init = this.#isRunning ? this.#lane.init() : undefined;
    return init !== undefined && hasRunnableThread(init);
  }

  #exceed(limit: Exceeded): void {
    if (this.#exceeded) return;
    this.#exceeded = limit;
    this.stop();
  }

  #conclude({
    exitCode,
    signal,
    ...rusage
  }: Report): Omit<RunResult, "stdout" | "stderr" | "wallMs" | "kept"> {
    const { cpuMs, memoryKiB, isOutOfMemory } = this.#meter.total(rusage);
    // It may have ended by itself just before the kill.
    let exceeded = this.#exceeded === "wall" && signal !== "SIGKILL" ? undefined : this.#exceeded;
    if (isOutOfMemory || signal === "SIGSYS") exceeded ??= "memory";
    if (signal === "SIGXFSZ") exceeded ??= "file";
    if (cpuMs > this.#spec.limits.cpuMs) exceeded ??= "cpu";
    return {
      exitCode,
      signal,
      exceeded,
      cpuMs: Math.round(cpuMs),
      memoryKiB: Math.round(memoryKiB),
    };
  }
}

interface Report extends Rusage, Pick<RunResult, "exitCode" | "signal"> {}

const REPORT =
  /^(?:Command (?:terminated by signal (\d+)|exited .*)\n)?(\d+)(?: (\S+) (\S+) (\d+) (\d+))?\nover\n$/;

function parseReport(text: string, stderr: Buffer): Report {
  const [isSound, signal, status, user = 0, system = 0, resident = 0, faults = 0] =
    REPORT.exec(text) ?? [];
  if (!isSound) {
    // Only if the program never ran are these the shell's words.
    const said = text.startsWith("did not start") ? `${stderr.toString()}did not start` : text;
    throw new SandboxError(said.replace(/over\n$/, "").trim() || "the sandbox was killed");
  }
  const name = Object.entries(constants.signals).find(
    ([, number]) => number === Number(signal),
  )?.[0];
  return {
    exitCode: signal ? null : Number(status),
    signal: signal ? (name ?? `SIG${signal}`) : null,
    cpuMs: 1000 * (Number(user) + Number(system)),
    residentKiB: Number(resident),
    faults: Number(faults),
  };
}
