// `kiln doctor`: tries each thing that Kiln needs, for real, and names the fix for what fails.

import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Builder } from "../build/builder.ts";
import { selfCheck } from "../build/self-check.ts";
import { openRedis, whenReady } from "../jobs/redis.ts";
import { readSettings, type Settings } from "../settings.ts";
import { Cache } from "../store/cache.ts";
import { openDataFolder } from "../store/data-folder.ts";
import { findToolchain, type Toolchain } from "../toolchain/discover.ts";
import { ARCHITECTURES, NATIVE } from "../toolchain/targets.ts";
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
  if (toolchain) await checkCompiling(toolchain, settings);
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

async function checkCompiling(toolchain: Toolchain, { compileSeconds }: Settings): Promise<void> {
  // An empty cache, so that every step really runs.
  const folder = mkdtempSync(join(tmpdir(), "kiln-doctor-"));
  const builder = new Builder(toolchain, new Cache(folder, 2 ** 30), {
    slots: 1,
    startAhead: false,
    cpuSeconds: compileSeconds,
  });
  const builds = (subject: string, language: "mc" | "c" | "cpp"): Promise<true | undefined> =>
    check(
      subject,
      () => selfCheck(builder, language).then(() => true as const),
      () => "built an executable in the sandbox",
    );
  try {
    if (!(await builds("MC", "mc"))) return;
    await builds("C", "c");
    await builds("C++", "cpp");
  } finally {
    await builder.close();
    rmSync(folder, { recursive: true });
  }
}
