// Things that were started ahead and wait to be used. What a busy spell started goes once it is over.

/** How long nothing must happen before the spell counts as over. */
export const QUIET_MS = 10_000;
/** So that a server which is seldom used still answers quickly, one each of this many kinds stays. */
const KINDS_SPARED = 3;

export class Reserve<T> {
  /** The one that has waited longest comes first, and is the likeliest to be ready. */
  readonly #waiting: { readonly kind: string; readonly item: T }[] = [];
  readonly #closing = new Set<Promise<void>>();
  readonly #close: (item: T) => Promise<void>;
  #capacity: number;
  #quiet: NodeJS.Timeout | undefined;

  constructor(capacity: number, close: (item: T) => Promise<void>) {
    this.#capacity = capacity;
    this.#close = close;
  }

  get size(): number {
    return this.#waiting.length;
  }

  get isOpen(): boolean {
    return this.#capacity > 0;
  }

  count(kind: string): number {
    return this.#waiting.filter((each) => each.kind === kind).length;
  }

  take(kind: string): T | undefined {
    const index = this.#waiting.findIndex((each) => each.kind === kind);
    return index < 0 ? undefined : this.#waiting.splice(index, 1)[0]?.item;
  }

  keep(kind: string, item: T): void {
    this.#waiting.push({ kind, item });
    if (this.size > this.#capacity) this.discard(this.#waiting.shift()?.item as T);
    clearTimeout(this.#quiet);
    this.#quiet = setTimeout(() => this.#thin(KINDS_SPARED), QUIET_MS).unref();
  }

  /** Closes one that is not waiting. `close` waits for that. */
  discard(item: T): void {
    const closing: Promise<void> = this.#close(item).finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  async settled(): Promise<void> {
    await Promise.all(this.#closing);
  }

  close(): Promise<void> {
    this.#capacity = 0;
    this.#thin(0);
    return this.settled();
  }

  #thin(spared: number): void {
    const newestFirst = this.#waiting.splice(0).reverse();
    for (const each of newestFirst) {
      if (this.size < spared && this.count(each.kind) === 0) this.#waiting.unshift(each);
      else this.discard(each.item);
    }
  }
}
