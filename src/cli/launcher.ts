// Starts a bundle from V8's code cache, as parsing it would take longer than most commands do.
// The build makes one launcher for each bundle, and defines the two constants below.
//
// The cache lies beside the bundle, so whoever can write it could as well rewrite Kiln. Where that
// folder is read-only, Kiln goes without.

import { hash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { isMainThread } from "node:worker_threads";

/** The bundle's path from the launcher's folder, and the hash of its text. */
declare const BUNDLE: string;
declare const BUNDLE_HASH: string;

const CHECKSUM_BYTES = 32;
/** The cache holds only the functions that have run, so now and then it learns a run's new ones. */
const LEARNING_SHARE = 1 / 16;

const bundle = join(import.meta.dirname, BUNDLE);
// Each command has its own, as loading the functions of the others would cost it time.
const command = (isMainThread && /^[a-z]{1,8}$/.exec(process.argv[2] ?? "")?.[0]) || "other";
const cacheFile = `${bundle}.${command}.cache`;

/** V8 itself checks only its own version and the length of the source. */
function checksumOf(code: Buffer): Buffer {
  return hash("sha256", BUNDLE_HASH + hash("sha256", code), "buffer");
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
