// `kiln doctor`: tries each thing that Kiln needs, for real, and names the fix for what fails.

import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { resolveProgram, unnamedSource } from "../build/request.ts";
import { renderDiagnostics } from "../compiler/source/diagnostic.ts";
import { openRedis, whenReady } from "../jobs/redis.ts";
import type { Judge } from "../judge/judge.ts";
import { resolveLimits } from "../judge/limits.ts";
import { openJudge } from "../judge/open-judge.ts";
import { readSettings, type Settings } from "../settings.ts";
import { Cache } from "../store/cache.ts";
import { openDataFolder } from "../store/data-folder.ts";
import { findToolchain } from "../toolchain/discover.ts";
import { SANITIZE } from "../toolchain/flags.ts";
import { installationOf } from "../toolchain/installed.ts";
import type { Language } from "../toolchain/languages.ts";
import { ARCHITECTURES, NATIVE } from "../toolchain/targets.ts";
import { versionsOf } from "../toolchain/versions.ts";
import { explain } from "./explain.ts";
import { CommandError, EXIT } from "./failure.ts";

export async function doctorCommand(): Promise<void> {
  const settings = readSettings();
  await check(
    "data folder",
    () =>
      new Cache(openDataFolder(settings.dataDir).cache, settings.cacheBytes).putBlob(
        randomBytes(16),
      ),
    () => settings.dataDir,
  );
  await check(
    "Redis",
    () => checkRedis(settings),
    (version) => version,
  );
  const toolchain = await check(
    "LLVM",
    () => findToolchain(settings.llvmDir),
    ({ llvmVersion, llvm, linker }) => `${llvmVersion} in ${llvm}, linking with ${linker}`,
  );
  if (toolchain) await checkRunning(settings);
  for (const [name, { headers, packages }] of Object.entries(ARCHITECTURES)) {
    if (name === NATIVE.architecture || existsSync(headers)) continue;
    console.log(`note  C for ${name} has no system headers: sudo apt-get install ${packages.c}`);
  }
}

async function check<T>(
  subject: string,
  attempt: () => T | Promise<T>,
  describe: (found: T) => string,
): Promise<T | undefined> {
  try {
    const found = await attempt();
    console.log(`ok    ${subject}: ${describe(found)}`);
    return found;
  } catch (error) {
    console.log(`FAIL  ${subject}: ${explain(error).message.replaceAll("\n", "\n      ")}`);
    process.exitCode = EXIT.kilnFailed;
    return undefined;
  }
}

async function checkRedis({ redisUrl }: Settings): Promise<string> {
  const fail =
    (fix: string) =>
    (error: Error): never => {
      throw new CommandError(EXIT.kilnFailed, `${error.message}\n${fix}`);
    };
  if (!redisUrl) {
    const install = fail("Install it: sudo apt-get install redis-server");
    const { stdout } = await promisify(execFile)("redis-server", ["--version"]).catch(install);
    return `${/v=(\S+)/.exec(stdout)?.[1]}, private to Kiln`;
  }
  const redis = await whenReady(openRedis(redisUrl, "impatient"), 3000).catch(
    fail("Start it, or correct KILN_REDIS_URL."),
  );
  const info = await redis.info().finally(() => redis.disconnect());
  if (/maxmemory_policy:(?!noeviction)/.test(info)) {
    fail("Set its maxmemory-policy to noeviction.")(new Error("it may evict jobs"));
  }
  return `${/redis_version:(\S+)/.exec(info)?.[1]}, at KILN_REDIS_URL`;
}

async function checkRunning(settings: Settings): Promise<void> {
  // An empty cache, so that every step really runs.
  const folder = mkdtempSync(join(tmpdir(), "kiln-doctor-"));
  const judge = await check(
    "languages",
    () => openJudge(settings, new Cache(folder, 2 ** 30), false),
    ({ languages }) => `${languages.all.length} are described`,
  );
  try {
    if (!judge) return;
    const accounting = await check(
      "sandbox",
      () => judge.executor.runner.open(),
      ({ method }) => `runs are measured by ${method}`,
    );
    if (!accounting) return;
    if (accounting.warning) console.log(`note  ${accounting.warning}`);
    if (accounting.reason) {
      console.log(
        `note  no cgroup can be had (${accounting.reason}), so a program of several processes is measured less exactly`,
      );
    }
    const versions = await versionsOf(judge.builder.tools, judge.languages);
    for (const language of judge.languages.all) {
      const { id, title, toolName } = language;
      const describe = (hasRun: boolean): string =>
        `${toolName} ${versions[id]}${hasRun ? " ran a program in the sandbox" : ""}`;
      if (id in versions) await check(title, () => tryLanguage(judge, language), describe);
      else
        await installationOf(language).catch((error: Error) =>
          console.log(`note  ${error.message}`),
        );
    }
    await check(
      "sanitizers",
      () => tryLanguage(judge, judge.languages.get("c") as Language, [SANITIZE]),
      () => "ran a program in the sandbox",
    );
  } finally {
    await judge?.close();
    rmSync(folder, { recursive: true });
  }
}

/** False if the language has no sample to try. */
async function tryLanguage(
  judge: Judge,
  { id, sample }: Language,
  flags: string[] = [],
): Promise<boolean> {
  if (sample === undefined) return false;
  const files = [unnamedSource(Buffer.from(sample), id, judge.languages)];
  const request = resolveProgram(files, { language: id, flags }, judge.languages);
  const run = { stdin: Buffer.alloc(0), args: [], limits: resolveLimits() };
  const { verdict, stdout, stderr, message, diagnostics } = await judge.run(request, run);
  if (verdict === "accepted" && stdout.toString().trim() === "42") return true;
  const said = [renderDiagnostics(diagnostics), message, stderr.toString()]
    .filter(Boolean)
    .join("\n")
    .trim();
  throw new CommandError(
    EXIT.kilnFailed,
    `a program that prints 42 gave ${verdict}${said && `:\n${said}`}`,
  );
}
