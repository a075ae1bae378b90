// Finds LLVM and the linker, without running either.

import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import type { Cache } from "../store/cache.ts";
import { keyOf } from "../store/hash.ts";
import { buildInfo } from "./installation.ts";
import { ARCHITECTURES, NATIVE } from "./targets.ts";

const OLDEST_LLVM = 16;

/** From Debian 13 on, the kernel's headers are links into /usr/lib/linux. */
const SYSTEM_FILES = ["/usr/include", "/usr/lib/gcc", "/usr/lib/linux/uapi"];

const DPKG_STATUS = "/var/lib/dpkg/status";

export class ToolchainError extends Error {}

export interface Toolchain {
  readonly llvm: string;
  readonly llvmVersion: number;
  readonly clang: string;
  readonly llvmLink: string;
  readonly linker: string;
  /** All that a sandboxed tool can read, besides the system's shared libraries. */
  readonly paths: readonly string[];
  /** Differs whenever equal requests could give different bytes. */
  readonly fingerprint: string;
}

/** A `cache` spares the next process reading the list of the system's packages. */
export function findToolchain(chosenLlvm?: string, cache?: Cache): Toolchain {
  const candidates = chosenLlvm ? [chosenLlvm] : foldersIn("/usr/lib", /^llvm-\d+$/);
  const [newest] = candidates
    .map((folder) => ({ folder, version: versionOf(folder) }))
    .filter(({ version }) => version >= OLDEST_LLVM)
    .sort((a, b) => b.version - a.version);
  if (!newest) {
    const where = chosenLlvm ? `${chosenLlvm} (KILN_LLVM_DIR)` : "/usr/lib/llvm-*";
    throw new ToolchainError(
      `found no LLVM ${OLDEST_LLVM} or later, with clang and llvm-link, in ${where}`,
    );
  }
  // gold links a static program in half the time of the other linkers.
  const found = ["/usr/bin/ld.gold", "/usr/bin/ld.bfd"].find((path) => existsSync(path));
  if (!found) throw new ToolchainError("found no linker; the package binutils has one");

  const llvm = realpathSync(newest.folder);
  const [clang, linker] = [`${llvm}/bin/clang`, realpathSync(found)];
  const cross = Object.values(ARCHITECTURES).map(({ headers }) => headers);
  const paths = [llvm, linker, ...SYSTEM_FILES, ...cross].filter(
    (path) => !path.startsWith("/usr/include/") && existsSync(path),
  );
  const stamps = [clang, linker]
    .map((path) => statSync(path))
    .map(({ size, mtimeMs }) => [size, mtimeMs]);
  const identity = keyOf(buildInfo().hash, NATIVE, paths, stamps, toolchainPackages(cache));
  return {
    llvm,
    llvmVersion: newest.version,
    clang,
    llvmLink: `${llvm}/bin/llvm-link`,
    linker,
    paths,
    fingerprint: identity.slice(0, 24),
  };
}

export function foldersIn(parent: string, name: RegExp): string[] {
  const names = existsSync(parent) ? readdirSync(parent) : [];
  return names.filter((each) => name.test(each)).map((each) => `${parent}/${each}`);
}

/** Zero unless the folder has every tool that Kiln needs. */
function versionOf(llvm: string): number {
  if (!existsSync(`${llvm}/bin/clang`) || !existsSync(`${llvm}/bin/llvm-link`)) return 0;
  const resources = foldersIn(`${llvm}/lib/clang`, /^\d+$/);
  return Math.max(0, ...resources.map((folder) => Number(/\d+$/.exec(folder))));
}

/** Headers and libraries shape the output as much as the compiler does. */
function toolchainPackages(cache: Cache | undefined): string {
  const stats = statSync(DPKG_STATUS, { throwIfNoEntry: false });
  if (!stats) return "";
  const key = keyOf(buildInfo().hash, DPKG_STATUS, stats.ino, stats.size, stats.ctimeMs);
  const known = cache?.record(key) as string | undefined;
  if (known) return known;
  const entry = /^Package: (\S*(?:-dev|llvm|clang|binutils|wasi)\S*)\n(?:.+\n)*?Version: (.+)/gm;
  const entries = readFileSync(DPKG_STATUS, "latin1").matchAll(entry);
  const digest = keyOf(Array.from(entries, ([, name, version]) => `${name} ${version}`));
  cache?.putRecord(key, digest);
  return digest;
}
