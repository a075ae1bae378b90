// Compiling as a client sees it, whatever the protocol: the cache first, then the queue, and each
// owner confined to its own jobs and artifacts.

import { LRUCache } from "lru-cache";
import type { BuildOptions, BuildRequest } from "../build/request.ts";
import { lookUp, requestKey } from "../build/steps.ts";
import type { CacheReader } from "../store/cache.ts";
import type { BuildOutcome } from "./contract.ts";
import type { JobQueue } from "./job-queue.ts";
import type { Roster } from "./roster.ts";
import type { Receipt, Ticket, Tickets } from "./tickets.ts";

/** The owner of everything on a server that has no keys. */
export const LOCAL_OWNER = "local";

export interface Asking {
  readonly id: string;
  readonly owner: string;
  readonly request: BuildRequest;
  readonly options: BuildOptions;
}

export interface Hit {
  readonly ticket: Receipt;
  readonly content: Buffer | undefined;
}

export class CompileService {
  readonly queue: JobQueue;
  readonly roster: Roster;
  readonly #cache: CacheReader;
  readonly #tickets: Tickets;
  /**
   * An owner's repeats of one request share a receipt in Redis, and their ids are the receipt's
   * with a serial number. So every hit is a job that can be looked up, and few cost a write.
   */
  readonly #receipts = new LRUCache<string, { id: string; uses: number }>({
    max: 10_000,
    ttl: 60_000,
  });

  constructor(cache: CacheReader, queue: JobQueue, tickets: Tickets, roster: Roster) {
    this.#cache = cache;
    this.queue = queue;
    this.#tickets = tickets;
    this.roster = roster;
  }

  /** Learns of the workers, and connects to their queues ahead of the first job. */
  async prepare(): Promise<void> {
    for (const { fingerprint } of await this.roster.refresh())
      await this.queue.prepare(fingerprint);
  }

  async fromCache({ id, owner, request }: Asking): Promise<Hit | undefined> {
    const key = requestKey(this.roster.fingerprintFor(request.digest), request.digest);
    const found = lookUp(this.#cache, key);
    if (!found) return undefined;
    const { value: content, ...outcome } = found;
    const earlier = this.#receipts.get(owner + key);
    const { emit, artifactName } = request;
    const ticket = {
      id: earlier ? `${earlier.id}_${++earlier.uses}` : id,
      owner,
      emit,
      artifactName,
      outcome,
    };
    if (!earlier) {
      await Promise.all([this.#tickets.save(ticket), this.#grant(owner, outcome)]);
      this.#receipts.set(owner + key, { id, uses: 0 });
    }
    return { ticket, content };
  }

  submit(asking: Asking): Promise<Ticket> {
    return this.queue.submit({
      ...asking,
      fingerprint: this.roster.fingerprintFor(asking.request.digest),
    });
  }

  /** Another owner's job is as absent as one that never was. */
  async find(id: string, owner: string): Promise<Ticket | undefined> {
    const stored = id.replace(/_\d+$/, "");
    const ticket = await this.#tickets.find(stored);
    if (ticket?.owner !== owner || (stored !== id && "build" in ticket)) return undefined;
    return { ...ticket, id };
  }

  /** Gives a finished job's artifact, if the cache still has it, and lets the owner download it. */
  async collect({ owner }: Ticket, outcome: BuildOutcome): Promise<Buffer | undefined> {
    await this.#grant(owner, outcome);
    return outcome.blob && this.#cache.blob(outcome.blob.sha256);
  }

  async artifact(hash: string, owner: string): Promise<Buffer | undefined> {
    const mayRead = owner === LOCAL_OWNER || (await this.#tickets.isGranted(owner, hash));
    return mayRead ? this.#cache.blob(hash) : undefined;
  }

  async #grant(owner: string, { blob }: BuildOutcome): Promise<void> {
    if (blob && owner !== LOCAL_OWNER) await this.#tickets.grant(owner, blob.sha256);
  }
}
