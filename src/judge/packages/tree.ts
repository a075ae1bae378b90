// The files of a folder or a zip, by their paths, without what tools leave lying around.
//
// Invariant: no link is followed out of the folder or the zip.

import * as fs from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { quote } from "../../compiler/source/wording.ts";
import { type Shared, type SharedFile, share } from "../../sandbox/staging.ts";
import { sha256 } from "../../store/hash.ts";

/** The folder or zip cannot be read, which is the fault of whoever made it. */
export class TreeError extends Error {}

let collator: Intl.Collator | undefined;

/** 2 comes before 10. */
export function inNaturalOrder(a: string, b: string): number {
  collator ??= new Intl.Collator("en", { numeric: true });
  return collator.compare(a, b);
}

export interface Tree {
  readonly files: ReadonlyMap<string, Shared>;
  /** The links that lead nowhere, or outside. */
  readonly strayLinks: readonly string[];
}

/** Unpacked, and without the litter. */
export interface Bounds {
  readonly mib: number;
  readonly files: number;
}

const MAX = { entries: 100_000, depth: 32 };
const LITTER =
  /^([.-].*|__MACOSX|__pycache__|node_modules|venv|CMakeFiles|Thumbs\.db|desktop\.ini|.*~)$/i;
/** The one name with a dot that problem packages use. */
const TIME_LIMIT_FILE = ".timelimit";

export function isLitter(name: string): boolean {
  return name !== TIME_LIMIT_FILE && LITTER.test(name);
}

export function isZip(name: string): boolean {
  return /\.(zip|kpp)$/i.test(name);
}

/** The files beneath a folder of the tree, named from there. */
function filesIn(files: Tree["files"], folder: string): SharedFile[] {
  const prefix = folder && `${folder}/`;
  return [...files].flatMap(([path, content]) =>
    path.startsWith(prefix) ? { name: path.slice(prefix.length), content } : [],
  );
}

/** Files are read when they are needed. */
export function readFolder(folder: string, bounds: Bounds): Tree {
  const root = fs.realpathSync(folder);
  const files = new Map<string, Shared>();
  const strayLinks: string[] = [];
  let count = 0;
  const visit = (path: string, name: string, depth: number): void => {
    if (++count > MAX.entries || files.size > bounds.files || depth > MAX.depth)
      throw tooMany(bounds);
    const real = fs.existsSync(path) ? fs.realpathSync(path) : "";
    const leadsUp = depth > 0 && `${fs.realpathSync(dirname(path))}/`.startsWith(`${real}/`);
    if (!`${real}/`.startsWith(`${root}/`) || leadsUp) {
      strayLinks.push(name);
      return;
    }
    const stats = fs.statSync(real);
    const key = `${real} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    if (stats.isFile())
      files.set(name, { key, size: stats.size, read: () => fs.readFileSync(real) });
    if (!stats.isDirectory()) return;
    for (const each of fs.readdirSync(real).sort())
      if (!isLitter(each)) visit(join(real, each), join(name, each), depth + 1);
  };
  visit(root, "", 0);
  return { files, strayLinks };
}

export async function readZip(zip: Buffer, bounds: Bounds, isLeftOut = isLitter): Promise<Tree> {
  const { default: yauzl } = await import("yauzl");
  const files = new Map<string, Shared>();
  const links = new Map<string, string>();
  let bytes = 0;
  try {
    const archive = await yauzl.fromBufferPromise(zip, { decodeStrings: false });
    if (archive.entryCount > MAX.entries) throw tooMany(bounds);
    for await (const entry of archive.eachEntry()) {
      // Most tools write UTF-8 without setting the flag that says so.
      const name = posix.normalize(
        yauzl.getFileNameLowLevel(0x800, entry.fileNameRaw, entry.extraFields, false),
      );
      const fault = yauzl.validateFileName(name);
      if (fault) throw new Error(fault);
      if (name.endsWith("/") || name.split("/").some(isLeftOut)) continue;
      if (entry.isEncrypted()) throw new Error("it has a password");
      if (files.size + links.size >= bounds.files || name.split("/").length > MAX.depth)
        throw tooMany(bounds);
      // yauzl stops an entry that is larger than it claims.
      bytes += entry.uncompressedSize;
      if (bytes > bounds.mib * 2 ** 20)
        throw new TreeError(`the zip holds more than ${bounds.mib} MiB`);
      const content = await buffer(await archive.openReadStreamPromise(entry));
      if (crc32(content) !== entry.crc32) throw new Error(`${quote(name)} is damaged`);
      const isLink =
        ((entry.externalFileAttributes >>> 16) & fs.constants.S_IFMT) === fs.constants.S_IFLNK;
      if (isLink)
        links.set(
          name,
          posix.join(
            posix.dirname(name),
            content.toString("utf8", 0, 4096).replace(/^\//, "../".repeat(MAX.depth)),
          ),
        );
      else files.set(name, share(content, sha256(content)));
    }
  } catch (error) {
    throw error instanceof TreeError
      ? error
      : new TreeError(`this is no zip that can be read: ${(error as Error).message}`);
  }
  return { files, strayLinks: followLinks(files, links, bounds) };
}

/** Adds what each link leads to, and gives those that lead to nothing in the zip. */
function followLinks(
  files: Map<string, Shared>,
  links: Map<string, string>,
  bounds: Bounds,
): string[] {
  // Links to files come first, since a folder that is linked to may hold some.
  for (let round = 0; round < 4; round++) {
    for (const [name, target] of links) {
      const content = files.get(target);
      if (content && links.delete(name)) files.set(name, content);
    }
  }
  const stray: string[] = [];
  for (const [index, [name, target]] of [...links].entries()) {
    const beneath =
      index >= 256 || name.startsWith(`${target}/`)
        ? []
        : filesIn(files, target.replace(/\/$/, ""));
    if (beneath.length === 0) stray.push(name);
    for (const { name: inner, content } of beneath) files.set(`${name}/${inner}`, content);
    if (files.size > bounds.files) throw tooMany(bounds);
  }
  return stray;
}

/** The part of the tree beneath a folder. */
export function subtree({ files, strayLinks }: Tree, folder: string): Tree {
  const prefix = folder && `${folder}/`;
  return {
    files: new Map(filesIn(files, folder).map(({ name, content }) => [name, content])),
    strayLinks: strayLinks
      .filter((path) => path.startsWith(prefix))
      .map((path) => path.slice(prefix.length)),
  };
}

/** Takes away the folders that hold everything, down to one whose name has a meaning. */
export function unwrapped(tree: Tree, meaningful = /^$/): Tree {
  const paths = [...tree.files.keys()];
  const top = paths[0]?.split("/")[0] ?? "";
  const isWrapper =
    !meaningful.test(top) && top !== "" && paths.every((path) => path.startsWith(`${top}/`));
  return isWrapper ? unwrapped(subtree(tree, top), meaningful) : tree;
}

/** A folder, a zip or a single file. */
export async function readTree(path: string, bounds: Bounds): Promise<Tree> {
  const stats = fs.statSync(path);
  if (stats.isDirectory()) return readFolder(path, bounds);
  if (!stats.isFile()) throw new TreeError("it is neither a file nor a folder");
  if (stats.size > bounds.mib * 2 ** 20) throw new TreeError(`it is larger than ${bounds.mib} MiB`);
  const content = fs.readFileSync(path);
  return isZip(path)
    ? readZip(content, bounds)
    : { files: new Map([[basename(path), share(content)]]), strayLinks: [] };
}

function tooMany(bounds: Bounds): TreeError {
  return new TreeError(
    `it has more than ${bounds.files} files, or folders more than ${MAX.depth} deep`,
  );
}
