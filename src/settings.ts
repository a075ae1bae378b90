// Every setting, read from the environment and checked in one place.

import { availableParallelism, homedir } from "node:os";
import { join, resolve } from "node:path";
import type { KeyLimits } from "./store/keys.ts";
import type { Bucket } from "./store/s3.ts";

const MOST_PER_KEY = 1_000_000_000;

export class SettingsError extends Error {}

export const PROTOCOLS = ["v1", "judge0", "piston", "explorer"] as const;
export type ProtocolName = (typeof PROTOCOLS)[number];

export interface Settings {
  readonly host: string;
  readonly port: number;
  readonly dataDir: string;
  readonly redisUrl: string | undefined;
  readonly bucket: Bucket | undefined;
  readonly workers: number;
  /** How many jobs run at once. `serve` shares them out among its workers. */
  readonly slots: number;
  readonly cacheBytes: number;
  readonly compileSeconds: number;
  readonly waitSeconds: number;
  readonly keepSeconds: number;
  /** How many finished builds a queue keeps, however young they are. */
  readonly keptJobs: number;
  readonly llvmDir: string | undefined;
  /** The operator's own languages. */
  readonly languagesFile: string | undefined;
  readonly mayUseCgroups: boolean;
  readonly logLevel: string;
  /** The protocols that may be used without a key. */
  readonly anonymous: readonly ProtocolName[];
  readonly anonymousRate: number;
  /** For a key that has none of its own. */
  readonly keyLimits: KeyLimits;
  readonly queueJobs: number;
  readonly corsOrigins: readonly string[];
  readonly trustedProxies: readonly string[];
  /** The hosts, addresses and ranges that callbacks may reach although they are not public. */
  readonly callbackTargets: readonly string[];
}

const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"];
/** One worker process keeps about this many cores busy. */
const CORES_PER_WORKER = 4;

function text(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function whole(name: string, least: number, most: number): number | undefined {
  const given = text(name);
  if (given === undefined) return undefined;
  if (/^\d+$/.test(given) && Number(given) >= least && Number(given) <= most) return Number(given);
  throw new SettingsError(
    `${name} must be a whole number from ${least} to ${most}, not "${given}"`,
  );
}

/** `read` gives undefined for an item that is wrong. */
function list<T>(name: string, wanted: string, read: (item: string) => T | undefined): T[] {
  const items =
    text(name)
      ?.toLowerCase()
      .split(/[\s,]+/) ?? [];
  return items.filter(Boolean).map((item) => {
    const value = read(item);
    if (value === undefined)
      throw new SettingsError(`${name} must list ${wanted}, and not "${item}"`);
    return value;
  });
}

function asOrigin(item: string): string | undefined {
  if (item === "*") return item;
  return /^https?:\/\/[^/*]+\/?$/.test(item) && URL.canParse(item)
    ? new URL(item).origin
    : undefined;
}

function asRange(item: string): string | undefined {
  const [, address = "", bits = "0"] = /^([^/]+)(?:\/(\d+))?$/.exec(item) ?? [];
  const family = process.getBuiltinModule("node:net").isIP(address);
  return family !== 0 && Number(bits) <= (family === 4 ? 32 : 128) ? item : undefined;
}

function asHost(item: string): string | undefined {
  return asRange(item) ?? (/^(?=.*[a-z])[\w.-]+$/.test(item) ? item : undefined);
}

/** No message quotes the URL, which may hold a secret. */
function readBucket(): Bucket | undefined {
  const given = text("KILN_S3_URL");
  if (given === undefined) return undefined;
  const url =
    /^https?:\/\//i.test(given) && !/%(?![\da-f]{2})/i.test(given) ? URL.parse(given) : null;
  if (!url || !/^\/[\w.-]+\/?$/.test(url.pathname)) {
    throw new SettingsError(
      "KILN_S3_URL must be http(s)://ACCESS_KEY:SECRET@HOST/BUCKET, with any /, # or % in the secret percent-encoded",
    );
  }
  const accessKeyId = decodeURIComponent(url.username) || text("AWS_ACCESS_KEY_ID");
  const secretAccessKey = decodeURIComponent(url.password) || text("AWS_SECRET_ACCESS_KEY");
  if (!accessKeyId || !secretAccessKey) {
    throw new SettingsError(
      "the store needs credentials, in KILN_S3_URL or in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    );
  }
  const region = url.searchParams.get("region") ?? text("AWS_REGION") ?? "us-east-1";
  return { endpoint: url.origin + url.pathname, region, accessKeyId, secretAccessKey };
}

export function readSettings(): Settings {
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
    bucket: readBucket(),
    workers: whole("KILN_WORKERS", 0, 256) ?? Math.ceil(availableParallelism() / CORES_PER_WORKER),
    slots: whole("KILN_SLOTS", 1, 1024) ?? availableParallelism(),
    cacheBytes: (whole("KILN_CACHE_MIB", 1, 2 ** 24) ?? 2048) * 2 ** 20,
    compileSeconds: whole("KILN_COMPILE_SECONDS", 1, 3600) ?? 30,
    waitSeconds: whole("KILN_WAIT_SECONDS", 1, 86_400) ?? 240,
    keepSeconds: (whole("KILN_JOB_HOURS", 1, 24 * 365) ?? 24) * 3600,
    keptJobs: whole("KILN_KEPT_JOBS", 1, MOST_PER_KEY) ?? 1_000_000,
    llvmDir: text("KILN_LLVM_DIR"),
    languagesFile: text("KILN_LANGUAGES"),
    mayUseCgroups: cgroups === "auto",
    logLevel,
    anonymous: list("KILN_ANONYMOUS", `some of ${PROTOCOLS.join(", ")}`, (item) =>
      PROTOCOLS.find((name) => name === item),
    ),
    anonymousRate: whole("KILN_ANONYMOUS_RATE", 1, MOST_PER_KEY) ?? 60,
    keyLimits: {
      rate: whole("KILN_KEY_RATE", 1, MOST_PER_KEY),
      jobs: whole("KILN_KEY_JOBS", 1, MOST_PER_KEY) ?? 5000,
    },
    queueJobs: whole("KILN_QUEUE_JOBS", 1, 1_000_000) ?? 20_000,
    corsOrigins: list("KILN_CORS_ORIGINS", "origins such as https://example.edu, or *", asOrigin),
    trustedProxies: list("KILN_TRUSTED_PROXIES", "addresses or ranges such as 10.0.0.0/8", asRange),
    callbackTargets: list(
      "KILN_CALLBACK_ALLOW",
      "host names, addresses or ranges such as 10.0.0.0/8",
      asHost,
    ),
  };
}
