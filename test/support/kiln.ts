// Runs the built `kiln` command, and real servers, in folders of their own.

import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";

export const ROOT = join(import.meta.dirname, "../..");
export const KILN = join(ROOT, "dist/kiln.js");

export type Env = Record<string, string>;

export function temporaryFolder(): string {
  return mkdtempSync(join(process.env.KILN_TEST_FOLDER ?? tmpdir(), "kiln-test-"));
}

/** The developer's own settings must not reach a test. */
export function environment(env: Env): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^KILN_(?!LLVM_DIR)/.test(name),
  );
  return { ...Object.fromEntries(inherited), ...env };
}

export interface Finished {
  readonly status: number | null;
  readonly signal: string | null;
  readonly bytes: Buffer;
  readonly stdout: string;
  readonly stderr: string;
}

export async function run(
  command: string,
  args: readonly string[] = [],
  { input = "", ...options }: SpawnOptions & { input?: string | Buffer } = {},
): Promise<Finished> {
  const child = spawn(command, args, { timeout: 100_000, ...options, stdio: "pipe" });
  child.stdin.on("error", () => {}).end(input);
  const [bytes, stderr, [status, signal]] = await Promise.all([
    buffer(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status, signal, bytes, stdout: bytes.toString(), stderr };
}

export interface Server {
  readonly url: string;
  readonly dataDir: string;
  readonly process: ChildProcess;
  /** All that the server and its workers have logged so far. */
  log(): string;
  /** Resolves with the exit status, and keeps the data folder. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
  remove(): Promise<void>;
}

export async function startServer(
  env: Env = {},
  options: SpawnOptions & { kiln?: string } = {},
): Promise<Server> {
  const folder = temporaryFolder();
  const dataDir = env.KILN_DATA_DIR ?? join(folder, "data");
  const logFile = join(folder, "log");
  const log = openSync(logFile, "a");
  const child = spawn(process.execPath, [options.kiln ?? KILN, "serve"], {
    ...options,
    env: environment({ KILN_PORT: "0", KILN_DATA_DIR: dataDir, ...env }),
    stdio: ["ignore", log, "pipe"],
  });
  closeSync(log);
  const ended = once(child, "exit");
  const url = await new Promise<string>((resolve, reject) => {
    let said = "";
    child.stderr?.on("data", (chunk) => {
      said += chunk;
      const address = /listening on (\S+),/.exec(said)?.[1];
      if (address) resolve(address);
    });
    child.on("close", () => reject(new Error(said)));
  });
  const stop = async (signal: NodeJS.Signals = "SIGINT"): Promise<number | null> => {
    child.kill(signal);
    return (await ended)[0];
  };
  return {
    url,
    dataDir,
    process: child,
    log: () => readFileSync(logFile, "utf8"),
    stop,
    async remove() {
      await stop("SIGQUIT");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
