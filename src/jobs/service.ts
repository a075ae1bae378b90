// Jobs as a client sees them, whatever the protocol: the cache first, then the queue, and each
// owner confined to its own jobs and artifacts.

import { lookUp, requestKey } from "../build/steps.ts";
import type { Cache } from "../store/cache.ts";
import { Callbacks } from "./callbacks.ts";
import type { BuildOutcome } from "./contract.ts";
import type { JobQueue, Submission } from "./job-queue.ts";
import { RecentHits, receiptIdOf } from "./recent-hits.ts";
import type { Records } from "./records.ts";
import type { Roster } from "./roster.ts";
import type { Task } from "./tasks.ts";
import type { Answer, AskedBuild, AskedTask, Queued, Ticket, Tickets } from "./tickets.ts";

/** The owner of everything on a server that has no keys. */
export const LOCAL_OWNER = "local";

export class Service {
  readonly queue: JobQueue;
  readonly roster: Roster;
  readonly records: Records;
  readonly callbacks = new Callbacks();
  readonly #cache: Cache;
  readonly #tickets: Tickets;
  readonly #recent = new RecentHits();

  constructor(cache: Cache, queue: JobQueue, tickets: Tickets, roster: Roster, records: Records) {
    this.records = records;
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

  async fromCache({ id, owner, request }: Submission): Promise<Answer | undefined> {
    const { digest, emit, artifactName } = request;
    const repeat = this.#recent.repeat(owner, digest);
    if (repeat) return repeat;
    const found = lookUp(this.#cache, requestKey(this.roster.fingerprintFor(digest), digest));
    if (!found) return undefined;
    const { value: content, ...outcome } = found;
    const hit = { ticket: { id, owner, emit, artifactName, outcome }, content };
    await Promise.all([this.#tickets.save(hit.ticket), this.#grant(owner, outcome)]);
    this.#recent.add(digest, hit);
    return hit;
  }

  submit(submission: Submission): Promise<AskedBuild & Queued> {
    return this.queue.submitBuild(
      submission,
      this.roster.fingerprintFor(submission.request.digest),
    );
  }

  submitTask(id: string, owner: string, task: Task): Promise<AskedTask & Queued> {
    return this.queue.submitTask(id, owner, task, this.roster.fingerprintFor(id));
  }

  /** Another owner's job is as absent as one that never was. */
  async find(id: string, owner: string): Promise<Ticket | undefined> {
    const stored = receiptIdOf(id);
    const ticket = await this.#tickets.find(stored);
    if (ticket?.owner !== owner || (stored !== id && "build" in ticket)) return undefined;
    return { ...ticket, id };
  }

  /** Gives a finished job's artifact, if the cache still has it, and lets the owner download it. */
  async collect({ owner }: AskedBuild, outcome: BuildOutcome): Promise<Buffer | undefined> {
    await this.#grant(owner, outcome);
    return outcome.blob && this.#blob(outcome.blob.sha256);
  }

  async artifact(hash: string, owner: string): Promise<Buffer | undefined> {
    const mayRead = owner === LOCAL_OWNER || (await this.#tickets.isGranted(owner, hash));
    return mayRead ? this.#blob(hash) : undefined;
  }

  #blob(hash: string): Buffer | undefined {
    return this.#cache.blob(hash) ?? this.#recent.content(hash);
  }

  async #grant(owner: string, { blob }: BuildOutcome): Promise<void> {
    if (blob && owner !== LOCAL_OWNER) await this.#tickets.grant(owner, blob.sha256);
  }
}
