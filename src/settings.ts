// Every setting, read from the environment and checked in one place.

import { availableParallelism, homedir } from "node:os";
import { join, resolve } from "node:path";

export class SettingsError extends Error {}

export const PROTOCOLS = ["v1", "judge0", "piston", "explorer"] as const;
export type ProtocolName = (typeof PROTOCOLS)[number];

export interface Settings {
  readonly host: string;
  readonly port: number;
  readonly dataDir: string;
  readonly redisUrl: string | undefined;
  readonly workers: number;
  /** How many jobs run at once. `serve` shares them out among its workers. */
  readonly slots: number;
  readonly cacheBytes: number;
  readonly compileSeconds: number;
  readonly waitSeconds: number;
  readonly keepSeconds: number;
  readonly llvmDir: string | undefined;
  /** The operator's own languages. */
  readonly languagesFile: string | undefined;
  readonly mayUseCgroups: boolean;
  readonly logLevel: string;
}

const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"];
/** One worker process keeps about this many cores busy. */
const CORES_PER_WORKER = 4;

export function readSettings(): Settings {
  const text = (name: string): string | undefined => process.env[name]?.trim() || undefined;
  const whole = (name: string, least: number, most: number): number | undefined => {
    const given = text(name);
    if (given === undefined) return undefined;
    if (/^\d+$/.test(given) && Number(given) >= least && Number(given) <= most)
      return Number(given);
    throw new SettingsError(
      `${name} must be a whole number from ${least} to ${most}, not "${given}"`,
    );
  };

  const redisUrl = text("KILN_REDIS_URL");
  if (redisUrl && !/^(rediss?:\/\/|\/)/.test(redisUrl)) {
    throw new SettingsError(
      "KILN_REDIS_URL must be a redis:// or rediss:// URL, or the path of a socket",
    );
  }
  const logLevel = text("KILN_LOG_LEVEL")?.toLowerCase() ?? "info";
  if (!LOG_LEVELS.includes(logLevel)) {
    throw new SettingsError(`KILN_LOG_LEVEL must be one of ${LOG_LEVELS.join(", ")}`);
  }
  const cgroups = text("KILN_CGROUPS")?.toLowerCase() ?? "auto";
  if (cgroups !== "auto" && cgroups !== "off")
    throw new SettingsError("KILN_CGROUPS must be auto or off");
  const dataHome = (): string => text("XDG_DATA_HOME") ?? join(homedir(), ".local/share");
  return {
    host: text("KILN_HOST") ?? "127.0.0.1",
    port: whole("KILN_PORT", 0, 65_535) ?? 8080,
    dataDir: resolve(text("KILN_DATA_DIR") ?? join(dataHome(), "kiln")),
    redisUrl,
    workers: whole("KILN_WORKERS", 0, 256) ?? Math.ceil(availableParallelism() / CORES_PER_WORKER),
    slots: whole("KILN_SLOTS", 1, 1024) ?? availableParallelism(),
    cacheBytes: (whole("KILN_CACHE_MIB", 1, 2 ** 24) ?? 2048) * 2 ** 20,
    compileSeconds: whole("KILN_COMPILE_SECONDS", 1, 3600) ?? 30,
    waitSeconds: whole("KILN_WAIT_SECONDS", 1, 86_400) ?? 240,
    keepSeconds: (whole("KILN_JOB_HOURS", 1, 24 * 365) ?? 24) * 3600,
    llvmDir: text("KILN_LLVM_DIR"),
    languagesFile: text("KILN_LANGUAGES"),
    mayUseCgroups: cgroups === "auto",
    logLevel,
  };
}
