// Jobs as a client sees them, whatever the protocol: the cache first, then the queue, and each
// owner confined to its own jobs and artifacts.

import { RequestError } from "../build/refusal.ts";
import type { BuildOptions, BuildRequest } from "../build/request.ts";
import { requestKey } from "../build/steps.ts";
import type { Languages } from "../toolchain/languages.ts";
import type { Artifacts } from "./artifacts.ts";
import type { Callbacks } from "./callbacks.ts";
import type { BuildOutcome, Needs, Outcome, TaskOutcome } from "./contract.ts";
import type { JobQueue } from "./job-queue.ts";
import { RecentHits, receiptIdOf } from "./recent-hits.ts";
import type { Records } from "./records.ts";
import type { Place, Roster } from "./roster.ts";
import type { Spool } from "./spool.ts";
import type { Task } from "./tasks.ts";
import type { Answer, AskedBuild, Queued, Ticket, Tickets } from "./tickets.ts";

/** The owner of everything on a server that has no keys. */
export const LOCAL_OWNER = "local";

/** Who asks for a job, and under which id. */
export interface Asker {
  readonly id: string;
  readonly owner: string;
  readonly requestId: string;
  /** How many unfinished builds the owner may have. */
  readonly room: number | undefined;
  readonly sent?: string | undefined;
  readonly callbackUrl?: string | undefined;
}

/** Such a job is wanted even if its client leaves, and has a ticket of its own. */
export function outlivesRequest({ sent, callbackUrl }: Asker): boolean {
  return sent !== undefined || callbackUrl !== undefined;
}

export interface Parts {
  readonly queue: JobQueue;
  readonly roster: Roster;
  readonly records: Records;
  readonly callbacks: Callbacks;
  readonly tickets: Tickets;
  readonly spool: Spool;
  readonly artifacts: Artifacts;
  readonly languages: Languages;
}

export class Service {
  readonly queue: JobQueue;
  readonly roster: Roster;
  readonly records: Records;
  readonly callbacks: Callbacks;
  readonly lookups = { hit: 0, miss: 0 };
  readonly #parts: Parts;
  readonly #recent = new RecentHits();

  constructor(parts: Parts) {
    ({
      queue: this.queue,
      roster: this.roster,
      records: this.records,
      callbacks: this.callbacks,
    } = parts);
    this.#parts = parts;
  }

  async fromCache(asker: Asker, request: BuildRequest): Promise<Answer | undefined> {
    const mayShareReceipt = !outlivesRequest(asker);
    const repeat = mayShareReceipt ? this.#recent.repeat(asker.owner, request.digest) : undefined;
    const hit = repeat ?? (await this.#lookUp(asker, request));
    if (hit && !repeat && mayShareReceipt) this.#recent.add(request.digest, hit);
    this.lookups[hit ? "hit" : "miss"]++;
    return hit;
  }

  /** Gives an earlier job instead, if one has the id. So does `submitTask`. */
  async submit(asker: Asker, request: BuildRequest, options: BuildOptions): Promise<Ticket> {
    const { id, owner, sent, room, requestId } = asker;
    const { emit, artifactName, digest } = request;
    const needs = [request.language.id];
    const { fingerprint } = await this.#placeFor(needs, digest);
    const pack = async (build: string) => ({
      ...(await this.#parts.spool.packBuild(build, request, options)),
      requestId,
      needs,
    });
    return this.queue.submit(
      { id, owner, sent, emit, artifactName },
      { fingerprint, room, digest, pack },
    );
  }

  async submitTask(asker: Asker, task: Task, needs: Needs, isWatched?: boolean): Promise<Ticket> {
    const { id, owner, sent, room, requestId } = asker;
    const { fingerprint } = await this.#placeFor(needs, sent ? id : requestId);
    const pack = async (build: string) => ({
      ...(await this.#parts.spool.packTask(build, task)),
      requestId,
      needs,
      isWatched,
    });
    return this.queue.submit({ id, owner, sent, task: task.kind }, { fingerprint, room, pack });
  }

  /** Gives the job that has the id, or else submits. Gives nothing if another request is submitting under it. */
  async findOrSubmit(
    id: string,
    sent: string,
    submit: () => Promise<Ticket>,
  ): Promise<Ticket | undefined> {
    const { tickets } = this.#parts;
    const claim = await tickets.claim(id, sent);
    if (claim === false) return undefined;
    if (claim !== true) return claim;
    return submit().catch(async (error: unknown) => {
      // A request that is refused leaves the id free for a corrected one.
      await tickets.dropClaim(id).catch(() => {});
      throw error;
    });
  }

  /** Another owner's job is as absent as one that never was. */
  async find(id: string, owner: string): Promise<Ticket | undefined> {
    const stored = receiptIdOf(id);
    const ticket = await this.#parts.tickets.find(stored);
    if (ticket?.owner !== owner || (stored !== id && "build" in ticket)) return undefined;
    return { ...ticket, id };
  }

  /** The JSON of a finished task, unless it has expired. */
  resultOf({ build }: Queued, outcome: Outcome): Promise<Buffer | undefined> {
    return this.#parts.spool.unpackResult(build, outcome as TaskOutcome);
  }

  /** Gives what a finished job made, unless the store has lost it, and lets the owner download its artifact. */
  async collect(asked: AskedBuild, packed: BuildOutcome): Promise<Answer | undefined> {
    const { spool, artifacts } = this.#parts;
    const [outcome, content] = await Promise.all([
      spool.unpackDiagnostics(packed),
      packed.blob && artifacts.content(packed.blob.sha256),
      this.#grant(asked.owner, packed),
    ]);
    return outcome && (content || !outcome.blob)
      ? { ticket: { ...asked, outcome }, content }
      : undefined;
  }

  async artifact(hash: string, owner: string): Promise<Buffer | undefined> {
    const mayRead = owner === LOCAL_OWNER || (await this.#parts.tickets.isGranted(owner, hash));
    return mayRead ? this.#parts.artifacts.content(hash) : undefined;
  }

  async #lookUp({ id, owner, sent }: Asker, request: BuildRequest): Promise<Answer | undefined> {
    const { digest, emit, artifactName, language } = request;
    const place = this.roster.placeFor([language.id], digest);
    const found =
      place && (await this.#parts.artifacts.lookUp(requestKey(place.toolchain, digest)));
    if (!found) return undefined;
    const { value: content, ...outcome } = found;
    const ticket = { id, owner, sent, emit, artifactName, outcome };
    const receipt = { ...ticket, outcome: await this.#parts.spool.packDiagnostics(outcome) };
    const [saved] = await Promise.all([
      this.#parts.tickets.save(receipt),
      this.#grant(owner, outcome),
    ]);
    // If another try of the same request came first, submitting finds its job.
    return saved === receipt ? { ticket, content } : undefined;
  }

  /** Refuses at once what could only wait in vain. */
  async #placeFor(needs: Needs, digest: string): Promise<Place> {
    const { roster, languages } = this.#parts;
    // A worker may have joined within the last second.
    if (!roster.placeFor(needs, digest)) await roster.refresh();
    const place = roster.placeFor(needs, digest);
    if (place) return place;
    const titleOf = (id: string): string => languages.get(id)?.title ?? id;
    const missing = needs.find((id) => roster.versionOf(id) === undefined);
    throw new RequestError(
      missing
        ? `${titleOf(missing)} is not installed on this server; see /v1/languages`
        : `no one worker of this server has ${needs.map(titleOf).join(" and ")}`,
    );
  }

  async #grant(owner: string, { blob }: BuildOutcome): Promise<void> {
    if (blob && owner !== LOCAL_OWNER) await this.#parts.tickets.grant(owner, blob.sha256);
  }
}
