// Starts a bundle from V8's code cache, as parsing it would take longer than most commands do.
// The build makes one launcher for the command line and one for the compiler's thread.
//
// The cache lies beside the bundle, so whoever can write it could as well rewrite Kiln. Where that
// folder is read-only, Kiln goes without.

import { hash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";

interface Bundle {
  /** From the launcher's folder. */
  readonly path: string;
  readonly digest: string;
}

/** By command; the build fills this in. */
declare const BUNDLES: { readonly other: Bundle } & Readonly<Record<string, Bundle>>;

const CHECKSUM_BYTES = 32;
/** The cache holds only the functions that have run, so now and then it learns a run's new ones. */
const LEARNING_SHARE = 1 / 16;

const command = /^[a-z]{1,8}$/.exec(process.argv[2] ?? "")?.[0] ?? "other";
const { path, digest } = BUNDLES[command] ?? BUNDLES.other;
const bundle = join(import.meta.dirname, path);
// Each kind of work has its own, as loading the functions of the others would cost it time.
// The kinds are a closed set, so that no argument can fill the folder.
const words = process.argv.slice(3).join(" ");
const [, extension] = /\.(mc|bgn|ll|c|cpp|py|java|js|go|rs|bash)(?: |$)/.exec(words) ?? [];
const [, emit] =
  /(?:-e|--emit)[ =](ir|asm|object|executable|ast|json|cpp|c|zig|typescript|python|ascii)/.exec(
    words,
  ) ?? [];
const cacheFile = [bundle, command, extension, emit, "cache"].filter(Boolean).join(".");

/** V8 itself checks only its own version and the length of the source. */
function checksumOf(code: Buffer): Buffer {
  return hash("sha256", digest + hash("sha256", code), "buffer");
}

function readCache(): Buffer | undefined {
  try {
    const content = fs.readFileSync(cacheFile);
    const code = content.subarray(CHECKSUM_BYTES);
    return checksumOf(code).equals(content.subarray(0, CHECKSUM_BYTES)) ? code : undefined;
  } catch {
    return undefined;
  }
}

function keepCode(): void {
  if (!isLearning) return;
  isLearning = false;
  try {
    fs.accessSync(dirname(bundle), fs.constants.W_OK);
    const code = script.createCachedData();
    // A reader that comes between two writes finds a wrong checksum.
    fs.writeFileSync(cacheFile, Buffer.concat([checksumOf(code), code]), { mode: 0o644 });
  } catch {
    // The next start is only slower.
  }
}

const cachedData = readCache();
const script = new Script(fs.readFileSync(bundle, "latin1"), { filename: bundle, cachedData });
let isLearning = !cachedData || script.cachedDataRejected || Math.random() < LEARNING_SHARE;
process.once("exit", (status) => status === 0 && keepCode());

// A script from the cache cannot use `import()` by itself.
const importModule = (url: string): Promise<unknown> => import(url);
script.runInThisContext()(require, dirname(bundle), importModule, keepCode);
