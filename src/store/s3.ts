// The object store in an S3-compatible bucket.

import { utimesSync } from "node:fs";
import { basename } from "node:path";
import { S3mini } from "s3mini";
import { isPresent } from "./files.ts";
import { FolderStore, type Listed, type ObjectStore, StoreError } from "./objects.ts";

export interface Bucket {
  /** With the bucket's name as its path. */
  readonly endpoint: string;
  readonly region: string;
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
}

/**
 * A store that hangs must count as away, and soon. Every request begins with a read, so a write can
 * wait longer: a SeaweedFS that has just started takes 15 seconds over its first.
 */
const PATIENCE = { readMs: 4000, writeMs: 30_000, bytesPerMs: 1000, downloadMs: 600_000 };
const PAGE = 1000;

async function impatientFetch(...[url, init]: Parameters<typeof fetch>): Promise<Response> {
  const late = new AbortController();
  const sent = (init?.body as Uint8Array | string | undefined)?.length ?? 0;
  const giveUp = (): void => late.abort(new StoreError("the store is unreachable (no answer)"));
  let timer = setTimeout(
    giveUp,
    sent ? PATIENCE.writeMs + sent / PATIENCE.bytesPerMs : PATIENCE.readMs,
  );
  try {
    const response = await fetch(url, { ...init, signal: late.signal });
    clearTimeout(timer);
    timer = setTimeout(giveUp, PATIENCE.downloadMs);
    // Read here, so that the timer ends with the download, and no caller leaves a body unread.
    const body = await response.arrayBuffer();
    return new Response(body.byteLength > 0 ? body : null, response);
  } finally {
    clearTimeout(timer);
  }
}

export class S3Store implements ObjectStore {
  readonly isRemote = true;
  readonly #s3: S3mini;
  readonly #copies: FolderStore;
  readonly #downloads = new Map<string, Promise<void>>();

  /** `copies` is the folder for `localFile`. */
  constructor(bucket: Bucket, copies: string) {
    this.#s3 = new S3mini({ ...bucket, fetch: impatientFetch });
    this.#copies = new FolderStore(copies);
  }

  /** Makes the bucket if it is missing, and proves that it can be read. */
  async open(): Promise<this> {
    await this.#call(async (s3) => (await s3.bucketExists()) || s3.createBucket());
    await this.#page("", 1);
    return this;
  }

  async get(key: string): Promise<Buffer | undefined> {
    const bytes = await this.#call((s3) => s3.getObjectArrayBuffer(key));
    return bytes ? Buffer.from(bytes) : undefined;
  }

  async put(key: string, content: Uint8Array | string): Promise<void> {
    await this.#call((s3) => s3.putObject(key, content));
  }

  async remove(key: string): Promise<void> {
    await this.#call((s3) => s3.deleteObject(key));
  }

  async hasFolder(folder: string): Promise<boolean> {
    return (await this.#page(`${folder}/`, 1)).objects.length > 0;
  }

  async *list(folder: string): AsyncIterable<Listed> {
    let token: string | undefined;
    do {
      const page = await this.#page(`${folder}/`, PAGE, token);
      yield* page.objects;
      token = page.next;
    } while (token);
  }

  async localFile(key: string): Promise<string> {
    const name = basename(key);
    const path = await this.#copies.localFile(name);
    if (isPresent(path)) {
      // Copies expire by this time.
      utimesSync(path, new Date(), new Date());
      return path;
    }
    const download =
      this.#downloads.get(key) ??
      this.get(key)
        .then((content) => content && this.#copies.put(name, content))
        .finally(() => this.#downloads.delete(key));
    this.#downloads.set(key, download);
    await download;
    return path;
  }

  async #page(
    prefix: string,
    size: number,
    token?: string,
  ): Promise<{ objects: Listed[]; next: string | undefined }> {
    const page = await this.#call((s3) => s3.listObjectsPaged("/", prefix, size, token));
    // Taking that for an empty one would open a server that has keys.
    if (!page?.objects) throw new StoreError("the store has no such bucket, and cannot make it");
    const objects = page.objects.map(({ Key, LastModified }) => ({
      name: Key.slice(prefix.length),
      modifiedAt: new Date(LastModified).getTime(),
    }));
    return { objects, next: page.nextContinuationToken };
  }

  /** Every call may be repeated, and a connection that was kept alive may just have been closed. */
  async #call<T>(work: (s3: S3mini) => Promise<T>, mayRepeat = true): Promise<T> {
    try {
      return await work(this.#s3);
    } catch (error) {
      if (error instanceof StoreError) throw error;
      if (mayRepeat) return this.#call(work, false);
      const { status, code, cause } = error as {
        status?: number;
        code?: string;
        cause?: { code?: string };
      };
      const state = status ? `answered ${status}` : "is unreachable";
      throw new StoreError(
        `the store ${state} (${code ?? cause?.code ?? (error as Error).message})`,
      );
    }
  }
}
